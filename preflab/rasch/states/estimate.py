"""Clustering patients, and describing each cluster.

Axes: n persons, m distinct answer patterns, d dimensions, x scores, k clusters, v coordinates.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.analysis import Fit, Grouping, Inputs
from preflab.core.dataset import Dataset, number_text
from preflab.core.problem import Note, counted, info, quoted, refuse
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.result import View
from preflab.data.occasions import Occasions
from preflab.data.ordered_scales import with_scales_in_order
from preflab.data.person_variables import idle_variables
from preflab.data.respondents import read_variable
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.kmeans import Partition, kmeans
from preflab.rasch.data.answers import Item, ItemAnswers, read_answers, read_items
from preflab.rasch.data.levels import answer_key, split_words
from preflab.rasch.fit_statistics.classical import ratio
from preflab.rasch.model.calibration import calibrate
from preflab.rasch.model.item_changes import Plan, replayed
from preflab.rasch.model.likelihood import ScoreGroups
from preflab.rasch.model.persons import measure
from preflab.rasch.model.scored_items import build_scale
from preflab.rasch.states.spec import SELECTION, StatesSpec
from preflab.rasch.states.stability import Stability, modes, resampled, tally


class Dimension(Record):
    """An item, scored from 0 at its best level, or an added dimension in its own order."""

    item: Item
    scores: tuple[int, ...]  # by level; merged levels share one
    added: bool = False
    # For scoring other data: each level's number in a labelled file, and what is no answer.
    codes: tuple[float | None, ...] = ()
    non_answers: tuple[tuple[str, float | None], ...] = ()

    @property
    def size(self) -> int:
        return max(self.scores) + 1


class Variable(Record):
    """One on which the clusters are compared."""

    name: str
    title: str
    levels: tuple[str, ...]  # none for a number


class Solution(Record):
    """Clusters run from the mildest to the most severe."""

    partition: Partition  # of the persons used
    counts_kdx: Ints
    # For each compared variable: a count per level (k, x), or n, mean, SS, least and most (k, 5).
    compared: tuple[Floats, ...]
    stability: Stability | None

    @property
    def clusters(self) -> int:
        return len(self.counts_kdx)

    @property
    def modes_kd(self) -> Ints:
        return modes(self.counts_kdx)


class StatesFit(Fit):
    dimensions: tuple[Dimension, ...]
    variables: tuple[Variable, ...]
    ids: tuple[str, ...]
    used_n: Bools
    solutions: tuple[Solution, ...]
    occasions: Occasions = Occasions()

    def drawn_rows(self) -> Bools | None:
        return self.occasions.kept_r

    def handed_on(self, view: View, /) -> object:
        """The solution that is open, and its cards."""
        return sorted([key, text] for key, text in view.choices.items() if text and _is_used(key))

    def groupings(self, view: View, /) -> list[Grouping]:
        ids = [who for who, used in zip(self.ids, self.used_n, strict=True) if used]
        found = []
        for solution in self.solutions:
            count = solution.clusters
            keys = [cluster_key(k, count) for k in range(count)]
            is_open = any(key.startswith(tuple(keys)) for key in view.choices)
            members_nk = np.eye(count)[solution.partition.cluster_n]
            found.append(Grouping(ids, members_nk, keys, keys, is_open, named=False))
        return found


def _is_used(key: str) -> bool:
    return key.startswith(("cluster", "wording", "levels", "sentence")) and not key.endswith(
        "reason"
    )


def cluster_key(cluster: int, count: int) -> str:
    """The first words of a cluster's keys in the View."""
    return f"cluster {cluster + 1} of {count}"


@dataclass(frozen=True)
class StatesData:
    answers: ItemAnswers
    plan: Plan
    dimensions: tuple[Dimension, ...]
    x_nd: Ints  # -1 where not answered
    used_n: Bools
    variables: tuple[tuple[Variable, Floats], ...]
    notes: tuple[Note, ...]


def prepare(inputs: Inputs, spec: StatesSpec) -> StatesData:
    data = with_scales_in_order(inputs.data, spec.compare)
    answers = read_answers(data, spec)
    data = answers.occasions.of(data)
    if not spec.clusters:
        raise refuse("No number of clusters is given.", "The setting 'clusters'", "Try 3, 4, 5.")
    merges = [step for step in spec.steps if step.action == "merge"]
    plans, _, notes = replayed(merges, answers.items, ())
    sources = list(zip(answers.items, answers.level_ni.T, strict=True))
    for name in spec.added:
        (item,), level_ni = read_items(data, [name], "", spec.missing, ordered=False)
        sources.append((item, level_ni[:, 0]))
    if blank := [item.name for item, level_n in sources if (level_n < 0).all()]:
        raise refuse(f"Nobody answered {quoted(blank)}.", "The items", "Leave it out.")
    dimensions, columns = [], []
    for item, level_n in sources:
        added = item.name in spec.added
        scores = tuple(range(len(item.levels))) if added else plans[-1][item.name].scores
        if spec.best_level == "highest" and not added:
            scores = tuple(max(scores) - score for score in scores)
        columns.append(np.array([*scores, -1])[level_n])
        dimensions.append(_dimension(data, item, scores, spec))
    x_nd = np.column_stack(columns)
    items = len(answers.items)
    used_n = (x_nd[:, :items] >= 0).sum(axis=1) >= (items if spec.scale == "levels" else items / 2)
    if used_n.sum() < max(2, *spec.clusters):
        raise refuse(
            f"Only {counted(int(used_n.sum()), 'person', 'people')} answered enough of the items, "
            f"too few for {counted(max(spec.clusters), 'cluster')}.",
            "The items",
            "Use fewer items or fewer clusters, or cluster on the Rasch measure.",
        )
    variables = tuple(_variable(data, name) for name in spec.compare)
    notes += answers.notes
    if SELECTION in inputs and spec.by_hand:
        notes.append(info("You chose these items, so they do not follow the Rasch analysis."))
    if (whole_n := (x_nd[:, :items] >= 0).all(axis=1)).any():
        notes += idle_variables([i.name for i in answers.items], x_nd[whole_n, :items] * 1.0)
    return StatesData(answers, plans[-1], tuple(dimensions), x_nd, used_n, variables, tuple(notes))


