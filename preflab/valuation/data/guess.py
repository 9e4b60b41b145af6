"""Guessing the roles in a valuation study's files, from their names and their contents."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset, fold
from preflab.core.problem import InputError
from preflab.data.column_names import (
    ALTERNATIVE,
    ANY_CHOSEN,
    ANY_TASK,
    BLOCK,
    PICK_WORDS,
    all_named,
    all_worded,
    find_named,
    guess_respondent,
    squeezed,
)
from preflab.data.ordered_scales import word_order
from preflab.numerics.grouping import distinct_rows
from preflab.valuation.data.choices import SIDES
from preflab.valuation.data.rows import CHOICE_METHOD, VALUE_METHOD, rows_matching
from preflab.valuation.data.states import MOST_VIGNETTES
from preflab.valuation.data.values import CODE_IN_NAME
from preflab.valuation.spec import CHOICES, VALUES, ValuationSpec
from preflab.valuation.value_set.system import parse_code

_STATE = ("state", "healthstate", "profile", "vignette", "hs", "statecode", "code", "scenario")
_VALUE = (
    *("value", "tto", "ctto", "ttovalue", "cttovalue", "utility", "disutility", "ttoscore"),
    *("valuation", "yearsinfullhealth", "indifference", "score", "years", "answer", "response"),
)
_VALUE_WORDS = ("tto", "ctto", "value", "utility", "disutility", "indifference")
_YEARS = ("years", "duration", "lifeyears", "year", "survival", "lifespan", "months", "ly", "t")
_WEIGHT = (
    "weight",
    "weights",
    "wt",
    "wgt",
    "surveyweight",
    "samplingweight",
    "sampleweight",
    "pweight",
)
_FLAGS = ("flag", "flagged", "withdrawn", "practice", "exclude", "excluded")
_METHOD = ("method", "type", "kind", "tasktype", "datatype")
_EQ5D = (
    ("mo", "mobility"),
    ("sc", "selfcare"),
    ("ua", "usualactivities", "usualactivity", "activities", "activity"),
    ("pd", "paindiscomfort", "pain"),
    ("ad", "anxietydepression", "anxiety"),
)
# Words of columns that vary within a person and have few values, but describe no state.
_NOT_DIMENSIONS = (
    *(*ANY_TASK, *ALTERNATIVE, *BLOCK, "order", "sequence", "seq", "moves", "steps", "time"),
    *("seconds", "id", "number", "no", "rank", "severity", "lss", "sum", "misery", "reversed"),
    *("difficulty", "certainty", "wtd", "round", "trial"),
)
_HEALTH = re.compile(
    "mobility|walking|selfcare|activit|pain|anxi|depress|mood|mental|fatigue|energy|vitality|sleep"
    "|cognit|memory|vision|hearing|breath|function"
)
_SEVERITY = re.compile("severe|extreme|problem|unable")
_OF_TREATMENTS = ("cost", "price", "fee", "risk", "chance", "probability", "effect", "effects")
_MOST_LEVELS = 10
_SAMPLE = 3_000  # rows, which are enough to recognise a column


def guess(inputs: Inputs) -> ValuationSpec:
    settings: dict[str, Any] = {}
    for name, roles in ((VALUES, value_roles), (CHOICES, choice_roles)):
        if isinstance(data := inputs.get(name), Dataset) and data.size:
            with suppress(InputError):
                settings |= roles(data)
    return ValuationSpec.parse(settings)


def holds_values(data: Dataset) -> bool:
    """Whether the data are evidently time trade-off answers, not a trial's utilities."""
    roles = value_roles(data) if data.size else {}
    if columns := roles.get("value_columns"):
        coded = len(columns) > 2 and all(map(CODE_IN_NAME.search, columns))
        # An item's number may look like a state, but other numbers do not, or its scale is short.
        forms = {re.sub(r"\d", "#", name) for name in columns}
        alike = (name for name in data.names if re.sub(r"\d", "#", name) in forms)
        coded, shown = coded and all(map(CODE_IN_NAME.search, alike)), map(data.column, columns)
        coded = coded and any(_looks_like_values(c) or len(c.coded()[1]) > 7 for c in shown)
        named = all("tto" in squeezed(name) for name in columns)
        return named or (coded and not find_named(data.names, ANY_TASK))
    if roles.get("method"):
        return True
    if not ((roles.get("state") or roles.get("dimensions")) and (value := roles.get("value"))):
        return False
    # In a trial the utility follows from the state; in a valuation people differ about it.
    states = [data.column(n).cells for n in roles.get("dimensions") or [roles["state"]]]
    answers = len(distinct_rows([*states, data.column(value).cells])[1])
    coded = "state" in roles and _holds_codes(data.column(roles["state"]))
    named = "tto" in squeezed(value) or squeezed(value) == "value"
    differ = answers > 2 * len(distinct_rows(states)[1])
    evident = coded or _eq5d(data.names) or "tto" in squeezed(value)
    plausible = named and _looks_like_values(data.column(value))
    return bool(differ and (evident or plausible) and not holds_choices(data))


