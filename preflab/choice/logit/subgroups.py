"""One conditional or mixed logit for each subgroup, and tests of whether they differ.

Axes: g groups, k coefficients, p one group's parameters, f every group's, n people.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.heterogeneity_spec import HeterogeneitySpec, usual_errors
from preflab.choice.logit.heteroskedastic import HeteroskedasticFit, fit_heteroskedastic
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.logit.mixing.moments import MixingMoments
from preflab.choice.logit.mixing.subgroups import fit_mixed_groups, of_group
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.standard_errors import collapse_warnings, panel_estimates
from preflab.choice.logit.subgroup_tasks import SharedTasksTest, on_shared_tasks, tasks_differ
from preflab.choice.logit.subgroup_tests import NestedFits, Restrictions, Separate, Test
from preflab.choice.population import ChoiceFit, Population
from preflab.choice.report.recoding import CodingView
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.core.result import View
from preflab.mixture.membership import Membership
from preflab.mixture.tied_parameters import TiedMixture
from preflab.numerics.inference import Estimates
from preflab.numerics.optimise import newton


@dataclass(frozen=True)
class Grouped:
    data: ChoiceData
    title: str
    names: Sequence[str]
    group_n: Ints
    heterogeneity: HeterogeneitySpec
    scale_covariates: Membership | None  # the groups, and other variables beside them

    @property
    def members(self) -> list[Ints]:
        return [np.flatnonzero(self.group_n == g) for g in range(len(self.names))]


class SubgroupFit(ChoiceFit):
    variable: str
    names: tuple[str, ...]
    group_n: Ints
    coefficients: Estimates  # (g * k), in the user's units; the means of those that are random
    log_scales: Estimates  # (g), zero for the largest group
    errors: str
    at_peak: bool
    # Of the separate, scaled and pooled models, in that order.
    log_likelihoods: tuple[float, ...]
    parameters: tuple[int, ...]
    hit_rates: tuple[float, ...]
    tests: tuple[Test, ...]  # any difference; beyond scale; in scale
    group_log_likelihoods: tuple[float, ...]
    group_tasks: tuple[int, ...]
    # With random coefficients: the separate model, with a class for each group, and the
    # parameters of the scaled and pooled ones.
    mixing: FittedMixing | None = None
    restricted_2gp: Floats | None = None
    heteroskedastic: HeteroskedasticFit | None = None
    tasks_differ: bool | None = None  # between the groups; None if that was not examined
    shared: SharedTasksTest | None = None  # where they do, if enough of them were shared

    @property
    def converged(self) -> bool:
        own = self.mixing.joint if self.mixing else self.coefficients
        return self.at_peak and not own.undetermined.any()

    @property
    def named_variable(self) -> str:
        """In quotation marks if it is a question or a sentence, as a survey's labels often are."""
        name = self.variable
        return f"'{name}'" if name.endswith(tuple("?.:!")) or len(name.split()) > 3 else name

    def coded(self, view: View) -> CodingView:
        """Which weights vary, and which vary together, depends on the coding: it then stays."""
        if self.mixing:
            return CodingView.as_fitted(self.sample).for_alternative(view)
        return CodingView.of(self.sample, view)

    def population(self, view: View) -> Population:
        count, weights_n = len(self.names), self.sample.weights_n
        member_ng, beta_gk = (
            np.eye(count)[self.group_n],
            self.coefficients.point_p.reshape(count, -1),
        )
        shares_g = _shares(self.group_n, weights_n)
        mixing = self.mixing or _as_classes(
            MixingDistribution.none(beta_gk.shape[1]),
            self.coefficients,
            shares_g,
            beta_gk[self.group_n],
        )

        def classifier(groups_gn: Floats, draws: int | None, _seed: int) -> Floats:
            weights = groups_gn @ member_ng
            return weights if draws is None else np.tile(weights, (draws, 1, 1))

        coded = self.coded(view)
        return Population(
            model="Separate weights",
            coding=self.sample.coding,
            names=self.names,
            shares=Estimates.of(shares_g, np.zeros((count, count))),
            means=self.coefficients,
            distributions=mixing.distribution.distributions,
            ids=self.sample.ids,
            posterior_nq=member_ng,
            conditional_nk=mixing.conditional_nk,
            digest=self.sample.digest,
            log_likelihood=self.log_likelihoods[0],
            parameters=self.parameters[0],
            converged=self.converged,
            sampler=mixing.points,
            classifier=classifier,
            grouped_by=self.named_variable,
        ).recoded(coded.coding, coded.map_kk)


def _shares(group_n: Ints, weights_n: Floats) -> Floats:
    return np.bincount(group_n, weights_n) / weights_n.sum()


def _as_classes(
    distribution: MixingDistribution, own: Estimates, shares_g: Floats, conditional_nk: Floats
) -> FittedMixing:
    """The groups' sizes are taken as given, so they have no error."""
    values = np.r_[own.point_p, 0, np.log(shares_g)]
    return FittedMixing(
        distribution=distribution,
        classes=len(shares_g),
        joint=own.derive(values, np.eye(len(values), len(own.point_p))),
        membership_nc=np.ones((1, 1)),
        conditional_nk=conditional_nk,
    )


