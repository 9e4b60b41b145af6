"""A manuscript, or results in full, as a workbook that is fit to send to a co-author."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from openpyxl.drawing.image import Image

from preflab.core.figure import Figure
from preflab.core.problem import counted
from preflab.core.progress import SILENT, Progress
from preflab.core.result import Result
from preflab.core.table import Table
from preflab.export.paper import BEFORE_SENDING, CAUTIONS, Exhibit, Paper, Passage
from preflab.export.pictures import Renderer
from preflab.export.print_table import without_screen_hints
from preflab.workbook.cells import ACCENT, HEADING, TITLE, Book, Look, Page
from preflab.workbook.chart_sheet import has_native_chart, write_chart
from preflab.workbook.formula_sheet import write_formulas
from preflab.workbook.table_sheet import sheet_sized_parts, write_table

_VERDICT_FILLS = {"good": "E3F3E8", "caution": "FFF3D6", "unsound": "FBE3E1"}
_WRAPPED = Look(wrap=True)
_BANNER = Look(size=16, bold=True, colour=ACCENT)
_PICTURE_PIXELS = 860


def manuscript_bytes(paper: Paper, render: Renderer, progress: Progress = SILENT) -> bytes:
    book = Book()
    front, methods = book.page("Contents"), book.page("Methods")
    front.set_width(1, 22)
    front.set_width(2, 78)
    front.put(1, 1, paper.title, _BANNER)
    row = _write_passages(front, 3, BEFORE_SENDING, paper.alerts)
    front.link(row, 1, "Methods", methods)
    front.put(row, 2, "With the references")
    for index, exhibit in enumerate(paper.exhibits):
        progress.update(0.6 * index / len(paper.exhibits), "Writing the workbook")
        _write_exhibit(page := book.page(exhibit.label), exhibit, render)
        front.link(row := row + 1, 1, exhibit.label, page)
        front.put(row, 2, exhibit.item.title, _WRAPPED)
        front.fit_height(row, exhibit.item.title, front.width(2))
    _write_passages(front, row + 2, CAUTIONS, paper.cautions)
    _write_methods(methods, [*paper.main.methods, *paper.supplement.methods], paper.references)
    progress.update(0.6, "Saving the workbook")
    return book.content()


def _write_passages(page: Page, row: int, heading: str, passages: Sequence[Passage]) -> int:
    """Gives the next free row."""
    if not passages:
        return row
    page.paragraph(row, 2, heading, Look(bold=True, fill=_VERDICT_FILLS["caution"]))
    for own, passage in enumerate(passages, start=row + 1):
        _write_pair(page, own, passage.heading, passage.text)
    return row + len(passages) + 2


def _write_exhibit(page: Page, exhibit: Exhibit, render: Renderer) -> None:
    item = replace(exhibit.counts or exhibit.item, title=f"{exhibit.label}. {exhibit.item.title}")
    if isinstance(item, Figure):
        _write_figure(page, item.as_published(), render)
        return
    write_table(page, item, "")
    if isinstance(exhibit.item, Figure):
        _add_picture(page, exhibit.item, render, f"A{item.size + 8}")


def _write_figure(page: Page, figure: Figure, render: Renderer) -> None:
    if _has_panels(figure):
        _write_drawing(page, figure, render)
        return
    write_chart(page, figure, with_chart=has_native_chart(figure))
    if not has_native_chart(figure):
        _add_picture(page, figure, render, "A3")


def _has_panels(figure: Figure) -> bool:
    """One ternary plot has no axes either, but it is about as wide as it is high."""
    if not (figure.x.hidden and figure.y.hidden and figure.x.limits and figure.y.limits):
        return False
    (left, right), (foot, head) = figure.x.limits, figure.y.limits
    return not figure.square or right - left > 1.5 * (head - foot)


def _write_drawing(page: Page, figure: Figure, render: Renderer) -> None:
    """A chart would distort and crop panels, and their numbers are only places on the page."""
    page.put(1, 1, figure.title, TITLE)
    page.paragraph(2, page.columns_within(120), figure.note)
    _add_picture(page, figure, render, "A3", tallest=2000)
    page.sheet.page_setup.fitToHeight = 1


def _add_picture(
    page: Page, figure: Figure, render: Renderer, cell: str, tallest: int = 500
) -> None:
    picture = Image(io.BytesIO(render(figure)))
    scale = min(_PICTURE_PIXELS / picture.width, tallest / picture.height)
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    page.sheet.add_image(picture, cell)


def _write_methods(page: Page, passages: Sequence[Passage], references: Sequence[str]) -> None:
    page.set_width(1, 100)
    page.put(1, 1, "Methods", TITLE)
    row = 3
    for passage in passages:
        if passage.heading:
            page.put(row, 1, passage.heading, HEADING)
            row += 1
        for text in passage.text.splitlines():
            page.paragraph(row, 1, text, _WRAPPED)
            row += 1
        row += 1
    if references:
        page.put(row, 1, "References", HEADING)
    for own, reference in enumerate(references, start=row + 1):
        page.paragraph(own, 1, reference, _WRAPPED)


def workbook_bytes(
    results: Sequence[Result],
    render: Renderer,
    log: Table | None = None,
    progress: Progress = SILENT,
) -> bytes:
    """Every item of each result is written, so leave the unwanted ones out first."""
    book = Book()
    overview = book.page("Contents") if len(results) > 1 or log else None
    fronts = []
    for index, result in enumerate(results):
        writer = _ResultWriter(book, result, f"{index + 1} " if overview else "")
        part = progress.part(0.6 * index / len(results), 0.6 * (index + 1) / len(results))
        fronts.append(writer.write(render, part))
    if overview:
        _write_overview(overview, results, fronts)
        if log:
            write_table(page := book.page(log.title), log, "")
            overview.link(len(results) + 5, 1, log.title, page)
    progress.update(0.6, "Saving the workbook")
    return book.content()


def _write_overview(page: Page, results: Sequence[Result], fronts: Sequence[Page]) -> None:
    page.set_width(1, 60)
    page.set_width(2, 30)
    page.put(1, 1, "Results of the study", _BANNER)
    page.put(3, 1, "Result", HEADING)
    page.put(3, 2, "Verdict", HEADING)
    for number, (result, front) in enumerate(zip(results, fronts, strict=True), start=1):
        page.link(3 + number, 1, f"{number}. {result.title}", front)
        fill = _VERDICT_FILLS[result.verdict.level]
        page.put(3 + number, 2, result.verdict.heading, Look(fill=fill))


@dataclass
class _ResultWriter:
    book: Book
    result: Result
    prefix: str  # of its sheets' names, where a workbook holds several results
    listed: list[tuple[str, str, Page]] = field(default_factory=list)

    def write(self, render: Renderer, progress: Progress) -> Page:
        result = self.result
        front = self.book.page(f"{self.prefix}{result.title}" if self.prefix else "Contents")
        for index, shown in enumerate(result.items):
            progress.update(index / len(result.items), "Writing the workbook")
            item = replace(shown, note=without_screen_hints(shown.note))
            if isinstance(item, Figure):
                note = f"{self._caution(item.section, front)} {item.note}".strip()
                self._figure(replace(item.as_published(), note=note), render)
            else:
                for part in sheet_sized_parts(item):
                    page = self._page(item.section, part.title)
                    write_table(page, part, self._caution(item.section, front))
        for build in result.sheets:
            sheet = build()
            write_formulas(self._page("Live formulas", sheet.title), sheet)
        methods = self._page("Record", "Methods and references", "Methods")
        _write_methods(methods, [Passage("", result.methods)], result.references)
        self._settings(self._page("Record", "Settings, seed and version", "Settings"))
        self._contents(front)
        return front

    def _page(self, section: str, title: str, name: str = "") -> Page:
        page = self.book.page(self.prefix + (name or title))
        self.listed.append((section, title, page))
        return page

    def _caution(self, section: str, front: Page) -> str:
        result = self.result
        parts = [n.text for n in result.section_notes.get(section, ()) if n.level == "warning"]
        if result.verdict.level != "good":
            count = sum(note.level == "warning" for note in result.notes)
            what = counted(count, "warning") if count else "the verdict"
            parts.insert(0, f"{result.verdict.heading}: see {what} on the sheet '{front.name}'.")
        return " ".join(parts)

    def _figure(self, figure: Figure, render: Renderer) -> None:
        page = self._page(figure.section, f"Chart: {figure.title}", f"Chart {figure.title}")
        _write_figure(page, figure, render)

    def _contents(self, page: Page) -> None:
        result, notes = self.result, self.result.all_notes
        page.set_width(1, 22)
        page.set_width(2, 78)
        page.put(1, 1, result.title, _BANNER)
        fill = _VERDICT_FILLS[result.verdict.level]
        page.paragraph(3, 2, result.verdict.heading, Look(bold=True, fill=fill))
        page.paragraph(4, 2, result.verdict.text, Look(fill=fill, wrap=True))
        for row, note in enumerate(notes, start=6):
            warned = note.level == "warning"
            _write_pair(page, row, "Warning" if warned else "Note", note.text, bold=warned)
        row = 6 + len(notes) + bool(notes)
        page.put(row, 1, "Section", HEADING)
        page.put(row, 2, "Sheet", HEADING)
        previous = ""
        for section, title, target in self.listed:
            row += 1
            page.put(row, 1, section if section != previous else "")
            page.link(row, 2, title, target)
            previous = section
        for number, title in enumerate(result.withheld):
            text = f"Left out, as it has a row per person: {title}. It can be added when exporting."
            page.paragraph(row + 2 + number, 2, text)

    def _settings(self, page: Page) -> None:
        page.set_width(1, 38)
        page.set_width(2, 66)
        page.put(1, 1, "Settings", TITLE)
        for row, (label, value) in enumerate(self.result.settings, start=3):
            _write_pair(page, row, label, value)


def _write_pair(page: Page, row: int, label: str, text: str, *, bold: bool = False) -> None:
    page.put(row, 1, label, Look(bold=bold, wrap=True))
    page.put(row, 2, text, _WRAPPED)
    page.fit_height(row, label, page.width(1))
    page.fit_height(row, text, page.width(2))
