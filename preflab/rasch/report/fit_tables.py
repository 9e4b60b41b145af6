"""The tables of diagnostics: item fit, dependence, groups and the classical checks."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from preflab.core.record import Floats
from preflab.core.table import Field, Style, Table
from preflab.rasch.estimate import RaschFit
from preflab.rasch.fit_statistics.classical import ratio
from preflab.rasch.fit_statistics.dimensionality import DEPENDENCE_MARGIN
from preflab.rasch.fit_statistics.error_rates import DEPENDENCE_ALPHA, DIF_ALPHA
from preflab.rasch.fit_statistics.residuals import GroupTest
from preflab.rasch.fit_statistics.t_test import residual_components
from preflab.rasch.report.dif_sizes import dif_size_tables
from preflab.rasch.report.dimensions import dimension_tables, residual_pairs, t_test_tables
from preflab.rasch.report.stages import stage_table
from preflab.rasch.selection.item_faults import DIF_TERMS, dif_limit, number
from preflab.rasch.spec import RaschSpec

_FIT = "Item fit"
_DIGITS = {"fit_residual_df": 1, "fit_residual": 2, "chi_square": 2, "anova_f": 2}
_LEAST_RHO = 0.7
_ANOVA_ALPHA = 0.05
_Column = tuple[str, str, Style, str]  # key, title, style and spanning heading


def _statistics(fit: RaschFit, columns: list[_Column], *faults: str) -> list[Field]:
    names = fit.current.model.names
    bold = frozenset(names.index(fault.part) for fault in fit.faults if fault.kind in faults)
    return [
        Field("item", "Item", names, "text", bold=bold),
        *(
            Field(
                key, title, fit.current.statistics[key], style, span=span, digits=_DIGITS.get(key)
            )
            for key, title, style, span in columns
        ),
    ]


def item_fit_tables(fit: RaschFit, spec: RaschSpec) -> Iterator[Table]:
    conditional: list[_Column] = []
    for name in ("infit", "outfit"):
        key, span = f"conditional_{name}", f"Conditional {name}"
        conditional += [
            (key, "Value", "number", span),
            (f"{key}_se", "SE", "number", span),
            (f"{key}_p", "p", "p", span),
        ]
    rest = "Item-restscore gamma"
    conditional += [
        ("restscore_gamma", "Observed", "number", rest),
        ("restscore_gamma_expected", "Expected", "number", rest),
        ("restscore_gamma_se", "SE", "number", rest),
        ("restscore_p", "p", "p", rest),
    ]
    if "restscore_conditional_p" in fit.current.statistics:
        conditional.append(("restscore_conditional_p", "p given score", "p", rest))
    yield Table(
        "conditional_fit",
        "Item fit, given the raw score",
        _statistics(fit, conditional, "misfit"),
        note="The verdict rests on these. Infit above 1, or gamma below its expected value, means "
        "weak discrimination. Bold marks a misfit, allowing for the number of tests; the p values "
        "shown are not adjusted. Gamma's own SE makes its first p too large, as in other programs; "
        "a p given the score does not.",
        section=_FIT,
    )
    trait = "Item-trait interaction"
    by_interval: list[_Column] = [
        ("fit_residual", "Value", "number", "Fit residual"),
        ("fit_residual_df", "df", "number", "Fit residual"),
        ("chi_square", "χ²", "number", trait),
        ("df", "df", "integer", trait),
        ("p", "p", "p", trait),
        ("adjusted_p", "Adjusted p", "p", trait),
        ("anova_f", "F", "number", "ANOVA"),
        ("anova_p", "p", "p", "ANOVA"),
    ]
    yield Table(
        "interval_fit",
        "Item fit across class intervals",
        _statistics(fit, by_interval, "chi-square"),
        note="By RUMM's conventions, at the WLE; RUMM's own figures differ a little. A fit "
        "residual should lie within ±2.5. The chi-square is too lenient in small samples, and too "
        f"harsh on short scales in large ones. Adjusted p is for at most {spec.adjusted_size:,} "
        "people.",
        section=_FIT,
    )
    yield from _overall(fit)
    plain: list[_Column] = [
        (f"{name}{suffix}", title, "number", name.capitalize())
        for name in ("infit", "outfit")
        for suffix, title in (("", "Mean square"), ("_t", "t"))
    ]
    yield Table(
        "mean_squares",
        "Ordinary infit and outfit",
        _statistics(fit, plain),
        note="At the ML person measures, for comparison with other programs. They centre near "
        "1 − 1 / items, not 1.",
        section=_FIT,
    )


def _overall(fit: RaschFit) -> Iterator[Table]:
    current = fit.current
    total, df, _ = current.item_trait()
    totals = np.array([total, total * current.shrinkage])
    names = ["Item-trait chi-square", "The same, adjusted for sample size"]
    sizes = ["; ".join(f"{k}: {n:,}" for k, n in test.sizes.items()) for test in fit.tests]
    remarks = [
        "Could not be run" if test.obstacle else "Without some items" if test.lacking else ""
        for test in fit.tests
    ]
    yield Table(
        "tests",
        "Tests of the whole model",
        [
            Field("test", "Test", [*names, *(test.name for test in fit.tests)], "text"),
            Field("statistic", "χ²", [*totals, *(t.statistic for t in fit.tests)], digits=2),
            Field("df", "df", [df, df, *(test.df for test in fit.tests)], "integer"),
            Field("p", "p", [*special.chdtrc(max(df, 1), totals), *(t.p for t in fit.tests)], "p"),
            Field("groups", "Groups", ["", "", *sizes], "text"),
            Field("remark", "Remark", ["", "", *remarks], "text"),
        ],
        note=" ".join(f"{test.name}: {test.remark}" for test in fit.tests if test.remark),
        section=_FIT,
    )
    samples = [v[~np.isnan(v)] for v in (current.statistics["fit_residual"], current.person_fit_n)]
    yield Table(
        "fit_residuals",
        "Fit residuals",
        [
            Field("of", "Of", ["Items", "People"], "text"),
            Field("mean", "Mean", [v.mean() if len(v) else None for v in samples]),
            Field("sd", "SD", [v.std(ddof=1) if len(v) > 1 else None for v in samples]),
            Field("outside", "Beyond ±2.5", [(abs(v) > 2.5).sum() for v in samples], "integer"),
        ],
        note="Ideally the mean is near 0 and the SD near 1.",
        section=_FIT,
    )
    members = [current.interval_n == c for c in range(current.interval_n.max() + 1)]
    wle = [current.persons.wle[member_n] for member_n in members]
    yield Table(
        "class_intervals",
        "Class intervals",
        [
            Field("interval", "Interval", range(1, len(wle) + 1), "integer"),
            Field("persons", "People", [len(own) for own in wle], "integer"),
            Field("lowest_wle", "Lowest", [own.min() for own in wle], span="Measure"),
            Field("highest_wle", "Highest", [own.max() for own in wle], span="Measure"),
        ],
        section=_FIT,
    )


def dependence_tables(fit: RaschFit) -> Iterator[Table]:
    yield stage_table(fit, _FIT)
    yield from dimension_tables(fit, _FIT)
    yield from t_test_tables(fit, _FIT)
    mean, pairs = residual_pairs(fit)
    close = sum(pair.dependent for pair in pairs)
    if not (pairs := pairs[: max(5, min(close, 50))]):
        return
    r_q, own = np.array([pair.r for pair in pairs]), fit.dimensionality
    rule = ", a rule of thumb for local dependence."
    if own:
        rule = (
            f" whose z exceeds {number(own.pair_cut_off)}. The largest z of all pairs does so in "
            f"{DEPENDENCE_ALPHA:.0%} of samples from the fitted model. z allows for how many "
            "people answered both."
        )
    yield Table(
        "residual_pairs",
        "Highest residual correlations",
        [
            Field("a", "Item", [pair.first for pair in pairs], "text"),
            Field("b", "With", [pair.second for pair in pairs], "text"),
            Field("r", "r", r_q, bold=frozenset(range(close))),
            Field("above_mean", "Above the mean", r_q - mean),
            Field("z", "z", [pair.z for pair in pairs], digits=2, hidden=not own),
            Field("dependent", "Dependent", [p.dependent for p in pairs], "text", hidden=True),
        ],
        note=f"Yen's Q3 at the WLE. The mean over all pairs is {number(mean)}. Bold marks a pair "
        f"more than {DEPENDENCE_MARGIN} above it{rule}",
        section=_FIT,
    )
    names, r_ii = fit.current.model.names, fit.current.residual_r_ii
    values_i, first_i = residual_components(r_ii)
    shown = values_i[values_i > 0][:10]
    yield Table(
        "residual_components",
        "Principal components of the residuals",
        [
            Field("component", "Component", range(1, len(shown) + 1), "integer"),
            Field("eigenvalue", "Eigenvalue", shown),
            Field("share", "Of residual variance", shown / len(names), "percent"),
        ],
        note="For comparison with other programs. These eigenvalues grow with more items, fewer "
        "people and missing answers, so no fixed cut-off marks a second dimension.",
        section=_FIT,
    )
    yield Table(
        "residual_correlations",
        "Residual correlations",
        [
            Field("item", "Item", names, "text"),
            Field("loading", "First component", first_i, digits=2),
            *(Field(f"r_{i + 1}", name, r_ii[i], digits=2) for i, name in enumerate(names)),
        ],
        note="Items with opposite loadings on the first component may measure different things.",
        section=_FIT,
    )


def _conditional_dif_table(
    fit: RaschFit, spec: RaschSpec, test: GroupTest, own: dict[str, Floats]
) -> Table:
    fields = [Field("item", "Item", fit.current.model.names, "text")]
    for term, span in DIF_TERMS.items():
        size_i, p_i = own[f"{term}_size"], own[f"{term}_p"]
        faulty_i = (p_i < dif_limit(fit.current)) & (size_i >= spec.least_dif)
        bold = frozenset(np.flatnonzero(faulty_i).tolist())
        fields += [
            Field(f"{term}_size", "Logits", size_i, digits=2, span=span, bold=bold),
            Field(f"{term}_chi_square", "χ²", own[f"{term}_chi_square"], digits=2, span=span),
            Field(f"{term}_df", "df", own[f"{term}_df"], "integer", span=span),
            Field(f"{term}_p", "p", p_i, "p", span=span, bold=bold),
        ]
    return Table(
        f"conditional_dif_{test.name}",
        f"Differential item functioning by {test.name}, given the raw score",
        fields,
        note=f"The verdict rests on these score tests ({'; '.join(test.labels)}). Logits are "
        "approximate: the widest gap between two groups (uniform), and its change over one SD of "
        f"the measures (non-uniform). Bold: at least {spec.least_dif:g} logits, with p below "
        f"{DIF_ALPHA} shared over all these tests. A group with too few answers to an item is "
        "left out of its test.",
        section="Groups",
    )


def group_tables(fit: RaschFit, spec: RaschSpec) -> Iterator[Table]:
    names = fit.current.model.names
    for test in fit.current.groups:
        limit, reading = _ANOVA_ALPHA / len(names), f"Bold: p below .05 / {len(names)}."
        if test.conditional:
            yield _conditional_dif_table(fit, spec, test, test.conditional)
            yield from dif_size_tables(fit, spec, test)
            limit = 0
            reading = "For comparison with RUMM. The verdict does not use it."
        fields = [Field("item", "Item", names, "text")]
        if test.conditional:
            fields.append(
                Field("size", "Gap in logits", test.conditional["uniform_size"], digits=2)
            )
        for term, span in DIF_TERMS.items():
            f_i, df_i, p_i = (test.statistics[f"{term}_{key}"] for key in ("f", "df", "p"))
            bold = frozenset(np.flatnonzero(p_i < limit).tolist())
            fields += [
                Field(f"{term}_f", "F", f_i, digits=2, span=span),
                Field(f"{term}_df", "df", df_i, "integer", span=span),
                Field(f"{term}_p", "p", p_i, "p", span=span, bold=bold),
            ]
        fields.append(
            Field("residual_df", "Residual df", test.statistics["residual_df"], "integer")
        )
        yield Table(
            f"dif_{test.name}",
            f"Differential item functioning by {test.name}",
            fields,
            note=f"Two-way analysis of variance of {test.persons:,} people's residuals, by class "
            f"interval and group ({'; '.join(test.labels)}). {reading}",
            section="Groups",
        )


def classical_tables(fit: RaschFit) -> Iterator[Table]:
    own, names = fit.classical, [item.name for item in fit.items]
    answered_i = own.counts_ix.sum(axis=1)
    top_i = [max(len(item.levels) - 1, 0) for item in fit.items]
    span = "Rho with domain" if any(own.domain_i) else "Rho with total"
    weak = frozenset(np.flatnonzero(own.with_domain_i < _LEAST_RHO).tolist())
    yield Table(
        "classical",
        "Classical checks",
        [
            Field("item", "Item", names, "text"),
            Field("domain", "Domain", own.domain_i, "text", hidden=not any(own.domain_i)),
            Field("missing", "Missing", fit.missing_i, "percent"),
            Field("floor", "Floor", ratio(own.counts_ix[:, 0], answered_i), "percent"),
            Field(
                "ceiling",
                "Ceiling",
                ratio(own.counts_ix[range(len(names)), top_i], answered_i),
                "percent",
            ),
            Field("rho", "With it", own.with_domain_i, digits=2, span=span, bold=weak),
            Field("rho_rest", "Without it", own.with_rest_i, digits=2, span=span),
            Field("alpha_without", "Alpha if dropped", own.alpha_without_i),
            Field("reversed", "Reversed", [item.reversed for item in fit.items], "text"),
        ],
        note="Before any step. Missing is a share of those who answered any item, and floor and "
        "ceiling of those who answered this one. Spearman's rho "
        "is with the mean of the domain's answered items, or of all items where there is no "
        f"domain, with and without the item itself; bold is below {_LEAST_RHO}. Set domains on "
        "the Workbench tab.",
        section="Checks",
    )
    rows = []
    for item, counts_x in zip(fit.items, own.counts_ix, strict=True):
        scored = {p.name: p.scores for p in fit.current.model.parts if p.item == item.name}
        rows += [
            (name, level, counts_x[x], scored[name][x] if scored else None)
            for name in scored or [item.name]
            for x, level in enumerate(item.levels)
        ]
    parts, levels, counts, scores = zip(*rows, strict=True)
    yield Table(
        "levels",
        "Levels and their scores",
        [
            Field("item", "Item", parts, "text", grouping=True),
            Field("level", "Level", levels, "text"),
            Field("count", "People", counts, "integer"),
            Field("score", "Scored as", scores, "integer"),
        ],
        note="An item that is not in the model has no scores. A split item's counts are for all "
        "its groups together.",
        section="Checks",
    )