def holds_choices(data: Dataset) -> bool:
    roles = choice_roles(data) if data.size else {}
    paired = roles.get("second_state") or roles.get("second_dimensions") or roles.get("task")
    coded = roles.get("choice_state") and _holds_codes(data.column(roles["choice_state"]))
    shown = roles.get("choice_dimensions", ())
    # Beside prices and other amounts, a column 'state' is where people live.
    graded = shown and all(_is_no_amount(data.column(name)) for name in shown)
    evident = coded or _eq5d(shown) or (graded and find_named(data.names, _STATE[:2]))
    lasting = roles.get("years") and _describe_health(data, shown)
    return bool(roles.get("chosen") and paired and (evident or lasting))


def _is_no_amount(column: Column) -> bool:
    return column.texts is not None or all(len(text) == 1 for text in column.coded()[1])


def _describe_health(data: Dataset, dimensions: Sequence[str]) -> bool:
    """Each is named as a part of health or graded by severity. With a price or a risk beside
    them, they describe treatments."""

    def is_graded(name: str) -> bool:
        texts = list(map(fold, data.column(name).levels()[1]))
        return bool(_SEVERITY.search(" ".join(texts)) and word_order(texts))

    of_health = (_HEALTH.search(squeezed(name)) or is_graded(name) for name in dimensions)
    return len(dimensions) > 1 and all(of_health) and not all_worded(data.names, _OF_TREATMENTS)


class _Table:
    """The first rows of one kind of answer, and the columns that have no role yet."""

    def __init__(self, data: Dataset, kind: re.Pattern[str]) -> None:
        self.method = next(
            (n for n in all_named(data.names, _METHOD) if _names_methods(data, n)), ""
        )
        rows = np.arange(data.size)
        if self.method:
            rows = rows[rows_matching(data, self.method, kind)]
        self.respondent = guess_respondent(data) or _worded_respondent(data.names)
        if self.respondent and len(rows) > _SAMPLE:  # whole people, however the file is sorted
            rows = rows[np.argsort(data.column(self.respondent).cells[rows], kind="stable")]
        self.data = data.take(rows[:_SAMPLE])
        taken = (self.method, self.respondent)
        self.free = [
            c.name for c in self.data.columns if c.name not in taken and not c.missing.all()
        ]

    def take(self, names: Sequence[str], most: int = 1) -> tuple[str, ...]:
        found = tuple(name for name in dict.fromkeys(names) if name in self.free)[:most]
        self.free = [name for name in self.free if name not in found]
        return found

    def one(self, names: Sequence[str]) -> str:
        return next(iter(self.take(names)), "")

    def named(self, usual: Sequence[str], worded: Sequence[str] = ()) -> list[str]:
        return [*all_named(self.free, usual), *all_worded(self.free, worded)]

    def varies(self, name: str) -> bool:
        """Within a person, as a state that is shown does and their own health does not."""
        own_r = self.data.column(name).coded()[0]
        person_r = self.data.column(self.respondent).coded()[0] if self.respondent else own_r[:0]
        if len(np.unique(person_r)) in (0, len(own_r)):
            return bool(np.ptp(own_r) > 0)
        return len(distinct_rows([person_r, own_r])[1]) > len(np.unique(person_r))

    def states(self) -> list[str]:
        """Columns of codes, those with a usual name first."""
        coded = [name for name in self.free if _holds_codes(self.data.column(name))]
        return [n for n in dict.fromkeys([*all_named(coded, _STATE), *coded]) if self.varies(n)]

    def dimensions(self, code: str) -> list[str]:
        """With a column of codes, only those that spell it out."""
        ranked = [n for n in self.free if _holds_levels(self.data.column(n)) and self.varies(n)]
        if code:
            return _spelling_out(self.data, code, ranked)
        if eq5d := _eq5d(ranked):
            return eq5d
        other = set(self.named(_NOT_DIMENSIONS, _NOT_DIMENSIONS))
        ranked = [name for name in ranked if name not in other]
        # A column of 1 and 0 is usually a mark or a dummy, but next to dimensions it may be one.
        names = self.data.names
        beside = {names.index(name) + step for name in ranked for step in (-1, 1)}
        from_zero = all((self.data.column(name).as_floats()[0] == 0).any() for name in ranked)
        near = [n for n in self.free if from_zero and names.index(n) in beside and n not in other]
        two = [name for name in near if self.data.column(name).is_binary and self.varies(name)]
        found = [name for name in self.free if name in (*ranked, *two)]
        return found if len(found) > 1 else []


