"""What a module must supply to be an analysis.

inputs + Spec -> check -> fit -> Fit, and Fit + View -> report -> Result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Generic, Literal, Self, TypeVar

from preflab.core.dataset import Dataset
from preflab.core.portable import Portable
from preflab.core.problem import Note
from preflab.core.progress import Progress
from preflab.core.proposal import Question
from preflab.core.record import Bools, Floats, Record
from preflab.core.result import Result, View
from preflab.core.spec import Spec


@dataclass(frozen=True)
class Grouping:
    """Who is in which class of one solution, so that a refit's classes can be matched to them."""

    ids: Sequence[str]
    membership_nq: Floats
    names: Sequence[str]
    keys: Sequence[str]  # each class's key in the View, or the first words of its keys
    is_open: bool
    named: bool = True  # whether that key holds the class's name


class Provenance(Record):
    """How a column was made, for the methods of whatever analyses it."""

    sentence: str
    references: tuple[str, ...] = ()


class Fit(Record):
    """What was estimated. It holds all that `report` needs, so results reopen without the data."""

    notes: tuple[Note, ...] = ()

    def sample_digest(self) -> str:
        """Equal for two fits only if their likelihoods describe the same observations.

        Fits are ranked against each other only then. Empty if the fit is never to be ranked.
        """
        return ""

    def groupings(self, _view: View, /) -> list[Grouping]:
        """One for each solution that has classes or clusters."""
        return []

    def class_names(self, _view: View, /) -> Sequence[str]:
        """Of the solution that is open."""
        return ()

    def with_class_names(self, _slot: str, _names: Sequence[str], /) -> Self:
        """For a fit that shows the classes of an earlier one, which the user has since renamed."""
        return self

    def handed_on(self, _view: View, /) -> object:
        """Whatever later analyses take from it that depends on the View, as lists and numbers.

        They are out of date once this changes.
        """
        return None

    def overrules(self, _earlier: "Fit", /) -> Sequence[str]:
        """The choices in an earlier fit's View that its inputs have since made anew."""
        return ()

    def with_inputs_renamed(self, spec: Spec, _names: Mapping[str, str], /) -> Spec:
        """Its settings, once the results that it rests on know columns by these new names."""
        return spec

    def data_sets(self) -> Mapping[str, Dataset]:
        """Those that it simulated, by name."""
        return {}

    def column_notes(self) -> Sequence[Note]:
        """What every analysis of the columns that it added to its data must repeat."""
        return ()

    def column_provenance(self, _spec: Spec, /) -> Provenance | None:
        return None

    def drawn_rows(self) -> Bools | None:
        """The rows of its data that it used, if it took one of each person's several."""
        return None

    def column_suffix(self) -> str:
        """What ends the names of the columns that it adds, such as the visit that it scored."""
        return ""


R = TypeVar("R", bound=Record)


class Inputs(dict[str, Record]):
    """An analysis's data sets, designs and earlier fits, by the name of their Slot."""

    views: Mapping[str, View] = MappingProxyType({})
    tokens: Mapping[str, str] = MappingProxyType({})  # of the runs that the earlier fits are from
    # What each data set is called; for an earlier fit, the one that it was fitted to.
    data_names: Mapping[str, str] = MappingProxyType({})
    # The fit that this one replaces, if its data were the same and an analysis can save work by it.
    replaced: Fit | None = None

    def view(self, name: str) -> View:
        """How the user has an earlier fit shown: which solution is open, and its classes' names."""
        return self.views.get(name, View())

    def class_names(self, slot: "Slot", spec: Spec) -> Sequence[str]:
        """Those of the solution that an analysis takes from an earlier fit, if it takes one."""
        fit, view = self[slot.name], self.view(slot.name)
        if not slot.takes_classes or not isinstance(fit, Fit):
            return ()
        count = getattr(spec, slot.solution_setting, None)
        return fit.class_names(view.changed({"solution": str(count)}) if count else view)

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
    takes_classes: bool = False  # those of the fit's open solution,
    solution_setting: str = ""  # unless this field of the Spec gives their number
    made_columns: bool = False  # the window starts it on the fit that added columns to the data
    hands_over: bool = False  # the fit supplies settings, so the window guesses again for another
    # For one of several kinds of data: the window starts it on a data set that this recognises.
    suits: Callable[[Dataset], bool] | None = None
    # For a fit: what the analysis takes from its View, in place of `Fit.handed_on`.
    takes: Callable[[Inputs, Spec], object] | None = None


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
    # Other readings of the data than the guess, where only the user can say which is meant.
    alternatives: Callable[[Inputs], Question | None] | None = None
    slots: tuple[Slot, ...] = (Slot("data", "Data"),)
    instant: bool = False  # it only calculates, so columns added from it are renewed unasked
    # What can be saved of a fit, under the name of its run, for use in another study.
    portable: Callable[[F, View, str], Portable] | None = None


@dataclass(frozen=True)
class InPaper:
    """The few items that a paper prints, by their keys, with a figure's written 'figure KEY'.

    The first two are those that remain when it is not the paper's main result.
    """

    main: tuple[str, ...] = ()
    supplement: tuple[str, ...] = ()
    _: KW_ONLY
    describes: Literal["design", "sample", "preferences", "other"] = "other"
    # For a result that has none of `main`: the items of the supplement that take their place.
    lacking_main: tuple[str, ...] = ()
    checklist: str = ""  # the reporting checklist that suits it


@dataclass(frozen=True)
class Entry:
    """An analysis's line in the catalogue. Its module is imported only when it is needed."""

    key: str  # saved in studies and recipes, and the name of the help page
    module: str  # defines ANALYSIS
    name: str
    topic: str
    question: str
    needs: str
    paper: InPaper = InPaper()
