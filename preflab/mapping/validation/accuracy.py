"""How near predictions come to the observed index. Axes: s samples, h their rows, m measures."""

import numpy as np

from preflab.core.record import Floats, Ints, Record
from preflab.mapping.data.index_limits import IndexScale
from preflab.numerics.inference import Z95

MEASURES = {
    "r1": "R¹",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "mean_error": "Mean error",
    "impossible": "Impossible",
}
R2 = list(MEASURES).index("r2")
BOOTSTRAP = 500


def measures(y_sh: Floats, predicted_sh: Floats, weights_sh: Floats, scale: IndexScale) -> Floats:
    """Huang's (4) and (5) and the rest (s, m), with predictions capped at the ceiling.

    Each sample is compared with its own mean. NaN if it was not predicted, or does not vary.
    """
    with np.errstate(all="ignore"):
        share_sh = weights_sh / weights_sh.sum(axis=1, keepdims=True)
        error_sh = np.minimum(predicted_sh, scale.ceiling) - y_sh
        spread_sh = y_sh - np.vecdot(share_sh, y_sh)[:, None]
        absolute_s, square_s = (np.vecdot(share_sh, e) for e in (np.abs(error_sh), error_sh**2))
        variance_s, slack = np.vecdot(share_sh, spread_sh**2), 1e-9 * scale.unit
        beyond_sh = (predicted_sh > scale.ceiling + slack) | (predicted_sh < scale.floor - slack)
        values_sm = np.column_stack(
            [
                1 - absolute_s / np.vecdot(share_sh, np.abs(spread_sh)),
                1 - square_s / variance_s,
                absolute_s,
                np.sqrt(square_s),
                np.vecdot(share_sh, error_sh),
                np.vecdot(share_sh, beyond_sh),
            ]
        )
    sound_s = np.isfinite(values_sm).all(axis=1) & (variance_s > slack**2)
    return np.where(sound_s[:, None], values_sm, np.nan)


class Validated(Record):
    """Accuracy on patients who had no part in the fit."""

    centre_m: Floats
    sd_m: Floats
    by_split_sm: Floats  # NaN for a split that failed; empty if the predictions were pooled
    tried: int
    failed: int

    def interval(self) -> tuple[Floats, Floats]:
        return self.centre_m - Z95 * self.sd_m, self.centre_m + Z95 * self.sd_m

    @staticmethod
    def over_splits(by_split_sm: Floats) -> "Validated":
        centre_m, sd_m = _mean_and_sd(by_split_sm)
        tried, failed = len(by_split_sm), int(np.isnan(by_split_sm[:, 0]).sum())
        return Validated(
            centre_m=centre_m, sd_m=sd_m, by_split_sm=by_split_sm, tried=tried, failed=failed
        )

    @staticmethod
    def pooled(
        y_n: Floats, predicted_n: Floats, patient_n: Ints, scale: IndexScale, seed: int, draws: int
    ) -> "Validated":
        """One prediction per row, or NaN. The spread is over bootstrap samples of patients."""
        known_n, patients = np.isfinite(predicted_n), int(patient_n.max()) + 1
        predicted_1n, random = np.where(known_n, predicted_n, 0)[None], np.random.default_rng(seed)
        found: list[Floats] = [np.empty((0, len(MEASURES)))]
        batch = max(1, 500_000 // len(y_n))
        for first in range(0, draws, batch):
            drawn_sp = random.integers(patients, size=(min(batch, draws - first), patients))
            times_sp = np.array([np.bincount(drawn, minlength=patients) for drawn in drawn_sp])
            found.append(measures(y_n[None], predicted_1n, times_sp[:, patient_n] * known_n, scale))
        return Validated(
            centre_m=measures(y_n[None], predicted_1n, 1.0 * known_n[None], scale)[0],
            sd_m=_mean_and_sd(np.vstack(found))[1],
            by_split_sm=found[0],
            tried=1,
            failed=0,
        )


def _mean_and_sd(values_sm: Floats) -> tuple[Floats, Floats]:
    sound_sm, none_m = values_sm[~np.isnan(values_sm[:, 0])], np.full(len(MEASURES), np.nan)
    return (
        sound_sm.mean(axis=0) if len(sound_sm) else none_m,
        sound_sm.std(axis=0, ddof=1) if len(sound_sm) > 1 else none_m,
    )
