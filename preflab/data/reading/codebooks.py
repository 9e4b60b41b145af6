"""A sheet that describes the columns of another: a codebook, or data dictionary."""

import re
from collections.abc import Mapping, Sequence

from preflab.core.dataset import fold
from preflab.data.column_names import words
from preflab.data.reading.column_types import tidy
from preflab.data.reading.headings import Row

_TITLE_ROWS = 5
_FIRST_COLUMNS = 4
_FEWEST_NAMES = 3
_DESCRIBES = re.compile(
    r"((variable|field|item|question) )?(label|description|text|wording|meaning)s?"
    r"|questions?|definitions?|descripción|descrição|beschreibung|libellé"
)


def codebook_column(sheet: Sequence[Row], data: Sequence[Row]) -> int | None:
    """The column of `sheet` that lists the headings of `data`, if one does."""
    for index in range(_FIRST_COLUMNS):
        listed = {fold(row[index]) for row in sheet if index < len(row)} - {""}
        listed = {text for text in listed if re.search(r"[^\W\d]", text)}
        for row in data[:_TITLE_ROWS]:
            names = set(map(fold, row)) - {""}
            shared = len(names & listed)
            if shared >= _FEWEST_NAMES and shared > min(len(names), len(listed)) / 2:
                return index if _lists_once(sheet, index, names) else None
    return None


def _lists_once(sheet: Sequence[Row], index: int, names: set[str]) -> bool:
    """Data with a row for each answer list the items too, but again for every person."""
    cells = [fold(row[index]) for row in sheet if index < len(row) and fold(row[index]) in names]
    return len(cells) < 2 * len(set(cells))


def labels_in(sheet: Sequence[Row], data: Sequence[Row]) -> dict[str, str]:
    """By folded name. They come from the column headed as labels, or from the only other one."""
    if (index := codebook_column(sheet, data)) is None:
        return {}
    others = sorted({n for row in sheet for n, cell in enumerate(row) if cell.strip()} - {index})
    headed = [
        n
        for row in sheet[:_TITLE_ROWS]
        for n in others
        if n < len(row) and _DESCRIBES.fullmatch(words(row[n]))
    ]
    if not headed and len(others) != 1:
        return {}
    place = (headed or others)[0]
    labels = {
        fold(row[index]): tidy(row[place]) for row in sheet[::-1] if len(row) > max(index, place)
    }
    labels = {name: text for name, text in labels.items() if name and re.search(r"[^\W\d]", text)}
    # An unheaded column of types or codings repeats itself, as labels do not.
    return labels if headed or len(set(labels.values())) > 0.8 * len(labels) else {}


def codebooks(tops: Mapping[str, Sequence[Row]]) -> set[str]:
    """The sheets that describe another. Of two that list each other's headings, neither does."""
    pairs = {
        (one, other)
        for one in tops
        for other in tops
        if one != other and codebook_column(tops[one], tops[other]) is not None
    }
    return {one for one, other in pairs if (other, one) not in pairs}
