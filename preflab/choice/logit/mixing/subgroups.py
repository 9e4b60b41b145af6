"""The nested models of known groups, each a mixed logit. Axes are those of `subgroup_tests`.

All three models use the same draws for each person, placed afresh for each model's parameters. The
noise of the draws then nearly cancels in a likelihood ratio that is small enough to be in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import linalg

from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.heterogeneity_spec import HeterogeneitySpec
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.fitted import Integration, IntegrationStep
from preflab.choice.logit.mixing.following_fit import integrator_of
from preflab.choice.logit.mixing.integrator import (
    IntegratedOptimum,
    Integrator,
)
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.starts import ClassStarts
from preflab.choice.logit.subgroup_tests import NestedFits, Restrictions, Separate
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.mixture.likelihood import Derivatives
from preflab.mixture.membership import Membership
from preflab.mixture.tied_parameters import ParameterMap, TiedMixture
from preflab.numerics.optimise import Optimum, newton


@dataclass(frozen=True)
class MixedGroups:
    nested: NestedFits
    distribution: MixingDistribution  # in the units of the scaled columns
    integration: Integration  # of the separate models together
    conditional_3nk: Floats  # under each of the nested models


def of_group(data: ChoiceData, member_n: Ints) -> ChoiceData:
    """As much of the data as a likelihood needs."""
    kept_n = np.isin(np.arange(len(data.weights_n)), member_n)
    return replace(
        data,
        choices=data.choices.of_people(kept_n),
        weights_n=data.weights_n[kept_n],
        membership=Membership.of(len(member_n), {}),
    )


def fit_mixed_groups(
    data: ChoiceData,
    members: Sequence[Ints],
    heterogeneity: HeterogeneitySpec,
    seed: int,
    progress: Progress,
) -> MixedGroups:
    """`data` are on their own axes, and `members` lists each group's people."""
    size = len(data.to_natural_kk)
    everyone = LogitModel.of(data, MixingDistribution.none(size), progress)
    plain = newton(everyone.pooled, np.zeros(size))
    distribution = heterogeneity.distribution(plain.theta_p, np.diag(data.to_natural_kk))
    everyone = replace(everyone, distribution=distribution)
    start_p = ClassStarts(everyone, plain, plain.theta_p).draw([np.random.default_rng(seed)])[0][0]
    start_p = integrator_of(everyone, seed).fit_coarse(start_p, progress.part(0, 0.15)).theta_p
    start_p = start_p * distribution.upright(start_p)
    groups = [
        integrator_of(LogitModel.of(of_group(data, member_n), distribution, progress), seed)
        for member_n in members
    ]
    own = _separately(groups, start_p, heterogeneity.draws, progress.part(0.15, 0.5))
    free = Optimum(
        np.concatenate([one.optimum.theta_p for one in own]),
        sum(one.integration.log_likelihood for one in own),
        linalg.block_diag(*(one.optimum.information_pp for one in own)),
        all(one.optimum.converged for one in own),
        max(one.optimum.iterations for one in own),
    )
    at_free = Separate([one.likelihood for one in own]).derivatives_at(free.theta_p)
    at_free = replace(at_free, information_pp=free.information_pp)  # draws give only a near one
    ties = Restrictions.of(distribution, np.array([len(member_n) for member_n in members]))
    tied = _Tied(groups, own[0].count, at_free.score_products_pp)
    pooled, _, same_nk = tied.fit(ties.same, start_p, progress.part(0.5, 0.75, "Same weights"))
    proportional, at_proportional, scaled_nk = tied.fit(
        ties.scaled,
        np.pad(pooled.theta_p, (0, len(groups) - 1)),
        progress.part(0.75, 1, "Same weights, separate scale"),
    )
    by_group = tuple(one.integration.log_likelihood for one in own)
    conditional_3nk = np.array([np.vstack([one.conditional_nk for one in own]), scaled_nk, same_nk])
    return MixedGroups(
        NestedFits(
            ties, free, proportional, pooled, at_free, at_proportional, by_group, has_spreads=True
        ),
        distribution,
        _together([one.integration for one in own]),
        conditional_3nk[:, np.argsort(np.concatenate(members))],
    )


def _separately(
    groups: Sequence[Integrator], start_p: Floats, draws: int | None, progress: Progress
) -> list[IntegratedOptimum]:
    """On as many nodes as the hardest group needs."""
    found = []
    for g, group in enumerate(groups):
        part = progress.part(g / len(groups), (g + 1) / len(groups), f"Group {g + 1}")
        near = group.fit_coarse(start_p, part.part(0, 0.3))
        # The signs of A are free. As in the pooled model, they must not turn the draws over.
        signs_p = group.model.distribution.upright(near.theta_p)
        information_pp = near.information_pp * np.outer(signs_p, signs_p)
        near = replace(near, theta_p=signs_p * near.theta_p, information_pp=information_pp)
        found.append(group.fit_to_tolerance(near, draws, part.part(0.3, 1)))
    count, rest = max(one.count for one in found), progress.part(1, 1)
    return [
        one if one.count == count else group.fit_to_tolerance(one.optimum, count, rest)
        for group, one in zip(groups, found, strict=True)
    ]


@dataclass(frozen=True)
class _Tied:
    groups: Sequence[Integrator]
    count: int
    information_ff: Floats  # roughly, to guide the first steps

    def _near(self, ties: ParameterMap, theta_p: Floats, count: int, *, exact: bool) -> TiedMixture:
        own = zip(self.groups, np.split(ties.full(theta_p), len(self.groups)), strict=True)
        return TiedMixture(Separate([g.near(p, count, exact=exact) for g, p in own]), ties)

    def fit(
        self, ties: ParameterMap, theta_p: Floats, progress: Progress
    ) -> tuple[Optimum, Derivatives, Floats]:
        """The maximum, with its log-likelihood rechecked, and people's conditional means."""
        jacobian_fp = ties.jacobian(theta_p)
        start = Optimum(
            theta_p, -np.inf, jacobian_fp.T @ self.information_ff @ jacobian_fp, False, 0
        )
        optimum, likelihood = self.groups[0].maximise(
            partial(self._near, ties), start, self.count, progress
        )
        own = zip(self.groups, np.split(ties.full(optimum.theta_p), len(self.groups)), strict=True)
        values, conditional = zip(*(g.rechecked(p, self.count) for g, p in own), strict=True)
        found = likelihood.derivatives_at(optimum.theta_p)
        found = replace(found, information_pp=optimum.information_pp)
        return replace(optimum, log_likelihood=sum(values)), found, np.vstack(conditional)


def _together(groups: Sequence[Integration]) -> Integration:
    steps = [group.steps[-1] for group in groups]
    step = IntegrationStep(
        nodes=steps[0].nodes,
        log_likelihood=sum(step.log_likelihood for step in steps),
        recheck_nodes=steps[0].recheck_nodes,
        rechecked=sum(step.rechecked for step in steps),
        noise=float(np.linalg.norm([step.noise for step in steps])),
    )
    tolerance = float(np.linalg.norm([group.tolerance for group in groups]))
    return Integration(on_grid=groups[0].on_grid, steps=(step,), tolerance=tolerance)
