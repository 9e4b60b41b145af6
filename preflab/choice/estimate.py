"""Fitting the logit models by maximum likelihood.

The conditional logit is the latent class logit of one class, and the mixed logit is one class
with random coefficients.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.choice.coding_view import CodingView
from preflab.choice.describe import describe
from preflab.choice.model import Model
from preflab.choice.population import ChoiceFit, Population
from preflab.choice.prepare import ChoiceData
from preflab.choice.settle import Integrator, RoughStart
from preflab.choice.spread import Spread
from preflab.choice.starts import ClassStarts
from preflab.choice.tastes import Tastes
from preflab.choice.variation import Variation
from preflab.core.problem import Note, counted, quoted, warning
from preflab.core.progress import Progress
from preflab.core.result import View
from preflab.numerics.inference import Estimates
from preflab.numerics.multistart import MultiStart, Search
from preflab.numerics.optimise import FLAT, Peak, climb, newton
from preflab.segments.classes import Classes
from preflab.segments.comparison import Comparison
from preflab.segments.membership import CovariateTerm
from preflab.segments.segmentation import PersonValues, Segmentation
from preflab.segments.solution import Solution

_FEW_CLUSTERS = 30
_COLLAPSED = 0.25  # a clustered standard error over the Hessian's; it is usually 1 or more
PLAIN = Variation()


class LogitFit(ChoiceFit):
    covariates: tuple[CovariateTerm, ...]
    solutions: tuple[Solution, ...]  # by rising number of classes
    errors: str  # the kind of standard errors that were really computed
    tastes: tuple[Tastes, ...]  # one for each solution
    scale_covariates: tuple[CovariateTerm, ...] = ()
    # With scale classes or random coefficients: the same numbers of classes without them.
    nested: tuple[Solution, ...] = ()

    def comparison(self, view: View) -> Comparison:
        by_tasks = view.choices.get("criteria_n") == "tasks"
        size = self.sample.tasks if by_tasks else len(self.sample.ids)
        unit = "tasks" if by_tasks else "respondents"
        return Comparison(self.solutions, view, size, unit, self.sample.null_log_likelihood)

    def coded(self, view: View) -> CodingView:
        """Which weights vary, and which vary together, depends on the coding: it then stays."""
        if self.tastes[0].spread.dimensions:
            return CodingView.as_fitted(self.sample)
        return CodingView.of(self.sample, view)

    def population(self, view: View) -> Population:
        index, coded = self.comparison(view).current, self.coded(view)
        solution, tastes = self.solutions[index], self.tastes[index]
        return Population(
            model=solution.name,
            coding=self.sample.coding,
            names=Classes(solution, self.covariates, view).names if solution.classes > 1 else [""],
            shares=solution.shares,
            means=tastes.means,
            distributions=tastes.spread.distributions,
            ids=self.sample.ids,
            posterior_nq=solution.posterior_nq,
            conditional_nk=tastes.conditional_nk,
            digest=self.sample.digest,
            log_likelihood=solution.log_likelihood,
            parameters=solution.parameters,
            converged=solution.converged,
            sampler=tastes.points,
            classifier=tastes.class_weights,
        ).recoded(coded.coding, coded.map_kk)

    def segmentation(self, view: View) -> Segmentation:
        classes = Classes(self.comparison(view).opened, self.covariates, view)
        return classes.segmentation(self.sample.ids, self.sample.weights_n)

    def person_values(self) -> PersonValues:
        return self.population(View()).person_values("conditional mean coefficients")


def fit_logit(
    data: ChoiceData,
    classes: Sequence[int],
    starts: int | None,
    seed: int,
    errors: str,
    progress: Progress,
    variation: Variation = PLAIN,
) -> LogitFit:
    if variation.random:
        data = data.on_own_axes()
    size = len(data.to_natural_kk)
    plain = Model(data, data.choices.blocks(), Spread.none(size), 1, 1, progress)
    # The work grows with the classes, and so does the number of iterations.
    work = np.cumsum([0.0, 0.5, *(0.1 if c == 1 and variation.is_plain else c**2 for c in classes)])
    work /= work[-1]
    pooled = newton(plain.taste, np.zeros(size), progress.part(0, work[1], "Conditional logit"))
    spread = variation.spread(pooled.theta_p, np.diag(data.to_natural_kk))
    varied = replace(plain, spread=spread, scale_classes=variation.scale_classes)
    largest = replace(varied, classes=max(classes))
    errors, notes = usable_errors(errors, data, varied.parameters, largest.parameters)
    search = _Search(pooled, starts, seed, errors, variation.draws)
    single = search.plain(plain, progress)
    one = single[1][0]
    if collapsed := collapse_warnings(errors, one.coefficients, one.plain_coefficients, data):
        errors, notes = "hessian", collapsed
        search = replace(search, errors=errors)
        single = search.plain(plain, progress)
    found, nested = [], []
    for index, count in enumerate(classes):
        name = counted(count, "class", "classes") if len(classes) > 1 or count > 1 else "Fitting"
        part = progress.part(work[index + 1], work[index + 2], name)
        first = part if variation.is_plain else part.part(0, 0.1)
        peak, fitted = single if count == 1 else search.plain(replace(plain, classes=count), first)
        if not variation.is_plain:
            nested.append(fitted[0])
            fitted = search.varied(replace(varied, classes=count), peak, part.part(0.1, 1))
        found.append(fitted)
    return LogitFit(
        notes=(*data.notes, *notes),
        sample=data.sample,
        covariates=data.membership.terms,
        solutions=tuple(solution for solution, _ in found),
        errors=errors,
        tastes=tuple(tastes for _, tastes in found),
        scale_covariates=varied.scale_membership.terms if variation.scale_classes > 1 else (),
        nested=tuple(nested),
    )


def usable_errors(errors: str, data: ChoiceData, least: int, most: int) -> tuple[str, list[Note]]:
    """The kind of standard errors that models of so many parameters can have, and warnings."""
    people, notes = len(data.weights_n), []
    if errors == "clustered" and people <= least:
        # People's scores sum to zero, so the clustered covariance would be singular.
        errors = "hessian"
        notes.append(
            warning(
                f"With {counted(people, 'respondent')}, errors cannot be clustered. Those shown "
                "come from the Hessian and describe only these people."
            )
        )
    elif errors == "clustered" and people < max(_FEW_CLUSTERS, most):
        notes.append(warning(f"With only {people} respondents, clustered errors may be too small."))
    elif errors == "hessian" and people < _FEW_CLUSTERS and least > len(data.to_natural_kk):
        notes.append(warning(f"{people} respondents are too few to show how people differ."))
    if errors == "hessian" and data.is_weighted:
        notes.append(warning("Hessian errors ignore the sampling weights. Use clustered errors."))
    return errors, notes


def collapse_warnings(
    errors: str, found: Estimates, plain: Estimates, data: ChoiceData
) -> list[Note]:
    """Scores sum to zero, so a weight that rests on one person has almost no clustered error.

    `found` holds the coefficients of one or more groups, and `plain` the same with Hessian errors.
    """
    collapsed_gk = (found.se < _COLLAPSED * plain.se).reshape(-1, len(data.to_natural_kk))
    if errors != "clustered" or not collapsed_gk.any():
        return []
    labels = [column.label for column in data.sample.coding.columns() if column.free]
    terms = quoted(np.array(labels)[collapsed_gk.any(axis=0)])
    text = (
        f"Errors cannot be clustered: what is known of {terms} comes from "
        "very few people, or from people who all answered alike. Those shown come from the "
        "Hessian, and may be too small. Look for rare levels, empty cells and copied respondents."
    )
    return [warning(text)]


def _is_regular(peak: Peak) -> bool:
    return peak.converged and bool(np.linalg.eigvalsh(peak.information_pp)[0] > FLAT)


def _single(peak: Peak) -> Search:
    return Search(log_likelihoods=np.array([peak.log_likelihood]), best=peak.log_likelihood)


@dataclass(frozen=True)
class _Search:
    pooled: Peak
    starts: int | None
    seed: int
    errors: str
    draws: int | None

    def _usual(self, model: Model) -> int:
        """Small samples have the most local peaks, and can afford the most starts."""
        load = model.data.choices.load
        return 200 if load < 4.5 else 100 if load < 16.5 else 50

    def plain(self, model: Model, progress: Progress) -> tuple[Peak, tuple[Solution, Tastes]]:
        peak, search = self.pooled, _single(self.pooled)
        if model.classes > 1:
            draw = ClassStarts(model, self.pooled).draw
            usual, quick = self._usual(model), model.in_single_precision().taste
            driver = MultiStart(model.taste, draw, usual_starts=usual, quick=quick)
            peak, search = driver.run(self.starts, self.seed, progress)
        return peak, describe(model, model.taste, peak, search, self.errors)

    def varied(self, model: Model, nested: Peak, progress: Progress) -> tuple[Solution, Tastes]:
        draw = ClassStarts(model, self.pooled, nested.theta_p).draw
        mixture = model.in_single_precision().searched(self.seed)
        quick = model.likelihood(mixture)
        if not model.spread.dimensions:
            likelihood = model.likelihood(model.searched(self.seed))
            driver = MultiStart(
                likelihood,
                draw,
                _is_regular,
                usual_starts=self._usual(model) // 2,
                quick=quick,
                floor=nested.log_likelihood,
                # A regular peak needs fewer. A start that runs away would take all that it had.
                most_newton_steps=50,
                most_evaluations=300,
            )
            peak, search = driver.run(self.starts, self.seed, progress)
            theta_p = model.largest_scale_first(peak.theta_p)
            peak = newton(likelihood, theta_p, most_iterations=50 if peak.converged else 1)
            return describe(model, likelihood, peak, search, self.errors)

        integrator = Integrator(model, self.seed)
        if model.cells == 1 and model.spread.form in ("independent", "correlated"):
            # Accurately integrated, this likelihood seldom has a second peak.
            theta_sp, inverse_pp = draw([np.random.default_rng(self.seed)])
            ends_sp, _ = climb(quick.evaluate, theta_sp, inverse_pp, progress.part(0, 0.1), 0.1)
            near = integrator.approach(ends_sp[0], progress.part(0.1, 0.3))
            search, rest = _single(near), progress.part(0.3, 1)
        else:
            usual = 10 if model.cells == 1 else 30
            driver = RoughStart(
                quick, draw, usual_starts=usual, rough=mixture, integrator=integrator
            )
            if model.scale_classes > 1:
                driver = replace(driver, regular=_is_regular, floor=nested.log_likelihood)
            near, search = driver.run(self.starts, self.seed, progress.part(0, 0.7))
            near = replace(near, theta_p=model.largest_scale_first(near.theta_p))
            rest = progress.part(0.7, 1)
        settled = integrator.settle(near, self.draws, rest)
        shift = settled.integration.log_likelihood - search.best
        search = Search(log_likelihoods=search.log_likelihoods + shift, best=search.best + shift)
        return describe(model, settled.likelihood, settled.peak, search, self.errors, settled)
