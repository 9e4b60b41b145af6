"""The distinct rows of a sample, and what every piece of a model must supply.

A split or a bootstrap sample is a row of weights on the distinct rows.
Axes: n rows, d distinct rows, k terms, s splits, p parameters.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.prepare import Sample
from preflab.mapping.models.prediction import Part
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.inference import Estimates, whitening
from preflab.numerics.multistart import Search

_BLOCK_CELLS = 120_000  # splits times rows: what stays in cache
_MOST_PRODUCT_CELLS = 4_000_000


class Unfit(Exception):
    """A model cannot be fitted to these data. The message says why."""


class Products:
    """Weighted cross-products of two sets of columns, for many rows of weights at once."""

    def __init__(self, left_da: Floats, right_db: Floats) -> None:
        self._left_da, self._right_db = left_da, right_db
        pairs_2ab = np.indices((left_da.shape[1], right_db.shape[1]))
        if np.array_equal(left_da, right_db):  # symmetric, so half the products will do
            pairs_2ab = np.sort(pairs_2ab, axis=0)
        width = right_db.shape[1]
        pairs_m, self._place_ab = np.unique(
            pairs_2ab[0] * width + pairs_2ab[1], return_inverse=True
        )
        self._table_dm = None
        if len(left_da) * len(pairs_m) <= _MOST_PRODUCT_CELLS:
            self._table_dm = left_da[:, pairs_m // width] * right_db[:, pairs_m % width]

    def __call__(self, weights_sd: Floats) -> Floats:
        if self._table_dm is not None:
            return (weights_sd @ self._table_dm).take(self._place_ab, axis=1)
        return np.array([(self._left_da.T * w_d) @ self._right_db for w_d in weights_sd])


@dataclass(frozen=True)
class Basis:
    """Some of the terms, made uncorrelated. The first column is still the intercept."""

    columns: tuple[int, ...]
    z_dk: Floats
    to_natural_kk: Floats

    @staticmethod
    def of(x_dk: Floats, count_d: Floats, columns: Sequence[int]) -> "Basis":
        own_dk, share_d = x_dk[:, list(columns)], count_d / count_d.sum()
        centre_k = share_d @ own_dk[:, 1:]
        centred_dk = own_dk[:, 1:] - centre_k
        scaling_kk = whitening((centred_dk.T * share_d) @ centred_dk)
        to_natural_kk = np.eye(len(columns))
        to_natural_kk[1:, 1:], to_natural_kk[0, 1:] = scaling_kk, -centre_k @ scaling_kk
        z_dk = np.column_stack([own_dk[:, 0], centred_dk @ scaling_kk])
        return Basis(tuple(columns), z_dk, to_natural_kk)

    @property
    def size(self) -> int:
        return len(self.columns)

    @cached_property
    def products(self) -> Products:
        return Products(self.z_dk, self.z_dk)

    def determined(self, weights_sd: Floats) -> Bools:
        """False where a split has lost a term altogether, such as a rare category."""
        gram_skk = self.products(weights_sd) / weights_sd.sum(axis=1)[:, None, None]
        sign_s, log_s = np.linalg.slogdet(gram_skk)
        return (sign_s > 0) & (log_s > -22)


@dataclass(frozen=True)
class Rows:
    x_dk: Floats
    y_d: Floats
    answers_d5: Ints | None
    count_d: Floats
    group_n: Ints  # each row's distinct row
    patient_n: Ints
    scale: IndexScale
    mean_columns: tuple[int, ...]
    membership_columns: tuple[int, ...]

    @staticmethod
    def of(sample: Sample) -> "Rows":
        answers = [] if sample.answers_n5 is None else list(sample.answers_n5.T)
        # Sorted by the index first, so that the rows at a limit lie together.
        group_n, member_d = distinct_rows([sample.y_n, *sample.values_nv.T, *answers])
        return Rows(
            sample.terms.matrix(sample.values_nv[member_d]),
            sample.y_n[member_d],
            None if sample.answers_n5 is None else sample.answers_n5[member_d],
            np.bincount(group_n).astype(float),
            group_n,
            sample.patient_n,
            sample.scale,
            sample.terms.mean,
            sample.terms.membership,
        )

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.x_dk, self.count_d, self.mean_columns)

    @cached_property
    def below(self) -> int:
        """The number of distinct rows below the ceiling, which come first."""
        return int((self.y_d < self.scale.ceiling).sum())

    @property
    def patients(self) -> int:
        return int(self.patient_n.max()) + 1

    def blocks(self, count: int) -> list[slice]:
        size = max(1, _BLOCK_CELLS // len(self.y_d))
        size = -(-count // -(-count // size)) if count else 1
        return [slice(first, min(first + size, count)) for first in range(0, count, size)]


@dataclass(frozen=True)
class Estimated:
    """A piece fitted to the whole sample, on the scale of the user's columns."""

    estimates: Estimates
    # Each distinct row's pull on the estimates, for robust errors. None if they are bootstrapped.
    influence_dp: Floats | None
    log_likelihood: float
    parameters: int
    converged: bool = True
    lost_freedom: float = 1.0  # (n - 1) / (n - k) for least squares
    search: Search | None = None
    details: Mapping[str, Floats] = field(default_factory=dict)


class SubModel(Protocol):
    """A regression that models can share. Making one raises Unfit if the data do not allow it."""

    @property
    def parts(self) -> tuple[Part, ...]: ...

    def refit(self, weights_sd: Floats, progress: Progress) -> Floats:
        """Coefficients (s, p), NaN where they fail. Rows without weight have no part in them."""

    def estimate(self, progress: Progress) -> Estimated: ...
