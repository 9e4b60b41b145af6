"""Steps that leave out the people whom a result flagged, and that follow when it is run again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from preflab.data.steps.base import BaseStep
from preflab.data.steps.registry import ExcludeValues
from preflab.sample.quality.analysis import KINDS, QualityFit
from preflab.study.items import DataItem
from preflab.study.run import Run

if TYPE_CHECKING:
    from preflab.study.document import Study


def exclusion(run: Run, kinds: Sequence[str]) -> ExcludeValues:
    """Of those who failed any of these kinds of check."""
    fit = run.fit
    assert isinstance(fit, QualityFit)
    return ExcludeValues(
        column=run.spec.columns("respondent")[0],
        values=fit.identifiers(fit.failed(*kinds)),
        exact=True,
        reason=f"Flagged ({'; '.join(KINDS[kind].lower() for kind in kinds)})",
        flagged_by=run.id,
        flagged_for=tuple(kinds),
    )


def flagger(step: BaseStep) -> str:
    """The id of the result that the step follows, if any."""
    return step.flagged_by or "" if isinstance(step, ExcludeValues) and step.flagged_for else ""


def with_other_lists(study: "Study") -> set[str]:
    """The results whose steps name other people than they do, as can happen after Undo."""
    return {
        run.id
        for item in study.all(DataItem)
        for step in item.steps
        if isinstance(step, ExcludeValues) and (run := study.get(flagger(step), Run))
        if set(step.values) != set(exclusion(run, step.flagged_for).values)
    }


def with_renewed_exclusions(study: "Study", old: Run, fresh: Run) -> "Study":
    """For a study in which `fresh` has just taken the place of `old`."""
    if not isinstance(fresh.fit, QualityFit):
        return study

    def renewed(item: DataItem, step: BaseStep) -> BaseStep:
        if not isinstance(step, ExcludeValues) or not (kinds := _kinds(item, step, old)):
            return step
        new = exclusion(fresh, kinds)
        own = step.column not in old.spec.columns("respondent")
        return new.replace(column=step.column if own else new.column, reason=step.reason)

    for item in study.all(DataItem):
        steps = tuple(renewed(item, step) for step in item.steps)
        if any(new is not was for new, was in zip(steps, item.steps, strict=True)):
            study = study.put(item.replace(steps=steps))
    return study


def _kinds(item: DataItem, step: ExcludeValues, run: Run) -> Sequence[str]:
    """None unless the step is the run's. One from an older study is known by its wording."""
    if step.flagged_for:
        return step.flagged_for if step.flagged_by == run.id else ()
    kinds = [kind for kind, title in KINDS.items() if title.lower() in step.reason]
    made = exclusion(run, kinds)
    is_linked = step.flagged_by == run.id or run.sources["data"] in item.steps[0].uses
    return kinds if is_linked and (step.reason, step.values) == (made.reason, made.values) else ()
