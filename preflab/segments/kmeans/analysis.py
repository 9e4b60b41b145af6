"""k-means on respondents' ratings, scores or coefficients. Axes: n people, v variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from preflab.core.analysis import Analysis, Example, Inputs, Slot
from preflab.core.dataset import Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, info, refuse
from preflab.core.progress import Progress
from preflab.core.record import Floats, Record
from preflab.core.spec import Number, Option, Role, Spec
from preflab.data.column_names import guess_identifier
from preflab.data.item_sets import other_questionnaires
from preflab.data.occasions import Occasions, OneOccasion, draw_if_they_differ, repeating_identifier
from preflab.data.person_variables import account, alike_columns, idle_variables
from preflab.data.respondents import Respondents
from preflab.mixture.segmentation import Individual, PersonValues
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.kmeans import Partition, kmeans
from preflab.segments.examples import RATINGS, simulated_barriers
from preflab.segments.kmeans.cluster_measures import resampled, silhouettes
from preflab.segments.kmeans.report import Clustering, ClustersFit, report

_EARLIER = Slot(
    "coefficients",
    "Coefficients from",
    "fit",
    required=False,
    analyses=("mixed-logit", "hierarchical-bayes", "random-effects-logit", "best-worst"),
)
_MOST_CELLS = 20_000_000


class KMeansSpec(Spec):
    variables: Annotated[
        tuple[str, ...],
        Role(
            "Variables",
            "Ratings or scores to group people by. If an earlier result is chosen above, its "
            "respondents' coefficients are used instead.",
            accepts="numeric",
        ),
    ] = ()
    respondent: Annotated[
        str,
        Role("Respondent", "The column that identifies each person. Without it, each row is one."),
    ] = ""
    clusters: Annotated[
        tuple[int, ...],
        Number("Clusters", "One grouping is made for each number, such as 1-6.", least=1, most=20),
    ] = (1, 2, 3, 4, 5, 6)
    scaling: Annotated[
        Literal["standardise", "none", "centre-people"],
        Option(
            "Scaling",
            "Standardising gives every variable the same say, whatever its units. Subtracting each "
            "person's mean keeps generous and strict raters from forming clusters of their own.",
            labels={
                "standardise": "Standardise each variable",
                "none": "None: they share one scale",
                "centre-people": "Subtract each person's mean",
            },
        ),
    ] = "standardise"
    starts: Annotated[
        int | None,
        Number(
            "Random starts",
            "Automatic makes 400, and fewer for large samples.",
            least=1,
            most=10_000,
            section="Estimation",
        ),
    ] = None
    one_occasion: OneOccasion = True

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        return () if self.respondent else repeating_identifier(inputs[input_name])

    def patient_column(self, data: Dataset) -> str:
        drawn = draw_if_they_differ(data, self.variables, self.respondent, wanted=self.one_occasion)
        return drawn[0].column


@dataclass(frozen=True)
class ClusterData:
    people: PersonValues
    columns: tuple[str, ...]
    points_nv: Floats  # as scaled
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]
    occasions: Occasions


def _read(inputs: Inputs, spec: KMeansSpec, occasions: Occasions) -> PersonValues:
    earlier = inputs.get(_EARLIER.name)
    if isinstance(earlier, Individual):
        if not spec.respondent:
            raise refuse(
                "The earlier result knows people by an identifier, but no column has that role.",
                "The setting 'respondent'",
                "Choose the same Respondent column as in that analysis.",
            )
        return earlier.person_values()
    if earlier is not None or not spec.variables:
        raise refuse(
            "There is nothing to group people by.",
            "The setting 'variables'",
            "Choose some ratings or scores, or a mixed logit, hierarchical Bayes or best-worst "
            f"result under '{_EARLIER.label}'.",
        )
    people = Respondents.of(occasions.of(inputs.data), spec.respondent)
    return PersonValues(
        description=counted(len(spec.variables), "variable"),
        ids=people.ids,
        names=tuple(inputs.data.column(name).title for name in spec.variables),
        values_nv=np.column_stack([people.variable(n, numeric=True)[0] for n in spec.variables]),
    )


def check(inputs: Inputs, spec: KMeansSpec) -> ClusterData:
    if not spec.clusters:
        raise refuse("No number of clusters is given.", "The setting 'clusters'", "Ask for 1-6.")
    columns = () if _EARLIER.name in inputs else spec.variables
    occasions, of_occasions = draw_if_they_differ(
        inputs.data, columns, spec.respondent, wanted=spec.one_occasion
    )
    people = _read(inputs, spec, occasions)
    if people.values_nv.size > _MOST_CELLS:
        cause = f"k-means takes at most {_MOST_CELLS:,} values."
        raise refuse(cause, "The variables", "Use fewer variables or respondents.")
    reasons: dict[str, np.ndarray] = {}
    for name, values_n in zip(people.names, people.values_nv.T, strict=True):
        label = f"No value of '{name}'"
        reasons[label] = reasons.get(label, False) | ~np.isfinite(values_n)
    kept_n, flow, notes = account(reasons)
    flow, notes = occasions.before(flow), (*notes, *of_occasions)
    notes += tuple(other_questionnaires(inputs.data, columns) if columns else ())
    if columns != spec.variables:
        notes += (info(f"People were grouped by their {people.description}, not by 'Variables'."),)
    values_nv = people.values_nv[kept_n]
    varies_v = np.ptp(values_nv, axis=0) > 1e-9 * np.abs(values_nv).max(axis=0)
    points_nv = values_nv - values_nv.mean(axis=0)
    if spec.scaling == "centre-people":
        # Rounded, so that people who differ only in their level are seen to be the same.
        size = max(float(np.abs(points_nv).max()), 1e-300)
        points_nv = ((points_nv - points_nv.mean(axis=1, keepdims=True)) / size).round(12) * size
    else:
        points_nv = points_nv * varies_v
        notes += idle_variables(people.names, points_nv, copies=bool(columns))
    different = len(distinct_rows(points_nv.T)[1])
    if max(*spec.clusters, 2) > different:
        raise refuse(
            f"These people have only {counted(different, 'set of values', 'sets of values')} "
            f"between them, too few for {max(*spec.clusters, 2)} clusters.",
            "The setting 'clusters'",
            "Ask for fewer clusters, or add variables on which people differ.",
        )
    if spec.scaling == "standardise":
        points_nv /= np.where(varies_v, points_nv.std(axis=0, ddof=1), 1)
    ids = tuple(people.ids[n] for n in np.flatnonzero(kept_n))
    return ClusterData(
        people.replace(ids=ids, values_nv=values_nv), columns, points_nv, flow, notes, occasions
    )


def fit(data: ClusterData, spec: KMeansSpec, progress: Progress) -> ClustersFit:
    counts, points_nv = sorted(set(spec.clusters)), data.points_nv
    work = np.cumsum([0, *counts]) / sum(counts)
    partitions: list[Partition] = []
    checks = []
    for index, count in enumerate(counts):
        part = progress.part(work[index], work[index + 1], counted(count, "cluster"))
        search = part.part(0, 0.6)
        found = kmeans(points_nv, count, starts=spec.starts, seed=spec.seed, progress=search)
        partitions.append(found)
        checks.append(resampled(points_nv, found, spec.seed, part.part(0.6, 1)))
    widths = silhouettes(points_nv, partitions, progress)
    return ClustersFit(
        notes=data.notes,
        people=data.people,
        columns=data.columns,
        by_row=not spec.respondent,
        scaling=spec.scaling,
        solutions=tuple(
            Clustering(
                partition=partition, silhouette=width, stability=agreement, hit_rate=hit_rate
            )
            for partition, width, (agreement, hit_rate) in zip(
                partitions, widths, checks, strict=True
            )
        ),
        flow=data.flow,
        occasions=data.occasions,
    )


def guess(inputs: Inputs) -> KMeansSpec:
    respondent = guess_identifier(inputs.data)
    if _EARLIER.name in inputs:
        return KMeansSpec(respondent=respondent)
    variables = alike_columns(inputs.data, respondent, lambda column: column.kind == "numeric")
    return KMeansSpec(variables=variables, respondent=respondent)


ANALYSIS = Analysis(
    spec_type=KMeansSpec,
    fit_type=ClustersFit,
    check=check,
    fit=fit,
    report=lambda fitted, spec, view: report(fitted, spec.respondent, spec.seed, view),
    guess=guess,
    example=lambda: Example(
        "Barriers to taking medicines (simulated)",
        {"data": simulated_barriers()},
        KMeansSpec(variables=tuple(RATINGS), respondent="patient"),
    ),
    slots=(Slot("data", "Data"), _EARLIER),
)
