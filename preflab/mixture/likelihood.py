"""The likelihood of a finite mixture, whatever the model inside each class.

    log L = sum_n w_n log sum_q pi_nq L_n(beta_q),   pi_nq a multinomial logit in z_n

Axes: n people, q classes, k coefficients per class, c membership columns, s starts, m = q * s
coefficient vectors, p parameters: every beta_q, then the gamma_q of classes 2 onwards.
The information is that of Louis (1982), J. R. Stat. Soc. B 44, 226-233.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Ints
from preflab.mixture.membership import Membership, priors, softmax_in_place
from preflab.numerics.parallel import map_blocks


class Block(Protocol):
    """The model inside a class, for a block of people small enough to stay in cache."""

    @property
    def people(self) -> Ints: ...

    def log_likelihood(self, beta_km: Floats) -> tuple[Floats, Any]:
        """log L_n (n, m), and working values for one call of either method below."""

    def gradient(self, working: Any, weights_nm: Floats) -> Floats:
        """The weighted sum of people's scores (k, m)."""

    def derivatives(self, working: Any, weights_nm: Floats) -> tuple[Floats, Floats]:
        """People's own scores (n, m, k), and the weighted sum of their information (m, k, k)."""


@dataclass(frozen=True)
class Derivatives:
    log_likelihood: float
    gradient_p: Floats
    information_pp: Floats
    score_products_pp: Floats  # summed over people: the filling of the clustered sandwich
    posterior_nq: Floats
    scores_np: Floats | None = None  # each person's, weighted, if the Mixture keeps them


