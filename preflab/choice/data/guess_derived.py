"""Columns that follow from others: copies, products, profile numbers and collinear ones.

Axes: r rows of options that were offered, t tasks, k columns.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from preflab.choice.data.guess_candidates import (
    AMOUNT_WORDS,
    FEW_TASKS,
    LIST_THEM,
    MANY_VALUES,
    MOST_LEVEL_NUMBERS,
    Candidates,
    counts_from,
)
from preflab.choice.data.guess_uses import ask_if_amount
from preflab.core.proposal import Answer, Question, Use
from preflab.core.record import Bools, Floats
from preflab.data.column_names import words
from preflab.data.respondents import MOST_LEVELS
from preflab.numerics.grouping import distinct_rows, spearman
from preflab.numerics.inference import dependent_columns

_SAME_ORDER = 0.995  # a rank correlation, with room for rounding
_FEWEST_PROFILES = 5


def drop_derived(found: Candidates) -> None:
    """Leave out columns that only repeat others."""
    for name, factors in list(_products(found)):
        if name in found.names:
            found.drop(name, f"it is {factors}, which is an interaction")
    fixing = [name for name in found.names if _fixes_the_profile(found, name)]
    if fixing and fixing == found.names:
        fixing = _keep_one_list(found)
    for name in fixing:
        shown, is_amount = (
            found.shown(name),
            found.column(name).unit or AMOUNT_WORDS.search(words(name)),
        )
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
        if name in found.names and fewest <= count <= MANY_VALUES:
            codes = [
                other
                for other in found.names
                if other != name and other in coded and _determines(found, name, other)
            ]
            for other in codes if len(codes) >= count - 1 else ():
                found.drop(other, f"it codes a level of '{name}'")


def _keep_one_list(found: Candidates) -> list[str]:
    """With nothing else to describe them, the profiles are items, and the fullest wording stays.
    If all are numbers, the first does. Returns the columns that are still in doubt."""
    if not (worded := [name for name in found.names if found.column(name).kind != "numeric"]):
        return found.names[1:]
    kept = max(worded, key=lambda name: sum(map(len, found.table.levels[name])))
    for name in [name for name in found.names if name != kept]:
        found.drop(name, f"it repeats '{kept}'")
    return []


def _determines(found: Candidates, name: str, other: str) -> bool:
    return not found.table.varies_within(other, found.table.codes[name] + 1, found.real_r)


def _fixes_the_profile(found: Candidates, name: str) -> bool:
    shown, others = found.shown(name), [other for other in found.names if other != name]
    worded = found.column(name).kind != "numeric"
    if len(shown) <= (_FEWEST_PROFILES if worded else MOST_LEVEL_NUMBERS) or (shown % 1).any():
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
        if counts_from(shown) in (0, 1) and not found.column(name).unit:
            return 2, 0
        # Of two scalings, the smaller numbers give the more readable coefficient.
        return 0, float(np.abs(shown).max(initial=0))

    partitions: dict[bytes, list[str]] = {}
    for name in found.names:
        # The two effects codes of three levels match too, but neither can stand for the other.
        shown = found.shown(name)
        if 2 < len(shown) <= MANY_VALUES < found.real_r.sum() and shown.tolist() != [-1, 0, 1]:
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
        if both_r.sum() < FEW_TASKS or min(len(np.unique(a_r)), len(np.unique(b_r))) < 3:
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
                LIST_THEM,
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
    binary = found.table.binary
    numeric = [c for c in found.table.data.columns if c.texts is None or c.name in binary]
    names = [column.name for column in numeric]
    if len(names) < 3 or len(found.task_r) <= FEW_TASKS:
        return
    x_rk = np.nan_to_num(np.column_stack([column.as_floats()[0] for column in numeric]))
    # TRUE and FALSE for some alternatives have given way to their constants by now.
    marks = [n for n in found.left_out if n in binary and found.column(n).texts is not None]
    own = [k for k, name in enumerate(names) if name in (*found.names, *marks)]
    for k in (k for k in own if numeric[k].texts is None):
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
                    ask_if_amount(found, name)
        sizes = np.abs(x_rk[:, group]).max(axis=0)
        larger_first = len(group) == 2 and group[0] >= first and sizes[0] > sizes[1]
        k = group[0] if larger_first else group[-1]
        if k >= first and numeric[k - first] in found.names:
            found.drop(numeric[k - first], "it follows from the other attributes and constants")
