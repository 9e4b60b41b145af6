"""Tables that describe people: who is left out of an analysis, and which columns suit it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from preflab.core.dataset import Column, Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, listing, quoted, refuse, warning
from preflab.core.record import Bools, Floats
from preflab.data.item_sets import by_scale, mostly_alike, same_scale, without_copies
from preflab.data.ordered_scales import in_scale_order
from preflab.data.questionnaires import one_questionnaire, questionnaires
from preflab.data.respondents import Respondents
from preflab.data.study_columns import first_visit, is_bookkeeping

_MOST_COLUMNS = 300
_SAMPLE_ROWS = 5000


def account(
    reasons: Mapping[str, Bools], start: str = "In the data"
) -> tuple[Bools, tuple[FlowStep, ...], tuple[Note, ...]]:
    """Who is kept after each reason for leaving people out is applied in turn."""
    kept_n = np.ones(len(next(iter(reasons.values()))), dtype=bool)
    flow, losses = [FlowStep(label=start, respondents=len(kept_n))], []
    for label, dropped_n in reasons.items():
        if lost := int((kept_n & dropped_n).sum()):
            kept_n &= ~dropped_n
            flow.append(FlowStep(label=label, respondents=-lost))
            losses.append(f"{counted(lost, 'respondent')} ({label[0].lower()}{label[1:]})")
    if not kept_n.any():
        raise refuse(
            f"Nobody is left to analyse after leaving out {listing(losses)}.",
            "The data",
            "Check the columns' roles, and remove variables that are mostly empty.",
        )
    flow.append(FlowStep(label="Analysed", respondents=int(kept_n.sum())))
    return kept_n, tuple(flow), (warning(f"Left out: {'; '.join(losses)}."),) if losses else ()


def person_variable(
    people: Respondents, name: str, *, categorical: bool
) -> tuple[Floats, tuple[str, ...]]:
    """As `Respondents.variable`, but the role and not the column's kind says how to read it."""
    if not categorical:
        return people.variable(name, numeric=True)
    column = in_scale_order(people.data.column(name))
    if column.kind == "numeric":
        people.data.numbers(name)  # a stray word must not become a category
    alone = Dataset(columns=(column.replace(kind="categorical"),), rows=people.data.rows)
    return replace(people, data=alone).variable(name)


def person_columns(data: Dataset, respondent: str) -> Iterator[Column]:
    """The first rows of each column that varies between people but never within one.

    The survey's own records and later visits are passed over.
    """
    data = Dataset(columns=data.columns[:_MOST_COLUMNS], rows=data.rows)
    person_r = data.column(respondent).coded()[0] if respondent else np.arange(data.size)
    rows = np.argsort(person_r, kind="stable")[:_SAMPLE_ROWS]
    person_r = person_r[rows]
    earliest = set(first_visit(data.names))
    for column in data.take(rows).columns:
        if column.name == respondent or column.name not in earliest or is_bookkeeping(column):
            continue
        cells, owners = column.cells[~column.missing], person_r[~column.missing]
        changes = cells[1:] != cells[:-1]
        within = (changes & (owners[1:] == owners[:-1])).any()
        if changes.any() and not within and column.kind != "identifier":
            yield column


def alike_columns(
    data: Dataset, respondent: str, suits: Callable[[Column], bool]
) -> tuple[str, ...]:
    """One questionnaire's items, in the longest run of neighbouring columns on one scale."""
    runs: list[list[Column]] = [[]]
    for column in person_columns(data, respondent):
        if not suits(column):
            runs.append([])
        elif runs[-1] and same_scale(runs[-1][0], column):
            runs[-1].append(column)
        else:
            runs.append([column])
    longest = max((part for run in runs for part in by_scale(run)), key=len, default=[])
    chosen = longest if len(longest) > 2 else [column for run in runs for column in run]
    items = one_questionnaire([column.name for column in chosen])
    # An item whose answers happen to lack some levels breaks the run, but not its questionnaire.
    sets = questionnaires([column.name for run in runs for column in run])
    # A survey may also number all its questions through, whatever their answers.
    whole = [data.column(name) for name in next((s for s in sets if {*items} <= {*s}), items)]
    if whole and (mostly_alike(whole) or all(same_scale(whole[0], column) for column in whole)):
        items = [column.name for column in whole]
    return without_copies(data, items)


def answered_apart(names: Sequence[str], answered_ni: Bools) -> list[Note]:
    """Where no chain of people links some items to the rest, as with two languages' columns."""
    together_ii = answered_ni.T.astype(float) @ answered_ni > 0
    count, block_i = connected_components(together_ii, directed=False)
    if count == 1:
        return []
    first, other = (names[int(np.argmax(block_i == block))] for block in (0, 1))
    text = (
        f"The items fall into {count} sets that different people answered, such as '{first}' and "
        f"'{other}', so a class in one set is not the same class in another. If they are versions "
        "of the same items, put each item's answers in one column."
    )
    return [warning(text)]


def idle_variables(
    names: Sequence[str], values_nv: Floats, *, copies: bool = True
) -> tuple[Note, ...]:
    """Warnings of variables that add nothing to a clustering: constants, and copies in any unit."""
    varies_v, found = np.ptp(values_nv, axis=0) > 0, []
    if not varies_v.all():
        constant = quoted(np.array(names)[~varies_v])
        found.append(f"Everyone has the same value of {constant}, which plays no part.")
    # A few people can agree by chance.
    if copies and varies_v.sum() > 1 and len(values_nv) >= 20:
        same_vv = np.abs(np.corrcoef(values_nv[:, varies_v].T)) > 1 - 1e-9
        if (twins_v := same_vv.sum(axis=0) > 1).any():
            twins = quoted(np.array(names)[varies_v][twins_v])
            found.append(f"{twins} repeat one another, so what they measure counts more than once.")
    return tuple(map(warning, found))


def adds_up(data: Dataset, name: str, items: Sequence[str]) -> bool:
    """Whether a column is the items' total or mean, or nearly so."""

    def scores(column: Column) -> Floats:
        numbers_r, stray_r = column.as_floats()
        ranks_r = np.where(column.missing, np.nan, in_scale_order(column).cells)
        return (ranks_r if stray_r.any() else numbers_r)[:_SAMPLE_ROWS]

    pairs_2r = np.array([scores(data.column(name)), sum(scores(data.column(i)) for i in items)])
    pairs_2r = pairs_2r[:, np.isfinite(pairs_2r).all(axis=0)]
    varies = pairs_2r.shape[1] > 5 and np.ptp(pairs_2r, axis=1).all()
    return bool(varies and abs(np.corrcoef(pairs_2r)[0, 1]) > 0.98)
