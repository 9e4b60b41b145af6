"""One step of the self-check, and what came of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from preflab.core.progress import Progress


@dataclass(frozen=True)
class Outcome:
    passed: bool
    text: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Step:
    group: str
    name: str
    task: Callable[[Progress], Outcome]  # must pickle, since a worker process runs it


# Carries out steps in turn.
Runner = Callable[[Sequence[Step]], Iterator[Outcome]]
