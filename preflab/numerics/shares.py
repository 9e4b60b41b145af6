"""Amounts as shares of their total."""

import numpy as np

from preflab.core.record import Floats


def normalised(amounts: Floats) -> Floats:
    """Rescaled to sum to 1 along the last axis; NaN where they sum to nothing."""
    totals = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(totals > 0, totals, np.nan)
