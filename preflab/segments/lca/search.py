"""Searching for the best classes of one set of answers.

Axes: n people, u distinct people, i items, c categories, v measurements, q classes, k parameters
of a class, s starts, p free parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Ints
from preflab.mixture.likelihood import Mixture
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.multistart import MultiStart, Search
from preflab.numerics.optimise import Optimum, bfgs, newton
from preflab.segments.lca.model import ClassModel, IndicatorBlock
from preflab.segments.lca.prepare import AnswerData

_SOFT = 1e-2  # information below this may be that of a ridge


@dataclass(frozen=True)
class Patterns:
    """People with the same answers and covariates, counted once for the search."""

    model: ClassModel
    single: Mixture
    quick_blocks: Sequence[IndicatorBlock]
    counts_c: Floats
    pattern_n: Ints

    @staticmethod
    def of(model: ClassModel, data: AnswerData, progress: Progress) -> "Patterns":
        z_nc, values_nv = data.membership.scaled_nc, data.values_nv
        pattern_n, member_u = distinct_rows([*data.codes_ni.T, *values_nv.T, *z_nc.T[1:].round(12)])
        weights_u = np.bincount(pattern_n, data.weights_n).astype(float)
        blocks = model.blocks(data.codes_ni[member_u], data.values_nv[member_u])
        membership = replace(data.membership, scaled_nc=z_nc[member_u])
        counts_c = weights_u @ model.layout.dummies(data.codes_ni[member_u])
        single = Mixture(blocks, model.size, 1, membership, weights_u, progress)
        quick_blocks = [block.in_single_precision() for block in blocks]
        return Patterns(model, single, quick_blocks, counts_c, pattern_n)

    def mixture(self, classes: int) -> Mixture:
        return replace(self.single, classes=classes)

    def by_class(self, classes: int, theta_p: Floats) -> Floats:
        """(q, k)."""
        full_f = theta_p[self.model.sources(self.mixture(classes))]
        return full_f[: classes * self.model.size].reshape(classes, -1)

    def best(
        self, classes: int, starts: int | None, seed: int, progress: Progress
    ) -> tuple[Optimum, Search]:
        if classes == 1:
            optimum = newton(self.single, self.model.pooled(self.counts_c), progress)
            best = optimum.log_likelihood
            return optimum, Search(log_likelihoods=np.array([best]), best=best)
        driver = self._driver(classes)
        optimum, search = driver.run(starts, seed, progress)
        likelihood = self.model.likelihood(self.mixture(classes))
        return _on_the_ridge(likelihood, optimum), search

    def highest(
        self, classes: int, starts: int, random: np.random.Generator, near_p: Floats | None = None
    ) -> float:
        """The best log-likelihood alone, to about a thousandth."""
        if classes == 1:
            return self.best(1, None, 0, SILENT)[1].best
        driver = self._driver(classes)
        theta_sp, inverse_p = driver.draw([random] * starts)
        if near_p is not None:
            theta_sp[0] = np.where(np.abs(near_p) < 0.03, 0.03, near_p)  # a root cannot leave 0
        assert driver.quick
        ends_sp, _ = bfgs(
            driver.quick.evaluate, theta_sp, inverse_p, tolerance=1e-3, units=driver.units
        )
        values_s = driver.likelihood.evaluate(ends_sp)[0]
        spiked_s = np.array([self.model.has_spike(self.by_class(classes, end)) for end in ends_sp])
        return float(np.nanmax(values_s if spiked_s.all() else values_s[~spiked_s]))

    def _driver(self, classes: int) -> MultiStart:
        mixture, model = self.mixture(classes), self.model
        source_f, split = model.sources(mixture), classes * model.size
        first_p, people = np.unique(source_f, return_index=True)[1], mixture.weights_n.sum()
        # The diagonal of the information if the classes were known and of equal size.
        information_f = np.full(len(source_f), people / 2)
        information_f[:split] = np.tile(model.information(self.counts_c, people), classes)
        inverse_p = classes / np.bincount(source_f, information_f)

        def draw(generators: list[np.random.Generator]) -> tuple[Floats, Floats]:
            theta_sf = np.zeros((len(generators), len(source_f)))
            for theta_f, random in zip(theta_sf, generators, strict=True):
                theta_f[:split] = model.random_classes(self.counts_c, classes, random).ravel()
            return theta_sf[:, first_p], inverse_p

        def units(theta_sp: Floats) -> Floats:
            units_sf = mixture.units(theta_sp[:, source_f])
            return np.where(np.bincount(source_f) > 1, 1, units_sf[:, first_p])

        return MultiStart(
            model.likelihood(mixture),
            draw,
            units=units,
            regular=lambda peak: not model.has_spike(self.by_class(classes, peak.theta_p)),
            usual_starts=100 if len(mixture.blocks) <= 4 and split <= 200 else 50,
            quick=model.likelihood(replace(mixture, blocks=self.quick_blocks)),
        )


def _on_the_ridge(likelihood: Differentiable, optimum: Optimum) -> Optimum:
    """An unidentified model has a curved ridge, which looks flat only from its very crest.

    Where the ridge ends, at a probability of 0, only that one seems free: so step along it.
    """
    curvatures_p, axes_pp = np.linalg.eigh(optimum.information_pp)
    if not optimum.converged or curvatures_p[0] >= _SOFT:
        return optimum
    here_p = _settled(likelihood, optimum.theta_p)
    further_p = _settled(likelihood, here_p + 0.05 * axes_pp[:, 0])
    here, further = likelihood.evaluate(np.array([here_p, further_p]))[0]
    return replace(optimum, theta_p=further_p if abs(further - here) < 1e-9 else here_p)


def _settled(likelihood: Differentiable, theta_p: Floats) -> Floats:
    """At the maximum in every firm direction."""
    for _ in range(6):
        _, gradient_p, information_pp = likelihood.curvature(theta_p)
        curvatures_p, axes_pp = np.linalg.eigh(information_pp)
        firm_pf = axes_pp[:, curvatures_p > _SOFT]
        theta_p = theta_p + firm_pf @ (gradient_p @ firm_pf / curvatures_p[curvatures_p > _SOFT])
    return theta_p
