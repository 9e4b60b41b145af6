"""What reading a file found, and what is left for the user to decide."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from preflab.core.dataset import Dataset
from preflab.core.problem import Problem
from preflab.data.reading.find_table import Layout
from preflab.data.reading.suspect_values import SuspectValues


@dataclass
class Preview:
    """Filled in as far as reading got. There are either data or problems."""

    top: Sequence[Sequence[str]] = ()  # the first rows as they stand
    sheets: Sequence[str] = ()
    sheet: str = ""
    separator: str = ""
    layout: Layout | None = None
    data: Dataset | None = None
    problems: tuple[Problem, ...] = ()
    personal: tuple[str, ...] = ()  # the columns that identify people, kept or not
    suspects: SuspectValues = field(default_factory=SuspectValues)

    @property
    def is_doubtful(self) -> bool:
        notes = self.data.notes if self.data else ()
        return bool(self.problems or any(n.level == "warning" for n in notes))
