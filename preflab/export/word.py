"""Results as a Word report: numbered tables and figures with captions, methods and references."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.section import WD_ORIENT, WD_SECTION
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from preflab.core.figure import Figure
from preflab.core.progress import SILENT, Progress
from preflab.core.result import Result
from preflab.core.table import Table
from preflab.export.pictures import PICTURE_MM, Renderer
from preflab.workbook.cells import writable

_PAGE_MM = (210, 297)
_MARGIN_MM = 25
_TWIPS_PER_MM = 56.7
_LETTER_TWIPS = 84  # the mean width of a letter, digit or point at 9 points
_PADDING_TWIPS = 200
_TALLEST_PICTURE_MM = 205


def report_bytes(results: Sequence[Result], render: Renderer, progress: Progress = SILENT) -> bytes:
    """Every item of each result is written, so leave the unwanted ones out first."""
    report = _Report(render)
    for index, result in enumerate(results):
        report.add(result, progress.part(index / len(results), (index + 1) / len(results)))
    references = sorted({reference for result in results for reference in result.references})
    if references:
        report.turn(landscape=False)
        report.paragraph("References", "Heading 1")
    for reference in references:
        report.paragraph(reference)
    stream = io.BytesIO()
    report.document.save(stream)
    return stream.getvalue()


class _Report:
    def __init__(self, render: Renderer) -> None:
        self.document: Any = docx.Document()
        self._render = render
        self._counts = {"Table": 0, "Figure": 0}
        self._landscape = False
        self._lay_out(self.document.sections[0])
        properties = self.document.core_properties
        properties.author, properties.comments = "PrefLab", ""
        styles = self.document.styles
        styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(11)
        caption = styles["Caption"]
        caption.font.size, caption.font.color.rgb = Pt(10.5), RGBColor(0, 0, 0)
        caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(14), Pt(4)
        caption.paragraph_format.keep_with_next = True
        for name, before, after in (("Table text", 1, 1), ("Note", 3, 10)):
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

    def add(self, result: Result, progress: Progress) -> None:
        self.turn(landscape=False)
        self.paragraph(result.title, "Heading 1")
        self.paragraph(result.verdict.text, lead=f"{result.verdict.heading}.")
        for note in result.all_notes:
            self.paragraph(note.text, "List Bullet", "Warning." if note.level == "warning" else "")
        self.paragraph("Methods", "Heading 2")
        self.paragraph(result.methods)
        for index, item in enumerate(result.items):
            progress.update(index / len(result.items), "Writing the report")
            if isinstance(item, Table):
                self._table(item)
            else:
                self._figure(item)
            self.paragraph(item.note, "Note", "Note." if item.note else "")

    def _caption(self, kind: str, title: str) -> None:
        """Numbered by a field, so that Word renumbers and cross-references it."""
        self._counts[kind] += 1
        caption = self.paragraph(f"{kind} ", "Caption")
        number = f"<w:r><w:t>{self._counts[kind]}</w:t></w:r>"
        field = f'<w:fldSimple {nsdecls("w")} w:instr="SEQ {kind}">{number}</w:fldSimple>'
        caption._p.append(parse_xml(field))
        caption.add_run(f". {writable(title)}")

    def _figure(self, figure: Figure) -> None:
        self.turn(landscape=False)
        self._caption("Figure", figure.title)
        holder = self.paragraph("")
        holder.paragraph_format.keep_with_next, holder.paragraph_format.space_after = True, Pt(0)
        picture = holder.add_run().add_picture(io.BytesIO(self._render(figure)), Mm(PICTURE_MM))
        if (scale := Mm(_TALLEST_PICTURE_MM) / picture.height) < 1:
            picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", writable(figure.title))

    def _table(self, table: Table) -> None:
        upright, sideways = ((side - 2 * _MARGIN_MM) * _TWIPS_PER_MM for side in _PAGE_MM)
        self.turn(landscape=sum(_widths(table, 14)) > upright)
        room = sideways if self._landscape else upright
        self._caption("Table", table.title)
        for index, part in enumerate(_page_wide_parts(table, room)):
            if index:
                self.paragraph("Continued", "Note").paragraph_format.keep_with_next = True
            longest = next((n for n in (60, 40, 30, 20) if sum(_widths(part, n)) <= room), 14)
            self.document.element.body.sectPr.addprevious(_table_xml(part, _widths(part, longest)))


def _widths(table: Table, longest_text: int) -> list[int]:
    """Numbers and single words stay on one line; longer text wraps past `longest_text` letters."""
    widths = []
    for field in table.shown:
        longest = max((len(field.text(row)) for row in range(min(table.size, 500))), default=0)
        if field.style == "text":
            longest = min(longest, longest_text)
        heading = max(
            map(len, [field.title] if len(field.title) < 9 else re.split("[ -]", field.title))
        )
        widths.append(max(longest, heading, 3) * _LETTER_TWIPS + _PADDING_TWIPS)
    return widths


def _page_wide_parts(table: Table, room: float) -> list[Table]:
    """A table too wide for the page goes on below, with its leading text columns repeated."""
    fields, widths = table.shown, _widths(table, 14)
    stub = min(next((i for i, field in enumerate(fields) if field.style != "text"), 1), 3)
    parts: list[list[int]] = [[]]
    for index in range(stub, len(fields)):
        span = fields[index].span
        opens = not span or span != fields[index - 1].span
        run = [i for i in range(index, len(fields)) if span and fields[i].span == span][:4]
        needed = [*range(stub), *parts[-1], *(run if opens and run else [index])]
        if parts[-1] and sum(widths[i] for i in needed) > room:
            parts.append([])
        parts[-1].append(index)
    return [replace(table, fields=[*fields[:stub], *(fields[i] for i in part)]) for part in parts]


def _table_xml(table: Table, widths: list[int]) -> Any:
    """Built as XML in one piece, since python-docx takes quadratic time to fill a long table."""
    rule = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'

    def cell(text: str, align: str, *, bold: bool, ruled: bool, span: int = 1, keep: bool) -> str:
        border = f"<w:tcBorders><w:bottom {rule}/></w:tcBorders>" if ruled else ""
        return (
            f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{border}</w:tcPr><w:p><w:pPr>'
            f'<w:pStyle w:val="Tabletext"/>{"<w:keepNext/>" if keep else ""}'
            f'<w:ind w:left="{60 * (align == "left")}"/><w:jc w:val="{align}"/></w:pPr>'
            f'<w:r><w:rPr>{"<w:b/>" if bold else ""}</w:rPr><w:t xml:space="preserve">'
            f"{escape(writable(text))}</w:t></w:r></w:p></w:tc>"
        )

    def row(cells: list[str], *, heading: bool) -> str:
        repeated = "<w:tblHeader/>" if heading else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"

    fields = table.shown
    aligns = ["left" if field.style == "text" else "right" for field in fields]
    rows = []
    if spans := {first: (title, last - first + 1) for title, first, last in table.spans()}:
        tops = [spans.get(i, ("", 1)) for i, f in enumerate(fields) if i in spans or not f.span]
        cells = [cell(t, "center", bold=True, ruled=bool(t), span=n, keep=True) for t, n in tops]
        rows.append(row(cells, heading=True))
    pairs = list(zip(fields, aligns, strict=True))
    titles = [cell(f.title, align, bold=True, ruled=True, keep=True) for f, align in pairs]
    rows.append(row(titles, heading=True))
    for index in range(table.size):
        keep = table.size <= 25  # a short table stays on one page
        cells = [
            cell(f.text(index), a, bold=index in f.bold, ruled=False, keep=keep) for f, a in pairs
        ]
        rows.append(row(cells, heading=False))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    margins = "".join(f'<w:{side} w:w="60" w:type="dxa"/>' for side in ("left", "right"))
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {rule}/><w:bottom {rule}/></w:tblBorders>"
        '<w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>"
        f"{''.join(rows)}</w:tbl>"
    )
