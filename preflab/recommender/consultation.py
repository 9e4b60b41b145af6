"""Advice for one new patient as they answer, and its one-page summary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.result import View
from preflab.core.table import Field, Table
from preflab.recommender import wording
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.patients import covariate_columns


@dataclass(frozen=True)
class Opinion:
    headline: str
    detail: str
    recommended: bool = False
    tables: tuple[Table, ...] = ()
    atypical: bool = False


class Consultation:
    def __init__(self, fit: RecommenderFit, view: View) -> None:
        self.fit, self.names = fit, fit.names(view)
        self._solution = fit.opened(view)
        self._adviser = self._solution.adviser(fit.fewest)
        self._x_tp = np.array([question.x for question in fit.questions])

    def opinion(self, ratings: Sequence[float | None], covariates: Sequence[float]) -> Opinion:
        """A rating is None until given. A covariate is a number, a level's position or NaN."""
        fit, adviser = self.fit, self._adviser
        y_t = np.array(ratings, dtype=float)
        answered = ~np.isnan(y_t)
        if not self._solution.converged:
            return Opinion(
                "No recommendation", "The model did not converge. Open another solution."
            )
        if answered.sum() < (needed := -(-len(y_t) // 2)):
            text = (
                f"{answered.sum()} of {len(y_t)} pairs rated. Rate at least {needed} to see advice."
            )
            return Opinion("No recommendation yet", text)
        own = fit.units.ratings(
            self._x_tp[answered], y_t[answered], np.zeros(answered.sum(), int), 1
        )
        z_1c = covariate_columns(fit.covariates, [np.array([value]) for value in covariates], 1)
        advice = adviser.advise(own, z_1c)
        if advice.atypical_n[0]:
            return Opinion("No recommendation", wording.ATYPICAL, atypical=True)
        probability_k, best = advice.probability_nk[0], int(advice.treatment_n[0])
        own_best_t = probability_k @ adviser.own_best_kt
        # A treatment can be the likeliest best while a doubtful phenotype hides its satisfaction.
        shown_t = ~np.isnan(advice.satisfaction_nt[0]) | (np.arange(len(fit.treatments)) == best)
        judged_t = np.where(shown_t & (best >= 0), 1, np.nan)
        satisfaction_t = (
            fit.units.satisfaction_centre + fit.units.satisfaction * advice.satisfaction_nt[0]
        )
        similar_t = probability_k @ adviser.draws.count_kt.mean(axis=0)
        span = "Chance of being best"
        treatments = [
            Field("treatment", "Treatment", fit.treatments, "text", bold=frozenset([best])),
            Field("satisfaction", "Predicted", satisfaction_t, digits=1, span="Satisfaction"),
            Field("patients", "Patients", similar_t.round(), "integer", span="Satisfaction"),
            Field(
                "average",
                "On average",
                advice.confidence_nt[0] * judged_t,
                "percent",
                digits=0,
                span=span,
            ),
            Field("own", "For you", own_best_t * judged_t, "percent", digits=0, span=span),
        ]
        phenotypes = [
            Field("phenotype", "Your preferences resemble", self.names, "text"),
            Field("probability", "Probability", probability_k, "percent", digits=0),
        ]
        tables = (
            Table("treatments", "Treatments", treatments),
            Table("phenotypes", "Phenotypes", phenotypes),
        )
        if best < 0:
            return Opinion("No recommendation", wording.DECLINED, False, tables)
        detail = (
            f"Confidence in that: {advice.confidence_nt[0, best]:.0%}. The chance that it is best "
            f"for you is roughly {own_best_t[best]:.0%}, because people with the same "
            "preferences still fare differently."
        )
        if unjudged := [
            name for name, judged in zip(fit.treatments, judged_t, strict=True) if np.isnan(judged)
        ]:
            detail += f" Too few similar patients had {' or '.join(unjudged)} to judge it."
        return Opinion(
            f"Best on average for similar patients: {fit.treatments[best]}", detail, True, tables
        )
