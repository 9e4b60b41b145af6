"""An XLSForm for KoboToolbox and ODK, with a picture of each task."""

import re
from collections.abc import Iterator

from preflab.core.dataset import number_text
from preflab.core.design import Design
from preflab.surveys.formats import Bundle
from preflab.surveys.task_cards import CODE_FIELD, Card, RatingScale, cards, design_code
from preflab.surveys.writers.pictures import Painter
from preflab.workbook.cells import Book, Look

Row = dict[str, str]

# References, expressions, tags and links have no escape, so an invisible joiner splits them.
_ACTIVE = re.compile(r"(?<=\$)(?=\{)|(?<=<)(?=[A-Za-z/])|(?<=\])(?=\()|(?<=instance)(?=\()")


def form(design: Design) -> Bundle:
    by_block, code = cards(design), design_code(design)
    tabled = [card for shown in by_block.values() for card in shown if card.headings]
    painter = Painter.able_to_draw(tabled)
    # With the code in its name, one version's picture can never stand in for another's.
    images = {card.name: f"{card.name}-{code}.png" for card in tabled} if painter else {}
    draw = f"int(${{draw}} * {len(by_block)}) + 1"
    survey: list[Row] = [
        {"type": "start", "name": "start"},
        {"type": "end", "name": "end"},
        {"type": "calculate", "name": CODE_FIELD, "calculation": code},
        {"type": "calculate", "name": "draw", "calculation": "once(random())"},
        {"type": "calculate", "name": "block", "calculation": draw},
    ]
    choices: list[Row] = []
    for block, shown in by_block.items():
        for card in shown:
            page = {"appearance": "field-list", "relevant": f"${{block}} = {block}"}
            survey += [
                {"type": "begin_group", "name": f"{card.name}page", "label": card.title, **page},
                *_questions(design, card, images.get(card.name, "")),
                {"type": "end_group"},
            ]
            choices += [
                {"list_name": card.name, "name": str(option.code), "label": _plain(option.label)}
                for option in card.options
            ]
    settings = {
        "form_title": design.title or "Survey",
        "form_id": f"preflab_{code}",
        "version": code,
        "style": "pages",
    }
    book = Book()
    _sheet(book, "survey", survey)
    if design.kind != "rating":
        _sheet(book, "choices", choices)
    _sheet(book, "settings", [settings])
    extras = tuple((images[card.name], painter.png(card)) for card in tabled) if painter else ()
    return Bundle(book.content(), extras)


def _plain(text: str) -> str:
    return _ACTIVE.sub("\u2060", re.sub(r"[\\*_#]", r"\\\g<0>", text))


def _questions(design: Design, card: Card, image: str) -> Iterator[Row]:
    above = [_plain(card.question)] if len(card.questions) > 1 else []
    if not image:
        for index, heading in enumerate(card.headings):
            lines = (_plain(f"{label}: {cells[index]}") for label, cells in card.rows)
            above.append("\n".join([f"**{_plain(heading)}**", *lines]))
    if above:
        label = "\n\n".join(above)
        yield {"type": "note", "name": f"{card.name}card", "label": label, "image": image}
    for question in card.questions:
        row = {"type": f"select_one {card.name}", "name": question.name, "required": "yes"}
        row |= {"label": _plain(question.numbered), "image": "" if above else image}
        if design.kind == "rating":
            scale = RatingScale.of(design)
            limits = "start={} end={} step={}".format(*scale.texts, number_text(scale.step))
            row |= {"type": "range", "parameters": limits, "hint": _plain(scale.key)}
            row["appearance"] = "" if scale.points else "no-ticks"
        if question is not card.questions[0]:
            row["constraint"] = f". != ${{{card.questions[0].name}}}"
            row["constraint_message"] = "Pick a different one from the question above."
        yield row


def _sheet(book: Book, name: str, rows: list[Row]) -> None:
    page = book.page(name)
    page.sheet.sheet_view.showGridLines = True
    keys = dict.fromkeys(key for row in rows for key, value in row.items() if value)
    for column, key in enumerate(keys, start=1):
        page.put(1, column, key, Look(bold=True))
        page.set_width(column, 40 if key == "label" else 20)
        for number, row in enumerate(rows, start=2):
            page.put(number, column, row.get(key, ""))
