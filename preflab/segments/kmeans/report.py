"""The report of a k-means segmentation. Axes: n people, k clusters, v variables."""

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import Note, counted, listing, warning
from preflab.core.record import Floats, Record
from preflab.core.references import ROUSSEEUW
from preflab.core.result import Result, Switch, Verdict, View
from preflab.core.table import Field, Table
from preflab.data.occasions import Occasions
from preflab.mixture.class_tables import distinct_names, name_switches
from preflab.mixture.fit_statistics import SECTION as COMPARE
from preflab.mixture.segmentation import PersonValues, Segmentation, Segmented
from preflab.numerics.kmeans import Partition
from preflab.segments.kmeans.cluster_measures import (
    RESAMPLED_PEOPLE,
    RESAMPLES,
    SILHOUETTE_PEOPLE,
    calinski_harabasz,
)

_SCALING = {
    "standardise": "after standardising each variable",
    "none": "without scaling",
    "centre-people": "after subtracting each respondent's own mean",
}


class Clustering(Record):
    partition: Partition
    silhouette: float
    stability: float
    hit_rate: float | None = None

    @property
    def clusters(self) -> int:
        return len(self.partition.sizes_k)

    @property
    def name(self) -> str:
        return counted(self.clusters, "cluster")


class ClustersFit(Segmented):
    people: PersonValues  # in the user's units
    columns: tuple[str, ...]  # those of the data among them
    by_row: bool
    scaling: str
    solutions: tuple[Clustering, ...]
    flow: tuple[FlowStep, ...]
    occasions: Occasions = Occasions()

    @property
    def suggested(self) -> Clustering:
        return max(self.solutions, key=lambda one: np.nan_to_num(one.silhouette, nan=-2))

    def switch(self, view: View) -> Switch:
        options = {str(one.clusters): one.name for one in self.solutions}
        return view.switch("solution", "Solution", options, str(self.suggested.clusters))

    def opened(self, view: View) -> Clustering:
        return next(one for one in self.solutions if str(one.clusters) == self.switch(view).value)

    def class_counts(self) -> list[int]:
        return [solution.clusters for solution in self.solutions]

    def segmentation(self, view: View) -> Segmentation:
        opened = self.opened(view)
        return Segmentation(
            ids=self.people.ids,
            names=tuple(distinct_names(name_switches(view, opened.clusters, "Cluster"))),
            posterior_nq=np.eye(opened.clusters)[opened.partition.cluster_n],
            indicators=self.columns,
            by_row=self.by_row,
        )


def _guide(fit: ClustersFit, opened: Clustering) -> list[Table | Figure]:
    solutions, several = fit.solutions, len(fit.solutions) > 1
    partitions = [one.partition for one in solutions]
    links = {row: {"solution": str(one.clusters)} for row, one in enumerate(solutions) if several}
    explained = np.array([max(1 - p.within_ss / p.total_ss, 0) for p in partitions])
    widths = np.array([one.silhouette for one in solutions])
    stable = np.array([one.stability for one in solutions])
    hit_rates = np.array([one.hit_rate for one in solutions], dtype=float)
    counts = np.array([one.clusters for one in solutions], dtype=float)

    def best(key: str, title: str, values: Floats, digits: int) -> Field:
        top = {int(np.nanargmax(values))} if several and not np.isnan(values).all() else set()
        return Field(key, title, values, digits=digits, bold=frozenset(top))

    ratios = np.array([calinski_harabasz(p) for p in partitions])
    smallest = [p.sizes_k.min() / p.sizes_k.sum() for p in partitions]
    fields = [
        Field("model", "Solution", [one.name for one in solutions], "text"),
        Field("clusters", "Clusters", counts, "integer", hidden=True),
        Field("within_ss", "Within SS", [p.within_ss for p in partitions], digits=2),
        Field("explained", "Explained", explained, "percent"),
        best("silhouette", "Silhouette", widths, 3),
        best("calinski_harabasz", "Calinski–Harabasz", ratios, 1),
        best("stability", "Stability", stable, 3),
        Field("hit_rate", "Hit rate", hit_rates, "percent"),
        Field("smallest_class", "Smallest", smallest, "percent"),
        Field("starts", "Run", [p.starts for p in partitions], "integer", span="Starts"),
        Field(
            "reached_best", "Best", [p.reached_best for p in partitions], "integer", span="Starts"
        ),
    ]
    note = (
        "Higher is better, and the highest is in bold. A silhouette above 0.5 shows distinct "
        "clusters, and one below 0.25 hardly any. Stability is the mean adjusted Rand index "
        f"against {RESAMPLES} bootstrap samples: near 1, another sample would give the same groups."
        " Hit rate is the share of people held out of a sample whom its centres put in their own "
        "cluster. It favours few clusters."
    )
    if len(fit.people.ids) > RESAMPLED_PEOPLE:
        note += f" Each sample had {RESAMPLED_PEOPLE:,} people."
    if len(fit.people.ids) > SILHOUETTE_PEOPLE:
        note += f" The silhouette is the mean of {SILHOUETTE_PEOPLE:,} people."
    current = counts.tolist().index(opened.clusters) if several else None
    title = "Guide to the number of clusters"
    table = Table(
        "fit", title, fields, note=note, section=COMPARE, use="main", links=links, current=current
    )
    lines = {"Silhouette": widths, "Variation explained": explained, "Stability": stable}
    figure = Figure(
        "guide",
        title,
        Axis("Number of clusters", integer=True),
        Axis("Higher is better"),
        [Series(name, "linked", counts, values, links=links) for name, values in lines.items()],
        note="Variation explained always rises: look for the bend after which it rises slowly.",
        section=COMPARE,
    )
    return [table, figure] if several else [table]


