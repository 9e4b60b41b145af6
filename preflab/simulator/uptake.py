"""Uptake: each option's probability, averaged over the fitted population.

    uptake_j = sum_g w_g sum_m w_gm exp(x_gj' b_m) / sum_i exp(x_gi' b_m)

Train (2009), Discrete Choice Methods with Simulation, 2nd ed., sections 2.6 and 6.6.
Where a dual response set the opt-out against the pick alone, a treatment is first picked from the
treatments, and then taken with probability logistic(V_j - V_none).
A nested fit's points carry its nest parameters, and its probabilities replace the logit's.
Axes: g cells of similar respondents, m points in coefficient space, j options, f full columns,
k coefficients, v variants of a scenario, r reported groups, b draws of the parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np
from scipy import special

from preflab.choice.logit.subgroups import SubgroupFit
from preflab.choice.nested.estimate import NestedPoints, NestedPopulation
from preflab.choice.nested.likelihood import log_probabilities
from preflab.choice.population import ChoiceFit, Points
from preflab.choice.splits import Split, bands
from preflab.core.record import Bools, Floats, Ints
from preflab.core.result import View
from preflab.numerics.grouping import distinct_rows
from preflab.simulator import groups
from preflab.simulator.nests import OptionNests
from preflab.simulator.scenario import (
    OPT_OUT,
    Scenario,
    is_opt_out,
    raw_value,
    status_quo_instead,
)

EVERYONE = "Everyone"
PARAMETER_DRAWS = 400
_MOST_CELLS = 24
_MOST_AT_ONCE = 2_000_000  # utilities


@dataclass(frozen=True)
class Uptake:
    """Each array is (v, r, j). The limits are NaN where there are none."""

    share: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class _Mix:
    """Points, with each reported group's weight on every cell and point."""

    beta_bkm: Floats
    weights_brx: Floats  # x runs over (g, m)
    lambda_bg: Floats | None = None  # by nest


