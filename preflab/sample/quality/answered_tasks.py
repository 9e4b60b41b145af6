"""Answered tasks as the response-quality checks read them, and which levels people favour.

Axes: r rows, in order of respondent, task and position; t answered tasks; n respondents.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflab.core.dataset import Column, Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, refuse, suggestion
from preflab.core.record import Bools, Floats, Ints
from preflab.data.respondents import Respondents
from preflab.numerics.grouping import distinct_rows
from preflab.sample.numbered_tasks import with_people
from preflab.sample.quality.spec import QualitySpec

_MOST_OPTIONS = 100
_MOST_LEVELS = 300
_CHUNK_TASKS = 2000
_TIED = 0.15  # of an attribute's range: least squares cannot say which of two such levels is better


@dataclass(frozen=True)
class Answered:
    data: Dataset
    ids: tuple[str, ...]
    task_r: Ints
    start_t: Ints  # each task's first row
    size_t: Ints
    picked_t: Ints  # a row
    person_t: Ints
    position_r: Ints
    real_r: Bools  # not the opt-out
    values: dict[str, Floats]  # by attribute: each row's amount, or the number of its level
    flow: tuple[FlowStep, ...]
    notes: tuple[Note, ...]
    people_of_tasks: Mapping[str, int]  # if the Respondent column numbers tasks

    def per_task(self, values_r: NDArray[Any], how: np.ufunc = np.add) -> NDArray[Any]:
        return how.reduceat(values_r * 1, self.start_t)

    def per_person(self, values_t: NDArray[Any]) -> Floats:
        return np.bincount(self.person_t, values_t, len(self.ids)).astype(float)

    def product(self, factor_t: Floats, counts_t: Bools) -> Floats:
        """Each person's product of the factors, over the tasks that count."""
        product_n = np.ones(len(self.ids))
        np.multiply.at(product_n, self.person_t[counts_t], factor_t[counts_t])
        return product_n

    def task_texts(self, name: str) -> list[str]:
        codes_r, texts = self.data.column(name).coded()
        known = [*texts, ""]
        return [known[code] for code in self.per_task(codes_r, np.maximum).tolist()]


def read_answers(data: Dataset, spec: QualitySpec) -> Answered:
    for name, end in spec.best.items():
        if name not in spec.attributes or end not in ("low", "high"):
            remedy = suggestion(name, spec.attributes) if end in ("low", "high") else ""
            cause = f"'{name}' cannot have the best level '{end}'."
            raise refuse(cause, "The setting 'best'", remedy or "Choose 'low' or 'high'.")
    firsts = spec.first_tasks(data) if spec.numbers_tasks else {}
    data, spec, notes = with_people(data, spec)
    data = data.select(spec.used_columns())
    people = Respondents.of(data, spec.respondent)
    task_r, member_t = distinct_rows([people.person_r, data.identifiers(spec.task)[0]])
    chosen_r = (data.binary(spec.chosen) if spec.chosen else data.numbers(spec.rank)) == 1
    size_t, picks_t = np.bincount(task_r), np.bincount(task_r, chosen_r)
    if (bad_t := (picks_t > 1) | (size_t > _MOST_OPTIONS)).any():
        raise refuse(
            f"{counted(int(bad_t.sum()), 'task has', 'tasks have')} more than one option marked "
            f"as chosen, or over {_MOST_OPTIONS} options.",
            f"Column '{spec.chosen or spec.rank}'",
            "Check that Respondent and Task together identify one task.",
            data.rows[bad_t[task_r]],
        )
    kept_t = (picks_t == 1) & (size_t > 1)
    if not kept_t.any():
        remedy = "The data need a row for each option of each task. Check the roles."
        raise refuse("No task has an answer and two or more options.", "The data", remedy)
    place_r = data.categories(spec.alternative)[0] if spec.alternative else np.zeros(data.size)
    rows = np.lexsort([place_r, task_r])
    rows = rows[kept_t[task_r[rows]]]
    kept_n, person_t = np.unique(people.person_r[member_t][kept_t], return_inverse=True)
    flow = (
        FlowStep(label="In the data", respondents=len(people.ids), tasks=len(kept_t)),
        FlowStep(
            label="Task not answered, or with a single option",
            respondents=len(kept_n) - len(people.ids),
            tasks=len(person_t) - len(kept_t),
        ),
        FlowStep(label="Checked", respondents=len(kept_n), tasks=len(person_t)),
    )
    data, size_t = data.take(rows), size_t[kept_t]
    task_r, start_t = np.repeat(np.arange(len(size_t)), size_t), np.cumsum(size_t) - size_t
    position_r = np.arange(data.size) - start_t[task_r]
    if spec.alternative and place_r.max() < _MOST_OPTIONS:  # else it numbers profiles, not places
        position_r = place_r[rows] + 1
    values = {name: _amounts(data, data.column(name)) for name in spec.attributes}
    if spec.seconds:
        data.numbers(spec.seconds)
    if spec.opt_out:
        real_r = data.binary(spec.opt_out) != 1
    else:
        real_r = ~np.isnan(list(values.values())).all(axis=0) if values else task_r >= 0
    place = {people.ids[kept]: n for n, kept in enumerate(kept_n.tolist())}
    return Answered(
        data=data,
        ids=tuple(place),
        task_r=task_r,
        start_t=start_t,
        size_t=size_t,
        picked_t=np.flatnonzero(chosen_r[rows]),
        person_t=person_t,
        position_r=position_r,
        real_r=real_r,
        values={name: np.where(real_r, values_r, np.nan) for name, values_r in values.items()},
        flow=flow if flow[1].tasks else flow[::2],
        notes=tuple(notes),
        people_of_tasks={task: place[who] for task, who in firsts.items() if who in place},
    )