@dataclass(frozen=True)
class Mixture:
    blocks: Sequence[Block]
    coefficients: int
    classes: int
    membership: Membership
    weights_n: Floats
    progress: Progress = SILENT  # only to notice Cancel inside a long evaluation
    batch: int = 0  # the most starts to evaluate at once, where each takes much memory
    keeps_scores: bool = False
    _last: dict[bytes, Derivatives] = field(default_factory=dict, init=False, compare=False)

    def unpack(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        """beta (k, q, s), and gamma (c, q, s) with the first class's zeros."""
        starts, split = len(theta_sp), self.classes * self.coefficients
        gamma_sqc = np.zeros((starts, self.classes, self.membership.scaled_nc.shape[1]))
        gamma_sqc[:, 1:] = theta_sp[:, split:].reshape(gamma_sqc[:, 1:].shape)
        beta_sqk = theta_sp[:, :split].reshape(starts, self.classes, -1)
        return np.ascontiguousarray(beta_sqk.T), np.ascontiguousarray(gamma_sqc.T)

    @staticmethod
    def pack(beta_kqs: Floats, gamma_cqs: Floats) -> Floats:
        starts = beta_kqs.shape[2]
        return np.hstack([beta_kqs.T.reshape(starts, -1), gamma_cqs[:, 1:].T.reshape(starts, -1)])

    def units(self, theta_sp: Floats) -> Floats:
        """For a search (see `optimise.Units`): less is known of a small class."""
        by_class_sq = self.membership.class_units(theta_sp[:, self.classes * self.coefficients :])
        of_gamma_sp = np.repeat(by_class_sq[:, 1:], self.membership.scaled_nc.shape[1], axis=1)
        return np.hstack([np.repeat(by_class_sq, self.coefficients, axis=1), of_gamma_sp])

    def _posterior(
        self, block: Block, beta_kqs: Floats, gamma_cqs: Floats
    ) -> tuple[Floats, Floats, Floats, Any]:
        self.progress.check()
        logs_nm, working = block.log_likelihood(beta_kqs.reshape(self.coefficients, -1))
        prior_nqs, log_prior_nqs = priors(self.membership.scaled_nc[block.people], gamma_cqs)
        posterior_nqs = logs_nm.reshape(-1, *beta_kqs.shape[1:])
        posterior_nqs += log_prior_nqs.astype(logs_nm.dtype, copy=False)
        return softmax_in_place(posterior_nqs), posterior_nqs, prior_nqs, working

    def evaluate(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        if 0 < self.batch < len(theta_sp):
            batches = np.array_split(theta_sp, -(-len(theta_sp) // self.batch))
            # A single block leaves the threads free for the batches.
            each = map_blocks if len(self.blocks) == 1 else map
            values, gradients = zip(*each(self.evaluate, batches), strict=True)
            return np.concatenate(values), np.concatenate(gradients)
        beta_kqs, gamma_cqs = self.unpack(theta_sp)

        def one(block: Block) -> tuple[Floats, Floats, Floats]:
            logs_ns, posterior_nqs, prior_nqs, working = self._posterior(block, beta_kqs, gamma_cqs)
            weights_n, z_nc = self.weights_n[block.people], self.membership.scaled_nc[block.people]
            weighted_nm = posterior_nqs.reshape(len(weights_n), -1)
            weighted_nm *= weights_n[:, None].astype(weighted_nm.dtype)
            z_cn = z_nc.T * weights_n
            z_cn = z_cn if len(prior_nqs) > 1 else z_cn.sum(axis=1, keepdims=True)
            gamma_cm = z_nc.T @ weighted_nm - z_cn @ prior_nqs.reshape(len(prior_nqs), -1)
            return weights_n @ logs_ns, block.gradient(working, weighted_nm), gamma_cm

        return self._summed(one, beta_kqs, gamma_cqs)

    def evaluate_weighted(self, theta_sp: Floats, weights_ns: Floats) -> tuple[Floats, Floats]:
        """Each point with weights of its own, as in the splits of a cross-validation."""
        beta_kqs, gamma_cqs = self.unpack(theta_sp)

        def one(block: Block) -> tuple[Floats, Floats, Floats]:
            logs_ns, weighted_nqs, prior_nqs, working = self._posterior(block, beta_kqs, gamma_cqs)
            own_ns, z_nc = weights_ns[block.people], self.membership.scaled_nc[block.people]
            weighted_nqs *= own_ns[:, None]
            weighted_nm = weighted_nqs.reshape(len(z_nc), -1)
            if len(prior_nqs) > 1:
                expected_cm = z_nc.T @ (prior_nqs * own_ns[:, None]).reshape(len(z_nc), -1)
            else:
                expected_cm = (prior_nqs * (z_nc.T @ own_ns)[:, None]).reshape(z_nc.shape[1], -1)
            value_s = np.einsum("ns,ns->s", own_ns, logs_ns)
            return value_s, block.gradient(working, weighted_nm), z_nc.T @ weighted_nm - expected_cm

        return self._summed(one, beta_kqs, gamma_cqs)

    def _summed(
        self,
        one: Callable[[Block], tuple[Floats, Floats, Floats]],
        beta_kqs: Floats,
        gamma_cqs: Floats,
    ) -> tuple[Floats, Floats]:
        parts = zip(*map_blocks(one, self.blocks), strict=True)
        value_s, beta_km, gamma_cm = (np.sum(part, axis=0, dtype=float) for part in parts)
        gradient_sp = self.pack(
            np.reshape(beta_km, beta_kqs.shape), np.reshape(gamma_cm, gamma_cqs.shape)
        )
        return value_s, gradient_sp

    def curvature(self, theta_p: Floats) -> tuple[float, Floats, Floats]:
        found = self.derivatives_at(theta_p)
        return found.log_likelihood, found.gradient_p, found.information_pp

    def posterior(self, theta_p: Floats) -> Floats:
        """(n, q)."""
        return self.by_person(theta_p[None])[1][:, :, 0]

    def by_person(self, theta_sp: Floats) -> tuple[Floats, Floats]:
        """Log-likelihoods (n, s) and posteriors (n, q, s); zeros for people in no block."""
        shape = len(self.weights_n), self.classes, len(theta_sp)
        logs_ns, posterior_nqs = np.zeros(shape[::2]), np.zeros(shape)
        for block in self.blocks:
            found = self._posterior(block, *self.unpack(theta_sp))
            logs_ns[block.people], posterior_nqs[block.people] = found[:2]
        return logs_ns, posterior_nqs

    def derivatives_at(self, theta_p: Floats) -> Derivatives:
        """The last point is remembered, since a maximum is examined again for its report."""
        if (found := self._last.get(theta_p.tobytes())) is None:
            self._last.clear()
            found = self._last[theta_p.tobytes()] = self._derivatives_of_all(theta_p)
        return found

    def _derivatives_of_all(self, theta_p: Floats) -> Derivatives:
        size = len(theta_p)
        value, gradient_p = 0.0, np.zeros(size)
        information_pp, products_pp = np.zeros((2, size, size))
        posterior_nq = np.empty((len(self.weights_n), self.classes))
        scores_np = np.empty((len(self.weights_n), size)) if self.keeps_scores else None
        beta_kq1, gamma_cq1 = self.unpack(theta_p[None])
        parts = map_blocks(
            lambda b: self._derivatives_of_block(b, beta_kq1, gamma_cq1), self.blocks
        )
        for block, part in zip(self.blocks, parts, strict=True):
            value += part.log_likelihood
            gradient_p += part.gradient_p
            information_pp += part.information_pp
            products_pp += part.score_products_pp
            posterior_nq[block.people] = part.posterior_nq
            if scores_np is not None:
                scores_np[block.people] = part.scores_np
        return Derivatives(value, gradient_p, information_pp, products_pp, posterior_nq, scores_np)

    def _derivatives_of_block(
        self, block: Block, beta_kq1: Floats, gamma_cq1: Floats
    ) -> Derivatives:
        logs_n1, posterior_nq1, prior_nq1, working = self._posterior(block, beta_kq1, gamma_cq1)
        w_n1, z_nc = self.weights_n[block.people, None], self.membership.scaled_nc[block.people]
        posterior_nq = posterior_nq1[:, :, 0]
        prior_nq = np.broadcast_to(prior_nq1[:, :, 0], posterior_nq.shape)
        scores_nqk, information_qkk = block.derivatives(working, w_n1 * posterior_nq)

        def by_class(values_nq: Floats) -> Floats:
            return (values_nq[:, 1:, None] * z_nc[:, None]).reshape(len(z_nc), -1)

        # The information is that with the classes known, less the variance of the score over them.
        # The prior's own part of the score is the same in every class, so it has no variance.
        expected_nb = (posterior_nq[:, :, None] * scores_nqk).reshape(len(z_nc), -1)
        posterior_ng, prior_ng = by_class(posterior_nq), by_class(prior_nq)
        expected_np = np.hstack([expected_nb, posterior_ng])
        information_pp = (w_n1 * expected_np).T @ expected_np
        split, k, c = expected_nb.shape[1], self.coefficients, z_nc.shape[1]
        information_pp[split:, split:] -= (w_n1 * prior_ng).T @ prior_ng
        for q in range(self.classes):
            own, gamma = slice(q * k, q * k + k), slice(split + q * c - c, split + q * c)
            weighted_kn = (w_n1 * expected_nb[:, own]).T
            information_pp[own, own] += information_qkk[q] - weighted_kn @ scores_nqk[:, q]
            if q:
                information_pp[own, gamma] -= weighted_kn @ z_nc
                information_pp[gamma, own] = information_pp[own, gamma].T
                gap_n1 = w_n1 * (prior_nq - posterior_nq)[:, q, None]
                information_pp[gamma, gamma] += (gap_n1 * z_nc).T @ z_nc
        scores_np = w_n1 * np.hstack([expected_nb, posterior_ng - prior_ng])
        return Derivatives(
            float(w_n1[:, 0] @ logs_n1[:, 0]),
            scores_np.sum(axis=0),
            information_pp,
            scores_np.T @ scores_np,
            posterior_nq,
            scores_np,
        )
