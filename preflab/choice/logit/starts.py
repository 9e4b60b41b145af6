"""Starting points for a model's search. Axes are those of `model`."""

import numpy as np

from preflab.choice.logit.model import LogitModel
from preflab.core.record import Floats
from preflab.numerics.optimise import Optimum


class ClassStarts:
    """Random classes around the pooled estimates, spread as the respondents' own scores are.

    The first starts begin at `nested_p`, the maximum of the same classes with nothing else varying.
    """

    def __init__(self, model: LogitModel, pooled: Optimum, nested_p: Floats | None = None) -> None:
        self.model, self.nested_p, self.made = model, nested_p, 0
        distribution, classes, people = model.distribution, model.classes, len(model.data.weights_n)
        size, tasks = distribution.size, len(model.data.choices.person_t)
        # A little of the information at zero keeps this invertible under perfect prediction.
        inverse_kk = np.linalg.inv(pooled.information_pp + 0.05 * tasks * model.data.unit_kk)
        self.centre_k = np.clip(pooled.theta_p, -5, 5)
        products_kk = model.pooled.derivatives_at(pooled.theta_p).score_products_pp
        spread_kk = people * inverse_kk @ products_kk @ inverse_kk + 1e-4 * np.eye(size)
        self.root_kk = np.linalg.cholesky(spread_kk)

        # The inverse information if the classes were known and of equal size.
        own_pp = np.eye(distribution.parameters) * (3 / tasks + 0.3 / people)
        own_pp[:size, :size] = inverse_kk
        own_pp[distribution.random, distribution.random] += 0.3 / people
        per_unit_k = np.where(
            distribution.multipliers_k, 1 / np.maximum(np.abs(self.centre_k), 0.3), 1
        )
        per_unit_k *= np.where(distribution.multipliers_k < 0, -1, 1)
        per_unit_p = per_unit_k[distribution.owners]
        own_pp *= np.outer(per_unit_p, per_unit_p)
        own, gamma, *_ = model.parts
        columns = model.data.membership.scaled_nc.shape[1]
        self.inverse_pp = np.eye(model.parameters) * 4 / people
        self.inverse_pp[own, own] = np.kron(np.eye(classes), classes * own_pp)
        self.inverse_pp[gamma, gamma] = np.kron(
            np.eye(classes - 1) + 1, np.eye(columns) * classes / people
        )

    def draw(self, generators: list[np.random.Generator]) -> tuple[Floats, Floats]:
        return np.array([self._one(random) for random in generators]), self.inverse_pp

    def units(self, theta_sp: Floats) -> Floats:
        """Less is known of a class that is small, or whose choices are nearly certain."""
        model, units_sp = self.model, np.ones_like(theta_sp)
        own, gamma, *_ = model.parts
        if model.classes == 1:
            return units_sp
        units_sp[:, : gamma.stop] = model.class_mixture.units(theta_sp[:, : gamma.stop])
        own_sqp = theta_sp[:, own].reshape(len(theta_sp), model.classes, -1)
        by_size_sq = np.sqrt(
            (1 + np.vecdot(own_sqp, own_sqp)) / (1 + self.centre_k @ self.centre_k)
        )
        units_sp[:, own] *= np.repeat(by_size_sq, own_sqp.shape[2], axis=1)
        return units_sp

    def _one(self, random: np.random.Generator) -> Floats:
        model, distribution = self.model, self.model.distribution
        own, gamma, log_scale, _ = model.parts
        theta_p, shape = np.zeros(model.parameters), (model.classes, distribution.size)
        width = np.exp(random.uniform(np.log(0.3), np.log(1.5)))
        beta_qk = self.centre_k + width * random.standard_normal(shape) @ self.root_kk.T
        self.made += 1
        if self.nested_p is not None and self.made <= 2:
            beta_qk = np.clip(self.nested_p[: beta_qk.size], -10, 10).reshape(shape)
            theta_p[gamma] = np.clip(
                self.nested_p[beta_qk.size :][: gamma.stop - gamma.start], -5, 5
            )
        if distribution.dimensions:
            beta_qk = self._with_loadings(beta_qk, random)
        theta_p[own] = beta_qk.ravel()
        if model.scale_classes > 1:
            # With factors on both sides of 1, the average weights stay as they were.
            gaps_s = np.sort(random.uniform(0.4, 1.6, model.scale_classes - 1))
            theta_p[log_scale] = gaps_s[-1] / 2
            theta_p[own] = model.in_scale_class(theta_p, 1)
            theta_p[log_scale] = -gaps_s
        return theta_p

    def _with_loadings(self, beta_qk: Floats, random: np.random.Generator) -> Floats:
        distribution = self.model.distribution
        if distribution.has_factors:
            normal_qkd = random.standard_normal((*beta_qk.shape, distribution.dimensions))
            loadings_qp = (
                0.5 * (self.root_kk @ normal_qkd)[:, distribution.rows, distribution.columns]
            )
        else:
            diagonal_p = distribution.rows == distribution.random[distribution.columns]
            loadings_qp = np.tile(0.3 * diagonal_p, (len(beta_qk), 1))
        logged, location_qk = distribution.logged, beta_qk.copy()
        multipliers = distribution.multipliers_k[logged]
        sizes_qk = np.maximum(beta_qk[:, logged] * np.sign(multipliers), 0.05)
        location_qk[:, logged] = np.log(sizes_qk / np.abs(multipliers))
        return np.hstack([location_qk, loadings_qp])
