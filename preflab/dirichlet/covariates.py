"""How the weights depend on respondent variables."""

import numpy as np
from scipy import special

from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.dirichlet.covariate_values import HOW_SHOWN, covariate_columns, shown_values
from preflab.dirichlet.estimate import DirichletFit, mean_weights
from preflab.numerics.estimate_columns import estimate_fields, wald_fields

SECTION = "Covariates"


def covariate_tables(fit: DirichletFit) -> list[Table]:
    return [_means_table(fit), _tests_table(fit), _coefficient_table(fit)] if fit.terms else []


def _means_table(fit: DirichletFit) -> Table:
    labels, means = [], []
    # Enough people to stand for the other covariates, however many groups there are.
    groups = np.arange(len(fit.z_gc)) if len(fit.z_gc) <= 2000 else fit.spread_groups(2000)
    shares_g = fit.shares_g if len(fit.z_gc) <= 2000 else np.full(2000, 1 / 2000)
    for variable, columns in covariate_columns(fit.terms).items():
        for name, values in shown_values(fit.terms, columns, fit.z_gc, fit.counts_g).items():
            z_gc = fit.z_gc[groups]
            z_gc[:, columns] = values
            labels.append((variable, name))
            means.append(mean_weights(fit.robust or fit.coefficients, z_gc, shares_g))
    fields = [
        Field("covariate", "Covariate", [label[0] for label in labels], "text", grouping=True),
        Field("level", "Value", [label[1] for label in labels], "text"),
    ]
    for k, title in enumerate(fit.titles):
        fields.append(Field(f"mean_{k + 1}", "Mean", [m.values[k] for m in means], span=title))
        fields.append(Field(f"se_{k + 1}", "SE", [m.se[k] for m in means], span=title))
    return Table(
        "means_by_covariate",
        "Mean weights by covariate",
        fields,
        note="The model's mean weights if everyone had this value and kept their other "
        f"covariates, with delta-method errors. {HOW_SHOWN}",
        section=SECTION,
        use="main",
    )


def _wald(fit: DirichletFit, contrasts_mp: Floats) -> tuple[float, int, float]:
    """A sandwich covariance is itself estimated, which Hotelling's F allows for."""
    statistic, df, p = (fit.robust or fit.coefficients).linear(contrasts_mp).wald()
    if fit.by_moments:
        residual = len(fit.ids) - fit.z_gc.shape[1]
        free = residual - df + 1
        p = float(special.fdtrc(df, free, statistic * free / (df * residual)))
    return statistic, df, p


def _tests_table(fit: DirichletFit) -> Table:
    size, width, columns = len(fit.swings), fit.z_gc.shape[1], covariate_columns(fit.terms)
    ratios_kk = np.eye(size)[1:] - np.eye(size)[0]
    any_effect, on_means = (
        [_wald(fit, np.kron(over, np.eye(width)[c])) for c in columns.values()]
        for over in (np.eye(size), ratios_kk)
    )
    return Table(
        "covariate_tests",
        "Tests of the covariates",
        [
            Field("covariate", "Covariate", list(columns), "text"),
            *wald_fields(on_means, "means", "No effect on the mean weights"),
            *wald_fields(any_effect, "zero", "No effect on means or concentration"),
        ],
        note=f"All covariates together{_joint_test(fit)}.",
        section=SECTION,
    )


def _joint_test(fit: DirichletFit) -> str:
    def outcome(statistic: float, df: int, p_value: float) -> str:
        p = Field("p", "p", [p_value], "p").text(0)
        return f"χ²({df}) = {statistic:.2f}, p {p if p.startswith('<') else '= ' + p}"

    size = len(fit.swings)
    if fit.by_moments or fit.robust:
        slopes = np.kron(np.eye(size)[1:] - np.eye(size)[0], np.eye(fit.z_gc.shape[1])[1:])
        statistic, df, p = _wald(fit, slopes)
        if np.isnan(p):
            return " cannot be tested"
        return (
            f", on the mean weights: Wald {outcome(statistic, df, p)}. Each statistic uses a "
            "sandwich covariance, and is referred to Hotelling's F distribution"
        )
    gain, df = max(2 * (fit.log_likelihood - fit.plain_log_likelihood), 0), size * len(fit.terms)
    return (
        f": likelihood-ratio {outcome(gain, df, special.chdtrc(df, gain))}, against a "
        f"log-likelihood of {fit.plain_log_likelihood:,.2f} for the same people without them"
    )


def _coefficient_table(fit: DirichletFit) -> Table:
    labels = ["Constant", *(f"{term.variable}: {term.label}" for term in fit.terms)]
    return Table(
        "coefficients",
        "Coefficients of log alpha",
        [
            Field(
                "attribute",
                "Attribute",
                [t for t in fit.titles for _ in labels],
                "text",
                grouping=True,
            ),
            Field("term", "Term", labels * len(fit.swings), "text"),
            *estimate_fields([fit.coefficients]),
        ],
        note="A covariate raises an attribute's mean weight only if it raises its alpha more than "
        "the others'. Raising them all alike makes people agree more. Standard errors come from "
        f"{fit.error_source}.",
        section=SECTION,
    )
