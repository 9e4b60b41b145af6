"""What the picks say about a column, by linear regressions within tasks.

They are rough, and only ever choose between readings. Axes: r rows, t tasks, k terms.
"""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from preflab.core.record import Bools, Floats, Ints
from preflab.numerics.grouping import distinct_rows

_CLEAR_TURN = 3.5  # standard errors
_MISFIT = 0.1
_FEWEST_TASKS = 90
_MOST_TERMS = 200
_MOST_OPTIONS = 12


class Evidence:
    """`terms` gives each column's terms (r, k): its amounts, or a dummy for each level."""

    def __init__(
        self,
        terms: Mapping[str, Floats],
        task_r: Ints,
        option_r: Ints,
        picked_r: Bools,
        rows_r: Bools,
    ) -> None:
        telling_t = (np.bincount(task_r, picked_r & rows_r) == 1) & (
            np.bincount(task_r, rows_r) > 1
        )
        self._rows_r = rows_r & telling_t[task_r]
        self._task_r = np.unique(task_r[self._rows_r], return_inverse=True)[1]
        self._tasks = int(telling_t.sum())
        self._raw = {name: x_rk[self._rows_r] for name, x_rk in terms.items()}
        width = sum(x_rk.shape[1] for x_rk in terms.values())
        self.is_enough = self._tasks >= _FEWEST_TASKS and width <= _MOST_TERMS
        if self.is_enough:
            self._picked_r, option_r = picked_r[self._rows_r], option_r[self._rows_r, None]
            # A file may list the pick first in every task.
            options = np.unique(option_r)[
                : _MOST_OPTIONS if np.ptp(option_r[self._picked_r]) else 1
            ]
            self._options_rk = self._less_means(1.0 * (option_r == options[1:]))
            self._terms = {name: self._centred(x_rk) for name, x_rk in self._raw.items()}
            self._y_r = self._centred(1.0 * self._picked_r[:, None])[:, 0]

    def _centred(self, x_rk: Floats) -> Floats:
        """Without what belongs to the task, or to the alternative."""
        x_rk = self._less_means(x_rk)
        x_rk = x_rk - _fitted(self._options_rk, x_rk)
        return np.where(np.abs(x_rk) > 1e-9, x_rk, 0)

    def _less_means(self, x_rk: Floats) -> Floats:
        sizes_t = np.bincount(self._task_r)
        means = [np.bincount(self._task_r, x_r) / sizes_t for x_r in x_rk.T]
        return x_rk - np.column_stack(means)[self._task_r] if means else x_rk

    def _joined(self, names: list[str]) -> Floats:
        return np.hstack([np.zeros((len(self._y_r), 1)), *(self._terms[name] for name in names)])

    def turns(self, name: str, values_r: Floats) -> bool:
        """Whether liking clearly rises and falls again along the values, or the reverse."""
        if not self.is_enough:
            return False
        values_r = values_r[self._rows_r]
        shown = np.unique(values_r[~np.isnan(values_r)])
        x_rk = self._centred((values_r[:, None] == shown[1:]).astype(float))
        others_rk = self._joined([other for other in self._terms if other != name])
        x_rk, y_r = x_rk - _fitted(others_rk, x_rk), self._y_r - _fitted(others_rk, self._y_r)
        if len(shown) < 3 or np.linalg.eigvalsh(x_rk.T @ x_rk)[0] < 1:
            return False
        inverse_kk = np.linalg.inv(x_rk.T @ x_rk)
        weight_k = np.append(0, inverse_kk @ x_rk.T @ y_r)
        variance_kk = np.pad(inverse_kk, (1, 0)) * (y_r @ y_r) / (len(y_r) - self._tasks)
        own_k = np.diag(variance_kk)
        error_kk = np.sqrt(np.maximum(own_k[:, None] + own_k - 2 * variance_kk, 1e-12))
        lead_kk = (weight_k[:, None] - weight_k) / error_kk
        return any(
            lead_kk[b, a] * lead_kk[b, c] > 0 and np.abs(lead_kk[b, [a, c]]).min() > _CLEAR_TURN
            for a, b, c in combinations(range(len(shown)), 3)
        )

    def agreement(self, name: str) -> float:
        """How often the column favours the pick over another option, where they differ."""
        x_rk = self._less_means(self._raw[name])
        liking_r = _fitted(x_rk, self._y_r)
        gap_r = np.bincount(self._task_r, liking_r * self._picked_r)[self._task_r] - liking_r
        gaps = gap_r[np.abs(gap_r) > 1e-9]
        return float((gaps > 0).mean()) if len(gaps) >= _FEWEST_TASKS else 0.0

    def link(self, name: str, others: list[str], doubted: Collection[str]) -> float:
        """In standard errors, how far the column favours what the other attributes make attractive.

        An answer does. A design draws levels independently, or sets good ones against bad.
        """
        if len(others) < 2:
            return 0.0
        rows_r = np.bincount(self._task_r, np.abs(self._less_means(self._raw[name])).sum(1)) > 0
        rows_r = rows_r[self._task_r]
        own_r, y_r = _fitted(self._terms[name], self._y_r)[rows_r], self._y_r[rows_r]
        # One attribute may be tied to another, as a job is to education, or as it is to a rating.
        tied = max(others, key=lambda o: _fitted(self._terms[o][rows_r], own_r) @ own_r)
        rest_r = _fitted(self._joined([o for o in others if o != tied])[rows_r], y_r)
        link = own_r @ rest_r / np.sqrt((own_r @ own_r) * (rest_r @ rest_r) + 1e-12)
        # Another answer among them would make the tasks of a small design look different.
        lists = [others, *([o for o in others if o != one] for one in others if one in doubted)]
        tasks = min(self._independent_tasks(name, own) for own in lists)
        tasks = min(tasks, len(np.unique(self._task_r[rows_r])))
        return float(link * np.sqrt(tasks))

    def mirrors_picks(self, name: str, others: list[str]) -> bool:
        """Whether the column weighs the other attributes as the picks do, as an answer would.

        A level that merely comes with some good ones, as a shop's display does with its
        advertisement, weighs them otherwise.
        """
        own_r, others_rk = _fitted(self._terms[name], self._y_r), self._joined(others)
        by_all_r = _fitted(others_rk, own_r)
        misfit_r = by_all_r - _fitted(_fitted(others_rk, self._y_r)[:, None], own_r)
        chance = others_rk.shape[1] * (own_r @ own_r) / (len(own_r) - self._tasks)
        return bool(misfit_r @ misfit_r < _MISFIT * (by_all_r @ by_all_r) + 2 * chance)

    def _independent_tasks(self, name: str, others: list[str]) -> int:
        """A design's tasks count once, unless this column changes while they stay the same."""
        (without, profiles), (including, _) = map(self._distinct, (others, [*others, name]))
        is_fixed = 4 * without < min(profiles**2, self._tasks)
        return self._tasks if is_fixed and including > 1.5 * without else including

    def _distinct(self, names: list[str]) -> tuple[int, int]:
        """The numbers of different tasks and profiles."""
        profile_r, member_p = distinct_rows(np.hstack([self._raw[name] for name in names]).T)
        token_p = np.random.default_rng(0).integers(2**40, size=len(member_p))
        return len(np.unique(np.bincount(self._task_r, token_p[profile_r]))), len(member_p)


def _fitted(x_rk: Floats, y_r: Floats) -> Floats:
    scale_k = np.sqrt((x_rk**2).sum(axis=0)) + 1e-12
    x_rk = x_rk / scale_k
    return np.asarray(x_rk @ (np.linalg.pinv(x_rk.T @ x_rk, 1e-9, True) @ (x_rk.T @ y_r)))
