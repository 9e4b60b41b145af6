"""Several runs in one set of tables. Only fits to the same observations are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.problem import Note, info, listing, quoted, warning
from preflab.core.result import Result, Verdict
from preflab.core.table import Field, Table
from preflab.study.differences import differences
from preflab.study.nesting import likelihood_ratio, nested
from preflab.study.run import Run
from preflab.study.term_labels import term_labels

_FIT = "Model fit"


@dataclass(frozen=True, eq=False)
class _Model:
    """A run's opened solution, or one of several models that the run fitted side by side."""

    name: str
    run: Run
    result: Result
    fit: dict[str, Any]  # its row of the `fit` table
    stale: bool

    def rows(self, key: str) -> list[dict[str, Any]]:
        own = self.fit.get("model")
        rows = [row for table in self.result.tables if table.key == key for row in table.records()]
        return [row for row in rows if own is None or row.get("model", own) == own]


def _models(run: Run, result: Result, stale: bool) -> list[_Model]:
    table = next((table for table in result.tables if table.key == "fit"), None)
    # The same N for every model, whatever each run shows.
    if table is not None and run.view.choices.get("criteria_n", "respondents") != "respondents":
        table = run.replace(view=run.view.changed({"criteria_n": ""})).result().table("fit")
    rows: list[dict[str, Any]] = table.records() if table else [{}]
    if table is not None and table.current is not None:
        rows = [rows[table.current]]
    detailed = len(rows) > 1 or any((row.get("classes") or 1) > 1 for row in rows)

    def name(row: dict[str, Any]) -> str:
        is_said = not detailed or (len(rows) == 1 and row["model"] in run.name)
        return run.name if is_said else f"{run.name}, {row['model']}"

    return [_Model(name(row), run, result, row, stale) for row in rows]


def compare(runs: Sequence[Run], results: Sequence[Result], stale: Sequence[bool]) -> Result:
    models = [m for each in zip(runs, results, stale, strict=True) for m in _models(*each)]
    digests = [run.fit.sample_digest() for run in runs]
    same_sample = all(digests) and len(set(digests)) == 1
    notes = _notes(runs, results, digests)
    ranked = [
        m for m in models if same_sample and m.fit.get("converged") and m.fit.get("bic") is not None
    ]
    items: list[Table | Figure] = [_fit_table(models, ranked)]
    if same_sample and (tests := _tests(models)):
        items.append(tests)
    items += [*_importance(models), *_estimates(models)]
    how = differences(runs, results)
    items = [replace(item, note=f"{how} {item.note}".strip()) for item in items]
    if differ_only_in_data(runs):
        items = [*items[1:], items[0]]
    text = "These fits are shown side by side, but are not ranked."
    if len(ranked) > 1:
        best = min(ranked, key=lambda model: model.fit["bic"])
        text = f"The fits describe the same observations. BIC is lowest for '{best.name}'."
    ranking = (
        " They were fitted to the same observations and ranked by BIC." if len(ranked) > 1 else ""
    )
    if ranking and (unranked := [m.name for m in models if all(m is not r for r in ranked)]):
        ranking = (
            f" They were fitted to the same observations, and all but {listing(unranked, 9)} were "
            "ranked by BIC."
        )
    methods = " ".join(
        f"{run.name}: {result.methods}" for run, result in zip(runs, results, strict=True)
    )
    return Result(
        "Model comparison",
        Verdict.of(notes, text),
        notes,
        items,
        f"We compared {len(models)} models.{ranking} {methods}",
        references=sorted({reference for result in results for reference in result.references}),
        settings=[
            (f"{run.name}: {name}", value)
            for run, result in zip(runs, results, strict=True)
            for name, value in result.settings
        ],
    )


def differ_only_in_data(runs: Sequence[Run]) -> bool:
    sources = {tuple(run.sources.items()) for run in runs}
    return len(sources) == len(runs) and all(run.spec == runs[0].spec for run in runs)


def _notes(runs: Sequence[Run], results: Sequence[Result], digests: Sequence[str]) -> list[Note]:
    notes = []
    if unrankable := [run.name for run, digest in zip(runs, digests, strict=True) if not digest]:
        notes.append(
            info(f"{quoted(unrankable)}: no likelihood that can be ranked against others.")
        )
    elif len(set(digests)) > 1 and differ_only_in_data(runs):
        notes.append(
            info("The same model on different samples: compare estimates, not likelihoods.")
        )
    elif len(set(digests)) > 1:
        notes.append(
            warning(
                "These were fitted to different people, answers or weights, so their likelihoods "
                "and criteria cannot be compared. A covariate with empty cells is a common cause: "
                "see each result's account of its sample."
            )
        )
    for run, result in zip(runs, results, strict=True):
        if result.verdict.level != "good":
            first = next(
                (n.text for n in result.notes if n.level == "warning"), result.verdict.text
            )
            notes.append(warning(f"{run.name} ({result.verdict.heading.lower()}). {first}"))
    return notes


