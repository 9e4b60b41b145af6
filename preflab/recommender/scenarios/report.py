"""The scenarios' result, with the paper's Tables 2 to 5."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.record import Floats
from preflab.core.references import SHAOIBI
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.core.units import span_text
from preflab.recommender.agreement import kappa_fields
from preflab.recommender.report.contours import axis_switches
from preflab.recommender.scenarios.figure import SECTION, contour_figure
from preflab.recommender.scenarios.fitted import ScenariosFit, Score
from preflab.recommender.scenarios.scoring import CHAINS
from preflab.recommender.scenarios.spec import ScenariosSpec
from preflab.recommender.simulation import SATISFACTION_SD
from preflab.recommender.simulation_analysis import survey_words
from preflab.recommender.true_preferences import PHENOTYPES, assumed_directions

_METHODS = {"bayesian": "Bayesian recommender", "two_stage": "two-stage method"}
_KAPPA = "Kappa is Cohen's, unweighted, with a 95% confidence interval."


def report(fit: ScenariosFit, spec: ScenariosSpec, view: View) -> Result:
    switches = axis_switches(fit.differences, view)
    notes = [*_unconverged(fit), *assumed_directions(fit.design)]
    notes.append(
        info(
            f"Each scenario is one simulated study. With {spec.held_out:,} held out, the share "
            f"advised rightly has a standard error of up to {0.5 / spec.held_out**0.5:.0%}. The "
            "model is given the true number of phenotypes, which a real study must find."
        )
    )
    phenotypes, advice = (
        span_text(round(100 * np.nanmin(shares)), round(100 * np.nanmax(shares)), "%")
        if np.ptp(np.round(shares, 2)) > 0
        else f"{shares[0]:.0%}"
        for shares in np.array([_shares(one.bayesian, spec) for one in fit.results]).T
    )
    summary = (
        f"In {counted(len(fit.results), 'scenario')}, the recommender put {phenotypes} of patients "
        f"in their true phenotype, and advised {advice} of those held out their own best treatment."
    )
    return Result(
        "The recommender in simulated scenarios",
        Verdict.of(notes, summary),
        notes,
        [
            _accuracy_table(fit, spec),
            _scenarios_table(fit, spec),
            contour_figure(fit, [int(switch.value) for switch in switches]),
            *(_phenotype_table(fit, method) for method in _METHODS),
            *(_treatment_table(fit, spec, method) for method in _METHODS),
        ],
        _methods(fit, spec),
        references=[SHAOIBI],
        switches=switches,
    )


def _scores(fit: ScenariosFit, method: str) -> list[Score]:
    return [getattr(result, method) for result in fit.results]


def _shares(score: Score, spec: ScenariosSpec) -> tuple[float, float]:
    """Right phenotypes, and right advice. No advice is not right advice."""
    phenotypes_kk = score.phenotypes_kk
    return phenotypes_kk.trace() / phenotypes_kk.sum(), score.treatments_tt.trace() / spec.held_out


def _failures(fit: ScenariosFit, method: str) -> str:
    failed = [n for n, score in enumerate(_scores(fit, method), start=1) if not score.converged]
    what = "chains" if method == "bayesian" else "two-stage method's mixed model"
    where = f"scenario{'s' * (len(failed) > 1)} {listing(failed, 99)}" if failed else ""
    return where and f"In {where}, the {what} did not converge."


def _unconverged(fit: ScenariosFit) -> list[Note]:
    notes = []
    if text := _failures(fit, "bayesian"):
        notes.append(warning(f"{text} Use more sweeps, or more patients."))
    if text := _failures(fit, "two_stage"):
        notes.append(info(f"{text} Its last estimates are scored."))
    return notes


def _scenario_field(count: int, rows_each: int) -> Field:
    names = [str(number + 1) for number in range(count) for _ in range(rows_each)]
    return Field("scenario", "Scenario", names, "text", grouping=rows_each > 1)


def _scenarios_table(fit: ScenariosFit, spec: ScenariosSpec) -> Table:
    rows, span = spec.scenarios, "R² of treatment"
    fields = [
        _scenario_field(len(rows), 1),
        Field("patients", "Patients", [row.patients for row in rows], "integer"),
        Field("separation", "Separation", [row.separation for row in rows], digits=2),
        Field("spread", "Spread", [row.spread for row in rows], digits=2),
        Field("effect", "True", [row.effect for row in rows], digits=2, span=span),
        Field("r2", "As drawn", [one.adjusted_r2 for one in fit.results], digits=2, span=span),
    ]
    note = (
        "Separation multiplies the distances between the phenotypes' mean partworths, and spread "
        "their SDs within a phenotype. As drawn is the adjusted R² of satisfaction on treatment, "
        "averaged over the true phenotypes."
    )
    return Table("scenarios", "The scenarios", fields, note=note, section=SECTION)


def _accuracy_table(fit: ScenariosFit, spec: ScenariosSpec) -> Table:
    scores = [s for one in fit.results for s in (one.bayesian, one.two_stage, one.oracle)]
    methods = ["Bayesian recommender", "Two-stage method", "True parameters"]
    phenotypes, advice = np.array([_shares(score, spec) for score in scores]).T
    declined = [spec.held_out - score.treatments_tt.sum() for score in scores]
    span = f"{spec.held_out:,} held out"
    fields = [
        _scenario_field(len(fit.results), len(methods)),
        Field("method", "Method", methods * len(fit.results), "text"),
        Field("phenotypes", "Right phenotype", phenotypes, "percent"),
        Field("advice", "Right advice", advice, "percent", digits=0, span=span),
        Field("declined", "No advice", declined, "integer", span=span, hidden=not any(declined)),
        Field("gain", "Gain", [score.gain for score in scores], digits=1, span=span),
    ]
    note = (
        "Right advice is the treatment with which that patient would have been most satisfied. "
        "Patients differ by chance, so even the true parameters often miss it, and a fitted "
        "method can beat them by luck. The gain is in true "
        "mean satisfaction, over giving everyone the one best treatment; satisfaction has SD "
        f"{SATISFACTION_SD:g} within a phenotype and treatment."
    )
    return Table(
        "accuracy", "Accuracy in each scenario", fields, note=note, section=SECTION, use="main"
    )


def _cross_fields(
    tables: Sequence[Floats], names: Sequence[str], predicted: str, true: str
) -> list[Field]:
    """The scenarios' tables one above another, each with its kappa on its first row."""
    counts_rb, size = np.vstack(tables), len(names)
    first_r = np.arange(len(counts_rb)) % size == 0
    return [
        _scenario_field(len(tables), size),
        Field("predicted", predicted, [*names] * len(tables), "text"),
        *(
            Field(f"true_{b + 1}", name, counts_rb[:, b], "integer", span=true)
            for b, name in enumerate(names)
        ),
        *(
            replace(one, values=np.where(first_r, np.repeat(one.values, size), np.nan), digits=2)
            for one in kappa_fields(tables)
        ),
    ]


