"""Which of a choice file's other columns are attributes, and whether each is amounts or levels.

Axes: r rows of options that were offered, t tasks, k columns.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from preflab.choice.data.guess_evidence import Evidence
from preflab.choice.data.guess_layout import Table
from preflab.choice.data.layout import is_in_runs
from preflab.core.dataset import Column
from preflab.core.problem import listing
from preflab.core.proposal import Answer, Question, Use
from preflab.core.record import Bools, Floats, Ints
from preflab.data.column_names import (
    ALTERNATIVE,
    BLOCK,
    PICK_WORDS,
    WORST,
    all_worded,
    squeezed,
    words,
)
from preflab.data.respondents import MOST_LEVELS, place_in_group
from preflab.numerics.grouping import distinct_rows, spearman
from preflab.numerics.inference import dependent_columns

_BOOKKEEPING = {*WORST, *BLOCK, "best", "pair", "pos", "row", "rownumber", "index", "rank", "order"}
_RECORDED = re.compile(
    r"(.* )?(seconds|ms|msec|timestamp|latency|dwell|rt|id|pred|predicted|fitted|phat|utility"
    r"|(response|reaction|decision|page|task|answer|viewing) ?time|time ?(spent|taken|stamp))"
)
_AMOUNT = re.compile(
    r"cost|price|fee|pay|tax|wait|travel|dist(?!rict|rib)|risk|preis|prijs|prix|precio|kost"
)
_KINDS = re.compile(
    r"(.* )?(type|kind|brand|region|district|country|city|colou?r|category|code|provider|location"
    r"|gender|sex|race|ethnicity|religion|party|job|occupation|profession|origin|mode|route"
    r"|method|format|setting|place|flavou?r)|(type|kind|mode|route|method|place) of .*"
)
_RATINGS = ("rating", "ratings", "rated", "support", "vote", "liking", "likert", "approve")
_ANSWERS = (*_RATINGS, *PICK_WORDS, "answer", "repeat", "repeated", "retest")
_LIKELY_LINK, _FAINT_LINK, _CLEAR_LINK = 3, 4, 6  # standard errors
_FAINTLY, _MOSTLY, _OFTEN = 0.51, 0.54, 0.6
_NEARLY_ALWAYS = 0.95
_NEARLY_ALWAYS_OF_TWO = 0.9  # a verdict in two words is coarser than a rating
_SELDOM = 0.1
_SAME_ORDER = 0.995  # a rank correlation, with room for rounding
_MOST_LEVEL_NUMBERS = 7
_MOST_CODES = 15
_FEWEST_PROFILES = 5
_MOST_RATINGS = 101
_MOST_WORDED_RATINGS = 11
_MANY_VALUES = 30
_FEW_TASKS = 30  # with fewer, a real attribute may go with every pick by chance
_SHOWN_OR_ANSWERED = "Was it shown, or is it part of the answer, such as a rating?"
_LIST_THEM = "List the attributes under numeric and categorical."
_USES: dict[Use, str] = {
    "numeric": "An amount",
    "categorical": "Levels",
    "unused": "Not an attribute",
}


@dataclass
class Candidates:
    """The columns that are still taken for attributes."""

    table: Table
    person_r: Ints
    task_r: Ints
    picked_r: Bools | None
    names: list[str]
    real_r: Bools  # the rows that are no opt-out
    left_out: dict[str, str] = field(default_factory=dict)
    questions: list[tuple[str, Question]] = field(default_factory=list)  # with their columns

    alternative: str = ""

    def column(self, name: str) -> Column:
        return self.table.columns[name]

    def values(self, name: str) -> Floats:
        """Numbers, or the positions of words; NaN where empty."""
        if self.column(name).kind == "numeric":
            return self.column(name).as_floats()[0]
        return np.where(self.table.codes[name] < 0, np.nan, self.table.codes[name])

    def shown(self, name: str) -> Floats:
        values_r = self.values(name)[self.real_r]
        return np.unique(values_r[~np.isnan(values_r)])

    def drop(self, name: str, reason: str) -> None:
        self.names.remove(name)
        self.left_out[name] = reason

    def ask(self, name: str, text: str, uses: Sequence[Use]) -> None:
        answers = tuple(Answer(_USES[use], uses={name: use}) for use in uses)
        self.questions.append((name, Question(text, f"Column '{name}'", answers, _LIST_THEM)))

    def evidence(self) -> Evidence:
        terms = {}
        for name in self.names:
            values_r = self.values(name)[:, None]
            is_amount = self.column(name).kind == "numeric" and not _count_levels(self.shown(name))
            terms[name] = (
                np.nan_to_num(values_r) if is_amount else 1.0 * (values_r == self.shown(name))
            )
        picked_r = np.zeros_like(self.real_r) if self.picked_r is None else self.picked_r
        option_r = self.table.codes.get(self.alternative, place_in_group(self.task_r))
        return Evidence(terms, self.task_r, option_r, picked_r, self.real_r)

    def varies(self, name: str, rows_r: Bools) -> bool:
        """Between the options of a task; or, if each task has one such row, between tasks."""
        for group_r in (self.task_r, self.person_r):
            if np.bincount(group_r[rows_r]).max(initial=0) > 1:
                return self.table.varies_within(name, group_r, rows_r)
        return self.table.varies_within(name, np.zeros_like(self.task_r), rows_r)


def drop_records(found: Candidates) -> None:
    """Leave out what the survey recorded, as opposed to what it showed."""
    for name in list(found.names):
        column = found.column(name)
        if _copies_the_outcome(found, name):
            found.drop(name, "it follows from the answer")
        elif squeezed(name) in ALTERNATIVE:
            found.drop(name, "it only tells the options apart")
        elif squeezed(name) in _BOOKKEEPING or _is_named_as_a_record(name):
            found.drop(name, "its name says that it is a record, not an attribute")
        elif column.kind == "identifier" or (
            column.kind == "categorical" and len(found.table.levels[name]) > MOST_LEVELS
        ):
            found.drop(name, "it has too many different values")
        elif column.texts is None and _numbers_the_rows(found, column.as_floats()[0]):
            found.drop(name, "it numbers the rows")
        elif _labels_the_rows(found, name):
            found.drop(name, "it names each row's task and option")
        elif _describes_people(found, name):
            found.drop(name, "it differs between people, and hardly ever between options")
        elif column.kind == "categorical":
            _ask_if_judged(found, name)


def _labels_the_rows(found: Candidates, name: str) -> bool:
    """Such as '1x1', '1x2', '2x1' and so on, of which nobody meets one twice."""
    levels = found.table.levels[name]
    numbered = all(re.fullmatch(r"\D*\d+\D+\d+", level) for level in levels)
    several_tasks = len(levels) > 2 * np.bincount(found.task_r).max()
    is_text = found.column(name).texts is not None
    return bool(is_text and numbered and several_tasks) and found.table.is_distinct_within(
        name, found.person_r
    )


def _describes_people(found: Candidates, name: str) -> bool:
    """With a few slips, as when a spreadsheet was filled down from the wrong row."""
    codes_r, task_r = found.table.codes[name], found.task_r
    member_t = distinct_rows([task_r])[1]
    varies_t = np.bincount(task_r, codes_r != codes_r[member_t][task_r]) > 0
    if not 0 < varies_t.mean() < _SELDOM:
        return False
    # A rare level's dummy seldom varies either, but then it is 0 in all the other tasks.
    steady = member_t[~varies_t]
    counts = np.unique(codes_r[steady], return_counts=True)[1]
    # An attribute that overlaps in most tasks still changes from one task to the next.
    pairs = distinct_rows([found.person_r[steady], codes_r[steady]])[1]
    own = len(pairs) < (1 + _SELDOM) * len(np.unique(found.person_r[steady]))
    return bool(own and counts.sum() - counts.max() > 2 * varies_t.sum())


def _ask_if_judged(found: Candidates, name: str) -> None:
    """People may also give each option a verdict, such as 'Acceptable' or 'Unacceptable'."""
    picked_r, task_r, values_r = found.picked_r, found.task_r, found.values(name)
    if picked_r is None or len(found.shown(name)) != 2:
        return
    own_t = np.bincount(task_r, np.where(picked_r, values_r, 0))
    gaps = (own_t[task_r] - values_r)[(np.bincount(task_r, picked_r) == 1)[task_r]]
    ahead, behind = (gaps > 0).sum(), (gaps < 0).sum()
    if ahead + behind > 3 * _FEW_TASKS and max(ahead, behind) > _NEARLY_ALWAYS_OF_TWO * (
        ahead + behind
    ):
        text = f"The picks nearly always follow '{name}'. {_SHOWN_OR_ANSWERED}"
        found.ask(name, text, ("unused", "categorical"))


def _is_named_as_a_record(name: str) -> bool:
    return bool(_RECORDED.fullmatch(words(name)) or re.search(r"[a-z]I[Dd]$", name))


def _copies_the_outcome(found: Candidates, name: str) -> bool:
    picked_r, task_r = found.picked_r, found.task_r
    if picked_r is None or picked_r.all() or not picked_r.any():
        return False
    codes_r = found.table.codes[name]
    kinds = len(np.unique(codes_r))
    if picked_r.sum() < _FEW_TASKS:
        return kinds == 2 and len(distinct_rows([codes_r, picked_r])[1]) == 2
    answered_r = (np.bincount(task_r, picked_r) > 0)[task_r] | (task_r.max() + 1 == len(task_r))
    on, off = np.unique(codes_r[picked_r]), np.unique(codes_r[answered_r & ~picked_r])
    if (kinds <= _MANY_VALUES or len(off) == 1) and not np.isin(on, off).any():
        return True
    if task_r.max() + 1 == len(task_r) or found.column(name).kind != "numeric":
        return False
    values_r = np.nan_to_num(found.values(name))
    if len(off) == 1 and not values_r[~picked_r].any() and len(on) > 2:
        return True  # recorded only for the option picked
    if len(off) == 1 and (codes_r[picked_r] != off[0]).sum() > max(
        3 * _FEW_TASKS, picked_r.sum() / 5
    ):
        return True  # marks some of the picks, such as those on the left, and nothing else
    if name in found.table.binary and _recodes_the_picks(task_r, picked_r, values_r == 1):
        return True
    own_t = np.bincount(task_r, values_r * picked_r)
    gap_r = (own_t[task_r] - values_r)[answered_r & ~picked_r]
    if gap_r.size and max((gap_r > 0).mean(), (gap_r < 0).mean()) > 0.995:
        return True
    if name in found.table.binary and not own_t.any() and np.bincount(task_r, values_r).max() == 1:
        return bool(values_r.sum() > 0.9 * picked_r.sum()) and not _is_one_place(found, values_r)
    _ask_if_rated(found, name, gap_r[gap_r != 0])
    return False


def _recodes_the_picks(task_r: Ints, picked_r: Bools, marked_r: Bools) -> bool:
    """The picks, with some moved to one option, as unsure ones often are to the status quo."""
    place_r, moved_r = place_in_group(task_r), marked_r & ~picked_r
    if np.bincount(task_r, marked_r).max() > 1 or moved_r.sum() < _FEW_TASKS:
        return False
    there_r = place_r == place_r[moved_r][0]
    # Both must be common: a file may list the pick first in every task.
    kept_r, elsewhere_r = picked_r & there_r, marked_r & ~there_r
    common = min(kept_r.sum(), elsewhere_r.sum()) >= _FEW_TASKS
    return bool(common and marked_r[kept_r].all() and picked_r[elsewhere_r].all())


def _ask_if_rated(found: Candidates, name: str, gaps: Floats) -> None:
    """People often rate the options too. `gaps` are the pick's leads over the other options."""
    share = max((gaps > 0).mean(), (gaps < 0).mean()) if len(gaps) else 0
    if len(gaps) > 3 * _FEW_TASKS and share > _NEARLY_ALWAYS:
        text = f"{'Nobody' if share == 1 else 'Hardly anybody'} ever chose against '{name}'."
    elif share > _OFTEN and all_worded([name], _RATINGS):
        text = f"'{name}' goes with the picks."
    elif _has_peoples_habits(found, name) and (share > _OFTEN or not _is_a_count(found, name)):
        text = f"Some people have high values of '{name}' throughout, and others low."
    else:
        return
    found.ask(name, f"{text} {_SHOWN_OR_ANSWERED}", ("unused", "numeric", "categorical"))


