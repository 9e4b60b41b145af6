"""Samples for the bootstrap test of a latent class logit: the same tasks, answered anew.

Axes: n people, t answered tasks, d distinct tasks, j options, q classes, k coefficients.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.heterogeneity_spec import HeterogeneitySpec
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.search import Fitted
from preflab.choice.logit.starts import ClassStarts
from preflab.core.problem import refuse
from preflab.core.record import Floats
from preflab.mixture.bootstrap_test import STARTS_OF_FEWER, STARTS_OF_MORE, Replicate
from preflab.mixture.membership import draw_classes
from preflab.mixture.spec import check_bootstrap
from preflab.numerics.optimise import Optimum, bfgs, newton


def check(data: ChoiceData, classes: Sequence[int], heterogeneity: HeterogeneitySpec) -> None:
    check_bootstrap(classes, weighted=data.is_weighted)
    if not heterogeneity.is_plain or data.choices.answer_t is not None:
        raise refuse(
            "The bootstrap test is for classes with no scale classes or random effects, and for "
            "tasks with a single pick.",
            "The setting 'bootstrap_test'",
            "Switch it off, and compare the solutions by BIC.",
        )


def replicate(plain: LogitModel, found: Sequence[Fitted]) -> Replicate:
    data, choices, size = plain.data, plain.data.choices, plain.distribution.size

    def gain(place: int, random: np.random.Generator) -> float:
        fewer, theta_p = found[place].solution.classes, found[place].theta_p
        beta_qk = theta_p[: fewer * size].reshape(fewer, size)
        class_n = draw_classes(data.membership, theta_p[fewer * size :], random)
        below_qdj = np.cumsum([*map(choices.probabilities, beta_qk)], axis=2)[:, :, :-1]
        below_tj = below_qdj[class_n[choices.person_t], choices.task_t]
        chosen_t = (random.random((len(below_tj), 1)) > below_tj).sum(axis=1)
        drawn = replace(data, choices=replace(choices, chosen_t=chosen_t))
        one = LogitModel.of(drawn, plain.distribution, plain.progress)
        return short_search(one, found, place, random)

    return gain


def short_search(
    plain: LogitModel, found: Sequence[Fitted], place: int, random: np.random.Generator
) -> float:
    """How much higher the next solution's log-likelihood gets, from a few starts."""
    fewer, more = (replace(plain, classes=own.solution.classes) for own in found[place : place + 2])
    pooled = newton(plain.pooled, np.zeros(plain.distribution.size))
    lower = _highest(fewer, pooled, STARTS_OF_FEWER, random, found[place].theta_p)
    return _highest(more, pooled, STARTS_OF_MORE, random) - lower


def _highest(
    model: LogitModel,
    pooled: Optimum,
    starts: int,
    random: np.random.Generator,
    near_p: Floats | None = None,
) -> float:
    if model.classes == 1:
        return pooled.log_likelihood
    drawn = ClassStarts(model, pooled, near_p)
    theta_sp, inverse_pp = drawn.draw([random] * starts)
    quick = model.in_single_precision().exact
    ends_sp, _ = bfgs(quick.evaluate, theta_sp, inverse_pp, tolerance=1e-3, units=drawn.units)
    return float(np.nanmax(model.exact.evaluate(ends_sp)[0]))