def _fit_table(models: Sequence[_Model], ranked: Sequence[_Model]) -> Table:
    def values(key: str) -> list[Any]:
        return [model.fit.get(key) for model in models]

    def lowest(key: str) -> frozenset[int]:
        rows = [i for i, m in enumerate(models) if m in ranked and m.fit.get(key) is not None]
        return frozenset(sorted(rows, key=values(key).__getitem__)[: len(rows) > 1])

    least = min((model.fit["bic"] for model in ranked), default=0) if len(ranked) > 1 else None
    gaps = [m.fit["bic"] - least if least is not None and m in ranked else None for m in models]
    # The two forms of dual response describe the same answers, but measure R² from other baselines.
    same_null = len({round(m.fit.get("null_log_likelihood") or 0, 3) for m in ranked}) < 2
    fields = [
        Field("model", "Model", [model.name for model in models], "text"),
        Field("log_likelihood", "Log-likelihood", values("log_likelihood"), digits=2),
        Field("parameters", "Parameters", values("parameters"), "integer"),
        Field("aic", "AIC", values("aic"), digits=1, bold=lowest("aic")),
        Field("bic", "BIC", values("bic"), digits=1, bold=lowest("bic")),
        Field("bic_gap", "Above lowest BIC", gaps, digits=1),
        Field("mcfadden_r2", "R²", values("mcfadden_r2") if same_null else [None] * len(models)),
        Field("holdout_hit_rate", "Hold-out hits", values("holdout_hit_rate"), "percent"),
        Field("converged", "Converged", values("converged"), "text"),
    ]
    note = "Each run appears with the solution that is open in its own result."
    note += " R² is McFadden's." if same_null else ""
    if len(ranked) > 1:
        note += " The lowest criterion among the converged fits is in bold."
    shown = [field for field in fields if any(value is not None for value in field.values)]
    return Table("fit", "Fit of the models", shown, note=note, section=_FIT, use="main")


def _tests(models: Sequence[_Model]) -> Table | None:
    pairs = [
        (small, large)
        for small, large in permutations(models, 2)
        if all(m.fit.get("converged") and not m.stale for m in (small, large))
        and small.fit.get("classes") == large.fit.get("classes")
        and small.fit["parameters"] < large.fit["parameters"]
        and nested(small.run, large.run)
    ]
    if not pairs:
        return None
    tests = [likelihood_ratio(small.fit, large.fit) for small, large in pairs]
    return Table(
        "likelihood_ratio",
        "Likelihood-ratio tests",
        [
            Field("smaller", "Smaller model", [small.name for small, _ in pairs], "text"),
            Field("larger", "Larger model", [large.name for _, large in pairs], "text"),
            Field("statistic", "χ²", [test[0] for test in tests], digits=2),
            Field("df", "df", [test[1] for test in tests], "integer"),
            Field("p", "p", [test[2] for test in tests], "p"),
        ],
        note="Given only where one model is the other with terms removed. The test is not valid "
        "between numbers of classes, for the spread of a coefficient, or with weights. With "
        "clustered errors, χ² is divided by the added terms' design effect if that is above 1.",
        section=_FIT,
        use="main",
    )


def _aligned(
    models: Sequence[_Model], table: str, label: str
) -> tuple[list[str], dict[tuple[_Model, str], dict[str, dict[str, Any]]]]:
    """The row labels, and for each model and class its rows by label."""
    columns: dict[tuple[_Model, str], dict[str, dict[str, Any]]] = {}
    for model in models:
        for row in model.rows(table):
            if row.get(label) is not None:
                columns.setdefault((model, row.get("group") or ""), {})[str(row[label])] = row
    return list(dict.fromkeys(name for rows in columns.values() for name in rows)), columns


def _heading(model: _Model, models: Sequence[_Model], *details: str) -> str:
    namesakes = [other for other in models if other.name == model.name]
    number = f" ({namesakes.index(model) + 1})" if len(namesakes) > 1 else ""
    return " · ".join(filter(None, (model.name + number, *details)))


def _measure(model: _Model) -> str:
    """What its estimates are, if they are not utilities."""
    is_priced = getattr(model.run.fit, "wtp", None) is not None
    return model.result.table("weights").title if is_priced else ""


def _estimates(models: Sequence[_Model]) -> list[Table]:
    terms, columns = _aligned(models, "estimates", "term")
    if not terms:
        return []
    fields = [
        Field("label", "Term", term_labels(terms, [model.result for model in models]), "text"),
        Field("term", "Term", terms, "text", hidden=True),
    ]
    for number, ((model, group), rows) in enumerate(columns.items(), start=1):
        heading = _heading(model, models, group)
        for key, title in (("estimate", _measure(model) or "Estimate"), ("se", "SE")):
            values = [rows.get(term, {}).get(key) for term in terms]
            fields.append(Field(f"{key}_{number}", title, values, span=heading))
    note = (
        "Each model keeps the coding of its own result. The sizes of logit weights differ with "
        "each model's scale, so compare signs, ratios and importance."
    )
    if priced := [_heading(model, models) for model in models if _measure(model)]:
        note += (
            f" Estimates in willingness-to-pay space ({quoted(priced, 99)}) are amounts of the "
            "price, not utilities: compare them with the other models' trade-offs."
        )
    return [Table("estimates", "Estimates side by side", fields, note=note, section="Estimates")]


def _importance(models: Sequence[_Model]) -> list[Table | Figure]:
    attributes, columns = _aligned(models, "importance", "attribute")
    if not attributes:
        return []

    def values(rows: dict[str, dict[str, Any]], key: str) -> Any:
        return np.array([rows.get(name, {}).get(key) for name in attributes], dtype=float)

    places = np.arange(len(attributes), dtype=float)
    fields = [Field("attribute", "Attribute", attributes, "text")]
    series = []
    for number, ((model, group), rows) in enumerate(columns.items(), start=1):
        span, heading = _heading(model, models), _heading(model, models, group)
        shares = values(rows, "importance")
        fields.append(Field(f"importance_{number}", group or "All", shares, "percent", span=span))
        series.append(
            Series(
                heading,
                "points",
                places,
                shares,
                low=values(rows, "low"),
                high=values(rows, "high"),
            )
        )
    title, section = "Relative importance side by side", "Importance"
    axes = Axis(categories=attributes), Axis("Relative importance", percent=True)
    return [
        Table("importance", title, fields, section=section, use="main"),
        Figure("importance", title, *axes, series, section=section, horizontal=True),
    ]