def drop_answers(found: Candidates, listed: Sequence[str]) -> None:
    """Ratings and second picks, which follow the attributes as the picks do."""
    if not (evidence := found.evidence()).is_enough:
        return
    shares = {name: evidence.agreement(name) for name in found.names if _may_answer(found, name)}
    others = list(found.names)
    faint = [name for name, share in shares.items() if name not in listed and share > _FAINTLY]
    doubted = [
        name
        for name in faint
        if shares[name] > (_MOSTLY if _options_beside_one_mark(found, name) else _OFTEN)
    ]
    for name in sorted(faint, key=lambda name: -shares[name]):
        rest = [other for other in others if other != name]
        link = evidence.link(name, rest, doubted)
        named, options = all_worded([name], _ANSWERS), _options_beside_one_mark(found, name)
        # A rating may have weights of its own. Plain features of a product often come together.
        is_plain = name in found.table.binary and not options
        is_clear = name in doubted and not is_plain and link > _CLEAR_LINK
        is_faint = link > _FAINT_LINK and not _is_a_count(found, name)
        if named and name in doubted and link > (_LIKELY_LINK if options else _CLEAR_LINK):
            found.drop(name, "it is another answer, such as a rating")
        elif (
            is_clear
            or (is_faint and evidence.mirrors_picks(name, rest))
            or (shares[name] > _OFTEN and options > (0 if named else 2))
        ):
            uses: list[Use] = ["unused", "numeric", "categorical"]
            if found.column(name).kind != "numeric":
                uses.remove("numeric")
            found.ask(name, f"'{name}' goes with the picks. {_SHOWN_OR_ANSWERED}", uses)
        else:
            continue
        others.remove(name)


