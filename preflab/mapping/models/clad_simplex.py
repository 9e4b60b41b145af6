"""The simplex method for `clad`: choose an edge, search along it, pivot.

Axes: d distinct rows, k terms, s sets of weights, m the nearest kinks along an edge.
"""

from typing import NamedTuple

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints

TINY = 1e-6  # the size of the changes to the slopes that leave only one minimum
_LEVEL = 1e-10  # an edge that falls by less than this does not fall
_PARALLEL = 1e-9  # a row whose fit changes by less than this along an edge is never reached


class Kinks(NamedTuple):
    """The piecewise linear objective, before weighting."""

    z_dk: Floats
    z_kd: Floats  # the same, transposed in memory
    y_d: Floats
    turn_d: Floats  # how far the slope turns at a row's kink
    censored_d: Floats  # the residual below which a row is predicted above the ceiling


class _Edge(NamedTuple):
    """It raises or lowers the fit at one row of the basis, and keeps it at the rest."""

    leaving_s: Ints  # that row's place in the basis
    sign_s: Floats
    slope_s: Floats  # of the objective


class Simplex:
    """Each set of weights' present basis. Those that have reached their minimum drop out."""

    def __init__(self, kinks: Kinks, basis_sk: Ints, weights_sd: Floats) -> None:
        self._kinks = kinks
        self._basis_sk, self._each_s = basis_sk.copy(), np.arange(len(basis_sk))
        self._inverse_skk = np.linalg.inv(kinks.z_dk[basis_sk])
        self._turn_sd = weights_sd * kinks.turn_d
        # An infinite residual takes a row out of the search: it is in the basis, or has no weight.
        beta_sk = np.matvec(self._inverse_skk, kinks.y_d[basis_sk])
        self._residuals_sd = np.where(weights_sd > 0, kinks.y_d - beta_sk @ kinks.z_kd, np.inf)
        self._residuals_sd[self._each_s[:, None], basis_sk] = np.inf
        self._gradient_sk = (self._turn_sd * (self._residuals_sd < 0) - weights_sd) @ kinks.z_dk

    def descend(self, *, censored: bool, progress: Progress) -> Ints:
        """The bases from which no edge falls."""
        ends_sk, live_s = self._basis_sk.copy(), self._each_s
        for _ in range(200 + 50 * ends_sk.shape[1]):
            progress.check()
            edge, going_s = self._steepest_edge(censored)
            if not going_s.all():
                ends_sk[live_s] = self._basis_sk
                if not going_s.any():
                    break
                live_s, edge = live_s[going_s], _Edge._make(part[going_s] for part in edge)
                self._keep(going_s)
            self._pivot(edge.leaving_s, self._search_along(edge))
        ends_sk[live_s] = self._basis_sk
        return ends_sk

    def _keep(self, going_s: Ints) -> None:
        self._basis_sk, self._inverse_skk = self._basis_sk[going_s], self._inverse_skk[going_s]
        self._turn_sd, self._residuals_sd = self._turn_sd[going_s], self._residuals_sd[going_s]
        self._gradient_sk = self._gradient_sk[going_s]
        self._each_s = self._each_s[: len(self._basis_sk)]

    def _steepest_edge(self, censored: bool) -> tuple[_Edge, Ints]:
        """And whether it falls at all."""
        each_s, inverse_skk, pull_sk = self._each_s, self._inverse_skk, self._gradient_sk
        if censored:
            censored_sd = self._turn_sd * (self._residuals_sd < self._kinks.censored_d)
            pull_sk = pull_sk - censored_sd @ self._kinks.z_dk * ((1 - TINY) / 2)
        own_sk = np.vecmat(pull_sk, inverse_skk)
        rising_sk = own_sk + self._turn_sd[each_s[:, None], self._basis_sk]
        slope_sk = np.minimum(rising_sk, -own_sk)
        steepness_sk = slope_sk / np.sqrt(np.einsum("sij,sij->sj", inverse_skk, inverse_skk))
        leaving_s = steepness_sk.argmin(axis=1)
        sign_s = np.where(rising_sk[each_s, leaving_s] < 0, 1.0, -1.0)
        edge = _Edge(leaving_s, sign_s, slope_sk[each_s, leaving_s])
        return edge, steepness_sk[each_s, leaving_s] < -_LEVEL

    def _search_along(self, edge: _Edge) -> Ints:
        """Go past kink after kink until the slope turns upwards. That kink's row is returned."""
        each_s, turn_sd, residuals_sd = self._each_s, self._turn_sd, self._residuals_sd
        z_dk, (leaving_s, sign_s, slope_s) = self._kinks.z_dk, edge
        reach = min(len(z_dk), max(16, len(z_dk) // 48))  # more kinks are seldom passed
        rate_sd = (self._inverse_skk[each_s, :, leaving_s] * sign_s[:, None]) @ self._kinks.z_kd
        kinks_sm = _nearest_kinks(rate_sd, residuals_sd, reach)
        cells_sm = kinks_sm + len(z_dk) * each_s[:, None]
        rate_sm, gap_sm = rate_sd.take(cells_sm), residuals_sd.take(cells_sm)
        ahead_sm = (np.signbit(rate_sm) == np.signbit(gap_sm)) & np.isfinite(gap_sm)
        real_sm = ahead_sm & (np.abs(rate_sm) > _PARALLEL)
        turn_sm = turn_sd.take(cells_sm) * real_sm * rate_sm
        falling_sm = np.abs(turn_sm).cumsum(axis=1) < -slope_s[:, None]
        last_s = reach - 1 - real_sm[:, ::-1].argmax(axis=1)
        stop_s = np.minimum(falling_sm.sum(axis=1), last_s)
        entering_s, old_s = kinks_sm[each_s, stop_s], self._basis_sk[each_s, leaving_s]
        if (stuck_s := ~real_sm[each_s, stop_s]).any():  # only through rounding: end here
            turn_sd[stuck_s], self._gradient_sk[stuck_s], sign_s[stuck_s] = 0, 0, -1
            entering_s[stuck_s], stop_s[stuck_s] = old_s[stuck_s], 0
            gap_sm[stuck_s], rate_sm[stuck_s], turn_sm[stuck_s] = 1e-12, 1, 0

        length_s = gap_sm[each_s, stop_s] / rate_sm[each_s, stop_s]
        rate_sd *= length_s[:, None]
        residuals_sd -= rate_sd
        old_turn_s = turn_sd[each_s, old_s]
        residuals_sd[each_s, old_s] = np.where(old_turn_s > 0, -sign_s * length_s, np.inf)
        residuals_sd[each_s, entering_s] = np.inf

        # Each row that was passed turns the gradient. A row of the basis counts as above the fit.
        passed_sm = np.arange(reach) < stop_s[:, None] + (rate_sm < 0)
        change_sm = turn_sm * passed_sm / np.maximum(np.abs(rate_sm), 1e-300)
        self._gradient_sk += np.vecmat(change_sm, z_dk[kinks_sm])
        self._gradient_sk += (old_turn_s * (sign_s > 0))[:, None] * z_dk[old_s]
        return entering_s

    def _pivot(self, leaving_s: Ints, entering_s: Ints) -> None:
        """Swap one row of the basis, updating its inverse by the Sherman–Morrison formula."""
        each_s, inverse_skk = self._each_s, self._inverse_skk
        row_sk = np.vecmat(self._kinks.z_dk[entering_s], inverse_skk)
        edge_sk = inverse_skk[each_s, :, leaving_s] / row_sk[each_s, leaving_s, None]
        row_sk[each_s, leaving_s] -= 1
        inverse_skk -= edge_sk[:, :, None] * row_sk[:, None]
        self._basis_sk[each_s, leaving_s] = entering_s


def _nearest_kinks(rate_sd: Floats, residuals_sd: Floats, count: int) -> Ints:
    """The rows whose residuals reach zero soonest, in that order.

    Each row's number rides in the last bits of its key: sorting numbers is several times quicker
    than finding their order.
    """
    distinct = rate_sd.shape[1]
    mask = (1 << distinct.bit_length()) - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        keys_sd = (rate_sd / residuals_sd).view(np.int64)
    keys_sd &= ~mask
    keys_sd |= np.arange(distinct)
    keys_sd.partition(distinct - count, axis=1)
    return np.sort(keys_sd[:, distinct - count :], axis=1)[:, ::-1] & mask
