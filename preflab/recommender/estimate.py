"""Fitting the recommender for each number of phenotypes, and validating it on held-out patients."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from preflab.core.problem import counted, listing
from preflab.core.progress import Progress
from preflab.core.record import Ints
from preflab.recommender.advice import Adviser
from preflab.recommender.chains import Sampled, batches, sample, watched
from preflab.recommender.fitted import (
    SCORING_DRAWS,
    Phenotypes,
    RecommenderFit,
    Truth,
)
from preflab.recommender.held_out import Refits, held_out, refit
from preflab.recommender.model.run_chains import evenly
from preflab.recommender.model.two_stage import best_by_cluster, partition
from preflab.recommender.prepare import StudyData, levels_by_person
from preflab.recommender.questions import Survey
from preflab.recommender.resemblance import misfit, tolerated_misfit
from preflab.recommender.spec import RecommenderSpec

_SUMMARY_DRAWS = 1500
_TRACE_POINTS = 250


def fit_recommender(
    data: StudyData, survey: Survey, spec: RecommenderSpec, progress: Progress
) -> RecommenderFit:
    together, patients = batches(data, sorted(set(spec.clusters))), data.patients
    ends = np.cumsum([0, *(sum(counts) + len(counts) for counts in together)])
    solutions: list[Phenotypes] = []
    for counts, (start, end) in zip(together, pairwise(ends / ends[-1]), strict=True):
        text = (
            counted(counts[0], "phenotype") if len(counts) == 1 else f"{listing(counts)} phenotypes"
        )
        solutions += _solutions(data, counts, spec, progress.part(start, end, text))
    truth = {}
    for kind, column in (("cluster", spec.true_cluster), ("treatment", spec.true_treatment)):
        if column:
            codes_n, levels = levels_by_person(patients, column)
            truth[kind] = Truth(codes_n=codes_n, levels=levels)
    columns = [patients.people.data.column(name) for name in spec.differences]
    return RecommenderFit(
        notes=(*data.notes, *survey.notes),
        ids=patients.ids,
        attributes=spec.differences,
        titles=tuple(column.title for column in columns),
        difference_units=tuple(column.unit for column in columns),
        design=survey.design,
        kappa_by_wilson=True,
        covariates=data.covariates,
        treatments=data.treatments,
        units=data.units,
        treatment_n=data.treatment_n,
        outcome_n=data.outcome_n,
        fewest=spec.fewest_outcomes,
        rating_range=(patients.y_r.min(), patients.y_r.max()),
        x_range_2p=np.array([patients.x_rp.min(axis=0), patients.x_rp.max(axis=0)]),
        questions=survey.questions,
        rating_reach=survey.reach,
        flow=patients.flow,
        digest=_digest(data),
        two_stage_converged=data.pooled.converged,
        truth=truth,
        solutions=tuple(solutions),
        allocation=data.allocation,
        adjusting_nv=None if spec.randomised == "yes" else data.adjusting_nv,
    )


def _digest(data: StudyData) -> str:
    patients, units = data.patients, data.units
    order_r = np.lexsort([patients.y_r, patients.person_r])
    satisfaction = [units.satisfaction_centre, units.satisfaction]
    observed = (patients.person_r, patients.y_r[order_r], data.outcome_n, satisfaction)
    return hashlib.sha256(np.concatenate(observed).tobytes()).hexdigest()[:24]


def _solutions(
    data: StudyData, counts: Sequence[int], spec: RecommenderSpec, progress: Progress
) -> Iterator[Phenotypes]:
    random = np.random.default_rng([spec.seed, *counts])
    groups = {k: partition(data.pooled, k, 50, spec.seed, progress.part(0, 0)) for k in counts}
    end = 0.78 if spec.folds else 0.93
    sampled = sample(data, groups, spec, random, progress.part(0, end))
    refits = refit(data, groups, spec, random, progress.part(end, 0.93)) if spec.folds else {}
    marks = np.linspace(0.93, 1, len(counts) + 1)
    for k, (start, stop) in zip(counts, pairwise(marks), strict=True):
        part = progress.part(start, stop)
        yield _solution(data, sampled[k], refits.get(k), groups[k], spec, part)


def _solution(
    data: StudyData,
    sampled: Sampled,
    refits: Refits | None,
    groups_n: Ints,
    spec: RecommenderSpec,
    progress: Progress,
) -> Phenotypes:
    chains, clusters = sampled.chains, sampled.chains.draws.size_k.shape[2]
    draws = chains.draws.pooled().thinned(_SUMMARY_DRAWS)
    to_natural_cc = data.membership.to_natural_cc
    draws = draws.replace(
        gamma_kv=draws.gamma_kv @ to_natural_cc.T,
        slope_v=None if draws.slope_v is None else draws.slope_v @ to_natural_cc.T,
    )
    tolerance = tolerated_misfit(misfit(draws, data.ratings))
    outcomes = (data.treatment_n, data.outcome_n)
    scoring = Adviser(draws.thinned(SCORING_DRAWS), spec.fewest_outcomes, tolerance)
    advice = scoring.advise(data.ratings, data.z_nc, outcomes, progress.part(0, 0.5))
    mean_draw = draws.each(lambda values: values.mean(axis=0, keepdims=True))
    centre = Adviser(mean_draw, spec.fewest_outcomes, tolerance)
    adjusted_n = data.outcome_n - mean_draw.shifts(data.z_nc)[0]
    at_centre = centre.advise(data.ratings, data.z_nc, outcomes).log_likelihood
    jacobian = data.ratings.count_n.sum() * np.log(data.units.rating)
    jacobian += (data.treatment_n >= 0).sum() * np.log(data.units.satisfaction)
    size, treatments = len(data.units.x_p), len(data.treatments)
    traced = watched(chains, jacobian)
    points = evenly(chains.log_likelihood_cb.shape[1], _TRACE_POINTS)
    return Phenotypes(
        draws=draws,
        advice=advice,
        partworths_np=scoring.partworths(data.ratings, advice.probability_nk),
        log_likelihood=max(at_centre, chains.log_likelihood_cb.max()) - jacobian,
        waic=advice.waic + 2 * jacobian,
        parameters=clusters * (size * (size + 3) // 2 + treatments + 1)
        + (clusters - 1) * data.z_nc.shape[1]
        + data.adjusting_nv.shape[1]
        + 1,
        r_hat=sampled.r_hat,
        sample_size=sampled.sample_size,
        sweeps=sampled.sweeps,
        traces={
            name: traced[name][:, points]
            for name in ("Log-likelihood", "Phenotype sizes")
            if name in traced
        },
        two_stage_n=groups_n,
        two_stage_treatment_n=best_by_cluster(
            groups_n, data.treatment_n, adjusted_n, spec.fewest_outcomes
        ),
        held_out=held_out(data, refits, groups_n, spec, tolerance, progress.part(0.5, 1))
        if refits
        else None,
        tolerance=tolerance,
    )