def _options_beside_one_mark(found: Candidates, name: str) -> int:
    """The usual number of options, if the column marks one of each task, in changing places."""
    if name not in found.table.binary:
        return 0
    values_r = np.where(found.real_r, found.values(name), np.nan)
    marks_t, sizes_t = (np.bincount(found.task_r, r) for r in (values_r == 1, values_r >= 0))
    moves = np.ptp(place_in_group(found.task_r)[values_r == 1])
    return (
        int(np.median(sizes_t[sizes_t > 0])) if moves and (marks_t[sizes_t > 0] == 1).all() else 0
    )


def _may_answer(found: Candidates, name: str) -> bool:
    """A point on a scale, or a mark. Not a dummy that other columns exclude, or an effects code."""
    column, shown = found.column(name), found.shown(name)
    option_r = found.table.codes.get(found.alternative)
    if option_r is not None and not found.table.varies_within(name, option_r + 1):
        return False
    if column.kind != "numeric":
        return len(shown) <= _MOST_WORDED_RATINGS
    if column.unit or _AMOUNT.search(words(name)) or not 1 < len(shown) <= _MOST_RATINGS:
        return False
    if name not in found.table.binary:
        is_scale = np.median(np.diff(shown)) == 1 or (shown[0], shown[-1]) == (0, 1)
        return len(shown) > 2 and is_scale and shown.tolist() != [-1, 0, 1]
    marked_r = (found.values(name) == 1) & found.real_r
    if marked_r.sum() < _SELDOM * found.real_r.sum() and not found.column(name).missing.any():
        return False
    dummies = (other for other in found.names if other in found.table.binary)
    return all((found.values(other)[marked_r] == 1).any() for other in dummies)


