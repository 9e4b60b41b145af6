"""A choice model's preferences over the same ranges as a set of weights."""

from collections.abc import Sequence

import numpy as np

from preflab.choice.population import ChoiceFit, Population
from preflab.core.problem import Note, quoted, refuse, warning
from preflab.core.record import Floats, Record
from preflab.core.result import View
from preflab.dirichlet.swings import Swing
from preflab.dirichlet.versus_choices.experiment import matched
from preflab.tradeoffs.attribute_scales import AttributeScale


def population_of(fit: Record, place: str) -> Population:
    population = fit.population(View()) if isinstance(fit, ChoiceFit) else None
    if population is None or not population.converged or len(population.names) > 1:
        raise refuse(
            "This needs a choice model that has converged and has no classes.",
            place,
            "Choose another result, or None.",
        )
    return population


def _scales(population: Population) -> list[AttributeScale]:
    return [
        AttributeScale.of(population.coding, attribute)
        for attribute in population.coding.attributes
    ]


def _check_amounts(scales: Sequence[AttributeScale], place: str) -> None:
    if wordy := [scale.title for scale in scales if len(scale.amounts_l) < 2]:
        raise refuse(
            f"The levels of {quoted(wordy)} are not amounts.",
            place,
            "Fit the choice model with numeric attributes.",
        )


def swings_shown(population: Population, place: str) -> tuple[Swing, ...]:
    """The ranges that the choices covered, with the better end as the model has it."""
    _check_amounts(scales := _scales(population), place)
    return tuple(
        Swing(column=scale.name, name=scale.title, worst=worst, best=best, unit=scale.unit)
        for scale in scales
        for worst, best in [
            scale.ends[:: 1 if scale.whole_k @ population.means.point_p > 0 else -1]
        ]
    )


def swing_rows(
    population: Population, swings: Sequence[Swing], place: str, notes: list[Note]
) -> Floats:
    """The rows (swings, coefficients) that give the utility of going from worst to best."""
    if unstated := [swing.title for swing in swings if not swing.stated]:
        raise refuse(
            f"No range was stated for {quoted(unstated)}, so the two models have no common scale.",
            "The settings of the Dirichlet model",
            "Enter each attribute's worst and best level under Ranges, and run it again.",
        )
    named = {name: scale for scale in _scales(population) for name in (scale.title, scale.name)}
    _check_amounts(scales := matched(swings, named, place), place)
    for scale, swing in zip(scales, swings, strict=True):
        if min(swing.ends) < scale.ends[0] or max(swing.ends) > scale.ends[1]:
            text = (
                f"{swing.title} was weighed over {swing.text}, but the choices showed only "
                f"{scale.range_text}. The logit is extrapolated; check that the units agree."
            )
            notes += [warning(text)] * (warning(text) not in notes)
    return np.array(
        [s.between(*swing.ends, "").row_k for s, swing in zip(scales, swings, strict=True)]
    )
