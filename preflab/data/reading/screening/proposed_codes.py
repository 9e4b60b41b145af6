"""The missing codes to ask about. A column's role and its neighbours can rule a code out."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from preflab.core.dataset import Column, Dataset, fold, number_text, plain_number
from preflab.core.record import Floats
from preflab.data.column_names import (
    ALTERNATIVE,
    BLOCK,
    CHOSEN,
    TASK,
    WORST,
    all_worded,
    find_named,
    guess_respondent,
    squeezed,
    words,
)
from preflab.data.reading.screening.codes_beside_a_scale import codes_beside_a_scale
from preflab.data.steps.missing import likely_codes

# Their numbers name tasks, options or items: b1t05w, CBC_Random3, MaxDiff_2_b, Best4, task 3.
_TASK_COLUMN = re.compile(
    r"(.* )?b\d+t\d+[bw]?( .*)?|.+ (random|fixed)\d+( .*)?|.+ \d+ [bw]|[bw]\d+|.*maxdiff.*"
    r"|(.* |.*\d)?(best|worst|most|least|task|choice|dce|bws|cbc) ?\d+[a-z]?( .*)?"
    r"|.*\d ?(best|worst|most|least)"
)
_TASK_NAMES = {*TASK, *ALTERNATIVE, *BLOCK, *CHOSEN, *WORST, "most", "item"} - {
    "response",
    "answer",
}
_BOOKKEEPING = re.compile(r"sys .*|progress|duration in seconds|lastpage|.* click count")
_OPTION_MARK = re.compile(
    r"(?i:(?<![a-z])(alt|alternative|opt|option|concept|profile)[\W_]?[\da-f](?![a-z\d]))"
    r"|(?<=[a-z]{3})[\W_]?[A-F](?![A-Za-z\d])"
)
_COUNT = re.compile(r"\b(n|num|number|count|visits|children|days|nights|times|admissions)\b")
_IN_A_SCALE = ("7", "8", "9")  # unlike 99, these are often real
_LOW_CODE = re.compile(r"-\d*[789]|-6{2,}")
_HIGHEST_LEVEL = 11
_RARE = 0.1
_MOST_COLUMNS = 300
_LEAST_GAP = 0.3  # between −1 and the lowest utility; the UK's 3L values end at −0.594


def proposed_codes(
    data: Dataset, names: Collection[str] | None = None
) -> dict[str, dict[str, int]]:
    """By column, each code with its count."""
    found, beside = {}, codes_beside_a_scale(data, names)
    for column in data.columns:
        if names is not None and column.name not in names:
            continue
        codes = likely_codes(column) | beside.get(column.name, {})
        codes |= _among_measurements(column, codes) | _labelled(column) | _below_a_scale(column)
        if codes := {code: n for code, n in codes.items() if _is_likely(code, column, data)}:
            found[column.name] = codes
    return found


def _labelled(column: Column) -> dict[str, int]:
    texts = column.texts or ()
    silent = (text for text in column.non_answers if text in texts)
    codes = (*silent, *_bare_zero(column))
    return {text: int((column.cells == texts.index(text)).sum()) for text in codes}


def _below_a_scale(column: Column) -> dict[str, int]:
    """Surveys number their reasons for no answer from −1 down. Those cannot be levels where only
    the scale has labels, or where they reach −7 with gaps and lie below a short, full scale."""
    values_r = column.as_floats()[0]
    if column.kind == "identifier" or not (np.isfinite(values_r) & (values_r < 0)).any():
        return {}
    values, counts = np.unique(values_r[np.isfinite(values_r)], return_counts=True)
    low, scale = values[values < 0], values[values >= 0]
    fewest = 1 if low[-1] <= -99 else 2  # a question that most were routed past may have one
    is_full = (
        fewest <= len(scale) <= _HIGHEST_LEVEL and scale[0] <= 1 and (np.diff(scale) == 1).all()
    )
    if not is_full or (values % 1).any():
        return {}
    codes = list(map(number_text, low.tolist()))
    if column.values is not None:
        texts = column.texts or ()
        is_plain = {*codes} <= {*texts} and all(
            plain_number(t) is None for t in {*texts} - {*codes}
        )
    else:
        # A change in a score passes through 0 without a gap.
        is_plain = low[0] <= -7 and len(low) <= 5 and not {-1, 0} <= {*values.tolist()}
        is_plain = is_plain and -low[0] > scale[-1] and _LOW_CODE.fullmatch(codes[0]) is not None
    return dict(zip(codes, counts.tolist(), strict=False)) if is_plain else {}


def _bare_zero(column: Column) -> list[str]:
    """A rare 0 below a scale whose every level is labelled in words."""
    texts, values = column.texts or (), column.values or ()
    if len(values) < 4 or (texts[0], values[0], values[1]) != ("0", 0, 1):
        return []
    worded = not any(re.search(r"\d", text[2:]) or plain_number(text) for text in texts[1:])
    return ["0"] if worded and 0 < (column.cells == 0).mean() < _RARE else []


def _among_measurements(column: Column, known: Iterable[str]) -> dict[str, int]:
    """−1 below positive measurements or well below utilities, and 9 above utilities."""
    if column.kind != "numeric" or column.values is not None:
        return {}
    values_r = column.as_floats()[0]
    if not (suspect_r := np.isin(values_r, (-1, 8, 9))).any():
        return {}
    coded_r = np.isin(values_r, [plain_number(code) or np.nan for code in known])
    others = np.unique(values_r[~suspect_r & ~coded_r & ~np.isnan(values_r)])
    if len(others) <= 12:
        return {}
    utilities = others[0] > -1 and others[-1] <= 1
    # A time trade-off really ends at −1, and moves in steps of 0.05.
    traded = others[0] < 0 and np.allclose(others * 20, np.round(others * 20))
    codes = [8, 9] if utilities else []
    if others[0] >= 0 or (utilities and others[0] > _LEAST_GAP - 1 and not traded):
        # A change in a score can be −1, and is then often 0 too.
        codes += [-1] if utilities or not _steps_down_to_zero(others) else []
    counts = {number_text(code): int((values_r == code).sum()) for code in codes}
    return {code: count for code, count in counts.items() if 0 < count < 0.5 * len(values_r)}


def _steps_down_to_zero(distinct: Floats) -> bool:
    return bool(np.array_equal(distinct[:3], (0, 1, 2)))


def _is_likely(code: str, column: Column, data: Dataset) -> bool:
    if code in column.real_codes:
        return False
    if (number := plain_number(code)) is None:
        return column.values is None or code in column.non_answers or not _is_an_answer(code)
    name = words(column.name)
    if _TASK_COLUMN.fullmatch(name) or squeezed(name) in _TASK_NAMES:
        return number < -1  # no option has such a number, and −1 marks the worst
    if _BOOKKEEPING.fullmatch(name) or (name == "status" and "ResponseId" in data.names):
        return False
    if 0 <= number <= _HIGHEST_LEVEL and _is_whole(column) and _is_shown(column, data):
        return False
    if code in _IN_A_SCALE and _is_whole(column):
        if _COUNT.search(name) or _scale_is_longer(column, data):
            return False
        return code == "9" or _is_no_top_level(number, column, data)
    return True


def _is_no_top_level(code: float, column: Column, data: Dataset) -> bool:
    """An 8 after a gap of one level, or any 7, is a code only in a file that shows others."""
    values_r = column.as_floats()[0]
    below = np.max(values_r, initial=0, where=values_r < code)
    if code - below == 1 or (code == 8 and below < 6):  # beside the scale, it was judged already
        return True
    others = (own for own in data.columns[:_MOST_COLUMNS] if own is not column)
    wanted = {number_text(code)} if 9 not in values_r else set()
    return not wanted or any(wanted & likely_codes(own).keys() for own in others)


def _is_an_answer(label: str) -> bool:
    """A code that stands apart is asked about, unless its label plainly is an answer."""
    return any(map(str.isdigit, label[2:])) or fold(label).startswith(("other", "none", "never"))


def _is_whole(column: Column) -> bool:
    return not (np.nan_to_num(column.as_floats()[0]) % 1).any()


def _scale_is_longer(column: Column, data: Dataset) -> bool:
    """Whether most columns that are named like it take 8, 9 or a little more as a plain value."""
    family = re.sub(r"\d+", "#", column.name)
    others = [c for c in data.columns if c is not column and re.sub(r"\d+", "#", c.name) == family]
    longer = 0
    for other in others[:20]:
        values_r = other.as_floats()[0]
        top = float(np.max(values_r, initial=0, where=values_r < 77))
        longer += 7 < top <= 40 and number_text(top) not in likely_codes(other)
    return len(others) > 1 and longer > len(others[:20]) / 2


def _is_shown(column: Column, data: Dataset) -> bool:
    """Whether it differs between the options of a task, and so is an attribute or an item."""
    person, task = guess_respondent(data), find_named(data.names, TASK)
    if _is_of_one_option(column, data, person):
        return True
    if not (person and task and find_named(data.names, (*ALTERNATIVE, "chosen", "choice", "best"))):
        return False
    same_r = np.all([np.diff(data.column(name).cells) == 0 for name in (person, task)], axis=0)
    return bool(same_r.any() and (np.abs(np.diff(column.cells))[same_r] > 0).mean() > 0.3)


def _is_of_one_option(column: Column, data: Dataset, person: str) -> bool:
    """In a file of choices with a column for each option, as cost_A and cost_B are. Bare numbers
    could be a questionnaire's, so such a column must also change from task to task."""
    picks = all_worded((re.sub(r"\d+", " ", n) for n in data.names), ("choice", "chosen", "best"))
    if not picks:
        return False
    form = _OPTION_MARK.sub("@", column.name)
    if form != column.name and sum(_OPTION_MARK.sub("@", n) == form for n in data.names) > 1:
        return True
    form = re.sub(r"\d+", "#", column.name)
    if not person or sum(re.sub(r"\d+", "#", name) == form for name in data.names) < 2:
        return False
    same_r = np.diff(data.column(person).cells) == 0
    return bool(same_r.mean() > 0.5 and (np.abs(np.diff(column.cells))[same_r] > 0).mean() > 0.3)
