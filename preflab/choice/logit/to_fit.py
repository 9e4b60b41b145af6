"""From a model's maximum to the plain data that a study keeps. Axes are those of `model`."""

from dataclasses import replace

import numpy as np

from preflab.choice.logit.mixing.fitted import FittedMixing, Scales
from preflab.choice.logit.mixing.integrator import IntegratedOptimum
from preflab.choice.logit.mixing.moments import MixingMoments
from preflab.choice.logit.model import LogitModel
from preflab.choice.logit.standard_errors import FEWEST_CLUSTERS, panel_estimates
from preflab.core.record import Floats, Ints
from preflab.mixture.prior import Posterior
from preflab.mixture.solution import Solution, class_shares, solution_of
from preflab.mixture.tied_parameters import Differentiable
from preflab.numerics.inference import Estimates
from preflab.numerics.multistart import Search
from preflab.numerics.optimise import Optimum


def describe(
    model: LogitModel,
    likelihood: Differentiable,
    optimum: Optimum,
    search: Search,
    errors: str,
    integrated: IntegratedOptimum | None = None,
) -> tuple[Solution, FittedMixing]:
    data, theta_p = model.data, optimum.theta_p
    if isinstance(likelihood, Posterior):
        found = likelihood.likelihood.derivatives_at(theta_p)
        prior_pf = likelihood.resting_directions(optimum)
        prior_reach = likelihood.reach(optimum, prior_pf)
    else:
        found, prior_pf, prior_reach = likelihood.derivatives_at(theta_p), None, 1.0
    if errors == "robust":
        scaled = Estimates.at(optimum, data.choices.task_score_products(theta_p, data.weights_n))
    else:
        scaled = panel_estimates(errors, optimum, found, prior_pf)
    if errors == "corrected" and model.classes > 1:
        # With few people in a class, joint tests by either covariance alone reject too often.
        scaled = scaled.replace(model_pp=Estimates.at(optimum).covariance_pp)
    if integrated:
        posterior_nm, conditional_nk = integrated.posterior_nm, integrated.conditional_nk
        found = replace(found, log_likelihood=integrated.integration.log_likelihood)
    else:
        posterior_nm = found.posterior_nq
        conditional_nk = posterior_nm @ model.of_cells(theta_p).T
    conditional_nk = conditional_nk[:, : model.distribution.size] @ data.to_natural_kk.T
    posterior_nqs = posterior_nm.reshape(-1, model.classes, model.scale_classes)
    found = replace(found, posterior_nq=posterior_nqs.sum(axis=2))
    to_natural_qpp = _to_natural(model, theta_p)
    search = search.measured_from(found.log_likelihood)
    solution, order_q = solution_of(
        model.class_mixture, likelihood.evaluate, optimum, found, scaled, search, to_natural_qpp
    )
    if errors in FEWEST_CLUSTERS:
        trace = np.vdot(scaled.covariance_pp, optimum.information_pp)
        solution = solution.replace(effective_parameters=float(trace))
    if data.held_out:
        solution = solution.replace(hit_rate=data.held_out.hit_rate(conditional_nk, data.weights_n))
    mixing = FittedMixing(
        distribution=model.distribution.replace(
            multipliers_k=np.sign(model.distribution.multipliers_k)
        ),
        classes=model.classes,
        joint=_joint(model, scaled, to_natural_qpp, order_q),
        membership_nc=data.membership.scaled_nc[: None if data.membership.terms else 1],
        conditional_nk=conditional_nk,
        scales=_scales(model, scaled, posterior_nqs) if model.scale_classes > 1 else None,
        integration=integrated.integration if integrated else None,
        prior_reach=prior_reach,
        log_worst_scale=scaled.pick(model.worst_part) if model.has_worst_scale else None,
    )
    if integrated:
        own = [mixing.of_class(q) for q in range(model.classes)]
        mixing = mixing.replace(
            summaries=[MixingMoments.by_delta_method(mixing.distribution, o) for o in own]
        )
    return solution, mixing


def _to_natural(model: LogitModel, theta_p: Floats) -> Floats:
    """By class, the map to the user's units and to positive standard deviations."""
    distribution, to_natural_kk = model.distribution, model.data.to_natural_kk
    if not distribution.dimensions:
        return np.tile(to_natural_kk, (model.classes, 1, 1))
    units_k = np.where(distribution.multipliers_k, 1.0, np.diag(to_natural_kk))
    signs_qp = distribution.upright(theta_p[model.parts[0]].reshape(model.classes, -1))
    return signs_qp[:, :, None] * np.diag(units_k[distribution.owners])


def _joint(
    model: LogitModel, scaled: Estimates, to_natural_qpp: Floats, order_q: Ints
) -> Estimates:
    size, scales, theta_p = model.distribution.parameters, model.scale_classes, scaled.point_p
    split = model.classes * size
    linear = np.zeros((split + scales, model.parameters))
    for place, q in enumerate(order_q):
        linear[place * size : (place + 1) * size, q * size : (q + 1) * size] = to_natural_qpp[q]
    linear[split + 1 :, model.parts[2]] = np.eye(scales - 1)
    cells = model.mixture(model.blocks)
    gamma_gp = (
        np.eye(len(theta_p))[model.parts[1]]
        if scales == 1
        else model.ties.linear_fp[split * scales :]
    )
    _, shares_m, slopes_mg = class_shares(cells.membership, cells.weights_n, gamma_gp @ theta_p)
    order_m = (order_q[:, None] * scales + np.arange(scales)).ravel()
    columns_cc = np.eye(model.data.membership.scaled_nc.shape[1])
    odds = (
        np.kron(np.eye(model.classes)[order_q, 1:], columns_cc)
        @ np.eye(len(theta_p))[model.parts[1]]
    )
    return scaled.derive(
        np.concatenate([linear @ theta_p, np.log(shares_m[order_m]), odds @ theta_p]),
        np.vstack([linear, (slopes_mg / shares_m[:, None])[order_m] @ gamma_gp, odds]),
    )


def _scales(model: LogitModel, scaled: Estimates, posterior_nqs: Floats) -> Scales:
    _, _, log_scale, part = model.parts
    delta, membership = scaled.pick(part), model.scale_membership
    _, shares_s, slopes_sg = class_shares(membership, model.data.weights_n, delta.point_p)
    count = model.scale_classes
    return Scales(
        log_factors=scaled.pick(log_scale).linear(np.eye(count)[:, 1:]),
        shares=delta.derive(shares_s, slopes_sg),
        membership=delta.linear(np.kron(np.eye(count - 1), membership.to_natural_cc)),
        posterior_ns=posterior_nqs.sum(axis=1),
    )