def _has_peoples_habits(found: Candidates, name: str) -> bool:
    """Some people rate everything high, whereas a design shows everyone about the same levels."""
    shown = found.shown(name)
    if _counts_from(shown) not in (0, 1) or not 3 < len(shown) <= _MOST_RATINGS:
        return False
    rows_r = found.real_r & ~np.isnan(found.values(name))
    values_r, (person_r, member_n) = (
        found.values(name)[rows_r],
        distinct_rows([found.person_r[rows_r]]),
    )
    people, rows_n = len(member_n), np.bincount(person_r)
    if people < _FEW_TASKS or found.task_r.max() + 1 < 3 * people:
        return False
    between = (np.bincount(person_r, values_r - values_r.mean()) ** 2 / rows_n).sum()
    return bool(between / values_r.var() > people + 5 * np.sqrt(2 * people))


def _is_one_place(found: Candidates, values_r: Floats) -> bool:
    return is_in_runs(found.task_r) and len(set(np.diff(np.flatnonzero(values_r)))) == 1


def _numbers_the_rows(found: Candidates, cells_r: Floats) -> bool:
    if len(cells_r) <= 20 or np.isnan(cells_r).any():
        return False
    if (np.diff(cells_r) > 0).all():
        return True
    if (cells_r % 1).any():
        return False
    if len(np.unique(cells_r)) == len(cells_r) and (np.median(np.diff(np.sort(cells_r))) == 1):
        return True
    order = np.argsort(found.person_r, kind="stable")
    steps = np.diff(cells_r[order])[np.diff(found.person_r[order]) == 0]
    several_tasks = found.task_r.max() + 1 >= 3 * len(np.unique(found.person_r))
    return bool(several_tasks and (steps > 0).all())


