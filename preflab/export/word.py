"""A manuscript, or results in full, in Word: methods, numbered tables and figures, references."""

import io
from collections.abc import Sequence
from typing import Any

from docx.enum.section import WD_ORIENT, WD_SECTION
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Mm, Pt, RGBColor

from preflab.core.figure import Figure
from preflab.core.progress import SILENT, Progress
from preflab.core.result import Result
from preflab.core.table import Table
from preflab.export import word_tables
from preflab.export.intervals import with_even_decimals
from preflab.export.paper import BEFORE_SENDING, CAUTIONS, Paper, Part, Passage
from preflab.export.pictures import PICTURE_MM, Renderer
from preflab.export.print_table import print_columns, without_screen_hints
from preflab.workbook.cells import writable
from preflab.workbook.word_file import blank_document, word_field

_PAGE_MM = (210, 297)
_MARGIN_MM = 25
_TWIPS_PER_MM = 56.7
_TALLEST_PICTURE_MM = 205


def manuscript_bytes(paper: Paper, render: Renderer, progress: Progress = SILENT) -> bytes:
    report = _Report(render)
    report.document.core_properties.title = writable(paper.title)[:255]
    report.paragraph(paper.title, "Title")
    report.passages(BEFORE_SENDING, paper.alerts)
    report.part(paper.main, "Methods", "Tables and figures", progress.part(0, 0.6))
    report.references(paper.references)
    if paper.supplement:
        first = None if paper.supplement.methods else paper.supplement.exhibits[0].item
        report.heading("Supplement", new_page=True, above=first)
        report.part(paper.supplement, "", "", progress.part(0.6, 1))
    report.passages(CAUTIONS, paper.cautions)
    return report.content()


def report_bytes(results: Sequence[Result], render: Renderer, progress: Progress = SILENT) -> bytes:
    """Every item of each result is written, so leave the unwanted ones out first."""
    report = _Report(render, in_full=True)
    for index, result in enumerate(results):
        report.add(result, progress.part(index / len(results), (index + 1) / len(results)))
    report.references(sorted({reference for result in results for reference in result.references}))
    return report.content()


