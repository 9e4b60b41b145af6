"""Random starts for a model with classes and random coefficients."""

from dataclasses import dataclass, field, replace

import numpy as np

from preflab.choice.logit.mixing.integrator import Integrator
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.mixture.likelihood import Mixture
from preflab.numerics.multistart import MultiStart
from preflab.numerics.optimise import Optimum

_FOLLOWED_ON_GRID, _FOLLOWED_ON_DRAWS = 4, 6  # how many distinct ends of the search are refined

# When two ends of the search are one optimum.
_SAME_ON_GRID = 0.05  # in coarse log-likelihood
_SAME_REFINED_ON_GRID = 0.3  # wider, since each is then on nodes of its own
_SAME_REFINED_IN_TOLERANCES = 6
_SAME_MEMBERS = 0.02  # relative squared distance between the matrices of co-membership
_HOPELESS = 15  # a grid's coarse log-likelihood does not err by this much


@dataclass(frozen=True)
class _End:
    log_likelihood: float
    posterior_nm: Floats


@dataclass(frozen=True, kw_only=True)
class CoarseMultiStart(MultiStart):
    """Starts on a coarsely integrated likelihood. The leading ends are then followed up.

    One that ended low, and unlike any that was followed, keeps no log-likelihood: its coarse one
    could not be set beside the others.
    """

    coarse: Mixture
    integrator: Integrator
    # Each end that was followed up: as it was, as it became, and its maximum.
    followed: list[tuple[_End, _End, Optimum]] = field(default_factory=list, init=False)

    def _end(self, theta_p: Floats, value: float) -> _End:
        return _End(value, self.coarse.posterior(self.integrator.model.full(theta_p)))

    def _alike(self, one: _End, other: _End) -> bool:
        """Draws give one optimum many values, so ask whether the same people are put together."""
        if self.integrator.on_grid:
            return abs(one.log_likelihood - other.log_likelihood) < _SAME_ON_GRID
        a, b = one.posterior_nm, other.posterior_nm
        own, cross, others = (((x.T @ y) ** 2).sum() for x, y in ((a, a), (a, b), (b, b)))
        return bool(own + others - 2 * cross < _SAME_MEMBERS * own)

    def finish(
        self, ends_sp: Floats, values_s: Floats, optima: list[Optimum], progress: Progress
    ) -> None:
        finished, most = 0, _FOLLOWED_ON_GRID if self.integrator.on_grid else _FOLLOWED_ON_DRAWS
        for start in np.argsort(-values_s):
            value, values_s[start] = values_s[start], np.nan
            if optima and not np.isfinite(value):
                continue
            end = self._end(ends_sp[start], value)
            optimum = next((p for coarse, _, p in self.followed if self._alike(end, coarse)), None)
            best = [coarse.log_likelihood for coarse, _, p in self.followed if self.reportable(p)]
            hopeless = bool(best) and self.integrator.on_grid and value < max(best) - _HOPELESS
            if optimum is None and finished < (most if best else 2 * most) and not hopeless:
                part = progress.part(finished / (finished + 2), (finished + 1) / (finished + 3))
                optimum, finished = self._follow(end, ends_sp[start], optima, part), finished + 1
            if optimum is not None:
                values_s[start], ends_sp[start] = optimum.log_likelihood, optimum.theta_p

    def _follow(
        self, end: _End, theta_p: Floats, optima: list[Optimum], progress: Progress
    ) -> Optimum:
        optimum = self.integrator.fit_coarse(theta_p, progress)
        refined = self._end(optimum.theta_p, optimum.log_likelihood)
        margin = _SAME_REFINED_IN_TOLERANCES * self.integrator.tolerance
        if self.integrator.on_grid:
            margin = _SAME_REFINED_ON_GRID
        for _, other, known in self.followed:
            close = abs(other.log_likelihood - optimum.log_likelihood) < margin
            if close and self._alike(replace(refined, log_likelihood=other.log_likelihood), other):
                optimum = known
                break
        else:
            optima.append(optimum)
        self.followed.append((end, refined, optimum))
        return optimum