def drop_derived(found: Candidates) -> None:
    """Leave out columns that only repeat others."""
    for name, factors in list(_products(found)):
        if name in found.names:
            found.drop(name, f"it is {factors}, which is an interaction")
    fixing = [name for name in found.names if _fixes_the_profile(found, name)]
    for name in fixing:
        shown, is_amount = found.shown(name), found.column(name).unit or _AMOUNT.search(words(name))
        if found.column(name).kind != "numeric" or np.median(np.diff(shown)) == 1:
            found.drop(name, "it numbers or describes whole profiles")
        # A fraction of a factorial design keeps its profiles' numbers, with gaps. Amounts that were
        # worked out from each other, as a loan's total and instalment are, fix the profile too.
        elif len(fixing) == 1 and 2 * len(shown) < found.real_r.sum() and not is_amount:
            text = f"Each value of '{name}' goes with one profile. Was it shown, or is it a label?"
            found.ask(name, text, ("unused", "numeric"))
    _drop_copies(found)
    numeric = (name for name in found.names if found.column(name).kind == "numeric")
    coded = {name for name in numeric if np.isin(found.shown(name), (-1, 0, 1)).all()}
    for name in list(found.names):
        count = len(found.shown(name))
        fewest = 3 if found.column(name).kind == "numeric" else 2  # or a code would oust its twin
        if name in found.names and fewest <= count <= _MANY_VALUES:
            codes = [
                other
                for other in found.names
                if other != name and other in coded and _determines(found, name, other)
            ]
            for other in codes if len(codes) >= count - 1 else ():
                found.drop(other, f"it codes a level of '{name}'")


def _determines(found: Candidates, name: str, other: str) -> bool:
    return not found.table.varies_within(other, found.table.codes[name] + 1, found.real_r)


def _fixes_the_profile(found: Candidates, name: str) -> bool:
    shown, others = found.shown(name), [other for other in found.names if other != name]
    worded = found.column(name).kind != "numeric"
    if len(shown) <= (_FEWEST_PROFILES if worded else _MOST_LEVEL_NUMBERS) or (shown % 1).any():
        return False
    codes_r = found.table.codes[name]
    rows_r = found.real_r & (codes_r >= 0)
    varying = (found.table.varies_within(other, codes_r + 1, rows_r) for other in others)
    return len(others) > 1 and not any(varying)


def _drop_copies(found: Candidates) -> None:
    """Of columns that match value for value, amounts say most and level numbers least."""

    def merit(name: str) -> tuple[int, float]:
        shown = found.shown(name)
        if found.column(name).kind != "numeric":
            return 1, 0
        if _counts_from(shown) in (0, 1) and not found.column(name).unit:
            return 2, 0
        # Of two scalings, the smaller numbers give the more readable coefficient.
        return 0, float(np.abs(shown).max(initial=0))

    partitions: dict[bytes, list[str]] = {}
    for name in found.names:
        # The two effects codes of three levels match too, but neither can stand for the other.
        shown = found.shown(name)
        if 2 < len(shown) <= _MANY_VALUES < found.real_r.sum() and shown.tolist() != [-1, 0, 1]:
            codes_r = found.table.codes[name][found.real_r]
            code_r, member = distinct_rows([codes_r])
            partitions.setdefault(member[code_r].tobytes(), []).append(name)
    for names in partitions.values():
        kept = min(names, key=lambda name: merit(name)[0])
        scalings = [name for name in names if _are_proportional(found, name, kept)]
        kept = min(scalings or [kept], key=merit)
        for name in names:
            # A cyclic design pairs the values of different amounts too, but not in their order.
            amounts = merit(name)[0] == merit(kept)[0] == 0
            if name != kept and (not amounts or _keep_order(found, name, kept)):
                found.drop(name, f"it repeats '{kept}'")


