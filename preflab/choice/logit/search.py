"""Finding the best solution of one model: by maximum likelihood, or else by its posterior mode."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.heterogeneity_spec import HeterogeneitySpec
from preflab.choice.logit.mixing.coarse_starts import CoarseMultiStart
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.logit.mixing.following_fit import integrator_of
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.starts import ClassStarts
from preflab.choice.logit.to_fit import describe
from preflab.core.progress import Progress
from preflab.core.record import Floats, Record
from preflab.mixture.membership import Membership
from preflab.mixture.solution import Solution
from preflab.numerics.multistart import Draw, MultiStart, Search
from preflab.numerics.optimise import FLAT, Optimum, bfgs, newton

PriorUse = Literal["automatic", "always", "never"]

_ENDS_FOLLOWED = 16  # under the prior; fewer where each needs integrating
_ENDS_INTEGRATED = 3


@dataclass(frozen=True)
class SearchSettings:
    seed: int
    errors: str
    starts: int | None = None
    prior: PriorUse = "never"
    mixed_logit: bool = False  # whether to fit it beside a search for classes
    bootstrap_samples: int = 0  # for the test of each number of classes against the next


@dataclass(frozen=True)
class Fitted:
    theta_p: Floats
    solution: Solution
    mixing: FittedMixing


class MixedLogitFit(Record):
    """All that a comparison needs of the mixed logit."""

    log_likelihood: float
    parameters: int
    correlated_levels: bool = False

    @property
    def weights(self) -> str:
        """In words."""
        if self.correlated_levels:
            return "normal weights, correlated within each attribute"
        return "independent normal weights"


def _is_regular(optimum: Optimum) -> bool:
    return optimum.converged and bool(np.linalg.eigvalsh(optimum.information_pp)[0] > FLAT)


def _single(optimum: Optimum) -> Search:
    return Search(log_likelihoods=np.array([optimum.log_likelihood]), best=optimum.log_likelihood)


def _usual_starts(model: LogitModel) -> int:
    """Small samples have the most local maxima, and can afford the most starts."""
    load = model.data.choices.load
    return 200 if load < 4.5 else 100 if load < 16.5 else 50


@dataclass(frozen=True)
class LogitSearch:
    pooled: Optimum  # the conditional logit
    settings: SearchSettings
    draws: int | None

    def plain(self, model: LogitModel, progress: Progress) -> Fitted:
        """Classes with nothing else varying."""
        if model.classes > 1:
            starts = ClassStarts(model, self.pooled)
            return self._search(model, partial(self._plain_driver, starts=starts), progress)
        optimum = self.pooled
        if model.has_worst_scale:
            optimum = newton(model.exact, np.append(optimum.theta_p, 0), progress)
        fitted = self._finish(model, optimum, _single(optimum), progress)
        if not self._wants_prior(fitted.solution):
            return self._with_habits(model, fitted)
        model = replace(model, weak_prior=True)
        mode = newton(model.exact, np.zeros(model.parameters), progress)
        return self._at_mode(model, mode, _single(mode), fitted, progress)

    def varied(self, model: LogitModel, nested: Fitted, progress: Progress) -> Fitted:
        """With scale classes or random coefficients; `nested` has the same classes without them."""
        starts = ClassStarts(model, self.pooled, nested.theta_p)
        if model.cells > 1 or model.distribution.has_factors:
            driver = (
                self._integrated_driver if model.distribution.dimensions else self._scale_driver
            )
            floor = nested.solution.log_likelihood
            return self._search(model, partial(driver, starts=starts, floor=floor), progress)
        near = self._fit_coarse(model, starts.draw, progress.part(0, 0.3))
        fitted = self._finish(model, near, _single(near), progress.part(0.3, 1))
        if not self._wants_prior(fitted.solution):
            return self._with_habits(model, fitted)
        model, rest = replace(model, weak_prior=True), progress.part(1, 1)
        near = self._fit_coarse(model, starts.draw, rest)
        return self._at_mode(model, near, _single(near), fitted, rest)

    def mixed_logit(
        self, data: ChoiceData, heterogeneity: HeterogeneitySpec, progress: Progress
    ) -> MixedLogitFit:
        """With few draws and no errors, which is enough for BIC and takes half the time."""
        data = replace(data.on_own_axes(), membership=Membership.of(len(data.weights_n), {}))
        distribution = heterogeneity.distribution(self.pooled.theta_p, np.diag(data.to_natural_kk))
        model = LogitModel.of(data, distribution, progress)
        pooled = newton(model.pooled, np.zeros(distribution.size))
        near = self._fit_coarse(model, ClassStarts(model, pooled).draw, progress.part(0, 0.5))
        integrator = integrator_of(model, self.settings.seed)
        value = integrator.highest_value(near, progress.part(0.5, 1))
        return MixedLogitFit(
            log_likelihood=value,
            parameters=model.parameters,
            correlated_levels=heterogeneity.form == "by-attribute",
        )

    def _fit_coarse(self, model: LogitModel, draw: Draw, progress: Progress) -> Optimum:
        """From one start: accurately integrated, a mixed logit seldom has a second maximum."""
        seed = self.settings.seed
        quick = model.likelihood(model.in_single_precision().searched(seed))
        theta_sp, inverse_pp = draw([np.random.default_rng(seed)])
        ends_sp, _ = bfgs(quick.evaluate, theta_sp, inverse_pp, progress.part(0, 0.3), 0.1)
        return integrator_of(model, seed).fit_coarse(ends_sp[0], progress.part(0.3, 1))

    def _plain_driver(self, model: LogitModel, starts: ClassStarts) -> MultiStart:
        quick = model.in_single_precision().exact
        return MultiStart(
            model.exact,
            starts.draw,
            units=starts.units,
            usual_starts=_usual_starts(model),
            quick=quick,
        )

    def _scale_driver(self, model: LogitModel, starts: ClassStarts, floor: float) -> MultiStart:
        seed = self.settings.seed
        driver = MultiStart(
            model.likelihood(model.searched(seed)),
            starts.draw,
            units=starts.units,
            usual_starts=_usual_starts(model) // 2,
            quick=model.likelihood(model.in_single_precision().searched(seed)),
            # A regular maximum needs fewer. A start that runs away would take all that it had.
            most_newton_steps=50,
            most_evaluations=300,
        )
        return driver if model.weak_prior else replace(driver, regular=_is_regular, floor=floor)

    def _integrated_driver(
        self, model: LogitModel, starts: ClassStarts, floor: float
    ) -> MultiStart:
        mixture = model.in_single_precision().searched(self.settings.seed)
        driver = CoarseMultiStart(
            model.likelihood(mixture),
            starts.draw,
            # No `units`: the bolder steps reach huge spreads, which only a coarse grid flatters.
            usual_starts=10 if model.cells == 1 else 30,
            coarse=mixture,
            integrator=integrator_of(model, self.settings.seed),
        )
        if model.scale_classes > 1 and not model.weak_prior:
            return replace(driver, regular=_is_regular, floor=floor)
        return driver

    def _search(
        self, model: LogitModel, driver_of: Callable[[LogitModel], MultiStart], progress: Progress
    ) -> Fitted:
        """The search under the prior carries on from where the starts ended without it."""
        driver, integrated = driver_of(model), bool(model.distribution.dimensions)
        searching = 0.6 if integrated else 0.9
        optimum, search = driver.run(
            self.settings.starts, self.settings.seed, progress.part(0, searching)
        )
        fitted = self._finish(model, optimum, search, progress.part(searching, 0.9))
        if not self._wants_prior(fitted.solution):
            return self._with_habits(model, fitted)
        model, most = (
            replace(model, weak_prior=True),
            (_ENDS_INTEGRATED if integrated else _ENDS_FOLLOWED),
        )
        mode, search = driver_of(model).carry_on(driver, search, most, progress.part(0.9, 0.97))
        return self._at_mode(model, mode, search, fitted, progress.part(0.97, 1))

    def _wants_prior(self, solution: Solution) -> bool:
        """A search that reaches no maximum is nearly always following estimates that run away."""
        infinite = solution.runaway or not solution.at_peak
        return self.settings.prior == "always" or (self.settings.prior == "automatic" and infinite)

    def _at_mode(
        self, model: LogitModel, mode: Optimum, search: Search, without: Fitted, progress: Progress
    ) -> Fitted:
        fitted = self._finish(model, mode, search, progress)
        cost = max(without.solution.log_likelihood - fitted.solution.log_likelihood, 0)
        solution = fitted.solution.replace(prior_cost=cost)
        return self._with_habits(model, replace(fitted, solution=solution))

    def _finish(
        self, model: LogitModel, optimum: Optimum, search: Search, progress: Progress
    ) -> Fitted:
        optimum, accurate = (
            replace(optimum, theta_p=model.largest_scale_first(optimum.theta_p)),
            None,
        )
        if model.distribution.dimensions:
            accurate = integrator_of(model, self.settings.seed).fit_to_tolerance(
                optimum, self.draws, progress
            )
            optimum, likelihood = accurate.optimum, accurate.likelihood
        elif model.scale_classes > 1:
            likelihood = model.exact
            optimum = newton(
                likelihood, optimum.theta_p, most_iterations=50 if optimum.converged else 1
            )
        else:
            likelihood = model.exact
        described = describe(model, likelihood, optimum, search, self.settings.errors, accurate)
        return Fitted(optimum.theta_p, *described)

    def _with_habits(self, model: LogitModel, fitted: Fitted) -> Fitted:
        solution, picks = fitted.solution, model.data.picks
        if solution.classes == 1 and not solution.has_prior:
            return fitted
        modal_n = solution.posterior_nq.argmax(axis=1)
        on_prior_qk = solution.plain_coefficients.on_prior.reshape(solution.classes, -1)
        habits = [
            habit
            for q, on_prior_k in enumerate(on_prior_qk)
            for habit in picks.habits(q, modal_n == q, on_attributes=bool(on_prior_k.any()))
        ]
        return replace(fitted, mixing=fitted.mixing.replace(habits=tuple(habits)))
