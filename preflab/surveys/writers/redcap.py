"""A REDCap data dictionary."""

from collections.abc import Iterator

from preflab.core.design import Design
from preflab.surveys.formats import Bundle
from preflab.surveys.task_cards import CODE_FIELD, Card, RatingScale, cards, design_code
from preflab.surveys.writers.markup import delimited, escaped, introduction, table

Row = dict[str, str]

_COLUMNS = {
    "name": "Variable / Field Name",
    "form": "Form Name",
    "section": "Section Header",
    "type": "Field Type",
    "label": "Field Label",
    "choices": "Choices, Calculations, OR Slider Labels",
    "note": "Field Note",
    "validation": "Text Validation Type OR Show Slider Number",
    "low": "Text Validation Min",
    "high": "Text Validation Max",
    "identifier": "Identifier?",
    "logic": "Branching Logic (Show field only if...)",
    "required": "Required Field?",
    "alignment": "Custom Alignment",
    "number": "Question Number (surveys only)",
    "matrix": "Matrix Group Name",
    "ranking": "Matrix Ranking?",
    "annotation": "Field Annotation",
}


def dictionary(design: Design) -> Bundle:
    by_block = cards(design)
    hidden = {"form": "intro", "type": "calc", "annotation": "@HIDDEN-SURVEY"}
    rotation = f"mod([record_id], {len(by_block)}) + 1"
    # A public survey has no record ID until its first page is saved, hence the first instrument.
    rows: list[Row] = [
        {"name": "record_id", "form": "intro", "type": "text", "label": "Record ID"},
        {"name": "welcome", "form": "intro", "type": "descriptive", "label": escaped(design.title)},
        {"name": CODE_FIELD, "label": CODE_FIELD, "choices": design_code(design), **hidden},
    ]
    if len(by_block) > 1:
        rows.append({"name": "block", "label": "Block", "choices": rotation, **hidden})
    for block, shown in by_block.items():
        logic = f"[block] = '{block}'" if len(by_block) > 1 else ""
        for card in shown:
            fields = [{"form": "tasks", "logic": logic, **row} for row in _fields(design, card)]
            fields[0]["section"] = card.title
            rows += fields
    cells = ([row.get(key, "") for key in _COLUMNS] for row in rows)
    return Bundle(delimited([list(_COLUMNS.values()), *cells]).encode("utf-8-sig"))


def _fields(design: Design, card: Card) -> Iterator[Row]:
    shown = introduction(card) if len(card.questions) > 1 else table(card)
    yield {"name": f"{card.name}_card", "type": "descriptive", "label": shown}
    for question in card.questions:
        row = {"name": question.name, "label": escaped(question.numbered), "required": "y"}
        if design.kind == "rating":
            yield row | _rating(RatingScale.of(design))
        else:
            choices = " | ".join(f"{o.code}, {escaped(o.label)}" for o in card.options)
            yield row | {"type": "radio", "choices": choices, "alignment": "LV"}


def _rating(scale: RatingScale) -> Row:
    limits = {"validation": "number", "low": scale.texts[0], "high": scale.texts[1]}
    if not scale.whole:  # REDCap's sliders move in whole numbers
        return {"type": "text", "note": escaped(scale.key), **limits}
    labels = " | ".join(map(escaped, (scale.left, "No preference", scale.right)))
    return {"type": "slider", "choices": labels, "alignment": "LH", **limits}
