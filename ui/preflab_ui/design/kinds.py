"""The kinds of survey task, and what each kind of answer is good for."""

from dataclasses import dataclass

from preflab.core.design import DesignKind


@dataclass(frozen=True)
class Kind:
    name: str
    asks: str
    analyses: str


KINDS: dict[DesignKind, Kind] = {
    "choice": Kind(
        "Choice experiment",
        "People choose among treatments or services. The usual kind.",
        "For trade-offs, willingness to pay, uptake and latent classes.",
    ),
    "best-worst-1": Kind(
        "Best-worst: items (case 1)",
        "People pick the best and worst of a few items from a long list.",
        "For ranking outcomes or concerns, and for latent classes.",
    ),
    "best-worst-2": Kind(
        "Best-worst: features (case 2)",
        "People pick the best and worst feature of a single profile.",
        "For putting every level on one scale. It gives no trade-offs or uptake.",
    ),
    "best-worst-3": Kind(
        "Best-worst: profiles (case 3)",
        "People pick the best and worst of three or more treatments.",
        "As a choice experiment, with more information from each task.",
    ),
    "rating": Kind(
        "Rated pairs",
        "People slide a marker towards the treatment that they prefer.",
        "For the recommender, which also needs past patients' treatment and satisfaction.",
    ),
}
