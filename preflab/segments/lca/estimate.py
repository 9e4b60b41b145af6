"""Fitting standard latent class models with the shared mixture likelihood and multi-start driver.

Axes: n people, u distinct people, i items, c categories, q classes, s starts, p parameters.
"""

from dataclasses import dataclass, replace

import numpy as np

from preflab.core.problem import Note, listing, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats
from preflab.core.result import View
from preflab.mixture.bootstrap_test import (
    STARTS_OF_FEWER,
    STARTS_OF_MORE,
    ClassTest,
    Replicate,
    bootstrap_tests,
)
from preflab.mixture.class_tables import Classes
from preflab.mixture.fit_statistics import Comparison
from preflab.mixture.likelihood import Derivatives, Mixture
from preflab.mixture.membership import CovariateTerm, draw_classes
from preflab.mixture.segmentation import Segmentation, Segmented
from preflab.mixture.solution import Solution, solution_of
from preflab.numerics.inference import Estimates, design_effect
from preflab.numerics.multistart import Search
from preflab.numerics.optimise import FLAT, Optimum
from preflab.segments.lca.adequacy import Adequacy, AdequacyChecks
from preflab.segments.lca.model import ZERO, ClassModel
from preflab.segments.lca.prepare import AnswerData, AnswerSample
from preflab.segments.lca.search import Patterns
from preflab.segments.lca.spec import ClassSettings

_BOOTSTRAP_WORK = 0.2  # of one sample, where the search itself is 1


class AnswerClassesFit(Segmented):
    """Each solution's coefficients are the probabilities of the categories, (q * c)."""

    sample: AnswerSample
    covariates: tuple[CovariateTerm, ...]
    solutions: tuple[Solution, ...]  # by rising number of classes
    adequacy: tuple[Adequacy, ...]  # by solution
    errors: tuple[str, ...]  # by solution: the kind of standard errors really computed
    measured: tuple[Estimates, ...] = ()  # by solution: the v means and v SDs of each class
    tests: tuple[ClassTest, ...] = ()

    def drawn_rows(self) -> Bools | None:
        return self.sample.occasions.kept_r

    def comparison(self, view: View) -> Comparison:
        people, weights_n = len(self.sample.ids), self.sample.weights_n
        effect = 1.0 if weights_n is None else design_effect(weights_n)
        return Comparison(self.solutions, view, people, "respondents", None, effect, self.tests)

    def class_counts(self) -> list[int]:
        return [solution.classes for solution in self.solutions]

    def segmentation(self, view: View) -> Segmentation:
        classes = Classes(self.comparison(view).opened, self.covariates, view)
        found = classes.segmentation(self.sample.ids, self.sample.weights_n)
        return found.replace(by_row=self.sample.by_row, indicators=self.sample.columns)

    def sample_digest(self) -> str:
        return self.sample.digest


def fit_answer_classes(
    data: AnswerData, settings: ClassSettings, progress: Progress
) -> AnswerClassesFit:
    model, classes = ClassModel.of(data), sorted(set(settings.classes))
    notes: list[Note] = list(data.notes)
    errors = settings.standard_errors
    if data.sample.weights_n is not None:
        errors = "robust"  # the others would take the weights for counts of people
    blocks = model.blocks(data.codes_ni, data.values_nv)
    everyone = Mixture(blocks, model.size, 1, data.membership, data.weights_n, progress)
    patterns = Patterns.of(model, data, progress)
    held = _HeldOut.of(model, data, settings, progress)
    work = np.cumsum([0.0, *(0.1 if count == 1 else count**2 for count in classes)])
    work /= work[-1] * (1 + settings.bootstrap_test * settings.bootstrap_samples * _BOOTSTRAP_WORK)
    solutions, measured, kinds, found = [], [], [], []
    for index, count in enumerate(classes):
        part = progress.part(work[index], work[index + 1], f"{count} classes" if count > 1 else "")
        searching = part.part(0, 0.5 if held else 1)
        optimum, search = patterns.best(count, settings.starts, settings.seed, searching)
        solution, means_and_sds, kind = _solution(
            replace(everyone, classes=count, keeps_scores=True), model, optimum, search, errors
        )
        if held:
            solution = solution.replace(hit_rate=held.hit_rate(count, settings, part.part(0.5, 1)))
        solutions.append(solution)
        measured.append(means_and_sds)
        kinds.append(kind)
        found.append((count, optimum.theta_p))
    tests: tuple[ClassTest, ...] = ()
    if settings.bootstrap_test:
        replicate, rest = _replicate(data, patterns, found), progress.part(work[-1], 1)
        tests = bootstrap_tests(
            solutions, replicate, settings.bootstrap_samples, settings.seed, rest
        )
    if changed := [s.name for s, kind in zip(solutions, kinds, strict=True) if kind != errors]:
        notes.append(
            warning(
                f"With {listing(changed)} there are too few different answer patterns for {errors} "
                "errors, so those shown come from the Hessian."
            )
        )
    return AnswerClassesFit(
        notes=tuple(notes),
        sample=data.sample,
        covariates=data.membership.terms,
        solutions=tuple(solutions),
        adequacy=tuple(map(AdequacyChecks(model.layout, data).of, solutions, measured)),
        errors=tuple(kinds),
        measured=tuple(measured) if data.sample.measurements else (),
        tests=tests,
    )


