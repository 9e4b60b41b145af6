"""A design of rated pairs as the recommender's columns of differences.

Axes: t tasks, q pairs asked, p columns, l levels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.dataset import fold
from preflab.core.design import Attribute, Design
from preflab.core.problem import quoted, refuse
from preflab.core.record import Floats, Ints
from preflab.surveys.long_table import attribute_column, attribute_columns, differences

_LEAST_USED = 1 / 3  # of a design's scale; if the data use less, they are on another one
_MOST_WAYS = 200  # of matching renamed columns, beyond which the pairs say too little


@dataclass(frozen=True)
class CodedAttribute:
    attribute: Attribute
    names: tuple[str, ...]  # of its columns
    levels_lp: Floats  # each level less the first


@dataclass(frozen=True)
class RatedPairs:
    """The design's main tasks."""

    design: Design
    task_t: Ints  # positions in the design
    block_t: Ints  # from 0
    attributes: tuple[CodedAttribute, ...]
    x_tp: Floats

    @staticmethod
    def of(design: Design) -> "RatedPairs":
        main = [t for t, task in enumerate(design.tasks) if task.role == "main"]
        if design.kind == "choice" and main and len(design.alternatives) == 2:
            raise refuse(
                "The design is a choice experiment, so it has no pairs to rate.",
                design.title,
                "If its pairs were rated, open it under Design, and at Question set Kind of task "
                "to Rated pairs. Otherwise choose another design, or none.",
            )
        if design.kind != "rating" or not main:
            raise refuse(
                "The design has no pairs to rate.",
                design.title,
                "Choose a design of rated pairs whose tasks have been built, or none.",
            )
        levels_tjk = np.array([design.tasks[t].levels for t in main])
        coded, columns = [], []
        for k, name in enumerate(attribute_columns(design)):
            attribute = design.attributes[k]
            against_first_lj = np.outer(np.arange(len(attribute.levels)), [0, 1])
            of_levels, of_tasks = (
                differences(attribute_column(name, attribute, pairs_ij.ravel()), 0.0)
                for pairs_ij in (against_first_lj, levels_tjk[:, :, k])
            )
            levels_lp = np.array([column.cells for column in of_levels], dtype=float).T
            coded.append(CodedAttribute(attribute, tuple(c.name for c in of_levels), levels_lp))
            columns += [column.cells for column in of_tasks]
        block_t = np.unique([design.tasks[t].block for t in main], return_inverse=True)[1]
        return RatedPairs(design, np.array(main), block_t, (*coded,), np.array(columns, float).T)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for coded in self.attributes for name in coded.names)

    def places(self, names: Sequence[str], asked_qp: Floats | None = None) -> list[int]:
        """Of these columns among the design's. Given their values in the pairs that were asked,
        a renamed one is known by those, if they leave no doubt."""
        own = {fold(name): place for place, name in enumerate(self.names)}
        named = {p: own[fold(name)] for p, name in enumerate(names) if fold(name) in own}
        unknown = [p for p in range(len(names)) if p not in named]
        ways = [named]
        for p in unknown:
            tried = (w | {p: q} for w in ways for q in own.values() if q not in w.values())
            if asked_qp is None or len(ways) > _MOST_WAYS:
                ways = []
            else:
                ways = [w for w in tried if self._agree(asked_qp[:, [*w]], [*w.values()])]
        if len(ways) != 1:
            raise refuse(
                f"The design has no attribute {quoted([names[p] for p in unknown])}.",
                self.design.title,
                "Give each column its attribute's name, or choose the design of rated pairs that "
                "these patients answered, or none.",
            )
        return [ways[0][p] for p in range(len(names))]

    def _agree(self, asked_qp: Floats, places: Sequence[int]) -> bool:
        """Some pairs may have been skipped, or check tasks rated as well."""
        asked, x_tp = _rows(asked_qp), self.x_tp[:, places]
        blocks = (_rows(x_tp[self.block_t == block]) for block in np.unique(self.block_t))
        return asked <= _rows(x_tp) or (
            all(own <= asked for own in blocks) and len(asked) <= len(self.design.tasks)
        )

    @property
    def midpoint(self) -> float:
        return sum(self.design.rating_scale) / 2

    @property
    def reach(self) -> float:
        """From no preference to the end of the scale."""
        return self.design.rating_scale[1] - self.midpoint

    def suits(self, farthest: float) -> bool:
        """Whether ratings that go this far from no preference can be on the design's scale."""
        return _LEAST_USED * self.reach < farthest <= self.reach


def _rows(x_tp: Floats) -> set[tuple[float, ...]]:
    return set(map(tuple, x_tp.round(9).tolist()))
