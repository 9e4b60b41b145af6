"""EQ-5D answers exported as words. Only the word for severity is read, not the licensed text."""

import re
from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Column, Dataset, level_key, plain_number
from preflab.core.record import Bools, Floats
from preflab.data.column_names import words
from preflab.data.ordered_scales import means_no_answer, stated_number
from preflab.mapping.eq5d.severity_words import severity
from preflab.mapping.eq5d.value_sets import DIMENSIONS

_MOST_TEXTS = 30
_MOST_ANSWERS = 7  # five levels, and some that stand for no answer
_YOUTH_LEVELS = {"none": 1, "some": 2, "a bit": 2, "a lot": 3}
_YOUTH_ONLY = ("a bit", "a lot")
_LEVELS = {
    3: {"none": 1, "some": 2, "moderate": 2, "very": 3, "bedridden": 3, "extreme": 3},
    5: {"none": 1, "slight": 2, "moderate": 3, "severe": 4, "very": 4, "extreme": 5},
}
_TOPICS = (
    r"walk|mobility|\bbed\b",
    r"wash|dress|self ?care|looking after",
    r"activit",
    r"pain|discomfort",
    r"anxi|depress|worried",
)
# Parts of columns' names and labels, shortened or in other languages. They count only in order.
_HINTS = (
    r"mob|movi|move|walk|beweg|rörlig|gange|lopen|herumzugehen|camin|cammin|andar|marcher|déplac|\bgå\b|chodz|hareket|yürü|jalan|走动|行动|活动能力|운동|걷|歩|ходьб|移動|подвижн",
    r"self|care|wash|dress|cuidado|autonom|selbst|versorg|zorg|hygi|cura|stell|wasch|wassen|lava|laver|tvätt|myci|samoobs|bakım|yıkan|mandi|perawatan|洗澡|照顾|自理|자기|목욕|身の回り|身体|уход|мыть",
    r"usual|act|ativ|attiv|aktiv|daily|tätig|alltag|dagel|czynno|zwykł|olağan|kegiatan|日常|일상|ふだん|повседнев",
    r"pain|disc|dolor|\bdor\b|douleur|schmerz|pijn|smärt|smert|dores|ból|ağrı|nyeri|疼|痛|통증|боль",
    r"anx|dep|ansi|angst|mood|oro\b|ängst|orolig|stemming|niepok|endişe|cemas|焦虑|不安|불안|тревог",
)


def _worded(column: Column) -> list[str]:
    """The answers that occur, other than numbers and those that stand for no answer."""
    texts = column.coded()[1] if column.texts is not None else ()
    return [t for t in texts if plain_number(t) is None and not means_no_answer(level_key(t))]


def _severities(column: Column) -> dict[str, str]:
    """By answer. Where the file has codes, only English labels are trusted above them."""
    coded = column.values is not None
    return {text: severity(text, english_only=coded) for text in _worded(column)[:_MOST_TEXTS]}


def _topic(texts: Sequence[str]) -> int | None:
    """The one dimension that the texts speak of."""
    text = words(" ".join(texts))
    found = [place for place, pattern in enumerate(_TOPICS) if re.search(pattern, text)]
    return found[0] if len(found) == 1 else None


def version_of(columns: Sequence[Column]) -> int:
    """The number of levels that the words point to; 5 unless one belongs to the 3L alone."""
    used = {word for column in columns for word in _severities(column).values()}
    return 3 if used & (_LEVELS[3].keys() - _LEVELS[5].keys()) and "slight" not in used else 5


def _number(text: str) -> float | None:
    """That of '2', or of '2. Leichte Probleme' in any language."""
    stated = None if means_no_answer(level_key(text)) else stated_number(level_key(text))
    return plain_number(text) if stated is None else stated


def is_read_by_words(column: Column) -> bool:
    severities = _severities(column)
    return bool(severities) and all(severities.values())


def unread_answers(column: Column) -> list[str]:
    """Those whose level neither words, nor a number in them, nor the file's codes tell."""
    worded = _worded(column) if column.values is None else []
    if len(worded) > _MOST_TEXTS or None not in map(_number, worded):
        return []
    return [text for text in worded if not severity(text)]


