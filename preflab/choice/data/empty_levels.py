"""Empty attribute cells that stand for a level: the profile said nothing on that point."""

import numpy as np

from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.tasks import stray_cells
from preflab.core.dataset import Dataset
from preflab.core.problem import Note, info, quoted
from preflab.core.record import Ints
from preflab.data.column_names import unused_name
from preflab.data.respondents import place_in_group

_LEVEL = "No information"


def with_empty_levels(data: Dataset, spec: ChoiceSpec, task_r: Ints) -> tuple[Dataset, list[Note]]:
    """Opt-outs, and attributes that only whole tasks or alternatives lack, stay as they are."""
    shown = (~data.column(name).missing for name in (*spec.numeric, *spec.categorical))
    real_r = np.logical_or.reduce([np.zeros(data.size, dtype=bool), *shown])
    if spec.opt_out:
        real_r = data.binary(spec.opt_out) != 1
    option_r = (
        data.categories(spec.alternative)[0] + 1 if spec.alternative else place_in_group(task_r)
    )
    filled = []
    for column in map(data.column, spec.categorical):
        if stray_cells(column, task_r, option_r, real_r).any():
            codes_r, texts = column.coded()
            has_it_r = (np.bincount(option_r, real_r & (codes_r >= 0)) > 0)[option_r]
            cells_r = np.where((codes_r < 0) & real_r & has_it_r, len(texts), codes_r)
            texts = (*texts, unused_name(_LEVEL, texts))
            data = data.with_column(
                column.replace(kind="categorical", cells=cells_r, texts=texts, values=None)
            )
            filled.append(column.name)
    text = f"Empty cells of {quoted(filled)} were read as the level '{_LEVEL}'."
    return data, [info(text)] if filled else []
