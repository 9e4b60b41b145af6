"""Ratings, verdicts and second picks, which could pass for attributes.

Axes: r rows of options that were offered, t tasks, k columns.
"""

from collections.abc import Sequence

import numpy as np

from preflab.choice.data.guess_candidates import (
    AMOUNT_WORDS,
    FEW_TASKS,
    SELDOM,
    Candidates,
    counts_from,
    is_a_count,
)
from preflab.core.proposal import Use
from preflab.core.record import Floats
from preflab.data.column_names import (
    PICK_WORDS,
    all_worded,
    words,
)
from preflab.data.respondents import place_in_group
from preflab.numerics.grouping import distinct_rows

_RATINGS = ("rating", "ratings", "rated", "support", "vote", "liking", "likert", "approve")
_ANSWERS = (*_RATINGS, *PICK_WORDS, "answer", "repeat", "repeated", "retest")
_LIKELY_LINK, _FAINT_LINK, _CLEAR_LINK = 3, 4, 6  # standard errors
_FAINTLY, _MOSTLY, _OFTEN = 0.51, 0.54, 0.6
_NEARLY_ALWAYS = 0.95
_NEARLY_ALWAYS_OF_TWO = 0.9  # a verdict in two words is coarser than a rating
_MOST_RATINGS = 101
_MOST_WORDED_RATINGS = 11
_SHOWN_OR_ANSWERED = "Was it shown, or is it part of the answer, such as a rating?"


def ask_if_judged(found: Candidates, name: str) -> None:
    """People may also give each option a verdict, such as 'Acceptable' or 'Unacceptable'."""
    picked_r, task_r, values_r = found.picked_r, found.task_r, found.values(name)
    if picked_r is None or len(found.shown(name)) != 2:
        return
    own_t = np.bincount(task_r, np.where(picked_r, values_r, 0))
    gaps = (own_t[task_r] - values_r)[(np.bincount(task_r, picked_r) == 1)[task_r]]
    ahead, behind = (gaps > 0).sum(), (gaps < 0).sum()
    if ahead + behind > 3 * FEW_TASKS and max(ahead, behind) > _NEARLY_ALWAYS_OF_TWO * (
        ahead + behind
    ):
        text = f"The picks nearly always follow '{name}'. {_SHOWN_OR_ANSWERED}"
        found.ask(name, text, ("unused", "categorical"))


def ask_if_rated(found: Candidates, name: str, gaps: Floats) -> None:
    """People often rate the options too. `gaps` are the pick's leads over the other options."""
    if found.column(name).unit or all_worded([name], ("price", "cost", "fee")):
        return
    share = max((gaps > 0).mean(), (gaps < 0).mean()) if len(gaps) else 0
    if len(gaps) > 3 * FEW_TASKS and share > _NEARLY_ALWAYS:
        text = f"{'Nobody' if share == 1 else 'Hardly anybody'} ever chose against '{name}'."
    elif share > _OFTEN and all_worded([name], _RATINGS):
        text = f"'{name}' goes with the picks."
    elif _has_peoples_habits(found, name) and (share > _OFTEN or not is_a_count(found, name)):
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
        is_faint = link > _FAINT_LINK and not is_a_count(found, name)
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
    if column.unit or AMOUNT_WORDS.search(words(name)) or not 1 < len(shown) <= _MOST_RATINGS:
        return False
    if name not in found.table.binary:
        is_scale = np.median(np.diff(shown)) == 1 or (shown[0], shown[-1]) == (0, 1)
        return len(shown) > 2 and is_scale and shown.tolist() != [-1, 0, 1]
    marked_r = (found.values(name) == 1) & found.real_r
    if marked_r.sum() < SELDOM * found.real_r.sum() and not found.column(name).missing.any():
        return False
    dummies = (other for other in found.names if other in found.table.binary)
    return all((found.values(other)[marked_r] == 1).any() for other in dummies)


def _has_peoples_habits(found: Candidates, name: str) -> bool:
    """Some people rate everything high, whereas a design shows everyone about the same levels."""
    shown = found.shown(name)
    if counts_from(shown) not in (0, 1) or not 3 < len(shown) <= _MOST_RATINGS:
        return False
    rows_r = found.real_r & ~np.isnan(found.values(name))
    values_r, (person_r, member_n) = (
        found.values(name)[rows_r],
        distinct_rows([found.person_r[rows_r]]),
    )
    people, rows_n = len(member_n), np.bincount(person_r)
    if people < FEW_TASKS or found.task_r.max() + 1 < 3 * people:
        return False
    between = (np.bincount(person_r, values_r - values_r.mean()) ** 2 / rows_n).sum()
    return bool(between / values_r.var() > people + 5 * np.sqrt(2 * people))