def _centres(fit: ClustersFit, opened: Clustering, names: list[str]) -> list[Table | Figure]:
    values_nv, partition = fit.people.values_nv, opened.partition
    parts = [values_nv[partition.cluster_n == k] for k in range(opened.clusters)]
    means_kv, overall_v = np.array([part.mean(axis=0) for part in parts]), values_nv.mean(axis=0)
    spread_v = values_nv.std(axis=0, ddof=1)
    spread_v = np.where(spread_v > 1e-9 * np.abs(overall_v), spread_v, np.nan)
    between_v = partition.sizes_k @ (means_kv - overall_v) ** 2 / (len(values_nv) - 1)
    fields = [
        Field("variable", "Variable", fit.people.names, "text"),
        Field("overall", "Everyone", overall_v),
    ]
    for k, (name, part) in enumerate(zip(names, parts, strict=True), start=1):
        span = f"{name} ({len(part) / len(values_nv):.1%})"
        sd_v = part.std(axis=0, ddof=1) if len(part) > 1 else np.full(len(overall_v), np.nan)
        fields.append(Field(f"mean_{k}", "Mean", means_kv[k - 1], span=span))
        fields.append(Field(f"sd_{k}", "SD", sd_v, span=span))
    fields.append(Field("explained", "Explained", between_v / spread_v**2, "percent"))
    note = (
        "In the variables' own units. 'Explained' is the share of a variable's variance that lies "
        "between the clusters. There is no test, since the clusters were made to differ."
    )
    title, standard = f"Cluster means, {opened.name}", fit.scaling == "standardise"
    shown_kv = (means_kv - overall_v) / spread_v if standard else means_kv
    places = np.arange(len(overall_v), dtype=float)
    figure = Figure(
        "centres",
        title,
        Axis(categories=fit.people.names),
        Axis("Standard deviations from the overall mean", guides=(0,))
        if standard
        else Axis("Mean"),
        [Series(name, "points", places, y) for name, y in zip(names, shown_kv, strict=True)],
        section="Clusters",
        horizontal=True,
    )
    return [figure, Table("centres", title, fields, note=note, section="Clusters", use="main")]


def _membership(
    fit: ClustersFit, opened: Clustering, names: list[str], identifier: str
) -> list[Table]:
    sizes_k, cluster_n = opened.partition.sizes_k, opened.partition.cluster_n
    shares = [
        Field("group", "Cluster", names, "text"),
        Field("share", "Share", sizes_k / sizes_k.sum(), "percent"),
        Field("modal_count", "People", sizes_k, "integer"),
    ]
    people = [
        Field("respondent", "Respondent", fit.people.ids, "text"),
        Field("class", "Cluster", np.array(names, dtype=object)[cluster_n], "text"),
    ]
    section, title = "Membership", f"Each respondent's cluster, {opened.name}"
    return [
        Table("shares", f"Cluster sizes, {opened.name}", shares, section=section, use="main"),
        Table("members", title, people, section=section, identifier=identifier),
    ]


def _warnings(opened: Clustering, names: list[str]) -> list[Note]:
    partition, found = opened.partition, []
    if opened.silhouette < 0.25:
        found.append(
            f"The clusters are not distinct (silhouette {opened.silhouette:.2f}). k-means divides "
            "any sample, so take them as slices of one population, not as natural groups."
        )
    if opened.stability < 0.6:
        found.append(
            f"The clusters are unstable (stability {opened.stability:.2f}): another sample would "
            "give other groups. Try fewer clusters."
        )
    if tiny := [name for name, size in zip(names, partition.sizes_k, strict=True) if size < 5]:
        found.append(f"Fewer than five people are in {listing(tiny)}. Look for outliers.")
    if opened.clusters > 1 and partition.reached_best == 1:
        found.append(
            f"Only 1 of {counted(partition.starts, 'start')} reached this grouping, so a better "
            "one may exist. Run again with more starts."
        )
    return [warning(text) for text in found]


def report(fit: ClustersFit, identifier: str, seed: int, view: View) -> Result:
    opened, several = fit.opened(view), len(fit.solutions) > 1
    naming = name_switches(view, opened.clusters, "Cluster")
    names, partition = distinct_names(naming), opened.partition
    notes = sorted([*_warnings(opened, names), *fit.notes], key=lambda n: n.level != "warning")
    summary = (
        f"With {opened.name}, {partition.reached_best} of {counted(partition.starts, 'start')}"
    )
    summary += " reached the best grouping."
    if several:
        summary += (
            f" The silhouette is highest with {fit.suggested.name}; weigh that against the "
            "clusters' stability and meaning."
        )
    counts = listing([one.clusters for one in fit.solutions], 99)
    grouped = fit.occasions.counted(len(fit.people.ids), "respondent", "respondents")
    return Result(
        "k-means clusters",
        Verdict.of(notes, summary),
        notes,
        [
            *_guide(fit, opened),
            *_centres(fit, opened, names),
            *_membership(fit, opened, names, identifier),
            flow_table(fit.flow),
        ],
        "".join(f"{sentence} " for sentence in fit.occasions.sentences())
        + f"We grouped {grouped} into {counts} clusters by "
        f"k-means on {fit.people.description}, with Euclidean distance {_SCALING[fit.scaling]}. "
        "We compared the mean silhouette width (Rousseeuw 1987), the Calinski–Harabasz index "
        f"and the stability in {RESAMPLES} bootstrap samples. We report {opened.name}, the best "
        f"of {counted(partition.starts, 'random start')} (seed {seed}).",
        references=[ROUSSEEUW],
        switches=[*([fit.switch(view)] if several else []), *naming],
    )
