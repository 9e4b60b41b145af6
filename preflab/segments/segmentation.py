"""What a fit offers to later analyses: its classes, or its numbers for each respondent."""

from typing import Protocol, runtime_checkable

from preflab.core.record import Floats, Record
from preflab.core.result import View


class Segmentation(Record):
    """Axes: n people, q classes."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    posterior_nq: Floats  # only 0 and 1 for clusters
    weights_n: Floats | None = None  # sampling weights, averaging 1
    prior_nq: Floats | None = None  # where covariates predict membership
    indicators: tuple[str, ...] = ()  # the columns whose values define the classes
    by_row: bool = False  # the ids are row numbers


@runtime_checkable
class Segmented(Protocol):
    def segmentation(self, view: View) -> Segmentation:
        """The solution that the view has open, with the names that the user gave."""


class PersonValues(Record):
    """Axes: n people, v variables."""

    description: str  # such as "conditional mean coefficients"
    ids: tuple[str, ...]
    names: tuple[str, ...]
    values_nv: Floats  # NaN where a person has none


@runtime_checkable
class Individual(Protocol):
    def person_values(self) -> PersonValues:
        """Each respondent's own coefficients or scores."""