def _replicate(data: AnswerData, patterns: Patterns, found: list[tuple[int, Floats]]) -> Replicate:
    """Samples keep the real people's covariates, and the gaps in their answers."""
    model = patterns.model

    def gain(place: int, random: np.random.Generator) -> float:
        (fewer, theta_p), (more, _) = found[place : place + 2]
        gamma_g = theta_p[len(theta_p) - (fewer - 1) * data.membership.scaled_nc.shape[1] :]
        class_n = draw_classes(data.membership, gamma_g, random)
        codes_ni, values_nv = model.sample(patterns.by_class(fewer, theta_p), class_n, random)
        codes_ni[data.codes_ni < 0], values_nv[np.isnan(data.values_nv)] = -1, np.nan
        drawn = replace(data, codes_ni=codes_ni, values_nv=values_nv)
        sample = Patterns.of(model, drawn, patterns.single.progress)
        lower = sample.highest(fewer, STARTS_OF_FEWER, random, theta_p)
        return sample.highest(more, STARTS_OF_MORE, random) - lower

    return gain


@dataclass(frozen=True)
class _HeldOut:
    """Answers hidden from a second search, which starts afresh so that nothing of them leaks."""

    data: AnswerData
    hidden_ni: Bools
    rest: Patterns

    @staticmethod
    def of(
        model: ClassModel, data: AnswerData, settings: ClassSettings, progress: Progress
    ) -> "_HeldOut | None":
        if not settings.hold_out:
            return None
        answered_ni = data.codes_ni >= 0
        # Lots are dealt in the order of the answers, so that the order of the rows is immaterial.
        order_n = np.lexsort(
            [
                data.weights_n,
                *data.membership.scaled_nc.T.round(9),
                *data.values_nv.T,
                *data.codes_ni.T,
            ]
        )
        lots_ni = np.random.default_rng(settings.seed).random(answered_ni.shape)[order_n.argsort()]
        rank_ni = np.where(answered_ni, lots_ni, 2).argsort(axis=1).argsort(axis=1)
        hidden_ni = rank_ni < np.minimum(settings.hold_out, answered_ni.sum(axis=1) - 1)[:, None]
        rest = Patterns.of(
            model, replace(data, codes_ni=np.where(hidden_ni, -1, data.codes_ni)), progress
        )
        return _HeldOut(data, hidden_ni, rest) if hidden_ni.any() else None

    def hit_rate(self, classes: int, settings: ClassSettings, progress: Progress) -> float:
        """How often the likeliest answer, given the person's others, is the hidden one."""
        model, mixture = self.rest.model, self.rest.mixture(classes)
        theta_p = self.rest.best(classes, settings.starts, settings.seed, progress)[0].theta_p
        posterior_uq = mixture.posterior(theta_p[model.sources(mixture)])
        chance_uc = posterior_uq @ model.chances(self.rest.by_class(classes, theta_p))
        best_ui = [part.argmax(axis=1) for part in np.hsplit(chance_uc, model.layout.first_i[1:])]
        hit_ni = np.transpose(best_ui)[self.rest.pattern_n] == self.data.codes_ni
        return float(np.average(hit_ni, weights=self.hidden_ni * self.data.weights_n[:, None]))


def _solution(
    mixture: Mixture, model: ClassModel, optimum: Optimum, search: Search, errors: str
) -> tuple[Solution, Estimates, str]:
    """With the measurements' means and SDs, and the kind of errors that could be computed."""
    classes = mixture.classes
    parameters = len(optimum.theta_p) - classes * len(model.layout.sizes_i)
    split = len(optimum.theta_p) - (classes - 1) * mixture.membership.scaled_nc.shape[1]

    def score_products(theta_p: Floats, found: Derivatives) -> Floats | None:
        nonlocal errors
        if errors == "hessian":
            return None
        # People's scores are zero along each item's length and on the boundary. They must span
        # all the other directions, or the errors would come out too small.
        spread_p, axes_pp = np.linalg.eigh(found.score_products_pp)
        firm_p = spread_p > 1e-8 * spread_p[-1] + FLAT
        if firm_p.sum() < parameters - (theta_p[:split] ** 2 < ZERO).sum():
            errors = "hessian"
            return None
        if errors == "robust":
            return found.score_products_pp
        # The filling whose sandwich is the inverse of the outer products.
        root_pf = found.information_pp @ axes_pp[:, firm_p] / np.sqrt(spread_p[firm_p])
        return root_pf @ root_pf.T

    likelihood, source_f = model.likelihood(mixture), model.sources(mixture)
    free = likelihood.derivatives_at(optimum.theta_p)
    optimum = replace(optimum, information_pp=free.information_pp)
    scaled = Estimates.at(optimum, score_products(optimum.theta_p, free)).pick(source_f)
    found = mixture.derivatives_at(scaled.point_p)
    optimum = replace(optimum, theta_p=scaled.point_p, information_pp=found.information_pp)
    unchanged_qkk = np.tile(np.eye(model.size), (classes, 1, 1))
    solution, _ = solution_of(
        mixture, mixture.evaluate, optimum, found, scaled, search, unchanged_qkk
    )
    every = solution.coefficients
    solution = solution.replace(
        parameters=parameters,
        coefficients=model.probabilities(every),
        plain_coefficients=every.pick([]),  # no report uses them
        runaway=False,
    )
    if model.has_spike(every.point_p.reshape(classes, -1)):
        solution = solution.replace(runaway=True, singular=True)
    return solution, model.means_and_sds(every), errors
