"""Powell's censored least absolute deviations: minimise sum |y - min(ceiling, x'b)|.

Powell (1984), J. Econometrics 25, 303-325. The objective is piecewise linear, so a minimum passes
through k rows. The simplex method moves from one such basis to a better one, for many sets of
weights at once, in two stages:

1. Rows at the ceiling cost nothing above it, and other rows cost |y - x'b|. That is convex, so
   its minimum does not depend on the start, and a split may start from the full sample's.
2. From there, a row below the ceiling stops pulling while it is predicted above it. Every step
   lowers Powell's objective, until no edge does.

Axes: d distinct rows, k terms, s sets of weights.
"""

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints
from preflab.mapping.models.clad_simplex import TINY, Kinks, Simplex
from preflab.mapping.models.distinct_rows import Estimated, Rows, Unfit
from preflab.mapping.models.prediction import Part
from preflab.mapping.models.single_equation import enough_below
from preflab.numerics.inference import Estimates
from preflab.numerics.optimise import Optimum
from preflab.numerics.parallel import map_blocks

STARTS = 24


class Clad:
    def __init__(self, rows: Rows, progress: Progress, *, bootstrap: int, seed: int) -> None:
        enough_below(rows)
        self.parts = (Part(group="", columns=rows.basis.columns),)
        self._rows, self._bootstrap, self._seed = rows, bootstrap, seed
        self._z_dk = z_dk = rows.basis.z_dk
        self._z_kd = np.ascontiguousarray(z_dk.T)
        # Measured from the ceiling. Questionnaire data are full of ties, on which the simplex
        # method stalls; a minute nudge that depends only on the row itself breaks them.
        self._exact_d = (rows.y_d - rows.scale.ceiling) / rows.scale.unit
        phase_d = z_dk @ np.sqrt(np.arange(len(z_dk.T)) * 97 + 101) + 53 * self._exact_d
        if rows.answers_d5 is not None:  # two states can have one index
            phase_d += rows.answers_d5 @ np.sqrt([2, 3, 5, 7, 11])
        self._y_d = self._exact_d + 1e-8 * np.sin(phase_d)
        self._nudge_d = 1 + TINY * np.cos(1.7 * phase_d)
        below_d = self._exact_d < 0
        turn_d = np.where(below_d, 2, 1 + TINY)
        censored_d = np.where(below_d, self._exact_d + TINY, -np.inf)
        self._problem = Kinks(z_dk, self._z_kd, self._y_d, turn_d, censored_d)
        self._start_k = self._descend(self._first_basis(), rows.count_d[None], 1, progress)[0]

    def _first_basis(self) -> Ints:
        """Independent rows that lie near the least-squares fit."""
        z_dk, count_d = self._z_dk, self._rows.count_d
        residuals_d = self._y_d - z_dk @ ((count_d * self._y_d) @ z_dk / count_d.sum())
        rest_dk, chosen = z_dk / (np.abs(residuals_d)[:, None] + 0.01), []
        for _ in z_dk.T:
            chosen.append(int(np.vecdot(rest_dk, rest_dk).argmax()))
            unit_k = rest_dk[chosen[-1]] / np.linalg.norm(rest_dk[chosen[-1]])
            rest_dk = rest_dk - np.outer(rest_dk @ unit_k, unit_k)
        return np.array([chosen])

    def _descend(self, basis_sk: Ints, weights_sd: Floats, stage: int, progress: Progress) -> Ints:
        simplex = Simplex(self._problem, basis_sk, weights_sd * self._nudge_d)
        return simplex.descend(censored=stage == 2, progress=progress)

    def _minimise(self, weights_sd: Floats, progress: Progress) -> Ints:
        basis_sk = self._descend(
            np.tile(self._start_k, (len(weights_sd), 1)), weights_sd, 1, progress
        )
        return self._descend(basis_sk, weights_sd, 2, progress)

    def _through(self, basis_sk: Ints) -> Floats:
        return np.linalg.solve(self._z_dk[basis_sk], self._exact_d[basis_sk][:, :, None])[:, :, 0]

    def _natural(self, beta_sk: Floats) -> Floats:
        natural_sk = self._rows.scale.unit * beta_sk @ self._rows.basis.to_natural_kk.T
        natural_sk[:, 0] += self._rows.scale.ceiling
        return natural_sk

    def refit(self, weights_sd: Floats, progress: Progress) -> Floats:
        basis_sk = self._minimise(weights_sd, progress)
        beta_sk = self._through(basis_sk)
        informative_s = np.vecdot(weights_sd, beta_sk @ self._z_kd < -TINY) > beta_sk.shape[1]
        own_s = np.take_along_axis(weights_sd, basis_sk, axis=1).all(axis=1)
        return np.where((informative_s & own_s)[:, None], self._natural(beta_sk), np.nan)

    def estimate(self, progress: Progress) -> Estimated:
        rows = self._rows
        beta_k, objective = self._search(progress.part(0, 0.3))
        free_d = rows.count_d * (self._z_dk @ beta_k < -TINY)
        if free_d.sum() <= len(beta_k):
            share = rows.count_d[rows.below :].sum() / rows.count_d.sum()
            raise Unfit(
                f"{share:.0%} of the rows are at the ceiling, and the predictors find almost "
                "nobody whose median is below it."
            )
        draws_sk = self._draws(progress.part(0.3, 1))
        draws_sk = draws_sk[~np.isnan(draws_sk[:, 0])]
        # Only rows that are predicted at or below the ceiling say anything about a coefficient.
        telling_d = rows.count_d * (self._z_dk @ beta_k < TINY)
        telling_d[rows.below :] = free_d[rows.below :]
        shape = Estimates.at(Optimum(beta_k, 0, rows.basis.products(telling_d[None])[0], True, 0))
        estimates = shape.derive(self._natural(beta_k[None])[0], rows.basis.to_natural_kk)
        covariance_kk = np.zeros_like(estimates.covariance_pp)
        if len(draws_sk) > 1:
            covariance_kk = np.atleast_2d(np.cov(draws_sk.T))
        details = {"objective": np.array([objective]), "draws": np.array([float(len(draws_sk))])}
        estimates = estimates.replace(covariance_pp=covariance_kk)
        return Estimated(estimates, None, np.nan, len(beta_k), details=details)

    def _search(self, progress: Progress) -> tuple[Floats, float]:
        """The lowest of the minima that are reached from fits to randomly tilted weights."""
        rows, random = self._rows, np.random.default_rng([self._seed, 3])
        tilted_sd = rows.count_d * random.exponential(size=(STARTS, len(rows.y_d)))
        tilted_sd[:, rows.below :] *= np.exp(random.uniform(-1.5, 1.5, (STARTS, 1)))
        tilted_sd[0] = rows.count_d

        def from_starts(block: slice) -> Floats:
            basis_sk = self._minimise(tilted_sd[block], progress)
            count_sd = np.tile(rows.count_d, (len(basis_sk), 1))
            return self._through(self._descend(basis_sk, count_sd, 2, progress))

        beta_sk = np.vstack(list(map_blocks(from_starts, rows.blocks(STARTS))))
        losses_s = np.abs(self._exact_d - np.minimum(beta_sk @ self._z_kd, 0)) @ rows.count_d
        best = int(np.argmax(losses_s <= losses_s.min() * (1 + 1e-10)))
        return beta_sk[best], float(losses_s[best] * rows.scale.unit)

    def _draws(self, progress: Progress) -> Floats:
        """Coefficients in bootstrap samples of whole patients."""
        rows, patients = self._rows, self._rows.patients

        def weights(number: int) -> Floats:
            drawn = np.random.default_rng([self._seed, 4, number]).integers(patients, size=patients)
            times_n = np.bincount(drawn, minlength=patients)[rows.patient_n]
            return np.bincount(rows.group_n, times_n, len(rows.y_d)).astype(float)

        def draw(block: slice) -> Floats:
            return self.refit(np.array([*map(weights, range(block.start, block.stop))]), progress)

        found: list[Floats] = [np.empty((0, rows.basis.size))]
        blocks = rows.blocks(self._bootstrap)
        for draws_sk in map_blocks(draw, blocks):
            found.append(draws_sk)
            progress.update((len(found) - 1) / len(blocks))
        return np.vstack(found)