class _Report:
    def __init__(self, render: Renderer, *, in_full: bool = False) -> None:
        self.document: Any = blank_document()
        self._render, self._in_full = render, in_full
        self._counts = {"Table": 0, "Figure": 0}
        self._landscape = False
        self._lay_out(self.document.sections[0])
        properties = self.document.core_properties
        properties.author, properties.comments = "PrefLab", ""
        styles = self.document.styles
        styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(11)
        for name, size in (("Title", 20), ("Heading 1", 14), ("Heading 2", 11.5)):
            styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        footer = self.document.sections[0].footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(word_field("PAGE", 1))
        caption = styles["Caption"]
        caption.font.size, caption.font.color.rgb = Pt(10.5), RGBColor(0, 0, 0)
        caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(14), Pt(4)
        caption.paragraph_format.keep_with_next = True
        for name, before, after in (("Table text", 1, 1), ("Note", 3, 10), ("Reference", 0, 4)):
            style = styles.add_style(name, styles["Normal"].type)
            style.base_style, style.font.size = styles["Normal"], Pt(9)
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = (
                Pt(before),
                Pt(after),
                1,
            )

    def _lay_out(self, section: Any) -> None:
        width, height = _PAGE_MM[::-1] if self._landscape else _PAGE_MM
        section.orientation = WD_ORIENT.LANDSCAPE if self._landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = Mm(width), Mm(height)
        section.left_margin = section.right_margin = Mm(_MARGIN_MM)
        section.top_margin = section.bottom_margin = Mm(_MARGIN_MM)

    def turn(self, *, landscape: bool) -> None:
        if landscape != self._landscape:
            self._landscape = landscape
            self._lay_out(self.document.add_section(WD_SECTION.NEW_PAGE))

    def paragraph(self, text: str, style: str = "Normal", lead: str = "") -> Any:
        paragraph = self.document.add_paragraph(style=style)
        if lead:
            run = paragraph.add_run(f"{lead} ")
            run.italic, run.bold = style == "Note", style != "Note"
        paragraph.add_run(writable(text))
        return paragraph

    def heading(self, text: str, *, new_page: bool = False, above: object = None) -> None:
        """It shares the page of the table that it stands `above`, whichever way that lies."""
        sideways = isinstance(above, Table) and self._is_wide(above)
        turned = self._landscape != sideways
        self.turn(landscape=sideways)
        form = self.paragraph(text, "Heading 1").paragraph_format
        form.page_break_before = new_page and not turned

    def passages(self, heading: str, passages: Sequence[Passage]) -> None:
        if passages:
            self.heading(heading)
        for passage in passages:
            self.paragraph(passage.text, "List Bullet", f"{passage.heading}.")

    def references(self, references: Sequence[str]) -> None:
        if references:
            self.heading("References")
        for reference in references:
            self.paragraph(reference, "Reference")

    def part(self, part: Part, methods: str, exhibits: str, progress: Progress) -> None:
        if part.methods and methods:
            self.heading(methods)
        for passage in part.methods:
            self.paragraph(passage.heading, "Heading 2")
            for text in passage.text.splitlines():
                self.paragraph(text)
        if part.exhibits and exhibits:
            self.heading(exhibits, above=part.exhibits[0].item)
        for index, exhibit in enumerate(part.exhibits):
            progress.update(index / len(part.exhibits), "Writing the manuscript")
            self._exhibit(exhibit.item, exhibit.number)

    def add(self, result: Result, progress: Progress) -> None:
        self.heading(result.title)
        self.paragraph(result.verdict.text, lead=f"{result.verdict.heading}.")
        for note in result.all_notes:
            self.paragraph(note.text, "List Bullet", "Warning." if note.level == "warning" else "")
        self.paragraph("Methods", "Heading 2")
        self.paragraph(result.methods)
        for index, item in enumerate(result.items):
            progress.update(index / len(result.items), "Writing the report")
            kind = "Table" if isinstance(item, Table) else "Figure"
            self._counts[kind] += 1
            even = with_even_decimals(item) if isinstance(item, Table) else item
            self._exhibit(even, str(self._counts[kind]))

    def content(self) -> bytes:
        stream = io.BytesIO()
        self.document.save(stream)
        return stream.getvalue()

    def _exhibit(self, item: Table | Figure, number: str) -> None:
        if isinstance(item, Table):
            self._table(item, number)
        else:
            self._figure(item, number)
        note = without_screen_hints(item.note)
        self.paragraph(note, "Note", "Note." if note else "")

    def _caption(self, kind: str, number: str, title: str) -> None:
        """Numbered by a field, so that Word renumbers and cross-references it."""
        series = number.rstrip("0123456789")
        caption = self.paragraph(f"{kind} {series}", "Caption")
        caption._p.append(word_field(f"SEQ {kind}{series}", number.removeprefix(series)))
        caption.add_run(f". {writable(title)}")

    def _figure(self, figure: Figure, number: str) -> None:
        self.turn(landscape=False)
        self._caption("Figure", number, figure.title)
        holder = self.paragraph("")
        holder.paragraph_format.keep_with_next, holder.paragraph_format.space_after = True, Pt(0)
        picture = holder.add_run().add_picture(io.BytesIO(self._render(figure)), Mm(PICTURE_MM))
        if (scale := Mm(_TALLEST_PICTURE_MM) / picture.height) < 1:
            picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", writable(figure.title))

    def _is_wide(self, table: Table) -> bool:
        upright = (_PAGE_MM[0] - 2 * _MARGIN_MM) * _TWIPS_PER_MM
        return not table.as_cards and not word_tables.fits(
            print_columns(table, in_full=self._in_full), upright
        )

    def _table(self, table: Table, number: str) -> None:
        upright, sideways = ((side - 2 * _MARGIN_MM) * _TWIPS_PER_MM for side in _PAGE_MM)
        if table.as_cards:
            self.turn(landscape=False)
            self._caption("Table", number, table.title)
            self.document.element.body.sectPr.addprevious(word_tables.cards_xml(table, upright))
            return
        columns = print_columns(table, in_full=self._in_full)
        self.turn(landscape=self._is_wide(table))
        room = sideways if self._landscape else upright
        self._caption("Table", number, table.title)
        for index, part in enumerate(word_tables.page_wide_parts(columns, room)):
            if index:
                self.paragraph("Continued", "Note").paragraph_format.keep_with_next = True
            self.document.element.body.sectPr.addprevious(word_tables.table_xml(part, room))
