"""Spreading fixed blocks of work over the cores, with the same result on any number of them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
U = TypeVar("U")

# More threads only queue for Python's lock, and each holds a block's memory.
_THREADS = min(os.cpu_count() or 1, 4)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_THREADS)


def map_blocks(work: Callable[[T], U], blocks: Sequence[T]) -> Iterator[U]:
    """Results in order. NumPy releases Python's lock, so threads gain. `work` must not nest."""
    if len(blocks) == 1 or _THREADS == 1:
        yield from map(work, blocks)
        return
    # A few at a time, so that unread results cannot pile up in memory.
    for first in range(0, len(blocks), 16 * _THREADS):
        yield from _pool().map(work, blocks[first : first + 16 * _THREADS])


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS threads slow small products, and make sums depend on the number of cores."""
    return ThreadpoolController().limit(limits=1)
