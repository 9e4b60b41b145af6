"""Metropolis moves of the half-t model's population that carry everyone's weights along.

Given the weights of many people the population is nearly fixed, so Gibbs draws of it creep wherever
each person's choices say little. These moves hold people's standing in the population instead. Each
has determinant 1 in eta and leaves its density as it was (Liu and Sabatti 2000, Biometrika 87,
353-369), so only the choices and the prior of `half_t` decide.

Axes: c chains, k coefficients, a and b two random halves of them, h a move's own coordinates.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from preflab.choice.bayes.langevin import Langevin, drift, whitener
from preflab.core.record import Bools, Floats

DEGREES = 4


@dataclass(frozen=True)
class Hyperparameters:
    mu_ck1: Floats
    xi_ck1: Floats
    precision_ckk: Floats  # of eta

    def log_prior(self, prior_h1: Floats) -> Floats:
        """(c, 1), without the determinant of the precision, which no move changes."""
        theta_ch1 = np.concatenate([self.mu_ck1, self.xi_ck1], axis=1)
        trace_c1 = np.einsum("ckk->c", self.precision_ckk)[:, None]
        return -((prior_h1 * theta_ch1**2).sum(axis=1) + DEGREES * trace_c1) / 2

    def sheared(self, added_ckk: Floats) -> "Hyperparameters":
        """For eta plus this matrix times eta. Its square must be zero."""
        back_ckk = np.eye(added_ckk.shape[1]) - added_ckk
        return replace(self, precision_ckk=back_ckk.mT @ self.precision_ckk @ back_ckk)

    def where(self, taken_c1: Bools, other: "Hyperparameters") -> "Hyperparameters":
        pairs = zip(vars(other).values(), vars(self).values(), strict=True)
        return Hyperparameters(*(np.where(taken_c1[:, None], new, old) for new, old in pairs))


@dataclass(frozen=True)
class Standing:
    """Where the chains are. A matrix marked 'with 1' has a last row or column for a constant."""

    now: Hyperparameters
    products_ckk: Floats  # of eta with 1, summed over people
    slopes_ckk: Floats  # each person's scores in beta times their eta with 1, summed likewise
    information_kk: Floats  # a typical person's, which only shapes the proposals
    prior_h1: Floats  # the prior precision of mu, then of xi


class Move(Protocol):
    proposed: Hyperparameters
    added_ckk: Floats | None  # to the identity, in the map of eta

    def __init__(self, at: Standing, length_1: Floats, random: np.random.Generator) -> None: ...

    def log_odds(self, slopes_ckk: Floats) -> Floats:
        """(c, 1): of the way back against the way there, given the new scores times the old eta."""


def _halves(size: int, random: np.random.Generator) -> list[Floats]:
    return np.split(np.eye(size)[random.permutation(size)], [(size + 1) // 2])


class Stretch:
    """A step in mu and xi together."""

    added_ckk: Floats | None = None

    def __init__(self, at: Standing, length_1: Floats, random: np.random.Generator) -> None:
        size, self._prior_h1 = len(at.information_kk), at.prior_h1
        order_h = np.append(np.full(size, size), np.arange(size))
        information_hh = np.tile(at.information_kk, (2, 2))
        precision_chh = information_hh * at.products_ckk[:, order_h[:, None], order_h]
        self._whitener_chh = whitener(precision_chh + np.diag(at.prior_h1[:, 0]))
        self._step = Langevin.of(self._slope(at.now, at.slopes_ckk), length_1, random)
        move_ch1 = self._whitener_chh.mT @ self._step.move_ckn
        mu_ck1, xi_ck1 = at.now.mu_ck1 + move_ch1[:, :size], at.now.xi_ck1 + move_ch1[:, size:]
        self.proposed = replace(at.now, mu_ck1=mu_ck1, xi_ck1=xi_ck1)

    def _slope(self, own: Hyperparameters, slopes_ckk: Floats) -> Floats:
        in_xi_ck1 = slopes_ckk.diagonal(axis1=1, axis2=2)[:, :, None]
        slope_ch1 = np.concatenate([slopes_ckk[:, :, -1:], in_xi_ck1], axis=1)
        theta_ch1 = np.concatenate([own.mu_ck1, own.xi_ck1], axis=1)
        return self._whitener_chh @ (slope_ch1 - self._prior_h1 * theta_ch1)

    def log_odds(self, slopes_ckk: Floats) -> Floats:
        return self._step.log_odds(self._slope(self.proposed, slopes_ckk))


class Shear:
    """A step in the correlations: eta_a becomes eta_a + C eta_b.

    The Wishart prior of the precision P is exactly normal in C, and the likelihood nearly so. The
    curvature, nu P_aa (x) I + information_aa (x) sum eta_b eta_b', is the same after the move.
    """

    def __init__(self, at: Standing, length_1: Floats, random: np.random.Generator) -> None:
        now, (half_ak, half_bk) = at.now, _halves(len(at.information_kk), random)
        white_cak = whitener(DEGREES * half_ak @ now.precision_ckk @ half_ak.T) @ half_ak
        in_beta_cak = white_cak * now.xi_ck1.mT
        known_ca, axes_caa = np.linalg.eigh(in_beta_cak @ at.information_kk @ in_beta_cak.mT)
        spread_cb, axes_cbb = np.linalg.eigh(half_bk @ at.products_ckk[:, :-1, :-1] @ half_bk.T)
        self._rows_cak, self._columns_ckb = axes_caa.mT @ white_cak, half_bk.T @ axes_cbb
        self._scale_cab = 1 / np.sqrt(1 + np.abs(known_ca[:, :, None] * spread_cb[:, None]))
        self._step = Langevin.of(self._slope(now, at.slopes_ckk), length_1, random)
        move_cab = self._scale_cab * self._step.move_ckn.reshape(self._scale_cab.shape)
        added_ckk = self._rows_cak.mT @ move_cab @ self._columns_ckb.mT
        self.added_ckk: Floats | None = added_ckk
        self.proposed = now.sheared(added_ckk)

    def _slope(self, own: Hyperparameters, slopes_ckk: Floats) -> Floats:
        slope_ckk = own.xi_ck1 * slopes_ckk[:, :, :-1] + DEGREES * own.precision_ckk
        slope_cab = self._scale_cab * (self._rows_cak @ slope_ckk @ self._columns_ckb)
        return slope_cab.reshape(len(slope_cab), -1, 1)

    def log_odds(self, slopes_ckk: Floats) -> Floats:
        return self._step.log_odds(self._slope(self.proposed, slopes_ckk))


class ResidualStretch:
    """A step in how much of beta_a the other half does not explain, as where people form classes.

    With eta_a = M eta_b + r, it multiplies xi_a by s and divides M by s, so that only r's part of
    beta_a changes. In log s the Jacobian is s^(1 - b). The curvature differs at the two ends.
    """

    def __init__(self, at: Standing, length_1: Floats, random: np.random.Generator) -> None:
        now, (half_ak, half_bk) = at.now, _halves(len(at.information_kk), random)
        rows_cak = half_ak @ now.precision_ckk
        own_caa = rows_cak @ half_ak.T
        explained_cak = -np.linalg.solve(own_caa, rows_cak @ half_bk.T) @ half_bk
        self._half_ak, self._residual_cak = half_ak, half_ak - explained_cak
        products_caa = self._residual_cak @ at.products_ckk[:, :-1, :-1] @ self._residual_cak.mT
        self._information_caa = half_ak @ at.information_kk @ half_ak.T * products_caa
        self._explained_caa = DEGREES * own_caa * (explained_cak @ explained_cak.mT)
        self._prior_a1 = half_ak @ at.prior_h1[len(at.information_kk) :]
        self._xi_ca1, self._others = half_ak @ now.xi_ck1, len(half_bk)

        self._before_caa, slope_ca1 = self._shape(np.ones_like(self._xi_ca1), at.slopes_ckk)
        self._step = Langevin.of(slope_ca1, length_1, random)
        self._log_ca1 = self._before_caa.mT @ self._step.move_ckn
        added_ckk = half_ak.T @ (np.expm1(-self._log_ca1) * explained_cak)
        self.added_ckk: Floats | None = added_ckk
        xi_ck1 = now.xi_ck1 * np.exp(half_ak.T @ self._log_ca1)
        self.proposed = replace(now.sheared(added_ckk), xi_ck1=xi_ck1)

    def _shape(self, factor_ca1: Floats, slopes_ckk: Floats) -> tuple[Floats, Floats]:
        """The whitener of log s, and the slope in its coordinates."""
        xi_ca1 = self._xi_ca1 * factor_ca1
        of_prior_aa = np.eye(len(self._half_ak)) * 2 * (self._others + 1)
        whitener_caa = whitener(xi_ca1 * self._information_caa * xi_ca1.mT + of_prior_aa)
        along_ca = np.vecdot(self._half_ak @ slopes_ckk[:, :, :-1], self._residual_cak)
        slope_ca1 = xi_ca1 * along_ca[:, :, None] - self._prior_a1 * xi_ca1**2 + 1 - self._others
        slope_ca1 += self._explained_caa @ (1 / factor_ca1) / factor_ca1
        return whitener_caa, whitener_caa @ slope_ca1

    def log_odds(self, slopes_ckk: Floats) -> Floats:
        after_caa, slope_ca1 = self._shape(np.exp(self._log_ca1), slopes_ckk)
        length_1 = self._step.length_n
        back_ca1 = np.linalg.solve(after_caa.mT, self._log_ca1) + drift(length_1) * slope_ca1
        widths_ca = np.einsum("caa->ca", self._before_caa) / np.einsum("caa->ca", after_caa)
        terms_ca1 = (self._step.noise_ckn**2 - (back_ca1 / length_1) ** 2) / 2
        terms_ca1 += np.log(widths_ca)[:, :, None] + (1 - self._others) * self._log_ca1
        return np.asarray(terms_ca1.sum(axis=1))