def has_worded_levels(column: Column) -> bool:
    """Whether it holds about as many answers in words as a dimension has, in any language."""
    worded = _worded(column) if column.values is None else []
    return 0 < len({*map(level_key, worded)}) <= _MOST_ANSWERS and not column.is_binary


def column_levels(column: Column) -> Floats:
    """Its numbers, codes or numbered answers, as they stand."""
    if column.texts is None or column.values is not None or len(column.texts) > _MOST_TEXTS:
        return column.as_floats()[0]
    return np.array([*map(_number, column.texts), None], dtype=float)[column.cells.astype(np.intp)]


def read_levels(data: Dataset, name: str, dimension: int, levels: int, youth: bool) -> Floats:
    """One dimension's levels, from words or numbers. NaN is no answer."""
    column = data.column(name)
    if column.texts is None:
        return data.numbers(name)
    worded, code_r = _worded(column), column.cells.astype(np.intp)
    severities = _severities(column)
    known, unheard = (_YOUTH_LEVELS, ()) if youth else (_LEVELS[levels], _YOUTH_ONLY)
    level_of = {text: known.get(word) for text, word in severities.items()}
    unknown = [text for text in worded if severities.get(text, "") in ("", *unheard)]
    foreign = [text for text in worded if not level_of.get(text)]
    # The codes serve for labels in other words, and for those that call the 3L's worst severe.
    if column.values is not None and (unknown or {severities[t] for t in foreign} == {"severe"}):
        return np.append(column.values, np.nan)[code_r]

    if unknown and None not in map(_number, worded):
        return column_levels(column)

    def holding(texts: Sequence[str]) -> Bools:
        return np.append(np.isin(column.texts or (), texts), False)[code_r]

    if unknown:
        raise data.bad_cells(
            name,
            holding(unknown),
            "PrefLab cannot tell the EQ-5D level of",
            "Recode these answers as levels, with 1 for the best, or make them missing codes. "
            "Children's words need an EQ-5D-Y value set.",
        )
    if foreign:
        other, wanted = f"EQ-5D-{8 - levels}L answers", f"a {8 - levels}L"
        if youth:
            other, wanted = "adults' answers", "an adults'"
        raise data.bad_cells(
            name,
            holding(foreign),
            f"The value set is for the EQ-5D-{'Y-' if youth else ''}{levels}L, which has no "
            "such answer as",
            f"If these are {other}, choose {wanted} value set. Otherwise recode them as levels, "
            "with 1 for the best.",
        )
    if (topic := _topic(worded)) is not None and topic != dimension:
        cause = (
            f"The answers given for {DIMENSIONS[dimension].lower()} are about another dimension:"
        )
        remedy = f"Give this column the role for {DIMENSIONS[topic].lower()}."
        raise data.bad_cells(name, holding(worded), cause, remedy)
    numbers = (level_of.get(text) or plain_number(text) for text in column.texts)
    return np.array([*numbers, None], dtype=float)[code_r]


def worded_sets(data: Dataset) -> list[tuple[str, ...]]:
    """Five neighbouring columns of such words, whose answers or headings name the dimensions."""
    topics = [_dimension_of(column) for column in data.columns]
    firsts = [p for p in range(len(topics) - 4) if topics[p : p + 5] == [0, 1, 2, 3, 4]]
    return [data.names[first : first + 5] for first in firsts]


def hints_at(column: Column, dimension: int) -> bool:
    """By its name, its label or its answers in words."""
    answers = _worded(column) if has_worded_levels(column) else []
    return bool(
        re.search(_HINTS[dimension], words(" ".join((column.name, column.label, *answers))))
    )


def topic_of(column: Column) -> int | None:
    """The dimension that its name or label speaks of."""
    topics = (_topic([text]) for text in (column.name, column.label))
    return next((topic for topic in topics if topic is not None), None)


def _dimension_of(column: Column) -> int | None:
    if column.texts is None or len(column.texts) > _MOST_TEXTS:
        return None
    if not is_read_by_words(column):
        return None
    return topic_of(column) if (topic := _topic(_worded(column))) is None else topic
