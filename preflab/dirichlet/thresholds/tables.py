"""The tables and figures of a threshold analysis. Axes: l levels, c columns of covariates."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.core.units import amount_text
from preflab.dirichlet.covariate_values import covariate_columns, shown_values
from preflab.dirichlet.thresholds.estimate import ThresholdFit
from preflab.dirichlet.thresholds.spec import DISTRIBUTIONS
from preflab.numerics.estimate_columns import estimate_fields, interval_fields
from preflab.numerics.inference import Estimates, information_criteria

SECTION, ACCEPTANCE, _COVARIATES, _CHECKS = "Threshold", "Acceptance", "Covariates", "Checks"
_QUARTILE = float(special.ndtri(0.75))
_KINDS = {
    "below_first": "Below every level asked about",
    "interval": "Between two levels",
    "exact": "At an exact level",
    "above_last": "Above every level asked about",
}


def _amounts(parts: Sequence[Estimates], logged: bool) -> Floats:
    """Rows of estimate, SE and limits, in the threshold's own units."""
    rows = np.hstack([[part.values, part.se, *part.interval()] for part in parts])
    if logged:
        rows[[0, 2, 3]] = np.exp(np.minimum(rows[[0, 2, 3]], 600))
        rows[1] *= rows[0]
    return rows


def _amount_fields(rows: Floats, title: str) -> list[Field]:
    fields = [Field("estimate", title, rows[0]), Field("se", "SE", rows[1])]
    return [*fields, *interval_fields(rows[2], rows[3])]


def is_logged(fit: ThresholdFit) -> bool:
    return fit.model.distribution == "log-normal"


def centre_name(fit: ThresholdFit) -> str:
    return "Median" if is_logged(fit) else "Mean"


def subject(fit: ThresholdFit) -> str:
    """What was varied and its unit, to end a title."""
    return (f": {fit.label}" if fit.label else "") + (f" ({fit.unit})" if fit.unit else "")


def summary_table(fit: ThresholdFit, measure: str) -> Table:
    z_c, logged = fit.average_c, is_logged(fit)
    parts = {centre_name(fit): fit.location(z_c)}
    if logged:
        parts["Mean"] = fit.location(z_c, variances=0.5)
    parts["Lower quartile"] = fit.location(z_c, -_QUARTILE)
    parts["Upper quartile"] = fit.location(z_c, _QUARTILE)
    spread = _amounts([fit.model.coefficients.pick([-1])], True)
    if fit.terms:
        names = [*parts, "Residual SD of the log" if logged else "Residual SD"]
    else:
        names = [*parts, "SD of the log" if logged else "SD between people"]
    rows = np.hstack([_amounts(list(parts.values()), logged), spread])
    who = ", among people with average covariates" if fit.terms else ""
    residual = " The residual SD is between people with the same covariates." if fit.terms else ""
    return Table(
        "thresholds",
        measure,
        [Field("statistic", "Statistic", names, "text"), *_amount_fields(rows, "Estimate")],
        note=f"{fit.people:,} people. Thresholds are taken to be {fit.model.distribution}{who}."
        f"{residual} Intervals are by the delta method.",
        section=SECTION,
        use="main",
    )


def estimates_table(fit: ThresholdFit, errors: str) -> Table:
    terms = ["constant", *(term.name for term in fit.terms), "ln_sigma"]
    labels = {term.name: f"{term.variable}: {term.label}" for term in fit.terms}
    labels |= {"constant": "Constant", "ln_sigma": "Log of the SD"}
    name = DISTRIBUTIONS[fit.model.distribution]
    scale = "the log of the threshold" if is_logged(fit) else "the mean threshold"
    return Table(
        "estimates",
        "Interval regression",
        [
            Field("model", "Model", [name] * len(terms), "text", hidden=True),
            Field("group", "Group", [""] * len(terms), "text", hidden=True),
            Field("term", "Term", terms, "text", labels=labels),
            *estimate_fields([fit.model.coefficients]),
        ],
        note=f"Coefficients are changes in {scale}. Standard errors are from {errors}.",
        section=_COVARIATES if fit.terms else SECTION,
        use="main",
    )


