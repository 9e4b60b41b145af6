"""Weights from a ranking of the swings, and from matching each swing with a higher one.

If part r of the higher swing is worth as much as the whole of the lower, their weights stand as
1 to r. Axes: n people, k attributes, j places in the ranking, i = j - 1 matches, s choices in one.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import numpy as np

from preflab.core.dataset import YES_NO, Dataset, fold, level_key
from preflab.core.linked_controls import RowForEach
from preflab.core.problem import quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.spec import LevelOf, Option, Role, Spec
from preflab.data.column_names import words
from preflab.dirichlet.people import Exclusions
from preflab.dirichlet.swings import Swing, lengths, swings_of

MOST_STEPS = 6  # beyond these, an answer is as good as exact
_RANKED = ("answers", ("levels", "percentages", "choices"))
ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
_MOST_LISTED = 30
_ROUNDING = 0.011  # of a swing, by which a matched level may pass its end


class MatchingSpec(Spec):
    answers: Annotated[
        Literal["weights", "levels", "percentages", "choices"],
        Option(
            "People gave",
            "Weights or swing points; or a ranking of the swings, each then matched with a higher "
            "one by a level, by a percentage of that swing, or by choices that halve the interval.",
            labels={
                "weights": "Weights or swing points",
                "levels": "Ranks and matched levels",
                "percentages": "Ranks and percentages of the higher swing",
                "choices": "Ranks and matching choices",
            },
        ),
    ] = "weights"
    ranks: Annotated[
        tuple[str, ...],
        Role(
            "Ranks",
            "Choose a column for each attribute, with 1 for the swing that matters most; or a "
            "column for each place, which names the attribute.",
            required=True,
            when=_RANKED,
        ),
    ] = ()
    matches: Annotated[
        tuple[str, ...],
        Role(
            "Matches",
            "Choose a column for each attribute, in the order of the ranks, or one for each place "
            "after the first. With choices, each has several columns, in the order asked.",
            required=True,
            when=_RANKED,
        ),
    ] = ()
    matched_with: Annotated[
        Literal["above", "first"],
        Option(
            "Each swing was matched with",
            "The swing of which a part was offered in exchange.",
            labels={"above": "The one ranked just above it", "first": "The one ranked first"},
            when=_RANKED,
        ),
    ] = "above"
    part_answer: Annotated[
        str,
        LevelOf(
            "Answer for the higher-ranked attribute",
            "Each choice offers part of the gain in a higher-ranked attribute, or all of the gain "
            "in a lower-ranked one. Choose the answer of someone who picked the higher-ranked one.",
            role="matches",
            default="Not chosen (yes or 1, if the data have it)",
            when=("answers", ("choices",)),
        ),
    ] = ""


def _attributes(settings: Mapping[str, Any], data: Dataset) -> list[str]:
    columns = settings["weights" if settings["answers"] == "weights" else "ranks"]
    known = tuple(name for name in columns if name in data.names)
    return (settings["answers"] != "weights" and named_attributes(data, known)[:_MOST_LISTED]) or [
        *known
    ]


Ranges = Annotated[
    tuple[Swing, ...],
    RowForEach(
        "Ranges that people weighed",
        "Each attribute's worst and best level, such as 80% and 20% for a risk. They put "
        "trade-offs and treatments in the attributes' own units, and matched levels need them.",
        names=_attributes,
        blank=lambda name: Swing(column=name),
    ),
]


class Matching(Record):
    order_nj: Ints  # the attribute at each place
    parts_ni: Floats  # of the higher swing that is worth the whole of the lower
    chained: bool  # the higher swing is the one just above, not the first
    steps: int = 0  # the halvings whose midpoints the parts are; 0 if they are exact

    def points(self, parts_ni: Floats | None = None) -> Floats:
        """(..., n, k), with 1 for the first swing."""
        parts_ni = self.parts_ni if parts_ni is None else parts_ni
        lower_ni = np.cumprod(parts_ni, axis=-1) if self.chained else parts_ni
        by_place = np.concatenate([np.ones((*lower_ni.shape[:-1], 1)), lower_ni], axis=-1)
        places = np.broadcast_to(self.order_nj.argsort(axis=1), by_place.shape)
        return np.take_along_axis(by_place, places, axis=-1)

    def of_people(self, kept: Bools | Ints) -> "Matching":
        parts_ni = self.parts_ni[kept]
        steps = self.steps or _halvings(parts_ni)
        return self.replace(order_nj=self.order_nj[kept], parts_ni=parts_ni, steps=steps)


def _halvings(parts_ni: Floats) -> int:
    """How many halvings have all these as midpoints, but for the rounding of a level."""
    for steps in range(1, MOST_STEPS + 1):
        if (np.abs(parts_ni * 2**steps % 1 - 0.5) <= min(0.013 * 2**steps, 0.21)).all():
            return steps
    return 0


def read_matching(
    data: Dataset, spec: MatchingSpec, ranges: tuple[Swing, ...], account: Exclusions
) -> tuple[tuple[Swing, ...], Matching]:
    swings, rank_nk = _ranks(data, spec, ranges)
    size = len(swings)
    order_nj = rank_nk.argsort(axis=1)
    account.leave_out(np.isnan(rank_nk).any(axis=1), "the ranking is incomplete")
    tied_n = (np.sort(rank_nk, axis=1) != np.arange(1, size + 1)).any(axis=1)
    account.leave_out(tied_n, "a rank is given twice")
    steps, chained = 0, spec.matched_with == "above"
    if spec.answers == "choices":
        given_nm, steps = _midpoints(data, spec, order_nj, account)
    else:
        given_nm = np.column_stack([data.numbers(name) for name in spec.matches])
    if given_nm.shape[1] not in (size, size - 1):
        raise refuse(
            f"{size} attributes need {size} or {size - 1} columns of matches, not "
            f"{given_nm.shape[1]}.",
            "The setting 'matches'",
            "Choose one for each attribute, or one for each place after the first.",
        )
    parts_ni = given_nm
    if given_nm.shape[1] == size:
        given_nj = np.take_along_axis(given_nm, order_nj, axis=1)
        _check_first_unmatched(given_nj[account.kept_r])
        parts_ni = given_nj[:, 1:]
    if spec.answers == "levels":
        if unstated := [swing.column for swing in swings if not swing.stated]:
            raise refuse(
                f"Matched levels need the range of {quoted(unstated)}.",
                "The setting 'ranges'",
                "Enter each attribute's worst and best level, as people saw them.",
            )
        higher_ni = order_nj[:, :-1] if chained else order_nj[:, :1]
        worst_k = np.array([swing.ends[0] for swing in swings])
        parts_ni = (parts_ni - worst_k[higher_ni]) / lengths(swings)[higher_ni]
    elif spec.answers == "percentages" and (parts_ni > 1).any():
        parts_ni = parts_ni / 100
    account.leave_out(np.isnan(parts_ni).any(axis=1), "a match is missing")
    outside_n = (np.abs(parts_ni - 0.5) > 0.5 + _ROUNDING).any(axis=1) & account.kept_r
    if outside_n.sum() > 0.2 * account.kept_r.sum():
        raise refuse(
            f"The matches of {outside_n.sum():,} people lie outside the higher swing's range.",
            "The setting 'matches'",
            "Check the ranges, what people gave, and which swing each was matched with.",
            data.rows[outside_n],
        )
    account.leave_out(outside_n, "a match lies outside the higher swing's range")
    parts_ni = np.clip(parts_ni, 0, 1)
    rising_n = (np.diff(parts_ni[account.kept_r], axis=1) > 0).any(axis=1)
    if not chained and rising_n.sum() > 0.1 * account.kept_r.sum():
        account.notes.append(
            warning(
                f"For {rising_n.sum():,} people a lower swing comes out above a higher one. Check "
                "whether each was matched with the one just above it."
            )
        )
    return swings, Matching(order_nj=order_nj, parts_ni=parts_ni, chained=chained, steps=steps)


def named_attributes(data: Dataset, ranks: tuple[str, ...]) -> list[str]:
    """Those that columns for the places name; none if the columns hold ranks."""
    columns = [data.column(name) for name in ranks]
    if not all(column.kind != "numeric" and column.as_floats()[1].any() for column in columns):
        return []
    return list({level_key(name): name for c in columns[::-1] for name in c.levels()[1]}.values())


def _places(columns: tuple[str, ...], size: int) -> list[int]:
    """As the columns' names give them, such as 'Least important'; or else in their order."""

    def named(column: str) -> int:
        text = words(column)
        ordinal = next((n for n, o in enumerate(ORDINALS, 1) if re.search(rf"\b({o})\b", text)), 0)
        if re.search(r"\b(least|last)\b", text):
            return size + 1 - (ordinal or 1)
        numbers = re.findall(r"\d+", text)
        return ordinal or (1 if "most" in text.split() else int(numbers[-1]) if numbers else 0)

    places = list(map(named, columns))
    are_clear = len(set(places) & set(range(1, size + 1))) == len(columns)
    return places if are_clear else list(range(1, len(columns) + 1))


