"""What PrefLab tells the user when input cannot be used, or a result needs care."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from preflab.core.record import Record

Level = Literal["info", "warning"]
_FOR_RECIPES = re.compile(r" \((in a recipe|the key ')[^()]*\)| In a recipe, .*")


def by_mouse(text: str) -> str:
    """A message for the window: without what it says in passing about recipes."""
    return _FOR_RECIPES.sub("", text)


class Note(Record):
    level: Level
    text: str


def info(text: str) -> Note:
    return Note(level="info", text=text)


def warning(text: str) -> Note:
    return Note(level="warning", text=text)


@dataclass(frozen=True)
class Problem:
    cause: str
    place: str
    remedy: str
    rows: tuple[int, ...] = ()  # numbered as in the user's file; the data view goes to these

    def __post_init__(self) -> None:
        # Once data are reshaped, several of their rows come from one row of the file.
        object.__setattr__(self, "rows", tuple(dict.fromkeys(self.rows)))

    @property
    def where(self) -> str:
        rows = f"{'row' if len(self.rows) == 1 else 'rows'} {listing(self.rows, 8)}"
        return ", ".join(part for part in (self.place, rows if self.rows else "") if part)

    def __str__(self) -> str:
        return f"{self.cause}\n  Where: {self.where}\n  What to do: {self.remedy}"


class InputError(Exception):
    """The user's input cannot be used. Any other exception is PrefLab's own fault."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refuse(cause: str, place: str, remedy: str, rows: Iterable[int] = ()) -> InputError:
    """An error with a single problem, to raise."""
    return InputError(Problem(cause, place, remedy, tuple(map(int, rows))))


def raise_any(problems: Iterable[Problem]) -> None:
    if found := tuple(problems):
        raise InputError(*found)


def listing(items: Sequence[object], most: int = 6) -> str:
    """'a, b and c', cut short with a count where there are more than `most`."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def quoted(items: Iterable[object], most: int = 6) -> str:
    return listing([f"'{item}'" for item in items], most)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), folded, n=1)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from {quoted(folded.values(), 20)}."