def value_roles(data: Dataset) -> dict[str, Any]:
    table = _Table(data, VALUE_METHOD)
    column = table.data.column
    marks = table.named(_FLAGS, _FLAGS)
    roles: dict[str, Any] = {
        "respondent": table.respondent,
        "method": table.method,
        "interviewer": table.one([n for n in table.free if "interviewer" in squeezed(n)]),
        "weights": _weights(table),
        "flagged": table.take([name for name in marks if column(name).is_binary], len(marks)),
    }
    codes = table.states()
    numeric = [name for name in table.free if name not in codes and _holds_numbers(column(name))]
    headed = [name for name in numeric if len(CODE_IN_NAME.findall(name)) == 1]
    if not codes and len(headed) > 1:
        return roles | {"value_columns": tuple(headed)}
    scaled = [name for name in numeric if _looks_like_values(column(name))]
    named = [n for n in table.named(_VALUE, _VALUE_WORDS) if n in numeric and table.varies(n)]
    value = table.one([*(name for name in named if name in scaled), *named, *scaled])
    state = table.one(codes)
    dimensions = table.dimensions(state)
    if not (state or dimensions):
        few = (
            n for n in table.named(_STATE, _STATE) if len(column(n).coded()[1]) <= MOST_VIGNETTES
        )
        state = table.one([name for name in few if table.varies(name)])
        if not state and len(scaled) > 1:
            return roles | {"value_columns": tuple(scaled)}
        # To anchor choices, everyone may have valued the worst state alone.
        state = state or table.one(
            [n for n in all_named(table.free, _STATE) if _holds_codes(column(n))]
        )
    return roles | {"value": value} | _state_roles("", state, dimensions)


def choice_roles(data: Dataset) -> dict[str, Any]:
    table = _Table(data, CHOICE_METHOD)
    column = table.data.column
    roles: dict[str, Any] = {
        "choice_respondent": table.respondent,
        "choice_weights": _weights(table),
    }
    if table.method:
        roles["method"] = table.method
    picks = table.named((*ANY_CHOSEN, "value", "dce"), (*PICK_WORDS, "answer", "response"))
    roles["chosen"] = table.one([name for name in picks if _may_be_picks(column(name))])
    codes = table.states()
    if pairs := _sides(codes) or ([(codes[0], codes[1])] if len(codes) == 2 else []):
        table.take(pairs[0], 2)
        roles |= dict(zip(("choice_state", "second_state"), pairs[0], strict=True))
    sided = _sides(table.free)
    lasting = [pair for pair in sided if _is_duration(pair[0])]
    levelled = [p for p in sided if p not in lasting and all(_holds_levels(column(n)) for n in p)]
    if not codes and len(levelled) > 1:
        first, second = zip(*levelled, strict=True)
        roles |= {"choice_dimensions": first, "second_dimensions": second}
    if "second_state" in roles or "second_dimensions" in roles:
        return roles | dict(
            zip(("years", "second_years"), lasting[0] if lasting else (), strict=False)
        )
    numeric = [name for name in table.free if _holds_numbers(column(name)) and table.varies(name)]
    roles["years"] = table.one([*all_named(numeric, _YEARS), *filter(_is_duration, numeric)])
    roles["task"] = table.one(table.named((*ANY_TASK, "pair", "pairid"), ("task", "pair", "set")))
    state = table.one(codes)
    dimensions = table.dimensions(state)
    if not (state or dimensions):
        state = table.one([name for name in all_named(table.free, _STATE) if table.varies(name)])
    return roles | _state_roles("choice_", state, dimensions)


def _state_roles(prefix: str, state: str, dimensions: Sequence[str]) -> dict[str, Any]:
    """Columns of dimensions say all that a code does, and bring their names."""
    return {f"{prefix}dimensions": tuple(dimensions)} if dimensions else {f"{prefix}state": state}