def _ranks(
    data: Dataset, spec: MatchingSpec, ranges: tuple[Swing, ...]
) -> tuple[tuple[Swing, ...], Floats]:
    if names := named_attributes(data, spec.ranks):
        if len(names) not in (len(spec.ranks), len(spec.ranks) + 1):
            raise refuse(
                f"{len(spec.ranks)} places name {len(names)} attributes: {quoted(names)}.",
                "The setting 'ranks'",
                "Choose a column for each place, and spell each attribute in one way.",
            )
        listed = [fold(swing.column) for swing in ranges]
        names.sort(key=lambda name: [*listed, fold(name)].index(fold(name)))
        rank_nk, keys = np.full((data.size, len(names)), np.nan), list(map(level_key, names))
        places = _places(spec.ranks, len(names))
        for place, column in zip(places, spec.ranks, strict=True):
            codes_n, levels = data.categories(column)
            k_n = np.array([keys.index(level_key(level)) for level in levels])[codes_n]
            rank_nk[codes_n >= 0, k_n[codes_n >= 0]] = place
        for unasked in set(range(1, len(names) + 1)) - set(places):
            left_nk = np.isnan(rank_nk)
            rank_nk[left_nk & (left_nk.sum(axis=1, keepdims=True) == 1)] = unasked
        swings = swings_of(Dataset.of({name: [0] for name in names}), names, ranges)
    else:
        swings = swings_of(data, spec.ranks, ranges)
        rank_nk = np.column_stack([data.numbers(name) for name in spec.ranks])
        for name, rank_n in zip(spec.ranks, rank_nk.T, strict=True):
            if (bad_n := ~np.isin(rank_n, np.arange(len(swings)) + 1) & ~np.isnan(rank_n)).any():
                cause = f"A rank is a whole number from 1 to {len(swings)}, but the column holds"
                raise data.bad_cells(name, bad_n, cause, "Correct these cells, or empty them.")
    # The last place goes without saying.
    last_n = (np.isnan(rank_nk).sum(axis=1) == 1) & ~(rank_nk == len(swings)).any(axis=1)
    return swings, np.where(last_n[:, None] & np.isnan(rank_nk), len(swings), rank_nk)


