"""Fitting the recommender for each number of phenotypes, and validating it on held-out patients."""

import hashlib
from operator import itemgetter

import numpy as np

from preflab.core.problem import counted
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints
from preflab.numerics.mcmc_diagnostics import effective_sample_size, r_hat
from preflab.recommender.advice import Adviser
from preflab.recommender.fitted import (
    FEWEST_EFFECTIVE,
    SCORING_DRAWS,
    USUAL_SWEEPS,
    WORST_R_HAT,
    HeldOut,
    Phenotypes,
    RecommenderFit,
    Truth,
)
from preflab.recommender.model.run_chains import Chains, evenly, run_chains
from preflab.recommender.model.sampler import Priors, Sampler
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
    counts, patients = sorted(set(spec.clusters)), data.patients
    ends = np.cumsum([0, *(count + 1 for count in counts)]) / (sum(counts) + len(counts))
    solutions = [
        _solution(
            data, count, spec, progress.part(ends[i], ends[i + 1], counted(count, "phenotype"))
        )
        for i, count in enumerate(counts)
    ]
    truth = {}
    for kind, column in (("cluster", spec.true_cluster), ("treatment", spec.true_treatment)):
        if column:
            codes_n, levels = levels_by_person(patients, column)
            truth[kind] = Truth(codes_n=codes_n, levels=levels)
    titles = tuple(patients.people.data.column(name).title for name in spec.differences)
    return RecommenderFit(
        notes=data.notes,
        ids=patients.ids,
        attributes=spec.differences,
        titles=titles,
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


def _started(
    data: StudyData, cluster_cn: Ints, known_cn: Bools, random: np.random.Generator
) -> Sampler:
    # Wide for the means, whatever the size of the ratings against their noise.
    size = data.ratings.squares_n.sum() / data.ratings.count_n.sum()
    sampler = Sampler(
        data.ratings,
        data.membership.scaled_nc,
        data.treatment_n,
        data.outcome_n,
        known_cn,
        (int(cluster_cn.max()) + 1, len(data.treatments)),
        Priors(mean_variance=10 * size),
        random,
        data.adjusting_nv,
    )
    sampler.start(cluster_cn, data.pooled.partworths_np.T, max(data.pooled.noise, 0.01))
    return sampler


def _mixing(chains: Chains) -> tuple[dict[str, float], dict[str, float]]:
    """The worst R-hat and effective sample size of each kind of parameter."""
    watched = _watched(chains, 0)
    return (
        {name: float(np.fmax.reduce(r_hat(values))) for name, values in watched.items()},
        {name: float(np.fmin.reduce(effective_sample_size(v))) for name, v in watched.items()},
    )


def _nearly_mixed(r_hats: dict[str, float], sizes: dict[str, float]) -> bool:
    """Chains that lie far apart, as with too many phenotypes, would not meet in a longer run."""
    worst = max(r_hats.values())
    return worst < 1.3 and (worst >= WORST_R_HAT or min(sizes.values()) < FEWEST_EFFECTIVE)


def _solution(
    data: StudyData, clusters: int, spec: RecommenderSpec, progress: Progress
) -> Phenotypes:
    random, people = np.random.default_rng([spec.seed, clusters]), len(data.outcome_n)
    groups_n = partition(data.pooled, clusters, 50, spec.seed, progress.part(0, 0.02))
    # Later chains start with a growing share of the patients put anywhere.
    shuffled_cn = random.random((spec.chains, people)) < np.linspace(0, 0.6, spec.chains)[:, None]
    cluster_cn = np.where(shuffled_cn, random.integers(clusters, size=shuffled_cn.shape), groups_n)
    known_cn = np.tile(data.treatment_n >= 0, (spec.chains, 1))
    end = 0.72 if spec.folds else 0.95
    sampler, sweeps = _started(data, cluster_cn, known_cn, random), spec.iterations or USUAL_SWEEPS
    may_go_on = spec.iterations is None and spec.chains > 1
    pause = end * (0.7 if may_go_on else 1)
    chains = run_chains(sampler, sweeps, progress.part(0.02, pause))
    r_hats, sizes = _mixing(chains)
    if may_go_on and _nearly_mixed(r_hats, sizes):
        sweeps *= 3
        chains = run_chains(sampler, sweeps, progress.part(pause, end, "Sampling for longer"))
        r_hats, sizes = _mixing(chains)

    draws = chains.draws.pooled().thinned(_SUMMARY_DRAWS)
    to_natural_cc = data.membership.to_natural_cc
    draws = draws.replace(
        gamma_kv=draws.gamma_kv @ to_natural_cc.T,
        slope_v=None if draws.slope_v is None else draws.slope_v @ to_natural_cc.T,
    )
    tolerance = tolerated_misfit(misfit(draws, data.ratings))
    outcomes = (data.treatment_n, data.outcome_n)
    scoring = Adviser(draws.thinned(SCORING_DRAWS), spec.fewest_outcomes, tolerance)
    advice = scoring.advise(data.ratings, data.z_nc, outcomes, progress.part(end, end + 0.03))
    mean_draw = draws.each(lambda values: values.mean(axis=0, keepdims=True))
    centre = Adviser(mean_draw, spec.fewest_outcomes, tolerance)
    adjusted_n = data.outcome_n - mean_draw.shifts(data.z_nc)[0]
    at_centre = centre.advise(data.ratings, data.z_nc, outcomes).log_likelihood
    jacobian = data.ratings.count_n.sum() * np.log(data.units.rating)
    jacobian += known_cn[0].sum() * np.log(data.units.satisfaction)
    size, treatments = len(data.units.x_p), len(data.treatments)
    watched = _watched(chains, jacobian)
    points = evenly(chains.log_likelihood_cb.shape[1], _TRACE_POINTS)
    return Phenotypes(
        draws=draws,
        advice=advice,
        partworths_np=chains.partworths_np,
        log_likelihood=max(at_centre, chains.log_likelihood_cb.max()) - jacobian,
        waic=advice.waic + 2 * jacobian,
        parameters=clusters * (size * (size + 3) // 2 + treatments + 1)
        + (clusters - 1) * data.z_nc.shape[1]
        + data.adjusting_nv.shape[1]
        + 1,
        r_hat=r_hats,
        sample_size=sizes,
        sweeps=sweeps,
        traces={
            name: watched[name][:, points]
            for name in ("Log-likelihood", "Phenotype sizes")
            if name in watched
        },
        two_stage_n=groups_n,
        two_stage_treatment_n=best_by_cluster(
            groups_n, data.treatment_n, adjusted_n, spec.fewest_outcomes
        ),
        held_out=_validate(data, groups_n, spec, tolerance, random, progress.part(end + 0.03, 1))
        if spec.folds
        else None,
        tolerance=tolerance,
    )


def _watched(chains: Chains, jacobian: float) -> dict[str, Floats]:
    """The parameters whose mixing is judged, by kind, each (chains, draws, parameters)."""
    draws = chains.draws
    watched = {
        "Log-likelihood": chains.log_likelihood_cb - jacobian,
        "Mean partworths": draws.mean_kp,
        "Spread of partworths": draws.precision_kpq.diagonal(0, 3, 4),
        "Mean satisfaction": draws.satisfaction_kt,
        "Rating noise": draws.noise,
    }
    if draws.slope_v is not None:
        watched["Covariates' effects on satisfaction"] = draws.slope_v[:, :, 1:]
    if draws.size_k.shape[2] > 1:
        watched["Membership"] = draws.gamma_kv[:, :, 1:] - draws.gamma_kv[:, :, :1]
        if np.ptp(draws.size_k, axis=(0, 1)).any():
            watched["Phenotype sizes"] = draws.size_k
    return {name: values.reshape(*values.shape[:2], -1) for name, values in watched.items()}


def _validate(
    data: StudyData,
    groups_n: Ints,
    spec: RecommenderSpec,
    tolerance: float,
    random: np.random.Generator,
    progress: Progress,
) -> HeldOut:
    """One short chain per fold, blind to that fold's outcomes. It starts from the ratings alone."""
    people, treated = len(groups_n), np.flatnonzero(data.treatment_n >= 0)
    fold_n = np.full(people, -1)
    fold_n[treated] = random.permutation(len(treated)) % spec.folds
    known_fn = (fold_n >= 0) & (fold_n != np.arange(spec.folds)[:, None])
    sampler = _started(data, np.tile(groups_n, (spec.folds, 1)), known_fn, random)
    sweeps = max(100, (spec.iterations or USUAL_SWEEPS) // 6)
    chains = run_chains(sampler, sweeps, progress.part(0, 0.9))
    advised_n, two_stage_n, single_n = np.full((3, people), -1)
    predicted_n, plain_n = np.full((2, people), np.nan)
    for fold, known_n in enumerate(known_fn):
        own_n, seen_n = fold_n == fold, np.where(known_n, data.treatment_n, -1)
        had_n = data.treatment_n[own_n]
        draws = chains.draws.each(itemgetter(fold)).thinned(60)
        part = progress.part(0.9 + 0.1 * fold / spec.folds, 1)
        shift_n = draws.shifts(data.membership.scaled_nc).mean(axis=0)
        adjusted_n = data.outcome_n - shift_n
        advice = Adviser(draws, spec.fewest_outcomes, tolerance).advise(
            data.ratings, data.membership.scaled_nc, None, part
        )
        advised_n[own_n], predicted_n[own_n] = (
            advice.treatment_n[own_n],
            advice.satisfaction_nt[own_n, had_n],
        )
        two_stage_n[own_n] = best_by_cluster(groups_n, seen_n, adjusted_n, spec.fewest_outcomes)[
            own_n
        ]
        counts_t = np.bincount(seen_n[known_n], minlength=len(data.treatments))
        means_t = np.bincount(seen_n[known_n], adjusted_n[known_n], len(counts_t)) / np.maximum(
            counts_t, 1
        )
        enough_t = counts_t >= min(spec.fewest_outcomes, counts_t.max())
        single_n[own_n], plain_n[own_n] = (
            np.where(enough_t, means_t, -np.inf).argmax(),
            means_t[had_n] + shift_n[own_n],
        )
    return HeldOut(
        treatment_n=advised_n,
        satisfaction_n=predicted_n,
        two_stage_n=two_stage_n,
        single_n=single_n,
        single_satisfaction_n=plain_n,
    )
