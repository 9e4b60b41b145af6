"""Advice for one new patient as they answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.questionnaire import Questionnaire
from preflab.core.result import View
from preflab.core.table import Field, Table
from preflab.recommender import wording
from preflab.recommender.consulting import explanation
from preflab.recommender.consulting.pairs import pairs_for
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.patients import covariate_columns
from preflab.recommender.report.result import evidence_notes
from preflab.recommender.validation import held_out_table


@dataclass(frozen=True)
class Opinion:
    headline: str
    detail: str
    recommended: bool = False
    tables: tuple[Table, ...] = ()
    atypical: bool = False
    explanations: tuple[explanation.Explanation, ...] = ()  # for the patient


class Consultation:
    def __init__(
        self, fit: RecommenderFit, view: View, questionnaires: Sequence[Questionnaire] = ()
    ) -> None:
        """The pairs are worded as in the first of `questionnaires` that has them."""
        self.fit, self.names = fit, fit.names(view)
        self._solution = fit.opened(view)
        self._adviser = self._solution.adviser(fit.fewest)
        self.pairs = pairs_for(fit, questionnaires)
        everyone_np = self._solution.partworths_np * fit.units.partworth_p
        self._usual_f = explanation.importance(self.pairs.features, everyone_np).mean(axis=0)
        notes = evidence_notes(fit, self._solution)
        self.warnings = [note.text for note in notes if note.level == "warning"]
        self._doubts = self._doubts_for_patients()

    def _doubts_for_patients(self) -> list[str]:
        fit, held, doubts = self.fit, self._solution.held_out, []
        if not fit.randomised:
            doubts.append(explanation.NOT_RANDOMISED)
        if held is not None and held_out_table(fit, held)[1]:
            doubts.append(explanation.NO_CLEAR_GAIN)
        return doubts or [explanation.OTHER_DOUBTS] * bool(self.warnings)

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
            self.pairs.x_tp[answered], y_t[answered], np.zeros(answered.sum(), int), 1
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
        own_p = adviser.partworths(own, advice.probability_nk)[0] * fit.units.partworth_p
        matters = explanation.what_matters(self.pairs.features, own_p, self._usual_f)
        if best < 0:
            told = (explanation.NO_SUGGESTION, matters)
            return Opinion("No recommendation", wording.DECLINED, False, tables, explanations=told)
        confidence = advice.confidence_nt[0, best]
        detail = (
            f"Confidence in that: {explanation.in_a_hundred(confidence)}. The chance that it is "
            f"best for you is roughly {own_best_t[best]:.0%}, because people with the same "
            "preferences still fare differently."
        )
        if unjudged := [
            name for name, judged in zip(fit.treatments, judged_t, strict=True) if np.isnan(judged)
        ]:
            detail += f" Too few similar patients had {' or '.join(unjudged)} to judge it."
        explanations = (
            explanation.suggestion(fit.treatments[best], unjudged, round(similar_t.sum())),
            matters,
            explanation.how_sure(
                fit.treatments, best, confidence, own_best_t * judged_t, self._doubts
            ),
        )
        headline = f"Best on average for similar patients: {fit.treatments[best]}"
        return Opinion(headline, detail, True, tables, explanations=explanations)
