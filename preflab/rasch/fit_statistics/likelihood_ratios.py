"""Tests that refit the model: Andersen's, and the rating scale against partial credit.

Andersen (1973), Psychometrika 38:123-140.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import special

from preflab.core.dataset import number_text
from preflab.core.problem import InputError, quoted
from preflab.core.progress import Progress
from preflab.core.record import Record
from preflab.rasch.data.answers import Grouping
from preflab.rasch.model.calibration import ItemCalibration, calibrate
from preflab.rasch.model.persons import Measures
from preflab.rasch.model.scored_items import ScoredItems

_UNDETERMINED = "The answers do not determine every threshold."


class RatioTest(Record):
    name: str
    statistic: float = np.nan
    df: int | None = None
    sizes: dict[str, int] = {}  # noqa: RUF012
    log_likelihoods: tuple[float, ...] = ()  # each group's, and last the restricted model's
    lacking: tuple[str, ...] = ()  # items with a level that some group does not use
    obstacle: str = ""  # why it could not be run
    largest_shift: float | None = None  # of an item between two groups, in logits

    @property
    def remark(self) -> str:
        if not self.lacking:
            return self.obstacle
        return (
            f"The full test cannot be run: a group leaves a level unused in "
            f"{quoted(self.lacking, 40)}. {self.obstacle or 'The result is for the other items.'}"
        )

    @property
    def p(self) -> float:
        return float(special.chdtrc(self.df, max(self.statistic, 0))) if self.df else np.nan


def by_score(scale: ScoredItems, persons: Measures, cut: float | None) -> Grouping:
    """Low and high scorers. A score on fewer items is first raised in proportion."""
    whole = sum({part.item: part.top for part in scale.parts}.values())
    score_n = persons.score * whole / np.maximum(persons.top, 1)
    cut = float(np.median(score_n[persons.top > 0])) if cut is None else cut
    text = number_text(round(cut, 2))
    group_n = np.where(persons.top > 0, score_n > cut, -1)
    return Grouping("raw score", (f"up to {text}", f"over {text}"), group_n)


def andersen(
    scale: ScoredItems, model: ItemCalibration, grouping: Grouping, progress: Progress
) -> RatioTest:
    """Items take no part if split by the grouping, or if a group lacks one of their levels."""
    common_i = np.array([grouping.name not in part.only for part in scale.parts])
    members = {label: grouping.group_n == group for group, label in enumerate(grouping.labels)}
    sizes = {label: int(member_n.sum()) for label, member_n in members.items()}
    test = RatioTest(name=f"Andersen, by {grouping.name}", sizes=sizes)
    if common_i.sum() < 2 or not all(sizes.values()):
        return test.replace(obstacle="It needs two items, and people in every group.")
    fewest = max(2, common_i.sum() / 2)
    while True:
        common = scale.of_parts(common_i)
        scales = [replace(common, x_ni=common.x_ni[member_n]) for member_n in members.values()]
        lacking = {name for own in scales for name in own.incomplete()}
        if not lacking:
            break
        names = [name for name in model.names if name in lacking or name in test.lacking]
        test = test.replace(lacking=names)
        common_i &= ~np.isin(model.names, names)
        if common_i.sum() < fewest:
            return test.replace(obstacle="Too few other items remain to test.")
    scale, near_ik = common, model.thresholds_ik[common_i]
    known_n = grouping.group_n >= 0
    whole = common_i.all() and (scale.x_ni[~known_n] < 0).all()
    scales += [] if whole else [replace(scale, x_ni=scale.x_ni[known_n])]
    try:
        fits = [
            calibrate(own, progress.part(n / len(scales), (n + 1) / len(scales)), near_ik)
            for n, own in enumerate(scales)
        ]
    except InputError:
        return test.replace(obstacle=_UNDETERMINED)
    return _compared(test, fits, model) if whole else _compared(test, fits[:-1], fits[-1])


def against_partial_credit(
    scale: ScoredItems, model: ItemCalibration, progress: Progress
) -> RatioTest:
    test = RatioTest(name="Rating scale against partial credit")
    parts = tuple(part.replace(family=i) for i, part in enumerate(scale.parts))
    free = replace(scale, parts=parts)
    if lacking := free.incomplete():
        return test.replace(obstacle=f"A level is unused in {quoted(lacking, 12)}.")
    try:
        return _compared(test, [calibrate(free, progress, model.thresholds_ik)], model)
    except InputError:
        return test.replace(obstacle=_UNDETERMINED)


def _compared(
    test: RatioTest, free: list[ItemCalibration], restricted: ItemCalibration
) -> RatioTest:
    values = [fit.log_likelihood for fit in free]
    return test.replace(
        statistic=2 * (sum(values) - restricted.log_likelihood),
        df=sum(fit.parameters for fit in free) - restricted.parameters,
        log_likelihoods=(*values, restricted.log_likelihood),
        largest_shift=max((_shift(*pair) for pair in combinations(free, 2)), default=None),
    )


def _shift(first: ItemCalibration, second: ItemCalibration) -> float:
    """The most that an item's thresholds move on average, with the precise ones counting most."""
    weight_ik = np.nan_to_num(1 / (first.threshold_se_ik**2 + second.threshold_se_ik**2))
    moved_ik = np.nan_to_num(first.thresholds_ik - second.thresholds_ik)
    moved_ik -= np.median(np.average(moved_ik, axis=1, weights=weight_ik))
    return float(np.average(np.abs(moved_ik), axis=1, weights=weight_ik).max())
