"""Running the hierarchical Bayes chains, and keeping what they found.

Axes: c chains, b kept draws, n respondents, k coefficients, p parameters (see `distribution`),
m monitored quantities: every mean, every standard deviation, and any log scale of worst picks.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from preflab.choice.bayes import half_t, worst_scale
from preflab.choice.bayes.basis import Basis, correlated, ranges
from preflab.choice.bayes.inverse_wishart import InverseWishartSampler, Prior
from preflab.choice.bayes.joint_moves import DEGREES
from preflab.choice.bayes.sampler import Sampler
from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.mixing.distribution import MixingDistribution, balanced_normals
from preflab.choice.logit.mixing.moments import MixingMoments
from preflab.choice.population import ChoiceFit, Points, Population
from preflab.choice.report.recoding import CodingView
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.core.result import View
from preflab.mixture.likelihood import Mixture
from preflab.mixture.membership import Membership
from preflab.mixture.segmentation import PersonValues
from preflab.numerics.inference import Estimates
from preflab.numerics.mcmc_diagnostics import effective_sample_size, r_hat
from preflab.numerics.optimise import newton

NAME = "Hierarchical Bayes"
AIMED_R_HAT, AIMED_SAMPLE = 1.01, 400
WORST_R_HAT = 1.1
_USUAL_SWEEPS, _MOST_SWEEPS = 20_000, 140_000
_HALF_T_COST = 2.5  # its sweeps take longer, and fewer are needed
_MOST_UTILITIES = 2e10  # over all sweeps; an automatic run is not lengthened past this
_BY_RANGE = "For attributes rescaled to a range of 1"
_BY_ITEM = "With a weight for every item, so that the prior singled out no reference"

PriorUnits = Literal["range", "own"]


class WishartPrior(NamedTuple):
    sd: float
    units: PriorUnits


class BayesFit(ChoiceFit):
    distribution: MixingDistribution
    draws_cbp: Floats  # in the user's units
    summary: MixingMoments
    r_hat_m: Floats
    effective_m: Floats
    mean_nk: Floats
    sd_nk: Floats
    logs_n: Floats  # the posterior mean of each log-likelihood, given that person's own weights
    tasks_n: Floats
    prior: str  # in words, for the methods
    prior_sd_k: Floats  # what an inverse Wishart pulls towards; zero under the half-t
    warm_up: int  # in each chain, as are the next two
    sweeps: int
    thinning: int
    acceptance: float
    hit_rate: float | None
    log_worst_scale_cb: Floats | None = None  # in a best-worst model that has one

    @property
    def draws_bp(self) -> Floats:
        return self.draws_cbp.reshape(-1, self.draws_cbp.shape[2])

    @property
    def converged(self) -> bool:
        return bool((self.r_hat_m < WORST_R_HAT).all())

    @property
    def central_p(self) -> Floats:
        """The parameters of the posterior mean of mu and of Sigma."""
        _, covariance_bkk = self.distribution.moments(
            self.draws_bp[:: 1 + len(self.draws_bp) // 500]
        )
        sd_k = self.summary.sd_4k[0]
        root_kk = sd_k[:, None] * np.linalg.cholesky(
            covariance_bkk.mean(axis=0) / sd_k / sd_k[:, None]
        )
        return np.append(
            self.summary.mean_4k[0], root_kk[self.distribution.rows, self.distribution.columns]
        )

    def _points(self, count: int | None, per_class: int, seed: int) -> Points:
        if count is None:
            theta_p = self.central_p
        else:
            order_b = np.random.default_rng([seed, 1]).permutation(len(self.draws_bp))
            theta_p = self.draws_bp[np.resize(order_b, count)]
        z_dr = balanced_normals(self.distribution.size, per_class, seed)
        beta_mk, nodes = (
            self.distribution.coefficients(theta_p, z_dr).swapaxes(-1, -2),
            z_dr.shape[1],
        )
        return Points(beta_mk, np.full(beta_mk.shape[:-1], 1 / nodes), np.zeros(nodes, np.intp))

    def coded(self, view: View) -> CodingView:
        return CodingView.as_fitted(self.sample).for_alternative(view)

    def population(self, view: View) -> Population:
        mu_bk = self.draws_bp[:, : self.distribution.size]
        return Population(
            model=NAME,
            coding=self.coded(view).coding,
            names=[""],
            shares=Estimates.of(np.ones(1), np.zeros((1, 1))),
            means=Estimates.of(mu_bk.mean(axis=0), np.atleast_2d(np.cov(mu_bk.T))),
            distributions=self.distribution.distributions,
            ids=self.sample.ids,
            posterior_nq=np.ones((len(self.mean_nk), 1)),
            conditional_nk=self.mean_nk,
            digest=self.sample.digest,
            log_likelihood=None,
            parameters=self.distribution.parameters,
            converged=self.converged,
            sampler=self._points,
        )

    def person_values(self) -> PersonValues:
        return self.population(View()).person_values("posterior mean coefficients")


def monitored(
    distribution: MixingDistribution, draws_cbp: Floats, log_worst_scale_cb: Floats | None
) -> Floats:
    """(c, b, m)."""
    variances_cbk = (
        draws_cbp[..., distribution.size :] ** 2 @ np.eye(distribution.size)[distribution.rows]
    )
    scale = [] if log_worst_scale_cb is None else [log_worst_scale_cb]
    return np.dstack([draws_cbp[..., : distribution.size], np.sqrt(variances_cbk), *scale])


def _pooled(data: ChoiceData, progress: Progress) -> Floats:
    choices, size = data.choices, len(data.to_natural_kk)
    single = Mixture(choices.blocks(), size, 1, Membership.of(choices.people, {}), data.weights_n)
    return np.clip(newton(single, np.zeros(size), progress).theta_p, -3, 3)


def _half_t_words(weights: str) -> str:
    return (
        f"{weights}, the covariance matrix had Huang and Wand's (2013) prior, so that each "
        f"standard deviation was half-t with {DEGREES} degrees of freedom and scale "
        f"{half_t.SCALE:g}; each mean had a normal prior with standard deviation "
        f"{half_t.SCALE * half_t.MEAN_SCALES:g}."
    )


def _sampler_on(
    basis: Basis, data: ChoiceData, chains: int, seed: int, progress: Progress
) -> tuple[Sampler[Any], str, Floats]:
    choices, (size, weights) = basis.choices(data), basis.map_kh.shape
    pooled_h = np.linalg.lstsq(basis.map_kh, data.to_natural_kk @ _pooled(data, progress))[0]
    words, kind = _half_t_words(_BY_ITEM if weights > size else _BY_RANGE), half_t.HalfTSampler
    if choices.worst_djk is not None:
        kind = worst_scale.WorstScaleSampler
        words += (
            " The log of the scale of worst picks had a normal prior with mean 0 and standard "
            f"deviation {worst_scale.PRIOR_SD:g}, times Jeffreys's factor for the means and "
            "standard deviations."
        )
    return kind(choices, np.ones(weights), pooled_h, chains, seed), words, np.zeros(size)


def _sampler(
    data: ChoiceData, wishart: WishartPrior | None, chains: int, seed: int, progress: Progress
) -> tuple[Sampler[Any], str, Floats]:
    """With its prior in words, and the standard deviations that this pulls towards."""
    choices, units_k = data.choices, np.diag(data.to_natural_kk)
    size, range_k, pooled_k = len(units_k), ranges(choices.x_djk), _pooled(data, progress)
    if wishart is None:
        words = _half_t_words(_BY_RANGE)
        return half_t.HalfTSampler(choices, range_k, pooled_k, chains, seed), words, np.zeros(size)
    sd_k = wishart.sd / (units_k if wishart.units == "own" else range_k)
    prior = Prior(size + 3, (size + 3) * np.diag(sd_k**2))
    words = (
        f"The covariance matrix had an inverse Wishart prior with {prior.degrees} degrees of "
        f"freedom and scale matrix {prior.degrees * wishart.sd**2:g} I, for attributes "
        f"{'in their own units' if wishart.units == 'own' else 'rescaled to a range of 1'}; the "
        "means had a normal prior with 100 times that covariance."
    )
    return InverseWishartSampler(choices, prior, pooled_k, chains, seed), words, sd_k * units_k


def fit_bayes(
    data: ChoiceData,
    sweeps: int | None,
    chains: int,
    wishart: WishartPrior | None,
    seed: int,
    progress: Progress,
    basis: Basis | None = None,
) -> BayesFit:
    """`sweeps` counts those of every chain, warm-up included. The usual prior is the half-t.

    With a `basis` it is always that, and any scale of worst picks is sampled too.
    """
    stage = progress.part(0, 0.02, "Conditional logit")
    if basis is None:
        data = data.on_own_axes()
        sampler, prior, sd_k = _sampler(data, wishart, chains, seed, stage)
        basis = Basis(data.to_natural_kk)
    else:
        sampler, prior, sd_k = _sampler_on(basis, data, chains, seed, stage)
    choices, distribution = data.choices, correlated(len(data.to_natural_kk))
    cost = 1 if wishart else _HALF_T_COST
    each = (sweeps or int(_USUAL_SWEEPS / cost)) // chains
    warm_up = min(max(each // 5, min(each // 2, 500)), 5000)
    done = 1.0 if sweeps else 0.5
    sampler.warm(warm_up, progress.part(0.02, done * warm_up / each, "Warming up"))
    sampler.run(each - warm_up, progress.part(done * warm_up / each, done, "Sampling"))
    utilities = len(choices.person_t) * choices.x_djk.shape[1]
    most = min(_MOST_SWEEPS, _MOST_UTILITIES / utilities) / cost / chains
    while True:
        own_cbp, rest_cb1 = np.split(
            np.stack(sampler.kept, axis=1), [sampler.distribution.parameters], axis=2
        )
        draws_cbp = basis.population(own_cbp)
        log_worst_scale_cb = rest_cb1[..., 0].copy() if rest_cb1.size else None
        watched_cbm = monitored(distribution, draws_cbp, log_worst_scale_cb)
        r_hat_m, effective_m = r_hat(watched_cbm), effective_sample_size(watched_cbm)
        mixed = r_hat_m.max() <= AIMED_R_HAT and effective_m.min() >= AIMED_SAMPLE
        # The effective sample grows in step with the run, which says how much more is needed.
        shortfall = np.nan_to_num(1.1 * AIMED_SAMPLE / effective_m.min() - 1, nan=1)
        more = int(sampler.sweeps * np.clip(shortfall, 0.25, 1))
        if sweeps or mixed or warm_up + sampler.sweeps + more > most:
            break
        sampler.run(more, progress.part(done, (1 + done) / 2, "Sampling for longer"))
        done = (1 + done) / 2

    mean_nk, sd_nk, logs_n = sampler.individuals(basis.map_kh)
    draws_bp = draws_cbp.reshape(-1, distribution.parameters)
    return BayesFit(
        notes=data.notes,
        sample=data.sample,
        distribution=distribution,
        draws_cbp=draws_cbp,
        summary=MixingMoments.of_draws(distribution, draws_bp),
        r_hat_m=r_hat_m,
        effective_m=effective_m,
        mean_nk=mean_nk,
        sd_nk=sd_nk,
        logs_n=logs_n,
        tasks_n=np.bincount(choices.person_t).astype(float),
        prior=prior,
        prior_sd_k=sd_k,
        warm_up=warm_up,
        sweeps=sampler.sweeps,
        thinning=sampler.thinning,
        acceptance=sampler.acceptance,
        hit_rate=data.held_out.hit_rate(mean_nk, data.weights_n) if data.held_out else None,
        log_worst_scale_cb=log_worst_scale_cb,
    )