def _phenotype_table(fit: ScenariosFit, method: str) -> Table:
    tables = [score.phenotypes_kk for score in _scores(fit, method)]
    names = [f"Phenotype {k + 1}" for k in range(PHENOTYPES)]
    note = f"All patients. Predicted phenotypes are first matched to the true ones. {_KAPPA}"
    return Table(
        f"phenotypes_{method}",
        f"Predicted and true phenotypes, by the {_METHODS[method]}",
        _cross_fields(tables, names, "Predicted", "True"),
        note=f"{note} {_failures(fit, method)}".strip(),
        section="Phenotypes",
    )


def _treatment_table(fit: ScenariosFit, spec: ScenariosSpec, method: str) -> Table:
    tables = [score.treatments_tt for score in _scores(fit, method)]
    note = f"The {spec.held_out:,} held-out patients of each scenario"
    if any(counts_tt.sum() < spec.held_out for counts_tt in tables):
        note += ", less any who got no advice"
    return Table(
        f"treatments_{method}",
        f"Recommended and true best treatments, by the {_METHODS[method]}",
        _cross_fields(tables, fit.treatments, "Recommended", "Patient's own best"),
        note=f"{note}. {_KAPPA} {_failures(fit, method)}".strip(),
        section="Recommendations",
    )


def _methods(fit: ScenariosFit, spec: ScenariosSpec) -> str:
    sizes = [f"{size:,}" for size in sorted({row.patients for row in spec.scenarios})]
    effects = [f"{effect:.0%}" for effect in sorted({row.effect for row in spec.scenarios})]
    survey = survey_words(fit.design if fit.is_own_design else None, spec.tasks)
    sweeps = {result.sweeps for result in fit.results}
    length = f"{'at least ' * (len(sweeps) > 1)}{min(sweeps):,}"
    return (
        f"We simulated {counted(len(spec.scenarios), 'scenario')} with {listing(sizes, 99)} "
        f"patients, each rating {survey}. Partworths came from a mixture of {PHENOTYPES} normal "
        "distributions (phenotypes), and membership depended on three covariates. One of "
        f"{spec.treatments} treatments was given at random, and explained {listing(effects, 99)} "
        f"of the variance in satisfaction within a phenotype. We withheld the outcomes of "
        f"{spec.held_out:,} patients, and fitted {PHENOTYPES} phenotypes by Bayesian collaborative "
        f"filtering (Shaoibi et al. 2020; {CHAINS} chains of {length} sweeps, the first fifth "
        f"discarded, seed {spec.seed}) and by a two-stage method: a linear mixed model, then "
        "k-means on the predicted partworths. Predicted phenotypes were compared with the true "
        "ones, and the held-out patients' recommendations with the treatment under which each had "
        "the highest simulated satisfaction, by Cohen's kappa with Wilson-type 95% limits."
    )