def ask_about_versions(found: Candidates, uses: dict[str, Use]) -> None:
    """Such as a fare, and the same in hundreds with 0 for those who hold a season ticket."""
    amounts = [n for n in found.names if uses[n] == "numeric" and len(found.shown(n)) > 2]
    values = {name: np.nan_to_num(found.values(name)[found.real_r]) for name in amounts}
    for first, second in combinations(amounts, 2):
        both_r = (values[first] != 0) & (values[second] != 0)
        a_r, b_r = values[first][both_r], values[second][both_r]
        if both_r.sum() < _FEW_TASKS or min(len(np.unique(a_r)), len(np.unique(b_r))) < 3:
            continue
        if abs(spearman(a_r, b_r)) > _SAME_ORDER:
            question = Question(
                f"'{first}' and '{second}' look like two versions of one amount, which would "
                "share its effect. Which should the model use?",
                f"Columns '{first}' and '{second}'",
                (
                    Answer(first, uses={second: "unused"}),
                    Answer(second, uses={first: "unused"}),
                    Answer("Both", uses={first: "numeric", second: "numeric"}),
                ),
                _LIST_THEM,
            )
            found.questions.insert(0, (second, question))


def _keep_order(found: Candidates, first: str, second: str) -> bool:
    a_r, b_r = (found.values(name)[found.real_r] for name in (first, second))
    steps = np.diff(b_r[np.argsort(a_r)])
    return not ((steps > 0).any() and (steps < 0).any())


def _are_proportional(found: Candidates, first: str, second: str) -> bool:
    a, b = found.shown(first), found.shown(second)
    return len(a) == len(b) and np.allclose(a * b.sum(), b * a.sum())


