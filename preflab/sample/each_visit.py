"""Describing those who were seen at each visit. Axes: r rows, u visits of one person."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import Dataset
from preflab.core.record import Floats
from preflab.data.column_names import guess_respondent
from preflab.data.recorded_once import visit_candidates
from preflab.data.respondents import Respondents, filled_by_person
from preflab.data.visits import level_labels, read_groups
from preflab.numerics.grouping import distinct_rows

_MANY = 0.25  # of people; if fewer are in several groups, that is more likely a slip


def shared_people(data: Dataset, respondent: str, group: str) -> str:
    """The column of people, if the groups are their visits."""
    person = respondent or guess_respondent(data)
    if not (person and group) or person == group:
        return ""
    person_r, group_r = data.column(person).coded()[0], data.column(group).coded()[0]
    rows = np.flatnonzero((person_r >= 0) & (group_r >= 0))
    if not rows.size:
        return ""
    first_u = rows[distinct_rows([person_r[rows], group_r[rows]])[1]]
    several_n = np.unique(person_r[first_u], return_counts=True)[1] > 1
    if group in visit_candidates(data):
        return person if several_n.any() else ""
    # Unless it is named, an identifier may be a number that starts again in each group.
    return person if respondent and len(first_u) == len(rows) and several_n.mean() > _MANY else ""


def person_visits(
    data: Dataset, person: str, visit: str, names: Sequence[str]
) -> tuple[Respondents, Floats, tuple[str, ...]]:
    """Each visit of each person as a case, with its place among the visits' names.

    Of the columns `names`, one that was recorded at a single visit holds at all, and says so.
    """
    visit_r, visits = read_groups(data, visit)
    labels = level_labels(data.column(visit))
    for column in data.select(names).columns:
        if len(when := np.unique(visit_r[~column.missing])) == 1 and when[0] >= 0:
            label = f"{column.title} at {labels.get(visits[when[0]], visits[when[0]])}"
            data = data.with_column(column.replace(label=label))
            data = filled_by_person(data, column.name, person)
    people = Respondents.of(data.take(visit_r >= 0), person)
    visit_r = visit_r[visit_r >= 0]
    case_r, first_u = distinct_rows([people.person_r, visit_r])
    ids = tuple(people.ids[n] for n in people.person_r[first_u])
    return Respondents(people.data, ids, case_r), visit_r[first_u] * 1.0, visits