def _dimension(data: Dataset, item: Item, scores: tuple[int, ...], spec: StatesSpec) -> Dimension:
    column = data.column(item.name)
    behind = dict(zip(map(answer_key, column.texts or ()), column.values or (), strict=False))
    skipped = {answer_key(word) for word in split_words(spec.missing)}
    skipped |= {key for key, code in behind.items() if number_text(code) in skipped}
    return Dimension(
        item=item,
        scores=scores,
        added=item.name in spec.added,
        codes=tuple(behind.get(answer_key(level)) for level in item.levels),
        non_answers=tuple((key, behind.get(key)) for key in sorted(skipped)),
    )


def _variable(data: Dataset, name: str) -> tuple[Variable, Floats]:
    column = data.column(name)
    values_n, levels = read_variable(data, name, column.kind != "numeric")
    return Variable(name=name, title=column.title, levels=levels), values_n


def _points(data: StatesData, spec: StatesSpec, progress: Progress) -> Floats:
    """Where each person lies (n, v), with higher meaning worse."""
    if spec.scale == "levels":
        return data.x_nd[data.used_n, : len(spec.items)].astype(float)
    scale = build_scale(data.answers, data.plan, "partial-credit")
    if scale.left_out:
        raise refuse(
            f"The answers to {quoted(scale.left_out)} vary too little for a Rasch model.",
            "The items",
            "Leave these items out, or cluster on the raw levels.",
        )
    groups = ScoreGroups.of(scale.x_ni[data.used_n])
    thresholds_ik = calibrate(scale, progress).thresholds_ik
    wle_n = measure(thresholds_ik, groups.answered_gi, groups.score_g).wle[groups.group_n]
    return wle_n[:, None].round(8) * (1 if spec.best_level == "lowest" else -1)


def fit(data: StatesData, spec: StatesSpec, progress: Progress) -> StatesFit:
    points_nv, x_nd = _points(data, spec, progress.part(0, 0.05)), data.x_nd[data.used_n]
    items, width = len(spec.items), max(dimension.size for dimension in data.dimensions)
    pattern_n, member_m = distinct_rows(x_nd[:, :items].T)
    count_m, wanted = np.bincount(pattern_n), sorted(set(spec.clusters))
    solutions = []
    for number, clusters in enumerate(wanted):
        start, end = (0.05 + 0.95 * n / len(wanted) for n in (number, number + 1))
        stage = progress.part(start, end, counted(clusters, "cluster"))
        found = kmeans(
            points_nv, clusters, starts=spec.starts, seed=spec.seed, progress=stage.part(0, 0.2)
        )
        centres_kv = found.centres_kv.round(9)
        found = found.reordered(np.lexsort((*centres_kv.T, centres_kv.sum(axis=1))))
        patterns = (points_nv[member_m], x_nd[member_m, :items], count_m, found.cluster_n[member_m])
        stability = resampled(*patterns, spec.resamples, spec.seed, stage.part(0.2, 1))
        solutions.append(
            Solution(
                partition=found,
                counts_kdx=tally(x_nd, found.cluster_n, clusters, width).astype(np.intp),
                compared=tuple(
                    _describe(variable, values_n[data.used_n], found.cluster_n, clusters)
                    for variable, values_n in data.variables
                ),
                stability=stability,
            )
        )
    return StatesFit(
        notes=data.notes,
        dimensions=data.dimensions,
        variables=tuple(variable for variable, _ in data.variables),
        ids=data.answers.ids,
        occasions=data.answers.occasions,
        used_n=data.used_n,
        solutions=tuple(solutions),
    )


def _describe(variable: Variable, values_n: Floats, cluster_n: Ints, clusters: int) -> Floats:
    if variable.levels:
        code_nd = np.nan_to_num(values_n, nan=-1).astype(np.intp)[:, None]
        return tally(code_nd, cluster_n, clusters, len(variable.levels))[:, 0]
    rows = []
    for cluster in range(clusters):
        own = values_n[(cluster_n == cluster) & ~np.isnan(values_n)]
        mean = float(ratio(own.sum(), len(own)))
        ends = (own.min(), own.max()) if len(own) else (np.nan, np.nan)
        rows.append((len(own), mean, ((own - mean) ** 2).sum(), *ends))
    return np.array(rows, dtype=float)