def _weights(table: _Table) -> str:
    """A lone 'weight' in the tens is more likely the body's."""
    for name in table.named(_WEIGHT):
        column = table.data.column(name)
        if not _holds_numbers(column) or (table.respondent and table.varies(name)):
            continue
        if squeezed(name) not in ("weight", "wt") or np.nanmean(column.as_floats()[0]) < 10:
            return table.one([name])
    return ""


def _worded_respondent(names: Sequence[str]) -> str:
    """Such as 'intRespondentID' or 'Interview ID', but not the interviewer's."""
    person = re.compile(r"(respondent|participant|subject|interview|external|user)(id|no|number)$")
    return next((name for name in names if person.search(squeezed(name))), "")


def _names_methods(data: Dataset, name: str) -> bool:
    texts = [fold(text) for text in data.column(name).coded()[1]]
    return all(any(map(kind.search, texts)) for kind in (VALUE_METHOD, CHOICE_METHOD))


def _holds_codes(column: Column) -> bool:
    """Mostly digits from 1, all as many. A running number has zeros, or lacks a level."""
    code_r, texts = column.coded()
    counts = np.bincount(code_r[code_r >= 0], minlength=len(texts)).tolist()
    lengths: Counter[int] = Counter()
    for text, count in zip(texts, counts, strict=True):
        if (levels := parse_code(text)) and all(levels):
            lengths[len(levels)] += count
    if not lengths:
        return False
    size, count = lengths.most_common(1)[0]
    named = bool(all_worded([column.name], _STATE)) and not all_worded([column.name], ("id",))
    return size > 2 - named and count >= (0.5 if named else 0.95) * sum(counts) and len(lengths) < 3


def _holds_numbers(column: Column) -> bool:
    numbers_r, stray_r = column.as_floats()
    return bool(np.isfinite(numbers_r).sum() > stray_r.sum())


def _looks_like_values(column: Column) -> bool:
    x_r = column.as_floats()[0]
    x_r = x_r[np.isfinite(x_r)]
    return bool((np.abs(x_r) <= 1).mean() > 0.9 and (x_r % 1).any())


def _holds_levels(column: Column) -> bool:
    texts = column.levels()[1]
    if not 1 < len(texts) <= _MOST_LEVELS:
        return False
    if not _holds_numbers(column):
        return column.texts is not None and (
            len(texts) > 2 or bool(word_order(list(map(fold, texts))))
        )
    x_r = column.as_floats()[0]
    x_r = x_r[np.isfinite(x_r)]
    return bool(x_r.min() in (0, 1) and x_r.max() > 1 and not (x_r % 1).any())


def _may_be_picks(column: Column) -> bool:
    """Two answers and perhaps a few slips, or the code of the state picked."""
    code_r = column.levels()[0]
    counts = np.sort(np.bincount(code_r[code_r >= 0]))
    return bool(counts[-2:].sum() > 0.9 * counts.sum() and len(counts) > 1) or _holds_codes(column)


def _is_duration(name: str) -> bool:
    return bool(re.search("year|duration|yrs|survival|month", squeezed(name)))


def _eq5d(names: Sequence[str]) -> list[str]:
    found = [find_named(names, usual) for usual in _EQ5D]
    return found if all(found) else []


def _spelling_out(data: Dataset, code: str, names: Sequence[str]) -> list[str]:
    code_r, texts = data.column(code).coded()
    levels = [parse_code(text) for text in texts]
    if (code_r < 0).any() or None in levels or len({len(own or ()) for own in levels}) > 1:
        return []
    numbers = {name: data.column(name).as_floats()[0] for name in names}
    found = [
        next((name for name, own_r in numbers.items() if (own_r == digit_r).all()), "")
        for digit_r in np.array(levels)[code_r].T
    ]
    return found if all(found) and len(set(found)) == len(found) else []


def _sides(names: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of names that differ only as A and B, 1 and 2, or left and right do."""
    known = {squeezed(name): name for name in names}
    for one, other in SIDES:
        for place in (rf"{one}$", rf"^{one}", rf"(?<=[a-z]){one}(?=[a-z])"):
            twins = {
                name: known.get(own[: found.start()] + other + own[found.end() :])
                for own, name in known.items()
                for found in re.finditer(place, own)
            }
            if pairs := [(name, twin) for name, twin in twins.items() if twin]:
                return pairs
    return []
