"""Guessing roles without stalling the window."""

from collections.abc import Callable
from typing import TypeVar

from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab_ui.workers.jobs import wait_for

T = TypeVar("T")

_MANY_COLUMNS = 60  # guesses try columns in pairs, so a short table can be slow too
_MANY_CELLS = 50_000


def guessed(inputs: Inputs, guess: Callable[[], T]) -> T:
    tables = (value for value in inputs.values() if isinstance(value, Dataset))
    return wait_for(guess) if any(map(_is_slow, tables)) else guess()


def _is_slow(data: Dataset) -> bool:
    return len(data.columns) > _MANY_COLUMNS or data.size * len(data.columns) > _MANY_CELLS