def _check_first_unmatched(given_nj: Floats) -> None:
    """Whichever swing is never matched shows where the ranking starts."""
    empty_j = np.isnan(given_nj).sum(axis=0)
    if empty_j[1:].max() > max(empty_j[0], len(given_nj) / 2) or (
        empty_j[0] < empty_j[1:].sum() > len(given_nj) / 2
    ):
        raise refuse(
            "The swing ranked 1 has a match, and a lower one has none.",
            "The settings 'ranks' and 'matches'",
            "List both in the same order of attributes, with 1 for the swing that matters most "
            "and each match under the lower swing of its pair.",
        )


def higher_answer(answers: Iterable[str]) -> str:
    """The one of two that picks the higher swing, if their words say so."""
    given = {level_key(answer): answer for answer in answers}
    higher, lower = (
        [answer for key, answer in given.items() if re.search(rf"\b{side}[- ](swing|rank)", key)]
        for side in ("higher", "lower")
    )
    return (
        higher[0] if len(given) == 2 and len(higher) == len(lower) == 1 and higher != lower else ""
    )


def _midpoints(
    data: Dataset, spec: MatchingSpec, order_nj: Ints, account: Exclusions
) -> tuple[Floats, int]:
    """Half the higher swing is offered first. Whoever takes a part is next offered less."""
    columns = [data.categories(name) for name in spec.matches]
    answers = {level_key(level): level for _, levels in columns for level in levels}
    wanted = level_key(spec.part_answer)
    if len(answers) > 2:
        raise refuse(
            f"Each choice has two answers, but these columns hold {quoted(answers.values())}.",
            "The setting 'matches'",
            "Choose only the columns of choices, and mark any other answer as missing under Data.",
        )
    if not (wanted in answers if wanted else answers.keys() <= YES_NO.keys()):
        raise refuse(
            f"The answers are {quoted(answers.values())}, and it is not known which one means "
            "that a person picked the higher-ranked attribute.",
            "The setting 'part_answer'",
            "Choose that answer. The other one gives different weights, so check the questions.",
        )
    if (named := higher_answer(answers.values())) and level_key(named) != wanted:
        account.notes.append(
            warning(
                f"'{spec.part_answer}' was read as picking the higher-ranked attribute, although "
                f"the other answer is '{named}'. If that is the wrong way round, so are the "
                "weights: change it in the settings."
            )
        )
    takes = {key: key == wanted if wanted else YES_NO[key] for key in answers}
    takes_nc = np.column_stack(
        [np.array([*(takes[level_key(t)] for t in own), np.nan])[n] for n, own in columns]
    )
    # With columns for each attribute, everybody leaves those of their first one empty.
    size = order_nj.shape[1]
    groups = size if np.isnan(takes_nc).any(axis=1).mean() > 0.9 else size - 1
    if len(columns) % groups:
        raise refuse(
            f"{len(columns)} columns of choices cannot be shared equally among {groups} matches.",
            "The setting 'matches'",
            "Choose all the choices of the first match in order, then those of the next.",
        )
    steps = len(columns) // groups
    lower_ends_nm = (1 - takes_nc.reshape(-1, groups, steps)) @ 0.5 ** np.arange(1, steps + 1)
    return lower_ends_nm + 0.5 ** (steps + 1), steps