def covariate_items(fit: ThresholdFit, measure: str) -> list[Table | Figure]:
    """Each level of a category, and a number's quartiles, with the other covariates at average."""
    variables, values, parts, tests = [], [], [], {}
    for variable, own in covariate_columns(fit.terms).items():
        tests[variable] = fit.model.coefficients.pick(own).wald()[2]
        for name, setting in shown_values(fit.terms, own, fit.z_gc, fit.counts_g).items():
            z_c = fit.average_c
            z_c[own] = setting
            variables.append(variable)
            values.append(name)
            parts.append(fit.location(z_c))
    if not parts:
        return []
    rows, centre = _amounts(parts, is_logged(fit)), centre_name(fit)
    p = [tests.pop(variable, np.nan) for variable in variables]
    title = f"{centre} threshold by covariate{subject(fit)}"
    note = "The other covariates are at their averages."
    fields = [
        Field("covariate", "Covariate", variables, "text", grouping=True),
        Field("value", "Value", values, "text"),
        *_amount_fields(rows, centre),
        Field("p", "p", p, "p"),
    ]
    places = np.arange(len(values), dtype=float)
    return [
        Table(
            "by_covariate",
            title,
            fields,
            note=f"{note} Each p is Wald's test that the covariate has no effect.",
            section=_COVARIATES,
        ),
        Figure(
            "by_covariate",
            title,
            Axis(categories=values, groups=variables),
            Axis(measure),
            [Series(centre, "points", places, rows[0], low=rows[2], high=rows[3])],
            note=f"{note} Lines are 95% confidence intervals.",
            section=_COVARIATES,
            horizontal=True,
        ),
    ]


def _accepting(fit: ThresholdFit, levels_l: Floats, least: bool) -> Floats:
    """Rows of the share and its limits."""
    shares = fit.shares_above(levels_l)
    low_l, high_l = shares.share_interval()
    rows = np.array([shares.values, low_l, high_l])
    return 1 - rows[[0, 2, 1]] if least else rows


def acceptance_items(
    fit: ThresholdFit, level_name: str, least: bool, typed: Sequence[float]
) -> tuple[Figure, Table]:
    """With `least`, a threshold is the least that someone requires, not the most they accept."""
    observed_l = 1 - fit.observed_l if least else fit.observed_l
    curve = np.linspace(fit.levels_l[0], fit.levels_l[-1], 60)
    share, low, high = _accepting(fit, curve, least)
    note = "Observed shares assume no distribution (Turnbull's estimate)."
    title = "Share who accept each level"
    figure = Figure(
        "acceptance",
        title,
        Axis(level_name),
        Axis("Share who accept", percent=True, limits=(0, 1)),
        [
            Series(
                f"{DISTRIBUTIONS[fit.model.distribution]} model",
                "line",
                curve,
                share,
                low=low,
                high=high,
            ),
            Series("Observed", "points", fit.levels_l, observed_l),
        ],
        note=f"The band is the 95% confidence interval. {note}",
        section=SECTION,
    )
    levels = np.unique([*fit.levels_l, *typed])
    seen = dict(zip(fit.levels_l, observed_l, strict=True))
    share, low, high = _accepting(fit, levels, least)
    if levels[0] < fit.levels_l[0] or levels[-1] > fit.levels_l[-1]:
        note += " Shares beyond the levels asked about rest on the model's distribution alone."
    fields = [
        Field("level", level_name, [amount_text(level) for level in levels], "text"),
        Field("share", "Model", share, "percent"),
        *interval_fields(low, high, "percent"),
        Field("observed", "Observed", [seen.get(level, np.nan) for level in levels], "percent"),
    ]
    return figure, Table("acceptance", title, fields, note=note, section=ACCEPTANCE)


def check_tables(fit: ThresholdFit) -> list[Table]:
    models, size = fit.models, len(fit.terms) + 2
    criteria = [information_criteria(m.log_likelihood, size, fit.people) for m in models]
    counts = np.array([fit.kinds[kind] for kind in _KINDS])
    return [
        Table(
            "fit",
            "Model fit",
            [
                Field("model", "Model", [DISTRIBUTIONS[m.distribution] for m in models], "text"),
                Field("respondents", "People", [fit.people] * len(models), "integer"),
                Field(
                    "log_likelihood", "Log-likelihood", [m.log_likelihood for m in models], digits=2
                ),
                Field("parameters", "Parameters", [size] * len(models), "integer"),
                Field("aic", "AIC", [own["aic"] for own in criteria], digits=1),
                Field("bic", "BIC", [own["bic"] for own in criteria], digits=1),
                Field("shape_p", "p of its shape", [m.shape_p for m in models], "p"),
                Field("converged", "Converged", [m.converged for m in models], "text"),
            ],
            note="The first model is the one reported. The shape is tested by the likelihood ratio "
            "against a distribution with free skew and tails.",
            section=_CHECKS,
        ),
        Table(
            "intervals",
            "Where people's thresholds lie",
            [
                Field("kind", "Threshold", list(_KINDS), "text", labels=_KINDS),
                Field("respondents", "People", counts, "integer"),
                Field("share", "Share", counts / fit.people, "percent"),
            ],
            note="All are in the model, the open-ended ones too.",
            section=_CHECKS,
        ),
    ]
