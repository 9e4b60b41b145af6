"""What every fitted choice model says about the population, in one form.

Axes: q classes, k coefficients (of `coding`, in the user's units), m points, n respondents,
b draws of the parameters.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from preflab.choice.data.coding import Coding
from preflab.choice.data.prepare import ChoiceSample
from preflab.core.analysis import Fit
from preflab.core.record import Floats, Ints
from preflab.core.result import View
from preflab.mixture.segmentation import PersonValues
from preflab.numerics.inference import Estimates

POINTS_PER_CLASS = 1000


@dataclass(frozen=True)
class Points:
    """Coefficient vectors that stand for the population. Replicates add a leading axis b."""

    beta_mk: Floats
    weights_m: Floats  # they sum to 1
    class_m: Ints  # never has the axis b

    def of_class(self, q: int) -> "Points":
        """One class's points, with weights that again sum to 1."""
        own_m = self.class_m == q
        weights_m = self.weights_m[..., own_m]
        weights_m = weights_m / weights_m.sum(axis=-1, keepdims=True)
        return Points(self.beta_mk[..., own_m, :], weights_m, self.class_m[own_m])


# (draws of the parameters or None for the estimates, points per class, seed) -> Points
Sampler = Callable[[int | None, int, int], Points]


@dataclass(frozen=True)
class Priced:
    """What a model in willingness-to-pay space adds."""

    price: int  # which coefficient
    # (k): the median scale times the mean values, so that a ratio to the price's is such a mean.
    typical: Estimates


@dataclass(frozen=True)
class Population:
    model: str  # such as "3 classes" or "Mixed logit"
    coding: Coding
    names: Sequence[str]  # of the classes; a single empty name where there are none
    shares: Estimates  # (q)
    # (q * k). With scale classes, these are the weights of the most consistent one.
    means: Estimates
    # (k): how each varies inside a class: "fixed", "normal" or "lognormal".
    distributions: Sequence[str]
    ids: Sequence[str]
    posterior_nq: Floats
    conditional_nk: Floats  # each respondent's expected coefficients, given their choices
    digest: str  # equal for fits to the same people, tasks and choices
    log_likelihood: float | None  # None for a Bayesian fit
    parameters: int
    converged: bool
    sampler: Sampler
    # (weights of respondents (g, n), draws or None, seed) -> class weights; None for one class
    classifier: Callable[[Floats, int | None, int], Floats] | None = None
    non_traders: frozenset[int] = frozenset()  # classes with no importance or trade-offs
    grouped_by: str = ""  # the variable of known groups, as titles name it
    # For latent classes: `means` and the log shares with their joint covariance, (q * k + q).
    with_log_shares: Callable[[], Estimates] | None = None
    priced: Priced | None = None
    # Where some people ignore attributes, `means` are the weights of those who attend. This gives
    # the share who attend to all of the named factors.
    attending: Callable[[Collection[str]], float] | None = None

    @property
    def trading(self) -> list[int]:
        return [q for q in range(len(self.names)) if q not in self.non_traders]

    @property
    def by_class(self) -> list[Estimates]:
        size = len(self.distributions)
        return [self.means.pick(slice(q * size, q * size + size)) for q in range(len(self.names))]

    @property
    def is_continuous(self) -> bool:
        return any(kind != "fixed" for kind in self.distributions)

    def points(self, per_class: int = POINTS_PER_CLASS, seed: int = 1) -> Points:
        """One point per class and scale class, or `per_class` where coefficients are random."""
        return self.sampler(None, per_class, seed)

    def replicates(self, count: int, per_class: int = POINTS_PER_CLASS, seed: int = 1) -> Points:
        """The same points under `count` draws from the sampling or posterior distribution.

        Where `converged` is false, the estimates that do not exist are held as they were left.
        """
        return self.sampler(count, per_class, seed)

    def class_weights(self, groups_gn: Floats, count: int | None = None, seed: int = 1) -> Floats:
        """The mean prior class probabilities (g, q) in groups whose rows of weights sum to 1.

        With `count`, (b, g, q), under the same draws of the parameters as `replicates`.
        """
        if self.classifier:
            return self.classifier(groups_gn, count, seed)
        return np.ones((*([] if count is None else [count]), len(groups_gn), 1))

    def person_values(self, description: str) -> PersonValues:
        names = tuple(column.label for column in self.coding.columns() if column.free)
        return PersonValues(
            description=description, ids=tuple(self.ids), names=names, values_nv=self.conditional_nk
        )

    def recoded(self, coding: Coding, map_kk: Floats) -> "Population":
        def sampler(count: int | None, per_class: int, seed: int) -> Points:
            points = self.sampler(count, per_class, seed)
            return replace(points, beta_mk=points.beta_mk @ map_kk.T)

        identity_qq, joint = np.eye(len(self.names)), self.with_log_shares
        map_xx = np.kron(identity_qq, map_kk)
        return replace(
            self,
            coding=coding,
            means=self.means.linear(map_xx),
            with_log_shares=None
            if joint is None
            else lambda: joint().linear(linalg.block_diag(map_xx, identity_qq)),
            conditional_nk=self.conditional_nk @ map_kk.T,
            sampler=sampler,
        )


class ChoiceFit(Fit):
    """The base of every choice model's Fit."""

    sample: ChoiceSample

    def sample_digest(self) -> str:
        return self.sample.digest

    def population(self, view: View) -> Population:
        """For the solution, coding and class names that the view shows."""
        raise NotImplementedError
