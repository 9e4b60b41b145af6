"""The tasks that the consultation screen puts to a new patient."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import fold, number_text
from preflab.core.design import Design
from preflab.core.problem import quoted, refuse
from preflab.core.record import Record
from preflab.core.units import with_unit
from preflab.numerics.grouping import distinct_rows
from preflab.recommender.patients import Patients
from preflab.surveys.long_table import SurveyAnswers, long_table
from preflab.surveys.wording import level_text

_MOST_QUESTIONS = 30


class Question(Record):
    x: tuple[float, ...]
    first: tuple[str, ...]  # a line for each attribute on which the options differ
    second: tuple[str, ...]


class Survey(Record):
    questions: tuple[Question, ...]
    reach: float  # from no preference to the end of the scale


def survey(
    patients: Patients, names: Sequence[str], design: Design | None, midpoint: float
) -> Survey:
    """The design's first block in its own words; without one, a typical patient's tasks."""
    if design is not None:
        reach = (design.rating_scale[1] - design.rating_scale[0]) / 2
        return Survey(questions=_from_design(design, names), reach=reach)
    farthest = np.abs(patients.y_r - midpoint).max()
    unit = 10 ** np.floor(np.log10(farthest))
    return Survey(questions=_from_ratings(patients, names), reach=np.ceil(farthest / unit) * unit)


def _from_ratings(patients: Patients, names: Sequence[str]) -> tuple[Question, ...]:
    counts_n = np.bincount(patients.person_r)
    task_r, _ = distinct_rows(patients.x_rp.T)
    common_n = np.bincount(patients.person_r, np.bincount(task_r)[task_r])
    x_tp = patients.x_rp[patients.person_r == np.lexsort([common_n, counts_n])[-1]]
    columns = [patients.people.data.column(name) for name in names]

    def line(p: int, amount: float) -> str:
        column = columns[p]
        if not column.unit and np.isin(x_tp[:, p], (-1, 0, 1)).all():
            return column.title  # present or absent
        return f"{column.title}: {with_unit(number_text(amount), column.unit)} more"

    def excess(x_p: Sequence[float], sign: int) -> tuple[str, ...]:
        return tuple(line(p, abs(x)) for p, x in enumerate(x_p) if sign * x > 0)

    return tuple(
        Question(x=x_p, first=excess(x_p, -1), second=excess(x_p, 1))
        for x_p in x_tp[:_MOST_QUESTIONS].tolist()
    )


def _from_design(design: Design, names: Sequence[str]) -> tuple[Question, ...]:
    remedy = "Choose the design of rated pairs that these patients answered, or none."
    main = [t for t, task in enumerate(design.tasks) if task.role == "main" and task.block == 1]
    if design.kind != "rating" or not main:
        raise refuse("The design has no pairs to rate.", design.title, remedy)
    task_a = np.array(main[:_MOST_QUESTIONS])
    table = long_table(design, SurveyAnswers([""], task_a * 0, task_a, task_a * 0.0))
    if unknown := [name for name in names if fold(name) not in map(fold, table.names)]:
        raise refuse(f"The design has no attribute {quoted(unknown)}.", design.title, remedy)
    found = []
    for row, task in enumerate(design.tasks[t] for t in task_a):
        differing = [
            k for k, pair in enumerate(zip(*task.levels, strict=True)) if pair[0] != pair[1]
        ]
        first, second = (
            tuple(
                f"{design.attributes[k].name}: {level_text(design.attributes[k], own[k])}"
                for k in differing
            )
            for own in task.levels
        )
        x = tuple(table.numbers(name)[row] for name in names)
        found.append(Question(x=x, first=first, second=second))
    return tuple(found)
