"""Fitting the interval regression, and what follows from it.

Axes: n people, g groups with the same covariates, c columns of covariates, l levels.
"""

import numpy as np
from scipy import special

from preflab.core.analysis import Fit
from preflab.core.flow import FlowStep
from preflab.core.progress import Progress
from preflab.core.record import Floats, Record
from preflab.dirichlet.thresholds.intervals import Intervals, Sides
from preflab.dirichlet.thresholds.likelihood import IntervalLikelihood
from preflab.dirichlet.thresholds.shape import observed_shares, shape_gain, shape_p
from preflab.dirichlet.thresholds.spec import DISTRIBUTIONS, Distribution, ThresholdSpec
from preflab.mixture.membership import CovariateTerm
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.inference import Estimates
from preflab.numerics.optimise import newton

_WIDEST = 30  # a standard error, in SDs of the bounds, beyond which nothing is estimated


class Model(Record):
    distribution: Distribution
    coefficients: Estimates  # the constant, the covariates' terms and log sigma
    log_likelihood: float
    converged: bool
    shape_p: float

    def scaled(self, levels: Floats) -> Floats:
        return _scaled(levels, self.distribution)


class ThresholdFit(Fit):
    models: tuple[Model, ...]  # the one asked for, then the other distribution if it can hold
    terms: tuple[CovariateTerm, ...]
    z_gc: Floats  # a constant, then the covariates in the user's units
    counts_g: Floats
    kinds: dict[str, int]  # how many people have each kind of interval
    levels_l: Floats
    observed_l: Floats  # the share of thresholds at or above each level
    sides: Sides | None
    inconsistent: int
    label: str
    unit: str
    flow: tuple[FlowStep, ...]
    offered: tuple[float, ...] = ()  # a ladder's levels; empty for bounds, or if they were not kept

    @property
    def model(self) -> Model:
        return self.models[0]

    @property
    def people(self) -> int:
        return int(self.counts_g.sum())

    @property
    def average_c(self) -> Floats:
        return self.counts_g @ self.z_gc / self.people

    def location(self, z_c: Floats, spreads: float = 0, variances: float = 0) -> Estimates:
        """z'b + spreads × sigma + variances × sigma², on the model's scale."""
        theta_p = self.model.coefficients.point_p
        sd = np.exp(min(theta_p[-1], 100))
        value = z_c @ theta_p[:-1] + spreads * sd + variances * sd**2
        slopes_p = np.append(z_c, spreads * sd + 2 * variances * sd**2)
        return self.model.coefficients.derive(np.array([value]), slopes_p[None])

    def shares_above(self, levels_l: Floats) -> Estimates:
        """In the population, whose covariates these people's are only a sample of."""
        theta_p, shares_g = self.model.coefficients.point_p, self.counts_g / self.people
        sd = np.exp(np.clip(theta_p[-1], -100, 100))
        gaps_lg = np.clip(
            (self.z_gc @ theta_p[:-1] - self.model.scaled(levels_l)[:, None]) / sd, -40, 40
        )
        above_lg, density_lg = special.ndtr(gaps_lg), np.exp(-0.5 * gaps_lg**2) / np.sqrt(2 * np.pi)
        slopes_lp = np.column_stack(
            [density_lg * shares_g @ self.z_gc / sd, -(density_lg * gaps_lg) @ shares_g]
        )
        shares = self.model.coefficients.derive(above_lg @ shares_g, slopes_lp)
        centred_lg = above_lg - shares.point_p[:, None]
        sampled_ll = centred_lg * shares_g @ centred_lg.T / self.people
        return shares.replace(covariance_pp=shares.covariance_pp + sampled_ll)


def _scaled(levels: Floats, distribution: Distribution) -> Floats:
    with np.errstate(divide="ignore"):
        return levels if distribution == "normal" else np.log(np.maximum(levels, 0))


def _fit_model(
    data: Intervals, distribution: Distribution, robust: bool, progress: Progress
) -> Model:
    ends_2n = _scaled(np.array([data.lower_n, data.upper_n]), distribution)
    known = ends_2n[np.isfinite(ends_2n)]
    centre, scale = known.mean(), known.std() or 1.0
    lower_n, upper_n = (ends_2n - centre) / scale
    z_nc, exact_n = data.covariates.scaled_nc, data.lower_n == data.upper_n
    likelihood, size = IntervalLikelihood(lower_n, upper_n, z_nc), z_nc.shape[1] + 1
    optimum = newton(likelihood, np.zeros(size), progress)
    found, theta_p = Estimates.at(optimum), optimum.theta_p
    converged = optimum.converged and not found.flat_pf.size and found.se.max() < _WIDEST
    if robust:
        scores_np = likelihood.scores(theta_p)
        found = Estimates.at(optimum, scores_np.T @ scores_np)
    to_natural_pp = np.eye(size)
    to_natural_pp[:-1, :-1] = scale * data.covariates.to_natural_cc
    natural_p = to_natural_pp @ theta_p
    natural_p[[0, -1]] += centre, np.log(scale)
    # An exact answer's density is on the scale of the answers.
    stretch = exact_n.sum() * np.log(scale)
    stretch += ends_2n[0, exact_n].sum() if distribution == "log-normal" else 0
    p = np.nan
    if converged:
        a_n, b_n = (np.array([lower_n, upper_n]) - z_nc @ theta_p[:-1]) / np.exp(theta_p[-1])
        p = shape_p(shape_gain(a_n, b_n), lower_n, upper_n)
    return Model(
        distribution=distribution,
        coefficients=found.derive(natural_p, to_natural_pp),
        log_likelihood=optimum.log_likelihood - stretch,
        converged=bool(converged),
        shape_p=p,
    )


def fit_thresholds(data: Intervals, spec: ThresholdSpec, progress: Progress) -> ThresholdFit:
    others = [d for d in DISTRIBUTIONS if d != spec.distribution and (data.upper_n > 0).all()]
    robust, covariates = spec.standard_errors == "robust", data.covariates
    models = [
        _fit_model(data, distribution, robust, progress.part(place / 2, (place + 1) / 2))
        for place, distribution in enumerate([spec.distribution, *others])
    ]
    group_n, member_g = distinct_rows(covariates.scaled_nc.round(9).T)
    below_n, above_n = np.isinf(data.lower_n), np.isinf(data.upper_n)
    exact_n = data.lower_n == data.upper_n
    kinds = {
        "below_first": below_n,
        "interval": ~(below_n | above_n | exact_n),
        "exact": exact_n,
        "above_last": above_n,
    }
    levels_l, observed_l = observed_shares(data.lower_n, data.upper_n)
    return ThresholdFit(
        notes=data.notes,
        models=tuple(models),
        terms=covariates.terms,
        z_gc=np.linalg.solve(covariates.to_natural_cc.T, covariates.scaled_nc[member_g].T).T,
        counts_g=np.bincount(group_n).astype(float),
        kinds={kind: int(those_n.sum()) for kind, those_n in kinds.items()},
        levels_l=levels_l,
        observed_l=observed_l,
        sides=data.sides,
        inconsistent=data.inconsistent,
        label=data.label,
        unit=data.unit,
        flow=data.flow,
        offered=data.offered,
    )