def _products(found: Candidates) -> Iterator[tuple[str, str]]:
    """Interactions that were made by hand: an attribute times, or divided by, some other column."""
    numeric = [column for column in found.table.data.columns if column.texts is None]
    names = [column.name for column in numeric]
    if len(names) < 3 or len(found.task_r) <= _FEW_TASKS:
        return
    x_rk = np.nan_to_num(np.column_stack([column.cells for column in numeric]))
    own = [k for k, name in enumerate(names) if name in found.names]
    for k in own:
        rows = np.flatnonzero(x_rk[:, k])
        probe_rk = x_rk[[*rows[:: max(1, len(rows) // 12)], *range(0, len(x_rk), len(x_rk) // 12)]]
        fits_ak = np.isclose(probe_rk[:, own, None] * probe_rk[:, None], probe_rk[:, k, None, None])
        for a, b in ((own[a], b) for a, b in np.argwhere(fits_ak.all(axis=0))):
            # Effects codes, and a column times a mark of its own rows, give trivial products.
            if max(a, b) > k and b in own:
                continue
            if not any(np.array_equal(x_rk[:, k], x_rk[:, c]) for c in (a, b)) and np.allclose(
                x_rk[:, a] * x_rk[:, b], x_rk[:, k]
            ):
                if b not in own and len(np.unique(x_rk[:, a])) > 2 * len(np.unique(x_rk[:, k])):
                    yield names[a], f"'{names[k]}' divided by '{names[b]}'"
                else:
                    yield names[k], f"'{names[a]}' times '{names[b]}'"
                break


def _counts_from(shown: Floats) -> float | None:
    """The first value, if the others follow in steps of 1."""
    return float(shown[0]) if len(shown) > 1 and (np.diff(shown) == 1).all() else None


def _count_levels(shown: Floats) -> bool:
    return _counts_from(shown) in (0, 1) and 2 < len(shown) <= _MANY_VALUES


def sort_out_uses(found: Candidates) -> dict[str, Use]:
    numeric = [name for name in found.names if found.column(name).kind == "numeric"]
    shown = {name: found.shown(name) for name in numeric}
    uses: dict[str, Use] = dict.fromkeys(found.names, "categorical")
    many = [name for name in numeric if len(shown[name]) > _MANY_VALUES]
    evidence = found.evidence()
    # A design that numbers the levels of all its other attributes does so for a long list too.
    starts = [_counts_from(shown[name]) for name in numeric if name not in found.table.binary]
    all_numbered = set(starts) == {1} and len(starts) > 2
    last: float | None = None  # level numbers may run on from one attribute to the next
    for name in numeric:
        column, start, count = found.column(name), _counts_from(shown[name]), len(shown[name])
        numbered = start is not None and (start in (0, 1) or start - 1 == last)
        plain = not column.unit and (column.texts is None or column.values is not None)
        measured = not plain or any(_AMOUNT.search(words(n)) for n in (name, column.label))
        last = shown[name][-1] if numbered and plain and start else None
        if not measured and _are_codes(found, name, evidence):
            continue
        if not (numbered and plain) or name in found.table.binary or count > _MANY_VALUES:
            uses[name], last = "numeric", None
            if name in many and 3 * len(many) <= len(found.names) and not measured:
                text = (
                    f"'{name}' has {count:,} different values, while the other attributes have "
                    "few. Was it shown to people, or is it a record such as a timing?"
                )
                found.ask(name, text, ("numeric", "unused"))
            continue
        counts = _counts(found, name)
        # A design shows its levels about equally often. A count of things tails off.
        tails_off = count > 2 and counts.min() < 0.1 * counts.max()
        if _is_a_count(found, name):
            uses[name] = "numeric"
        elif tails_off or (count > _MOST_LEVEL_NUMBERS and (measured or not all_numbered)):
            _ask_if_amount(found, name)
    return uses


def _are_codes(found: Candidates, name: str, evidence: Evidence) -> bool:
    """Whole numbers that stand for categories: by their name, by their form, as with 21, 22 and
    23, or because no slope describes the picks."""
    shown, column = found.shown(name), found.column(name)
    if not 2 < len(shown) <= _MANY_VALUES or (shown % 1).any() or shown.tolist() == [-1, 0, 1]:
        return False
    if any(_KINDS.fullmatch(words(text)) for text in (name, column.label)):
        return True
    if shown[0] > 10 and shown[0] % 10 == 1 and _counts_from(shown) and len(shown) < 10:
        return True
    counts = _counts(found, name)
    designed = len(shown) <= _MOST_CODES and counts.min() > _SELDOM * counts.max()
    return bool(designed) and evidence.turns(name, found.values(name))


def _is_a_count(found: Candidates, name: str) -> bool:
    """From 0, with ever fewer of the highest numbers."""
    counts = _counts(found, name)
    if len(counts) < 3 or _counts_from(found.shown(name)) != 0:
        return False
    return bool(counts[-1] < _SELDOM * counts.max() and (counts[-2:] < 0.7 * counts[-3:-1]).all())


def _counts(found: Candidates, name: str) -> Ints:
    return np.asarray((found.values(name)[found.real_r, None] == found.shown(name)).sum(axis=0))


def _ask_if_amount(found: Candidates, name: str) -> None:
    values = [f"{value:g}" for value in found.shown(name)]
    span = listing(values) if len(values) < 5 else f"{values[0]} to {values[-1]}"
    text = f"'{name}' holds {span}. Are these amounts, or the numbers of levels?"
    found.ask(name, text, ("numeric", "categorical", "unused"))


def drop_collinear(
    found: Candidates, uses: dict[str, Use], constants: Sequence[Bools], spared: Sequence[str]
) -> None:
    """Leave out numeric columns that follow from the constants and the other attributes."""
    columns: list[Floats | Bools] = list(constants)
    owners = [""] * len(columns)
    for name in found.names:
        if uses[name] == "categorical":
            own = [(found.values(name) == v) & found.real_r for v in found.shown(name)]
            # A level that one alternative alone has is held by its constant.
            free = [r for r in own if not any(np.array_equal(r, other) for other in constants)]
            columns += (free if len(free) > 1 else own)[1:]
            owners += [name] * (len(columns) - len(owners))
    first = len(columns)
    numeric = [name for name in found.names if uses[name] == "numeric" and name not in spared]
    if not numeric or first > 2 * MOST_LEVELS:
        return
    columns += [np.nan_to_num(found.values(name)) * found.real_r for name in numeric]
    x_rk = np.column_stack(columns).astype(float)
    task_r, member_t = distinct_rows([found.task_r])
    if len(member_t) < len(task_r):
        x_rk -= x_rk[member_t][task_r]
    if len(x_rk) < 5 * x_rk.shape[1]:
        return
    for group in dependent_columns(x_rk):
        if max(group) < first:  # as amounts, they might be told apart
            for name in dict.fromkeys(owners[k] for k in group):
                if name and found.column(name).kind == "numeric":
                    _ask_if_amount(found, name)
        sizes = np.abs(x_rk[:, group]).max(axis=0)
        larger_first = len(group) == 2 and group[0] >= first and sizes[0] > sizes[1]
        k = group[0] if larger_first else group[-1]
        if k >= first and numeric[k - first] in found.names:
            found.drop(numeric[k - first], "it follows from the other attributes and constants")
