"""The settings of the health-state builder."""

from typing import Annotated, Literal

from preflab.core.spec import Number, Option, Role
from preflab.rasch.spec import ItemSpec


class StatesSpec(ItemSpec):
    added: Annotated[
        tuple[str, ...],
        Role(
            "Added dimensions",
            "From another instrument, such as EQ-5D pain. They take no part in the clustering; "
            "each state gets its cluster's commonest level.",
        ),
    ] = ()
    compare: Annotated[
        tuple[str, ...],
        Role(
            "Compare states on",
            "Age, quality of life and the like. Numbers are compared by analysis of variance, and "
            "categories by a chi-square test.",
        ),
    ] = ()
    clusters: Annotated[
        tuple[int, ...],
        Number(
            "Clusters",
            "The mildest is usually full health, so three impaired states need four clusters.",
            least=1,
            most=20,
        ),
    ] = (3, 4, 5)
    scale: Annotated[
        Literal["levels", "rasch"],
        Option(
            "Cluster on",
            "The raw levels need every item answered. The Rasch measure needs half of them, and "
            "gives states in order of severity.",
            labels={"levels": "The items' raw levels", "rasch": "Each person's Rasch measure"},
        ),
    ] = "levels"
    best_level: Annotated[
        Literal["lowest", "highest"],
        Option(
            "Best health is",
            "Which end of the items means no problems.",
            labels={"lowest": "The lowest level", "highest": "The highest level"},
        ),
    ] = "lowest"
    starts: Annotated[
        int | None,
        Number(
            "Random starts",
            "Of the search for the best clusters. Automatic is 400, or fewer on large data.",
            least=1,
            most=100_000,
            section="Estimation",
        ),
    ] = None
    resamples: Annotated[
        int,
        Number(
            "Resamples",
            "Bootstrap samples on which the clustering is repeated, to judge its stability. "
            "0 skips this.",
            least=0,
            most=10_000,
            section="Estimation",
        ),
    ] = 50