def _amounts(data: Dataset, column: Column) -> Floats:
    if column.kind == "numeric":
        return data.numbers(column.name)
    codes_r = data.categories(column.name)[0]
    return np.where(codes_r < 0, np.nan, codes_r)


def favoured(a: Answered, stated: Mapping[str, str]) -> dict[str, tuple[Floats, str]]:
    """By attribute: values of which more is better, and words for the best."""
    columns = {name: a.data.column(name) for name in a.values}
    levels = {name: () if c.kind == "numeric" else c.levels()[1] for name, c in columns.items()}
    found = {}
    for name, weights in _appeal(a, levels).items():
        if end := stated.get(name):
            weights = np.arange(1, len(weights) + 1) * (1.0 if end == "high" else -1.0)
        if levels[name]:
            top_l = weights >= weights.max() - (0 if end else _TIED) * np.ptp(weights)
            weights = np.where(top_l, weights.max(), weights)
            codes_r = np.nan_to_num(a.values[name], nan=-1).astype(np.intp)
            best = " or ".join(compress(levels[name], top_l))
            found[name] = np.append(weights, np.nan)[codes_r], best
        else:
            rising = weights[0] > 0
            found[name] = (a.values[name], "highest") if rising else (-a.values[name], "lowest")
    return found


def _appeal(a: Answered, levels: Mapping[str, tuple[str, ...]]) -> dict[str, Floats]:
    """How each amount or level draws choices, the other attributes being equal.

    Least squares of the choice on the attributes, centred within tasks. Counting wins one attribute
    at a time would make a high cost look good wherever it goes with a high benefit.
    """
    widths = [len(own) or 1 for own in levels.values()]
    if not widths:
        return {}
    if sum(widths) > _MOST_LEVELS:
        cause = f"The attributes have {sum(widths):,} levels in all; the limit is {_MOST_LEVELS}."
        raise refuse(cause, "The setting 'attributes'", "Leave out identifiers and free text.")
    counts_r = a.real_r & a.real_r[a.picked_t][a.task_r]
    products_kk, pull_k = np.zeros((sum(widths),) * 2), np.zeros(sum(widths))
    for first in range(0, len(a.size_t), _CHUNK_TASKS):
        tasks = slice(first, first + _CHUNK_TASKS)
        start_t, size_t = a.start_t[tasks] - a.start_t[first], a.size_t[tasks]
        rows = slice(a.start_t[first], a.start_t[first] + size_t.sum())
        parts = (
            a.values[name][rows, None] == np.arange(len(own)) if own else a.values[name][rows]
            for name, own in levels.items()
        )
        x_rk = np.nan_to_num(np.column_stack(list(parts))) * 1.0 * counts_r[rows, None]
        offered_t = np.maximum(np.add.reduceat(counts_r[rows] * 1, start_t), 1)
        mean_tk = np.add.reduceat(x_rk, start_t) / offered_t[:, None]
        x_rk -= np.repeat(mean_tk, size_t, axis=0) * counts_r[rows, None]
        products_kk += x_rk.T @ x_rk
        pull_k += x_rk[a.picked_t[tasks] - rows.start].sum(axis=0)
    # A slight ridge settles the levels that add up to a constant, whatever the units.
    scale_k = np.sqrt(np.diag(products_kk)) + (np.diag(products_kk) == 0)
    ridged_kk = products_kk / np.outer(scale_k, scale_k) + 1e-6 * np.eye(len(scale_k))
    weights_k = np.linalg.solve(ridged_kk, pull_k / scale_k) / scale_k
    return dict(zip(levels, np.split(weights_k, np.cumsum(widths)[:-1]), strict=True))