def _conditional_logits(grouped: Grouped, progress: Progress) -> NestedFits:
    data, count = grouped.data, len(grouped.names)
    none = MixingDistribution.none(size := len(data.to_natural_kk))
    separate = Separate(
        [LogitModel.of(of_group(data, own_n), none, progress).pooled for own_n in grouped.members]
    )
    ties = Restrictions.of(none, np.bincount(grouped.group_n))
    scaled = TiedMixture(separate, ties.scaled)
    pooled = newton(TiedMixture(separate, ties.same), np.zeros(size), progress.part(0, 0.3))
    proportional = newton(scaled, np.pad(pooled.theta_p, (0, count - 1)), progress.part(0.3, 0.6))
    free = newton(separate, np.zeros(count * size), progress.part(0.6, 1))
    at_free = separate.derivatives_at(free.theta_p)
    by_group = tuple(found.log_likelihood for found in separate.each(free.theta_p))
    at_proportional = scaled.derivatives_at(proportional.theta_p)
    return NestedFits(ties, free, proportional, pooled, at_free, at_proportional, by_group)


def fit_subgroups(grouped: Grouped, errors: str, seed: int, progress: Progress) -> SubgroupFit:
    data, group_n, heterogeneity = grouped.data, grouped.group_n, grouped.heterogeneity
    few_people = errors in ("automatic", "corrected")
    if errors == "automatic":
        errors = usual_errors(data, heterogeneity)
    size, count, people_g = len(data.to_natural_kk), len(grouped.names), np.bincount(group_n)
    if heterogeneity.random:
        data = data.on_own_axes()
        mixed = fit_mixed_groups(data, grouped.members, heterogeneity, seed, progress)
        nested, beta_3nk = mixed.nested, mixed.conditional_3nk
        units_p = mixed.distribution.units(np.diag(data.to_natural_kk))
        signs_gp = mixed.distribution.upright(nested.free.theta_p.reshape(count, -1))
        to_natural_ff: Floats = np.diag((signs_gp * units_p).ravel())
    else:
        mixed, nested = None, _conditional_logits(grouped, progress)
        beta_3nk = nested.every_group_3f.reshape(3, count, size)[:, group_n]
        to_natural_ff = np.kron(np.eye(count), data.to_natural_kk)
    beta_3nk, parameters = beta_3nk @ data.to_natural_kk.T, len(nested.pooled.theta_p)

    own = panel_estimates(errors, nested.free, nested.at_free, people_g=people_g)
    own, plain = own.linear(to_natural_ff), Estimates.at(nested.free).linear(to_natural_ff)
    located_f = np.tile(np.arange(parameters) < size, count)
    if collapsed := collapse_warnings(errors, own.pick(located_f), plain.pick(located_f), data):
        errors, own, few_people = "hessian", plain, False
    mixing, restricted_2gp, heteroskedastic = None, None, None
    if mixed:
        natural = mixed.distribution.replace(
            multipliers_k=np.sign(mixed.distribution.multipliers_k)
        )
        mixing = _as_classes(natural, own, _shares(group_n, data.weights_n), beta_3nk[0])
        summaries = [
            MixingMoments.by_delta_method(natural, mixing.of_class(g)) for g in range(count)
        ]
        mixing = mixing.replace(summaries=summaries, integration=mixed.integration)
        restricted_2gp = nested.every_group_3f[1:].reshape(2, count, -1) * units_p
    if covariates := grouped.scale_covariates:
        start_k, rest = nested.pooled.theta_p, progress.part(1, 1)
        heteroskedastic = fit_heteroskedastic(data, covariates, start_k, errors, rest)
    held_out, choices = data.held_out, grouped.data.choices
    apart = tasks_differ(choices, group_n)
    return SubgroupFit(
        notes=(*data.notes, *collapsed),
        sample=data.sample,
        variable=grouped.title,
        names=tuple(grouped.names),
        group_n=group_n,
        coefficients=mixing.means if mixing else own,
        log_scales=panel_estimates(errors, nested.proportional, nested.at_proportional)
        .pick(slice(parameters, None))
        .linear(nested.restrictions.scale_gs),
        errors=errors,
        at_peak=all(one.converged for one in (nested.optima if mixed else [nested.free])),
        log_likelihoods=tuple(optimum.log_likelihood for optimum in nested.optima),
        parameters=tuple(len(optimum.theta_p) for optimum in nested.optima),
        hit_rates=tuple(held_out.hit_rate(nk, data.weights_n) for nk in beta_3nk)
        if held_out
        else (),
        tests=nested.tests(people_g if few_people else None),
        group_log_likelihoods=nested.group_log_likelihoods,
        group_tasks=tuple(np.bincount(group_n[data.choices.person_t]).tolist()),
        mixing=mixing,
        restricted_2gp=restricted_2gp,
        heteroskedastic=heteroskedastic,
        tasks_differ=apart,
        shared=on_shared_tasks(choices, group_n, data.weights_n) if apart else None,
    )
