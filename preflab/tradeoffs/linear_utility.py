"""What trade-offs need of a model, in one form for the Dirichlet and for every choice model.

Axes: k coefficients, b draws of the estimates, n people or draws of people.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preflab.choice.data.coding import Coding
from preflab.choice.population import Population
from preflab.core.record import Floats
from preflab.numerics.inference import Estimates, symmetric_root

DRAWS = 2000


@dataclass(frozen=True)
class Group:
    """A class, or everyone."""

    name: str
    means: Estimates  # of the coefficients
    draws_bk: Floats
    resampled: bool = False  # whether the draws come from a bootstrap
    people_nk: Floats | None = None  # where preferences vary inside the group
    number: int = 0  # its place among the classes, which gives it its colour
    # (draws of the estimates or None, people) -> their coefficients ([b,] n, k)
    sampler: Callable[[int | None, int], Floats] | None = None

    @staticmethod
    def of(name: str, means: Estimates, people_nk: Floats | None = None) -> "Group":
        """With normal draws of the estimates (Krinsky and Robb 1986), in mirrored pairs."""
        root_kk = symmetric_root(means.widened_covariance)
        half_bk = np.random.default_rng(1).standard_normal((DRAWS // 2, len(root_kk))) @ root_kk
        return Group(name, means, means.point_p + np.vstack([half_bk, -half_bk]), False, people_nk)


@dataclass(frozen=True)
class LinearUtility:
    coding: Coding
    groups: Sequence[Group]
    typical_k: Floats  # the groups' average, which says which way is better
    suffix: str = ""  # for titles
    # Whether the user said which end of each attribute is better, as for weights.
    directed: bool = False
    non_traders: Sequence[str] = ()  # the classes that are left out
    distributions: Sequence[str] = ()  # of a choice model's coefficients
    classes: Population | None = None  # if several latent classes trade, to average over
    price: str = ""  # the attribute that a model in willingness-to-pay space measures in
    attending: Callable[[Collection[str]], float] | None = None  # see Population

    @property
    def is_grouped(self) -> bool:
        return len(self.groups) + len(self.non_traders) > 1

    @property
    def simulation(self) -> str:
        first = self.groups[0]
        kind = "bootstrap samples" if first.resampled else "normal draws of the estimates"
        return f"{len(first.draws_bk):,} {kind}"


def of_choices(population: Population) -> LinearUtility | None:
    """Of the classes that trade, if any does."""
    names, means = population.names, population.by_class
    if not (trading := population.trading):
        return None
    coding, distributions, price = population.coding, list(population.distributions), ""
    if priced := population.priced:
        # The scale cancels in every ratio, which is as if it were the same for everyone.
        means, distributions[priced.price] = [priced.typical], "fixed"
        price = [column.name for column in coding.columns() if column.free][priced.price]
    points = population.points() if population.is_continuous else None

    def people(q: int, draws: int | None, count: int) -> Floats:
        return population.sampler(draws, count, 1).of_class(q).beta_mk

    groups = [
        replace(
            Group.of(names[q], means[q], points.of_class(q).beta_mk if points else None),
            number=q,
            sampler=partial(people, q),
        )
        for q in trading
    ]
    # Each class counts by its share, not by how consistently it answers.
    beta_qk = np.array([group.means.point_p for group in groups])
    levels_qf = beta_qk @ coding.contrasts().T
    size_q = sum(np.ptp(levels_qf @ coding.profiles(a).T, axis=1) for a in coding.attributes)
    typical_k = (population.shares.point_p[trading] / np.maximum(size_q, 1e-300)) @ beta_qk
    kind = f"by {population.grouped_by}" if population.grouped_by else population.model
    suffix = f", {kind}" if len(names) > 1 else ""
    left_out = [names[q] for q in sorted(population.non_traders)]
    return LinearUtility(
        coding,
        groups,
        typical_k,
        suffix,
        non_traders=left_out,
        distributions=distributions,
        price=price,
        attending=population.attending,
        classes=population if population.with_log_shares and len(trading) > 1 else None,
    )
