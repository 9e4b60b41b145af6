"""Where among a data set's steps missing codes belong: before whatever was worked out from them."""

from collections.abc import Collection, Sequence

from preflab.data import steps as kinds
from preflab.data.step import BaseStep
from preflab.data.steps import MissingCodes


def with_codes(steps: Sequence[BaseStep], new: MissingCodes) -> tuple[BaseStep, ...]:
    """The step goes as early as its columns already hold what they hold now."""
    place = len(steps)
    while place and _leaves_alone(steps[place - 1], {*new.codes, *new.real}):
        place -= 1
    return (*steps[:place], new, *steps[place:])


def without_codes(
    steps: Sequence[BaseStep], column: str, codes: Collection[str]
) -> tuple[BaseStep, ...]:
    """The steps with these codes counting as values again."""
    kept: list[BaseStep] = []
    for step in steps:
        if isinstance(step, MissingCodes) and set(step.codes.get(column, ())) & set(codes):
            left = {**step.codes, column: tuple(c for c in step.codes[column] if c not in codes)}
            real = {**step.real, column: (*step.real.get(column, ()), *codes)}
            step = MissingCodes(codes={name: own for name, own in left.items() if own}, real=real)
        kept.append(step)
    return tuple(kept)


def _leaves_alone(step: BaseStep, columns: set[str]) -> bool:
    if isinstance(step, kinds.ScoreScale | kinds.Compute | kinds.Bin | kinds.Subsample):
        return step.into not in columns
    if isinstance(step, kinds.Recode):
        return not {step.into, step.column} & columns
    if isinstance(step, kinds.ReverseScore):
        return not {name + step.suffix for name in step.columns} & columns
    if isinstance(step, kinds.RenameColumn):
        return step.name not in columns
    if isinstance(step, kinds.EditCells | kinds.DeleteRows):
        edited = {edit.column for edit in getattr(step, "edits", ())}
        return not {*step.keys, *edited} & columns
    if isinstance(step, kinds.AddValues):
        return not set(step.table.names) & columns
    if isinstance(step, kinds.ExcludeValues):
        return step.column not in columns
    return isinstance(step, kinds.FilterRows | kinds.SetVariable | kinds.DropColumns | MissingCodes)
