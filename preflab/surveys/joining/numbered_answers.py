"""Answers that name their task as well as the option picked, as '3B' does."""

import re

from preflab.core.dataset import Dataset

_FORMS = (
    re.compile(r"(?P<task>\d{1,4})[ ._-]?(?P<letter>[a-z])", re.I),
    re.compile(r"(?P<letter>[a-z])[ ._-]?(?P<task>\d{1,4})", re.I),
)
_FEWEST_TASKS, _MOST_OPTIONS = 4, 8


def task_and_letter(text: str) -> tuple[int, str] | None:
    found = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    return (int(found["task"]), found["letter"].lower()) if found else None


def numbered_answers(data: Dataset) -> tuple[str, ...]:
    """The columns whose answers name tasks 1, 2, 3 …, in that order, if there is just one each."""
    found: list[tuple[int, str]] = []
    letters: set[str] = set()
    for column in data.columns:
        if not column.texts or len(column.texts) > _MOST_OPTIONS:
            continue
        # A dash or the like marks a task that was skipped.
        read = [task_and_letter(text) for text in column.texts if re.search(r"\d", text)]
        named = list(filter(None, read))
        if len(named) == len(read) and len({task for task, _ in named}) == 1:
            found.append((named[0][0], column.name))
            letters |= {letter for _, letter in named}
    found.sort()
    counts_up = [task for task, _ in found] == list(range(1, len(found) + 1))
    if len(found) < _FEWEST_TASKS or not counts_up or not {"a", "b"} <= letters:
        return ()
    return tuple(name for _, name in found)
