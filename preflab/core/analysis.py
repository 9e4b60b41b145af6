"""What a module must supply to be an analysis.

inputs + Spec -> check -> fit -> Fit, and Fit + View -> report -> Result.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Generic, Literal, TypeVar

from preflab.core.dataset import Dataset
from preflab.core.problem import Note
from preflab.core.progress import Progress
from preflab.core.record import Record
from preflab.core.result import Result, View
from preflab.core.spec import Spec


class Fit(Record):
    """What was estimated. It holds all that `report` needs, so results reopen without the data."""

    notes: tuple[Note, ...] = ()

    def sample_digest(self) -> str:
        """Equal for two fits only if their likelihoods describe the same observations.

        Fits are ranked against each other only then. Empty if the fit is never to be ranked.
        """
        return ""


R = TypeVar("R", bound=Record)


class Inputs(dict[str, Record]):
    """An analysis's data sets, designs and earlier fits, by the name of their Slot."""

    views: Mapping[str, View] = MappingProxyType({})

    def view(self, name: str) -> View:
        """How the user has an earlier fit shown: which solution is open, and its classes' names."""
        return self.views.get(name, View())

    def one(self, name: str, kind: type[R]) -> R:
        value = self[name]
        if not isinstance(value, kind):
            raise TypeError(f"Input '{name}' is not a {kind.__name__}")
        return value

    @property
    def data(self) -> Dataset:
        return self.one("data", Dataset)


@dataclass(frozen=True)
class Slot:
    name: str
    label: str
    kind: Literal["data", "design", "fit"] = "data"
    required: bool = True
    analyses: tuple[str, ...] = ()  # for a fit: the keys of the analyses that it may come from


@dataclass(frozen=True)
class Example:
    """Simulated inputs with settings: the start page's example, and the contract test's case."""

    title: str
    inputs: Mapping[str, "Record | Example"]  # an Example stands for its own fit
    spec: Spec


S = TypeVar("S", bound=Spec)
C = TypeVar("C")
F = TypeVar("F", bound=Fit)


@dataclass(frozen=True)
class Analysis(Generic[S, C, F]):
    _: KW_ONLY
    spec_type: type[S]
    fit_type: type[F]
    # Raises InputError for unusable input; otherwise returns the data in the form that `fit` needs.
    check: Callable[[Inputs, S], C]
    fit: Callable[[C, S, Progress], F]
    report: Callable[[F, S, View], Result]
    # Settings with the roles guessed from whatever inputs are given. It never raises.
    guess: Callable[[Inputs], S]
    example: Callable[[], Example]
    slots: tuple[Slot, ...] = (Slot("data", "Data"),)


@dataclass(frozen=True)
class Entry:
    """An analysis's line in the catalogue. Its module is imported only when it is needed."""

    key: str  # saved in studies and recipes, and the name of the help page
    module: str  # defines ANALYSIS
    name: str
    topic: str
    question: str
    needs: str
