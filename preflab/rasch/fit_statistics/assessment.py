"""One fit of the model, with every statistic that a step may rest on.

Axes: n persons, i parts, c class intervals.
"""

import numpy as np
from scipy import special

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Ints, Record
from preflab.rasch.data.answers import ItemAnswers
from preflab.rasch.fit_statistics.classical import correlations, level_counts
from preflab.rasch.fit_statistics.conditional_dif import conditional_dif
from preflab.rasch.fit_statistics.conditional_fit import conditional_fit
from preflab.rasch.fit_statistics.conditional_residuals import ConditionalResiduals
from preflab.rasch.fit_statistics.residuals import (
    GroupTest,
    Observed,
    Residuals,
    class_intervals,
    group_anova,
    interval_fit,
)
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.persons import Measures, measure
from preflab.rasch.model.scored_items import ScoredItems
from preflab.rasch.spec import RaschSpec


class Assessment(Record):
    model: ItemCalibration
    left_out: tuple[str, ...]
    counts_ix: Ints
    persons: Measures
    person_fit_n: Floats
    interval_n: Ints  # -1 for an extreme score
    statistics: dict[str, Floats]  # by part
    observed: Observed
    groups: tuple[GroupTest, ...]
    residual_r_ii: Floats
    shrinkage: float  # what the sample-size adjustment multiplies a chi-square by

    def item_trait(self) -> tuple[float, int, float]:
        """The total chi-square, its degrees of freedom and p."""
        total = float(np.nansum(self.statistics["chi_square"]))
        df = int(np.maximum(self.statistics["df"], 0).sum())
        return (total, df, float(special.chdtrc(df, total))) if df else (np.nan, 0, np.nan)


def assess(
    scale: ScoredItems,
    model: ItemCalibration,
    conditional: ConditionalResiduals,
    answers: ItemAnswers,
    spec: RaschSpec,
    progress: Progress = SILENT,
) -> Assessment:
    thresholds_ik, groups = model.thresholds_ik, conditional.groups
    persons = measure(thresholds_ik, groups.answered_gi, groups.score_g).take(groups.group_n)
    progress.update(0.3)
    inner_n = persons.inner
    x_ni, theta_n = scale.x_ni[inner_n], persons.wle[inner_n]
    residuals = Residuals.at(thresholds_ik, theta_n, x_ni)
    interval_n, person_fit_n = np.full(len(inner_n), -1), np.full(len(inner_n), np.nan)
    interval_n[inner_n] = class_intervals(theta_n, spec.class_intervals)
    person_fit_n[inner_n] = residuals.fit_residuals(model.parameters, 1)[0]

    found, observed = interval_fit(residuals, theta_n, interval_n[inner_n])
    shrinkage = min(1.0, spec.adjusted_size / len(theta_n))
    found["p"] = special.chdtrc(np.maximum(found["df"], 1), found["chi_square"])
    found["adjusted_p"] = special.chdtrc(
        np.maximum(found["df"], 1), found["chi_square"] * shrinkage
    )
    found["fit_residual"], found["fit_residual_df"] = residuals.fit_residuals(model.parameters, 0)
    progress.update(0.5)
    found |= Residuals.at(thresholds_ik, persons.ml[inner_n], x_ni).mean_squares()
    found |= conditional_fit(conditional)
    inner_theta_n = np.where(inner_n, persons.wle, np.nan)
    progress.update(0.8)
    return Assessment(
        model=model,
        left_out=scale.left_out,
        counts_ix=level_counts(scale.x_ni, thresholds_ik.shape[1] + 1),
        persons=persons,
        person_fit_n=person_fit_n,
        interval_n=interval_n,
        statistics=found,
        observed=observed,
        groups=tuple(
            group_anova(
                residuals, theta_n, interval_n[inner_n], g.name, g.labels, g.group_n[inner_n]
            ).replace(conditional=conditional_dif(conditional, inner_theta_n, g))
            for g in answers.groupings
        ),
        residual_r_ii=correlations(np.where(x_ni < 0, np.nan, residuals.z)),
        shrinkage=shrinkage,
    )
