"""Each person's interval, from their bounds or from their answers to a ladder of offers.

Axes: r rows, c columns of answers, n people.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import YES_NO, Dataset, level_key
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, info, quoted, refuse
from preflab.core.record import Floats, Record
from preflab.data.respondents import Respondents
from preflab.dirichlet.people import Exclusions, code_covariates
from preflab.dirichlet.thresholds.spec import ThresholdSpec
from preflab.mixture.membership import Membership
from preflab.tradeoffs.attribute_scales import typed_numbers

ACCEPTS = {
    **YES_NO,
    **dict.fromkeys(("accept", "accepted", "accepts", "new", "new treatment", "switch"), 1.0),
    **dict.fromkeys(("refuse", "refused", "reject", "rejected", "decline", "declined"), 0.0),
    **dict.fromkeys(("usual", "usual treatment", "current", "current treatment", "stay"), 0.0),
}
UNDECIDED = frozenset(
    ("don't know", "don’t know", "dont know", "do not know", "dk", "not sure", "unsure")
)
INDIFFERENT = frozenset(("indifferent", "no preference", "equal", "either", "about the same"))
_UNBOUNDED = frozenset(("inf", "infinity", "∞"))
_FEWEST = 5
_USUAL_LOSS = 0.1  # the share of people whose answers may be unusable without a warning


class Sides(Record):
    """The spellings of the answers to an offer below the threshold, above it and at it."""

    below: tuple[str, ...]
    above: tuple[str, ...]
    at: tuple[str, ...]

    @property
    def more_is_better(self) -> bool:
        return all(ACCEPTS.get(level_key(text)) == 1 for text in self.above) and not any(
            level_key(text) not in ACCEPTS for text in self.below
        )


@dataclass(frozen=True)
class Intervals:
    lower_n: Floats  # infinite at an open end
    upper_n: Floats
    covariates: Membership
    sides: Sides | None
    inconsistent: int
    label: str
    unit: str
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]
    offered: tuple[float, ...]


def read_intervals(data: Dataset, spec: ThresholdSpec) -> Intervals:
    people, sides = Respondents.of(data, spec.respondent), None
    first_rows_n = data.rows[np.unique(people.person_r, return_index=True)[1]]
    account = Exclusions(first_rows_n)
    if spec.answers == "bounds":
        lower_n, upper_n = _bound(people, spec.lower, -np.inf), _bound(people, spec.upper, np.inf)
        if (lower_n > upper_n).sum() > ((lower_n < upper_n) & np.isfinite(upper_n - lower_n)).sum():
            raise refuse(
                "The lower bound is above the upper for most people who have both.",
                "The settings 'lower' and 'upper'",
                "Exchange the two columns.",
            )
    else:
        lower_n, upper_n, sides = _from_ladder(people, spec, account)
    crossed_n = lower_n > upper_n
    if sides and spec.inconsistent == "widen" and crossed_n.any():
        lower_n, upper_n = _widened(people, spec, sides, lower_n, upper_n)
        text = "answered inconsistently, and their intervals span all their changes of side."
        account.notes.append(info(f"{counted(int(crossed_n.sum()), 'person', 'people')} {text}"))
    reason = "their answers are inconsistent" if sides else "the lower bound is above the upper"
    account.leave_out(lower_n > upper_n, reason, _USUAL_LOSS)
    account.leave_out(np.isinf(lower_n) & np.isinf(upper_n), "they have no bound", _USUAL_LOSS)
    variables = {name: people.variable(name) for name in spec.covariates}
    for name, (values_n, _) in variables.items():
        account.leave_out(np.isnan(values_n), f"'{name}' is missing")
    kept_n = account.kept_r
    _check_estimable(lower_n[kept_n], upper_n[kept_n])
    if spec.distribution == "log-normal" and (impossible_n := kept_n & (upper_n <= 0)).any():
        raise refuse(
            "A log-normal threshold is above zero, but some people's is zero or less.",
            "The setting 'distribution'",
            "Choose the normal distribution.",
            first_rows_n[impossible_n],
        )
    kept = {name: (values_n[kept_n], levels) for name, (values_n, levels) in variables.items()}
    offers_rc = _offers(data, spec) if sides else np.empty((0, 0))
    names = spec.offers if sides else (spec.lower, spec.upper)
    labels, units = ({getattr(data.column(n), part) for n in names} for part in ("label", "unit"))
    return Intervals(
        lower_n[kept_n],
        upper_n[kept_n],
        code_covariates(kept, spec.reference, (int(kept_n.sum()), 1)),
        sides,
        int(crossed_n.sum()),
        spec.attribute.strip() or (labels.pop() if len(labels) == 1 else ""),
        spec.unit.strip() or max(units, default=""),
        account.flow,
        tuple(account.notes),
        tuple(np.unique(offers_rc[~np.isnan(offers_rc)]).tolist()),
    )


def _bound(people: Respondents, name: str, open_end: float) -> Floats:
    """An open end is an empty cell, or 'Inf' as R writes it."""
    column = people.data.column(name)
    values_r, stray_r = column.as_floats()
    unbounded = [level_key(text).lstrip("+-−") in _UNBOUNDED for text in column.texts or ()]
    if unbounded and (stray_r := stray_r & ~np.array(unbounded)[column.cells.astype(int)]).any():
        remedy = "Enter a number, or leave the cell empty if that end is open."
        raise people.data.bad_cells(name, stray_r, "A bound is a number, but this holds", remedy)
    finite = column.of(column.name, np.where(np.isinf(values_r), np.nan, values_r))
    own = Respondents(people.data.with_column(finite), people.ids, people.person_r)
    return np.nan_to_num(own.variable(name)[0], nan=open_end)


def _offers(data: Dataset, spec: ThresholdSpec) -> Floats:
    """(r, c)"""
    levels = typed_numbers(spec.levels)
    if (count := len(spec.offers or levels)) != len(spec.accepted):
        raise refuse(
            f"There are {counted(len(spec.accepted), 'column')} of answers, but "
            f"{counted(count, 'offer')}.",
            "The setting 'offers'",
            "Choose a column of offers for each column of answers, or type each one's level.",
        )
    if not spec.offers:
        return np.tile(levels, (data.size, 1))
    offers_rc = np.column_stack([data.numbers(name) for name in spec.offers])
    return np.where(np.isinf(offers_rc), np.nan, offers_rc)


def _answered(data: Dataset, spec: ThresholdSpec, texts: tuple[str, ...]) -> Floats:
    """(r, c): the offers that had one of these answers, and otherwise NaN."""
    columns = map(data.categories, spec.accepted)
    given = [np.array([*(t in texts for t in levels), False])[codes] for codes, levels in columns]
    return np.where(np.column_stack(given), _offers(data, spec), np.nan)


def _highest(people: Respondents, values_rc: Floats) -> Floats:
    highest_n = np.full(len(people.ids), -np.inf)
    np.fmax.at(highest_n, people.person_r, np.fmax.reduce(values_rc, axis=1))
    return highest_n


def _sides(people: Respondents, spec: ThresholdSpec) -> Sides:
    """Whatever the two answers are called, one goes with low offers and the other with high."""
    data, groups, at = people.data, dict[object, list[str]](), []
    silent = {text for name in spec.accepted for text in data.column(name).non_answers}
    for text in dict.fromkeys(t for name in spec.accepted for t in data.categories(name)[1]):
        if (key := level_key(text)) in INDIFFERENT:
            at.append(text)
        elif key not in UNDECIDED and text not in silent:
            groups.setdefault(ACCEPTS.get(key, key), []).append(text)
    if len(groups) != 2:
        found = quoted(texts[0] for texts in groups.values()) or "none"
        raise refuse(
            f"An offer has two answers, such as yes and no, but these columns hold {found}.",
            "The setting 'accepted'",
            "Recode the answers as yes and no, and empty any that are neither.",
        )
    first, second = (tuple(texts) for texts in groups.values())
    one_rc, other_rc = _answered(data, spec, first), _answered(data, spec, second)
    votes = int((_highest(people, other_rc) > -_highest(people, -one_rc)).sum())
    votes -= int((_highest(people, one_rc) > -_highest(people, -other_rc)).sum())
    if not votes and np.isfinite(one_rc).any() and np.isfinite(other_rc).any():
        votes = 1 if np.nanmean(one_rc) < np.nanmean(other_rc) else -1  # nobody changed sides
    below, above = (first, second) if votes > 0 else (second, first)
    return Sides(below=below, above=above, at=tuple(at))


def _from_ladder(
    people: Respondents, spec: ThresholdSpec, account: Exclusions
) -> tuple[Floats, Floats, Sides]:
    data, sides = people.data, _sides(people, spec)
    filled_rc = ~np.column_stack([data.column(name).missing for name in spec.accepted])
    if (unplaced_r := (filled_rc & np.isnan(_offers(data, spec))).any(axis=1)).any():
        raise refuse(
            "An answer has no offer.",
            "The setting 'offers'",
            "Fill in the level that was offered, and list offers and answers in the same order.",
            data.rows[unplaced_r],
        )
    below_rc, above_rc, at_rc = (_answered(data, spec, t) for t in sides.model_dump().values())
    if undecided := int(filled_rc.sum() - np.isfinite([below_rc, above_rc, at_rc]).sum()):
        text = f"{counted(undecided, 'answer')} took neither side, and set no bound."
        account.notes.append(info(text))
    lower_n, upper_n = _highest(people, below_rc), -_highest(people, -above_rc)
    # Taking both sides at one level is no exact answer.
    lower_n = np.where(lower_n == upper_n, np.nextafter(lower_n, np.inf), lower_n)
    if spec.stated:
        at_rc = np.column_stack(
            [at_rc, people.variable(spec.stated, numeric=True)[0][people.person_r]]
        )
    most_n, least_n = _highest(people, at_rc), -_highest(people, -at_rc)
    exact_n, fits_n = np.isfinite(most_n), (lower_n <= least_n) & (most_n <= upper_n)
    return (
        np.where(exact_n & fits_n, least_n, np.maximum(lower_n, most_n)),
        np.where(exact_n & fits_n, most_n, np.minimum(upper_n, least_n)),
        sides,
    )


def _widened(
    people: Respondents, spec: ThresholdSpec, sides: Sides, lower_n: Floats, upper_n: Floats
) -> tuple[Floats, Floats]:
    """From the last offer before the first change of side, to the first after the last."""
    below_rc, above_rc = (_answered(people.data, spec, t) for t in (sides.below, sides.above))
    below_rc[below_rc >= upper_n[people.person_r, None]] = np.nan
    above_rc[above_rc <= lower_n[people.person_r, None]] = np.nan
    crossed_n = lower_n > upper_n
    return (
        np.where(crossed_n, _highest(people, below_rc), lower_n),
        np.where(crossed_n, -_highest(people, -above_rc), upper_n),
    )


def _check_estimable(lower_n: Floats, upper_n: Floats) -> None:
    if len(lower_n) < _FEWEST:
        raise refuse(
            f"{counted(len(lower_n), 'person has', 'people have')} a usable interval; the model "
            f"needs at least {_FEWEST}.",
            "The data",
            "Check the columns that were chosen, or add more people.",
        )
    if lower_n.max() <= upper_n.min():
        raise refuse(
            "One threshold would fit everybody's answers, so their spread cannot be estimated.",
            "The data",
            "Report how many people gave each answer. A ladder needs levels on both sides of "
            "most people's thresholds.",
        )