class UptakeSimulator:
    def __init__(self, fit: ChoiceFit, view: View, by: str = "") -> None:
        self.population = population = fit.population(view)
        self.coding, self.nests = population.coding, None
        if isinstance(population, NestedPopulation):
            self.nests = OptionNests.of(population.nests, population.coding)
            self.coding = self.nests.coding
        self._fit, self._view, self.sample, coding = fit, view, fit.sample, self.coding
        modelled, kept = groups.modelled(fit), groups.kept(fit.sample)
        self.variables = list(dict.fromkeys([*modelled, *kept]))
        self.by = by if by in self.variables else ""
        # Whether the groups are told apart by their people's choices, and not by the model.
        self.is_conditional = bool(self.by) and self.by not in modelled
        self.has_opt_out = any(map(is_opt_out, coding.factors))
        # The factor and level of each part of each full column.
        self.parts = [
            tuple(zip(term, levels, strict=True))
            for term in coding.terms
            for levels in product(*(range(coding.factors[index].width) for index in term))
        ]
        self._contrasts_fk = coding.contrasts()
        self._make_cells()

    def _make_cells(self) -> None:
        """Respondents whose variables enter utility alike share a cell. Amounts go in bands."""
        persons, weights_n = self.sample.persons, self.sample.weights_n
        inside = [factor for factor in self.coding.factors if factor.role == "person"]
        most = max(2, int(_MOST_CELLS ** (1 / max(len(inside), 1))))
        keys = [bands(persons[f.name].values_n, 1000 if f.levels else most) for f in inside]
        self.split = split = self._split()
        group_n = np.zeros_like(split.group_n) if self.is_conditional else split.group_n
        cell_n, member_g = distinct_rows([group_n, *keys])
        cells_gn = (cell_n == np.arange(len(member_g))[:, None]) * weights_n
        self.size_g = cells_gn.sum(axis=1) / weights_n.sum()
        self._cells_gn = cells_gn / cells_gn.sum(axis=1, keepdims=True)
        self._cell_n, self._group_g = cell_n, group_n[member_g]
        means = {f.name: self._cells_gn @ f.expand(persons[f.name].values_n) for f in inside}
        self.person_gf = np.ones((len(member_g), len(self.parts)))
        for f, parts in enumerate(self.parts):
            for index, level in parts:
                if (factor := self.coding.factors[index]).role == "person":
                    self.person_gf[:, f] *= means[factor.name][:, level]
        classes = list(self.population.names) if len(self.population.names) > 1 else []
        self.groups = [
            EVERYONE,
            *([f"{self.by}: {n}" for n in split.names] if self.by else classes),
        ]

    def _split(self) -> Split:
        sample = self.sample
        if self.is_conditional and sample.splits:
            return sample.splits.by_variable[self.by]
        if self.by:
            return Split.of(sample.persons[self.by].values_n, sample.persons[self.by].levels)
        return Split(group_n=np.zeros(len(sample.ids), dtype=np.intp), names=("",))

    @property
    def people_differ(self) -> bool:
        """Whether the model lets people with the same respondent variables have other weights."""
        known = isinstance(self._fit, SubgroupFit) and not self.population.is_continuous
        return len(self.points.class_m) > 1 and not known

    @cached_property
    def groups_on_prior(self) -> set[str]:
        """The classes with weights that only the weak prior holds."""
        classes = zip(self.population.names, self.population.by_class, strict=True)
        return {name or EVERYONE for name, weights in classes if weights.on_prior.any()}

    @cached_property
    def per_class(self) -> int:
        return max(100, 1000 // (len(self.size_g) * len(self.population.names)))

    @cached_property
    def points(self) -> Points:
        return self.population.points(self.per_class)

    def _mix(self, points: Points, count: int | None) -> _Mix:
        beta_bmk = points.beta_mk if count else points.beta_mk[None]
        weights_bm = points.weights_m if count else points.weights_m[None]
        classes_bgq = self.population.class_weights(self._cells_gn, count)
        classes_bgq = classes_bgq if count else classes_bgq[None]
        own_qm = points.class_m == np.arange(classes_bgq.shape[2])[:, None]
        within_bm = weights_bm / np.maximum(weights_bm @ own_qm.T @ own_qm, 1e-300)
        weights_bgm = self.size_g[:, None] * classes_bgq[:, :, points.class_m] * within_bm[:, None]
        masks_rgm = np.ones((len(self.groups), *weights_bgm.shape[1:]))
        for number in range(len(self.groups) - 1):
            own: Floats | Bools = points.class_m == number
            if self.by:
                own = (self._group_g == number)[:, None]
            if self.is_conditional:  # for the errors: each class weighs as it does in the group
                own = self._class_tilts_rq[number, points.class_m]
            masks_rgm[number + 1] *= own
        weights_brx = (weights_bgm[:, None] * masks_rgm).reshape(len(beta_bmk), len(masks_rgm), -1)
        weights_brx /= np.maximum(weights_brx.sum(axis=2, keepdims=True), 1e-300)
        lambda_bg = np.atleast_2d(points.lambda_g) if isinstance(points, NestedPoints) else None
        return _Mix(np.ascontiguousarray(beta_bmk.transpose(0, 2, 1)), weights_brx, lambda_bg)

    @cached_property
    def estimate(self) -> _Mix:
        mix = self._mix(self.points, None)
        if not self.is_conditional:
            return mix
        weights_rx = self._group_weights.weights_rgm.reshape(len(self.split.names), -1)
        return replace(mix, weights_brx=np.vstack([mix.weights_brx[0, :1], weights_rx])[None])

    @cached_property
    def _group_weights(self) -> groups.GroupWeights:
        return groups.group_weights(self._fit, self._view, self.by, self.per_class, self._cell_n)

    @cached_property
    def _class_tilts_rq(self) -> Floats:
        """Each class's share of a group, over its share of everyone."""
        class_mq = self.points.class_m[:, None] == np.arange(self.points.class_m.max() + 1)
        shares_rq = self._group_weights.weights_rgm.sum(axis=1) @ class_mq
        return shares_rq / np.maximum(self.points.weights_m @ class_mq, 1e-12)

    @cached_property
    def _drawn_groups(self) -> _Mix:
        """With every draw of every group as a group of its own."""
        weights_brx = self._group_weights.drawn(PARAMETER_DRAWS)
        return replace(self.estimate, weights_brx=weights_brx.reshape(1, -1, weights_brx.shape[2]))

    @cached_property
    def _uncertainty(self) -> tuple[_Mix, _Mix]:
        """Fewer points, at the estimates and under draws of the parameters."""
        few = max(16, 128 // (len(self.size_g) * len(self.population.names)))
        drawn = self.population.replicates(PARAMETER_DRAWS, few)
        return self._mix(self.population.points(few), None), self._mix(drawn, PARAMETER_DRAWS)

    def options(self, scenario: Scenario) -> list[str]:
        names = [treatment.name for treatment in scenario.treatments]
        return [*names, OPT_OUT] if self.has_opt_out and scenario.opt_out else names

    def columns(self, scenario: Scenario) -> Floats:
        """The options' full columns (j, f), with every respondent variable at 1."""
        count, treatments = len(self.options(scenario)), len(scenario.treatments)
        expanded = []
        for factor in self.coding.factors:
            own_jl = np.full((count, factor.width), float(factor.role == "person"))
            if is_opt_out(factor):
                own_jl[treatments:] = 1
            elif factor.role != "person":
                raw_j = np.array([raw_value(one, factor) for one in scenario.treatments], float)
                own_jl[:treatments] = factor.expand(raw_j)
            expanded.append(own_jl)
        for factor, own_jl in zip(self.coding.factors, expanded, strict=True):
            if (instead := status_quo_instead(self.coding, factor)) is not None:
                own_jl *= 1 - expanded[instead]
        return np.column_stack(
            [np.prod([expanded[i][:, level] for i, level in parts], axis=0) for parts in self.parts]
        )

    def uptake(self, variants: Sequence[Scenario], *, intervals: bool = True) -> Uptake:
        """For scenarios with the same options. Intervals are by Krinsky and Robb's method."""
        z_jvf = np.stack([self.columns(variant) for variant in variants], axis=1)
        x_jvgk = (z_jvf[:, :, None] * self.person_gf) @ self._contrasts_fk
        nest_vj = None
        if self.nests:
            nest_vj = np.array(
                [self.nests.of_options(variant)[: len(z_jvf)] for variant in variants]
            )
        in_turn = self.sample.none_against_pick and len(z_jvf) > len(variants[0].treatments)
        shares = partial(_shares, x_jvgk, nest_vj=nest_vj, in_turn=in_turn)
        share_vrj = shares(self.estimate)[0]
        if not (intervals and self.population.converged):
            return Uptake(share_vrj, *np.full((2, *share_vrj.shape), np.nan))
        # The few points' own error is the same in both, so it cancels in the difference.
        centre, drawn = (_log_odds(shares(mix)) for mix in self._uncertainty)
        errors_bvrj = drawn - centre
        if self.is_conditional:
            # A group has the model's error, which its rows hold, and that of how it differs.
            own_vxj = _log_odds(shares(self._drawn_groups)[0])
            own_vbrj = own_vxj.reshape(len(variants), PARAMETER_DRAWS, -1, len(z_jvf))
            errors_bvrj[:, :, 1:] += own_vbrj.swapaxes(0, 1) - _log_odds(share_vrj[:, 1:])
        limits = special.expit(
            _log_odds(share_vrj) + np.quantile(errors_bvrj, [0.025, 0.975], axis=0)
        )
        return Uptake(share_vrj, *limits)


def _shares(x_jvgk: Floats, mix: _Mix, nest_vj: Ints | None, *, in_turn: bool) -> Floats:
    """(b, v, r, j). With `in_turn`, the last option is an opt-out that meets only the pick."""
    options, variants, cells, size = x_jvgk.shape
    step = max(1, _MOST_AT_ONCE // (options * variants * cells * mix.beta_bkm.shape[2]))
    shares = []
    for first in range(0, len(mix.beta_bkm), step):
        own = slice(first, first + step)
        utility = x_jvgk.reshape(-1, size) @ mix.beta_bkm[own]
        utility_bjvx = utility.reshape(len(utility), options, variants, -1)
        if in_turn:
            chance_bjvx = _picked_then_taken(utility_bjvx)
        elif mix.lambda_bg is None or nest_vj is None:
            chance_bjvx = _logit_in_place(utility_bjvx)
        else:
            utility_bvxj, lambda_b11g = (
                np.moveaxis(utility_bjvx, 1, 3),
                mix.lambda_bg[own, None, None],
            )
            logs_bvxj = log_probabilities(utility_bvxj, nest_vj[:, None], lambda_b11g)
            chance_bjvx = np.moveaxis(np.exp(logs_bvxj), 3, 1)
        shares.append(chance_bjvx @ mix.weights_brx[own].transpose(0, 2, 1)[:, None])
    return np.concatenate(shares).transpose(0, 2, 3, 1)


def _logit_in_place(utility_bjvx: Floats) -> Floats:
    utility_bjvx -= utility_bjvx.max(axis=1, keepdims=True)
    odds_bjvx = np.exp(utility_bjvx, out=utility_bjvx)
    odds_bjvx /= odds_bjvx.sum(axis=1, keepdims=True)
    return odds_bjvx


def _picked_then_taken(utility_bjvx: Floats) -> Floats:
    taken_bjvx = special.expit(utility_bjvx[:, :-1] - utility_bjvx[:, -1:])
    taken_bjvx *= _logit_in_place(utility_bjvx[:, :-1])
    return np.concatenate([taken_bjvx, 1 - taken_bjvx.sum(axis=1, keepdims=True)], axis=1)


def _log_odds(shares: Floats) -> Floats:
    return special.logit(np.clip(shares, 1e-12, 1 - 1e-12))
