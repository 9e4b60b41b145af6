"""A fitted recommender as plain data."""

from collections.abc import Mapping

import numpy as np

from preflab.core.design import Design
from preflab.core.flow import FlowStep
from preflab.core.problem import counted
from preflab.core.record import Floats, Ints, Record
from preflab.core.result import Switch, View
from preflab.mixture.class_tables import distinct_names
from preflab.mixture.segmentation import PersonValues, Segmentation, Segmented, name_key
from preflab.numerics.inference import information_criteria
from preflab.recommender.advice import Advice, Adviser
from preflab.recommender.allocation import Allocation
from preflab.recommender.model.run_chains import Draws
from preflab.recommender.patients import Covariate
from preflab.recommender.prepare import Units
from preflab.recommender.questions import Question

SCORING_DRAWS = 300
WORST_R_HAT, FEWEST_EFFECTIVE = 1.05, 100
USUAL_SWEEPS = 2500
_SMALLEST_PHENOTYPE = 3


class HeldOut(Record):
    """For each patient with an outcome, what was advised and predicted without that outcome."""

    treatment_n: Ints
    satisfaction_n: Floats  # under the treatment that they had
    two_stage_n: Ints
    single_n: Ints  # the one treatment that did best for everyone else
    single_satisfaction_n: Floats


class Phenotypes(Record):
    draws: Draws  # gamma is in the covariates' own units
    advice: Advice
    partworths_np: Floats
    log_likelihood: float  # in the user's units
    waic: float
    parameters: int
    r_hat: Mapping[str, float]  # the worst of each kind of parameter
    sample_size: Mapping[str, float]
    sweeps: int  # of each chain, in the run whose draws were kept
    traces: Mapping[str, Floats]  # (chains, points, phenotypes)
    two_stage_n: Ints  # clusters
    two_stage_treatment_n: Ints
    held_out: HeldOut | None
    tolerance: float = 1.0  # of the misfit of a patient's ratings

    @property
    def clusters(self) -> int:
        return self.draws.size_k.shape[1]

    @property
    def name(self) -> str:
        return counted(self.clusters, "phenotype")

    @property
    def vanishing(self) -> bool:
        return bool(np.median(self.draws.size_k, axis=0).min() < _SMALLEST_PHENOTYPE)

    @property
    def converged(self) -> bool:
        return all(value < WORST_R_HAT for value in self.r_hat.values()) and not self.vanishing

    @property
    def criteria(self) -> dict[str, float]:
        usual = information_criteria(self.log_likelihood, self.parameters, len(self.partworths_np))
        return usual | {"waic": self.waic}

    def adviser(self, fewest: int) -> Adviser:
        return Adviser(self.draws.thinned(SCORING_DRAWS), fewest, self.tolerance)


class Truth(Record):
    codes_n: Ints  # -1 where unknown
    levels: tuple[str, ...]


class RecommenderFit(Segmented):
    ids: tuple[str, ...]
    attributes: tuple[str, ...]  # the columns
    titles: tuple[str, ...]
    covariates: tuple[Covariate, ...]
    treatments: tuple[str, ...]
    units: Units
    treatment_n: Ints
    outcome_n: Floats
    fewest: int
    rating_range: tuple[float, float]
    rating_reach: float  # from no preference to the end of the scale
    x_range_2p: Floats
    questions: tuple[Question, ...]
    flow: tuple[FlowStep, ...]
    digest: str
    two_stage_converged: bool
    truth: Mapping[str, Truth]  # "cluster" and "treatment", where given
    solutions: tuple[Phenotypes, ...]
    allocation: Allocation | None = None  # None if it was not asked, and nothing was adjusted
    adjusting_nv: Floats | None = None  # scaled covariates; None if analysed as a trial
    design: Design | None = None
    kappa_by_wilson: bool = False  # otherwise its limits are 1.96 standard errors away
    difference_units: tuple[str, ...] = ()  # empty if they were not kept

    @property
    def randomised(self) -> bool:
        return self.allocation is not None and self.allocation.randomised == "yes"

    @property
    def suggested(self) -> Phenotypes:
        """By WAIC, since the aim is to predict. BIC merges phenotypes that differ in outcome."""
        return min(self.solutions, key=lambda one: (not one.converged, one.waic))

    def switch(self, view: View) -> Switch:
        options = {str(one.clusters): one.name for one in self.solutions}
        return view.switch("solution", "Solution", options, str(self.suggested.clusters))

    def opened(self, view: View) -> Phenotypes:
        return next(one for one in self.solutions if str(one.clusters) == self.switch(view).value)

    def name_switches(self, view: View) -> list[Switch]:
        count = self.opened(view).clusters
        return [view.name(name_key(count, k), f"Phenotype {k}") for k in range(1, count + 1)]

    def names(self, view: View) -> list[str]:
        return distinct_names(self.name_switches(view))

    def sample_digest(self) -> str:
        return self.digest

    def class_counts(self) -> list[int]:
        return [solution.clusters for solution in self.solutions]

    def segmentation(self, view: View) -> Segmentation:
        advice = self.opened(view).advice
        return Segmentation(
            ids=self.ids,
            names=tuple(self.names(view)),
            posterior_nq=advice.probability_nk,
            indicators=tuple(covariate.name for covariate in self.covariates),
            mixing_mm=advice.mixing_mm,
        )

    def person_values(self) -> PersonValues:
        values_np = self.suggested.partworths_np * self.units.partworth_p
        return PersonValues(
            description="partworths", ids=self.ids, names=self.titles, values_nv=values_np
        )
