"""An earlier fit's classes as an input, and matching its people with others by identifier."""

from collections.abc import Sequence

import numpy as np

from preflab.core.analysis import Inputs, Slot
from preflab.core.problem import refuse
from preflab.core.record import Ints
from preflab.segments.segmentation import Segmentation, Segmented

SEGMENTATIONS = (
    "latent-class-logit",
    "scale-adjusted-logit",
    "random-effects-logit",
    "best-worst",
    "best-worst-classes",
    "latent-class-analysis",
    "k-means",
)


def segmentation_slot(name: str, label: str) -> Slot:
    return Slot(name, label, "fit", analyses=SEGMENTATIONS)


def read_segmentation(inputs: Inputs, slot: Slot) -> Segmentation:
    fit = inputs[slot.name]
    found = fit.segmentation(inputs.view(slot.name)) if isinstance(fit, Segmented) else None
    if found is None or len(found.names) < 2:
        raise refuse(
            "This result has no classes." if found is None else "This solution has a single class.",
            f"The input '{slot.label}'",
            "Choose a result with classes, and open a solution with two or more under Results.",
        )
    return found


def positions(ids: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each identifier stands among the others, or -1."""
    place = {name: index for index, name in enumerate(among)}
    return np.array([place.get(name, -1) for name in ids], dtype=np.intp)
