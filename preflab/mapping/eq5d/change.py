"""How each patient's EQ-5D changed from the first visit to each later one.

Axes: r rows, n patients, v visits, p pairs of one patient's rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import Note
from preflab.core.record import Bools, Floats, Ints
from preflab.core.table import Field, Table
from preflab.data.column_names import guess_respondent
from preflab.data.visits import VisitRows, level_labels, read_groups, repeated_visit_notes
from preflab.mapping.eq5d.spec import ScoringSpec
from preflab.numerics.estimate_columns import interval_fields
from preflab.numerics.paired import paired_means

SECTION = "Change"
PARETIAN = (
    "Devlin NJ, Parkin D, Browne J. Patient-reported outcome measures in the NHS: new methods for "
    "analysing and reporting EQ-5D data. Health Econ. 2010;19(8):886–905."
)


class Visits(VisitRows):
    arms: tuple[str, ...]
    arm_r: Ints

    @classmethod
    def of(
        cls, data: Dataset, spec: ScoringSpec, counted_r: Bools | None
    ) -> tuple[Self | None, list[Note]]:
        """Without the role Visit, the groups are visits if patients are in several of them."""
        name, patient = spec.visit or spec.group, spec.respondent or guess_respondent(data)
        if not (name and patient):
            return None, []
        found, twice = VisitRows.arranged(data, name, patient, counted_r)
        rows = data.size if counted_r is None else counted_r.sum()
        if not found.has_pairs:
            return None, repeated_visit_notes(data, patient, twice) if spec.visit else []
        if not spec.visit and len(twice) > rows / 4:
            return None, []  # the groups are something else, such as health states
        arm_r, arms = (
            read_groups(data, spec.group)
            if spec.visit and spec.group
            else (np.zeros(data.size, dtype=int), ("Everyone",))
        )
        visits = cls(names=found.names, row_nv=found.row_nv, arms=arms, arm_r=arm_r)
        return visits, repeated_visit_notes(data, patient, twice)

    def pairs(self) -> Iterator[tuple[str, str, Ints, Ints]]:
        """For each later visit and arm: their names, and the pairs' first and later rows."""
        for visit, name in enumerate(self.names[1:], start=1):
            first_p, later_p = self.paired(visit)
            for arm, title in enumerate(self.arms):
                own_p = self.arm_r[first_p] == arm
                yield name, title, first_p[own_p], later_p[own_p]

    def tables(
        self,
        index_r: Floats,
        answers_r5: Ints,
        dimensions: Sequence[str],
        columns: Mapping[str, Column],
    ) -> list[Table]:
        """`columns` are those of the visit and the group, by those words."""
        when = level_labels(columns.get("visit") or columns.get("group"))
        visits, arms, firsts, laters = zip(*self.pairs(), strict=True)
        rows = list(zip(firsts, laters, strict=True))

        def leading(times: int = 1) -> list[Field]:
            return [
                Field(
                    "visit", "Visit", np.repeat(visits, times), "text", grouping=True, labels=when
                ),
                Field(
                    "group",
                    "Group",
                    np.repeat(arms, times),
                    "text",
                    grouping=times > 1,
                    hidden=len(self.arms) == 1,
                    labels=level_labels(columns.get("group")),
                ),
            ]

        since = f"since '{when.get(self.names[0], self.names[0])}'"
        note = "Of the patients who have an index at both visits. Intervals are from the paired t."
        fields = [*leading(), *_index_fields([np.array([index_r[a], index_r[b]]) for a, b in rows])]
        tables = [
            Table(
                "change",
                f"Change in the index {since}",
                fields,
                note=note,
                section=SECTION,
                use="main",
            )
        ]
        if not answers_r5.any():
            return tables
        answers = [(answers_r5[first], answers_r5[later]) for first, later in rows]
        note = (
            "Better is better on some dimension and worse on none; mixed is both. Those with no "
            "problems were in 11111 at both visits."
        )
        classes = np.array([_paretian_counts(*pair) for pair in answers])
        fields = [
            *leading(),
            *_share_fields(classes, ("No problems", "Same", "Better", "Worse", "Mixed")),
        ]
        tables.append(
            Table(
                "change_classes",
                f"Change in the health state {since}",
                fields,
                note=note,
                section=SECTION,
            )
        )
        moves = np.vstack([_moves(*pair) for pair in answers])
        fields = [
            *leading(5),
            Field("dimension", "Dimension", list(dimensions) * len(rows), "text"),
            *_share_fields(moves, ("Better", "Same", "Worse")),
        ]
        return [
            *tables,
            Table("change_levels", f"Change in each dimension {since}", fields, section=SECTION),
        ]


def _index_fields(samples: Sequence[Floats]) -> list[Field]:
    """Each sample is (2, p): the index at the first visit, and at the later."""
    first, later, change = paired_means(samples)
    return [
        Field("patients", "Patients", change.size, "integer"),
        Field("first", "First", first.mean, span="Mean index"),
        Field("later", "Later", later.mean, span="Mean index"),
        Field("change", "Change", change.mean, digits=3),
        Field("se", "SE", change.se, digits=3),
        *interval_fields(*change.interval()),
        Field("sd", "SD", change.sd),
    ]


def _paretian_counts(first_p5: Ints, later_p5: Ints) -> Ints:
    better_p, worse_p = (later_p5 < first_p5).any(axis=1), (later_p5 > first_p5).any(axis=1)
    well_p = ((first_p5 == 1) & (later_p5 == 1)).all(axis=1)
    class_p = np.where(well_p, 0, 1 + better_p + 2 * worse_p)
    return np.bincount(class_p[((first_p5 > 0) & (later_p5 > 0)).all(axis=1)], minlength=5)


def _moves(first_p5: Ints, later_p5: Ints) -> Ints:
    """(5, 3): how many got better, stayed and got worse in each dimension."""
    step_p5 = np.where((first_p5 > 0) & (later_p5 > 0), np.sign(later_p5 - first_p5), np.nan)
    return np.column_stack([(step_p5 == step).sum(axis=0) for step in (-1, 0, 1)])


def _share_fields(counts_rk: Ints, names: Sequence[str]) -> list[Field]:
    total_r = counts_rk.sum(axis=1)
    fields = [Field("patients", "Patients", total_r, "integer")]
    for name, count_r in zip(names, counts_rk.T, strict=True):
        key = name.lower().replace(" ", "_")
        fields.append(Field(key, name, count_r / np.where(total_r, total_r, np.nan), "percent"))
        fields.append(Field(f"{key}_count", name, count_r, "integer", hidden=True))
    return fields
