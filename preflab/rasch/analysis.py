"""The Rasch analysis of a questionnaire."""

from collections.abc import Iterator
from dataclasses import replace

from preflab.core.analysis import Analysis, Example, Fit
from preflab.core.figure import Figure
from preflab.core.progress import Progress
from preflab.core.result import Result, View
from preflab.rasch.data.answers import ItemAnswers
from preflab.rasch.data.guess import guess_groups, guess_items, other_items
from preflab.rasch.estimate import RaschFit, fit, prepare
from preflab.rasch.example import ACTIVITIES, simulated_questionnaire
from preflab.rasch.report import figures, fit_tables, fit_warnings, tables
from preflab.rasch.report.curve_grids import curve_grids
from preflab.rasch.report.item_fates import selection_tables
from preflab.rasch.report.methods import methods
from preflab.rasch.report.scoring_key import with_reversals_named
from preflab.rasch.report.short_form import compromise_tables
from preflab.rasch.report.stages import with_model_named
from preflab.rasch.spec import RaschSpec

_EVERY_ITEM = "*"


def _curves(fitted: RaschFit, chosen: str) -> Iterator[Figure]:
    for i, name in enumerate(fitted.current.model.names):
        if chosen in (name, _EVERY_ITEM):
            yield figures.category_curves(fitted, i)
            yield figures.threshold_curves(fitted, i)
            for by in (None, *fitted.current.groups):
                yield figures.characteristic_curve(fitted, i, by)


def report(fitted: RaschFit, spec: RaschSpec, view: View) -> Result:
    options = {name: name for name in fitted.current.model.names} | {_EVERY_ITEM: "Every item"}
    item = view.switch("item", "Item", options, group="Curves")
    notes = fit_warnings.notes(fitted, spec)
    paragraph, references = methods(fitted, spec)
    final = [fitted.final] if fitted.final and fitted.steps else []
    result = Result(
        "Rasch analysis",
        fit_warnings.verdict(fitted, notes),
        notes,
        [
            *tables.subscale_tables(final, "final_set", "The final set, fitted alone", "Summary"),
            *compromise_tables(fitted),
            tables.fit_table(fitted, spec),
            tables.item_table(fitted),
            figures.person_item_map(fitted),
            tables.reliability_table(fitted),
            *selection_tables(fitted),
            *tables.iteration_tables(fitted),
            figures.threshold_map(fitted),
            *tables.threshold_tables(fitted, spec),
            *_curves(fitted, item.value),
            *curve_grids(fitted),
            *fit_tables.item_fit_tables(fitted, spec),
            *fit_tables.dependence_tables(fitted),
            *fit_tables.group_tables(fitted, spec),
            figures.information_curve(fitted),
            *tables.conversion_tables(fitted),
            tables.person_table(fitted, spec),
            *fit_tables.classical_tables(fitted),
            *tables.subscale_tables(
                fitted.domains, "domains", "Each domain, fitted alone", "Checks"
            ),
            tables.sample_table(fitted),
        ],
        paragraph,
        references=references,
        switches=[item],
    )
    named = (with_model_named(own, fitted) for own in result.items)
    return replace(result, items=[with_reversals_named(own, fitted) for own in named])


def example() -> Example:
    spec = RaschSpec(
        items=tuple(name for name, _, _ in ACTIVITIES),
        respondent="patient",
        groups=("sex",),
        domains={name: domain for name, _, domain in ACTIVITIES},
    )
    return Example("Daily activities (simulated)", {"data": simulated_questionnaire()}, spec)


def _fit(checked: tuple[ItemAnswers, Fit | None], spec: RaschSpec, progress: Progress) -> RaschFit:
    answers, replaced = checked
    return fit(answers, spec, progress, replaced if isinstance(replaced, RaschFit) else None)


ANALYSIS = Analysis(
    spec_type=RaschSpec,
    fit_type=RaschFit,
    check=lambda inputs, spec: (prepare(inputs, spec), inputs.replaced),
    fit=_fit,
    report=report,
    guess=lambda inputs: RaschSpec.parse(
        guess_items(inputs.data) | {"groups": guess_groups(inputs.data)}
    ),
    alternatives=other_items,
    example=example,
)
