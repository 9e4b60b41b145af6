"""The report of a standard latent class model. Axes: q classes, c categories of all the items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import flow_table
from preflab.core.problem import Note, info, listing, warning
from preflab.core.record import Floats
from preflab.core.references import GOODMAN
from preflab.core.result import Result, Switch, Verdict, View
from preflab.core.table import Field, Table
from preflab.mixture.class_tables import Classes, solution_summary
from preflab.mixture.fit_warnings import Fault, diagnose, labels_of, local_optimum
from preflab.mixture.solution import Solution
from preflab.numerics.estimate_columns import interval_fields, wald_fields
from preflab.numerics.inference import Estimates
from preflab.segments.lca.adequacy import possible_patterns
from preflab.segments.lca.estimate import AnswerClassesFit
from preflab.segments.lca.indicators import Layout
from preflab.segments.lca.spec import ClassSettings

SECTION = "Probabilities"
_ERRORS = {
    "hessian": "from the inverse of the observed Hessian",
    "robust": "from the sandwich estimator",
    "outer-product": "from the outer product of respondents' scores",
}
_PAIRS_LISTED = 10


def chance_interval(chances: Estimates) -> Floats:
    """Close to 0 or 1, an interval of the log odds would stretch over nearly everything."""
    values = chances.values
    near = chances.se > values * (1 - values)
    return np.where(near, np.clip(chances.interval(), 0, 1), chances.share_interval())


def probability_tables(
    key: str, title: str, labels: Sequence[Field], parts: Sequence[Estimates], classes: Classes
) -> tuple[Table, Table]:
    """The classes side by side, and one under another with intervals. `parts` go by class."""
    title, rows = f"{title}, {classes.solution.name}", len(labels[0].values)
    wide = list(labels)
    for q, (name, part) in enumerate(zip(classes.names, parts, strict=True), start=1):
        span = f"{name} ({classes.solution.shares.point_p[q - 1]:.1%})"
        wide.append(Field(f"probability_{q}", "Probability", part.values, digits=3, span=span))
        wide.append(Field(f"se_{q}", "SE", part.se, digits=3, span=span))
    values, se, low, high = np.hstack([[p.values, p.se, *chance_interval(p)] for p in parts])
    tall = [
        Field("group", "Class", np.repeat(classes.names, rows), "text", grouping=True),
        *(label.repeated(len(parts)) for label in labels),
        Field("probability", "Probability", values, digits=3),
        Field("se", "SE", se),
        *(replace(field, digits=3) for field in interval_fields(low, high)),
    ]
    note = "A probability of exactly 0 or 1 is taken as fixed, and has no standard error."
    return (
        Table(f"{key}_by_class", title, wide, note=note, section=SECTION, use="main"),
        Table(
            key,
            f"{title}, with intervals",
            tall,
            note="Intervals are symmetric in the log odds, except within about one standard error "
            f"of 0 or 1, where they are the estimate ± 1.96 SE, cut at the limit. {note}",
            section=SECTION,
        ),
    )


def probability_figure(
    key: str, title: str, axis: Axis, parts: Sequence[Estimates], classes: Classes
) -> Figure:
    places = np.arange(len(axis.categories), dtype=float)
    # A line joins the answers to one item, and breaks before the next item.
    breaks = [k for k in range(1, len(axis.groups)) if axis.groups[k] != axis.groups[k - 1]]
    series = []
    for name, part in zip(classes.names, parts, strict=True):
        rows = np.vstack([places, part.values, *chance_interval(part)])
        x, y, low, high = np.insert(rows, breaks, np.nan, axis=1)
        series.append(Series(name, "linked", x, y, low=low, high=high))
    return Figure(
        key,
        f"{title}, {classes.solution.name}",
        axis,
        Axis("Probability", percent=True),
        series,
        note="Error bars are 95% confidence intervals.",
        section=SECTION,
        horizontal=True,
    )


class AnswerClassesReport:
    """`unit` is what the user calls an indicator. `tied` ones overlap by the survey's design."""

    def __init__(
        self, fit: AnswerClassesFit, view: View, unit: str = "item", *, tied: bool = False
    ) -> None:
        self.fit, self.view, self.unit, self.tied = fit, view, unit, tied
        self.items, self.layout = fit.sample.items, Layout.of(fit.sample.items)
        self.measurements = fit.sample.measurements
        self.comparison = fit.comparison(view)
        self.opened = self.comparison.opened
        self.classes = Classes(self.opened, fit.covariates, view)
        self.error_source = _ERRORS[fit.errors[self.comparison.current]]

    @cached_property
    def by_class(self) -> list[Estimates]:
        width, every = self.layout.width, self.opened.coefficients
        return [every.pick(slice(q * width, q * width + width)) for q in range(self.opened.classes)]

    def _faults(self, solution: Solution) -> list[Fault]:
        names = Classes(solution, self.fit.covariates, self.view).names
        nothing = Estimates.of(np.zeros(solution.classes), np.eye(solution.classes))
        open_ended = bool(solution.coefficients.undetermined.any())
        rest = solution.replace(singular=solution.singular and not (open_ended or solution.runaway))
        found = diagnose(rest, names, [""], nothing)
        if solution.runaway:
            text = (
                "A class has shrunk on to a single value of a measurement, where the likelihood "
                "has no maximum. Use fewer classes or equal variances, or treat a measurement "
                "with few values as an ordered item."
            )
            found.insert(0, Fault("", text))
        elif open_ended:
            text = (
                "Not identified: other probabilities fit these answers exactly as well, so those "
                f"concerned are left blank. Use fewer classes, or more {self.unit}s."
            )
            found.insert(0, Fault("", text))
        people = len(self.fit.sample.ids)
        if solution.classes > 1 and 2 * solution.parameters > people:
            text = (
                f"With {solution.parameters} parameters for {people} respondents, the classes may "
                "only fit chance patterns. Check that BIC prefers them to fewer."
            )
            found.append(Fault("many parameters", text))
        return [*found, *local_optimum(solution, self.fit.solutions)]

    @cached_property
    def notes(self) -> list[Note]:
        """Only the opened solution's estimates are shown, so only its faults call for caution."""
        notes = [warning(fault.text) for fault in self._faults(self.opened)]
        names, residuals, p_values = self._pairs
        if names and p_values.min() < 0.01 / len(names) and self.fit.solutions[-1].classes > 1:
            worst = int(p_values.argmin())
            text = (
                f"The classes do not explain all the association between {self.unit}s: the "
                f"clearest case is {names[worst]} (bivariate residual {residuals[worst]:.1f})."
            )
            advice = "Try more classes, or leave out one of two that ask the same thing."
            notes.append(info(text) if self.tied else warning(f"{text} {advice}"))
        notes += self.fit.notes
        return sorted(notes, key=lambda note: note.level != "warning")

    @cached_property
    def _pairs(self) -> tuple[list[str], Floats, Floats]:
        """Every pair's name, bivariate residual and nominal p, the largest residual first."""
        titles = [*(item.title for item in self.items), *(own.title for own in self.measurements)]
        first, second = np.triu_indices(len(titles), 1)
        residuals = self.fit.adequacy[self.comparison.current].residuals_ii[first, second]
        order = np.argsort(-residuals, kind="stable")
        first, second, residuals = first[order], second[order], residuals[order]
        free_i = np.append(self.layout.sizes_i - 1, np.ones(len(self.measurements)))
        free = np.maximum(free_i[first] * free_i[second], 1)
        names = [f"{titles[a]} with {titles[b]}" for a, b in zip(first, second, strict=True)]
        return names, residuals, special.chdtrc(free, residuals * free)

    def label_fields(self, titles: list[str], answers: list[str], heading: str) -> list[Field]:
        return [
            Field("item", self.unit.capitalize(), titles, "text", grouping=True),
            Field("category", heading, answers, "text"),
        ]

    def category_tables(self, heading: str = "Answer") -> tuple[Table, Table]:
        titles = [self.items[index].title for index in self.layout.item_c]
        answers = [category for item in self.items for category in item.categories]
        labels, title = self.label_fields(titles, answers, heading), "Probability of each answer"
        return probability_tables("probabilities", title, labels, self.by_class, self.classes)

    def tests_table(self) -> list[Table]:
        classes, every = self.opened.classes, self.opened.coefficients
        if classes == 1:
            return []
        gaps_qq = np.eye(classes)[1:] - np.eye(classes)[0]
        tests, explained = [], []
        shares_q = self.opened.shares.point_p
        for index, size in enumerate(self.layout.sizes_i.tolist()):
            own = every.pick(np.tile(self.layout.item_c == index, classes))
            tests.append(own.linear(np.kron(gaps_qq, np.eye(size)[1:])).wald())
            chance_qc = own.values.reshape(classes, size)
            spread = 1 - ((shares_q @ chance_qc) ** 2).sum()
            within = 1 - shares_q @ (chance_qc**2).sum(axis=1)
            explained.append(1 - within / spread if spread > 1e-12 else np.nan)
        scores_i2 = None if self.tied else self.fit.adequacy[self.comparison.current].separation_i2
        note = "The test does not exist where too many probabilities are exactly 0 or 1."
        if scores_i2 is not None:
            tests = [(x, int(df), special.chdtrc(df or np.nan, x)) for x, df in scores_i2.tolist()]
            note = (
                f"The score test sets each {self.unit} against the class probabilities that follow "
                "from the others."
            )
        statistic, *rest = wald_fields(tests, "equal", "Equal across classes")
        fields = [
            Field("item", self.unit.capitalize(), [item.title for item in self.items], "text"),
            Field("answered", "Answers", self.fit.sample.answered_i, "integer"),
            Field("explained", "Variation explained", explained, "percent"),
            statistic if scores_i2 is None else replace(statistic, title="Score χ²"),
            *rest,
        ]
        note = f"Variation explained is Goodman and Kruskal's tau. {note}"
        title = f"Separation by each {self.unit}, {self.opened.name}"
        return [Table("tests", title, fields, note=note, section=SECTION)]

    def _check_tables(self) -> list[Table]:
        tables = [self.comparison.starts_table()] if self.opened.classes > 1 else []
        names, residuals, _ = self._pairs
        if names:
            fields = [
                Field("pair", "Pair", names[:_PAIRS_LISTED], "text"),
                Field("residual", "Bivariate residual", residuals[:_PAIRS_LISTED], digits=2),
            ]
            note = (
                "Pearson's χ² of the pair's observed against its expected table, over its degrees "
                "of freedom. Values above about 4 suggest association within the classes."
            )
            if self.measurements:
                note += " A measurement enters by its standardised residuals inside the classes."
            title = f"Largest bivariate residuals, {self.opened.name}"
            tables.append(Table("residuals", title, fields, note=note, section="Checks"))
        if self.fit.adequacy[0].g_squared is not None:
            tables.append(self._goodness_table())
        return [*tables, flow_table(self.fit.sample.flow)]

    def _goodness_table(self) -> Table:
        solutions, cells = self.fit.solutions, possible_patterns(self.layout)
        g_squared = np.array([found.g_squared for found in self.fit.adequacy], dtype=float)
        fields = [
            Field("model", "Model", [solution.name for solution in solutions], "text"),
            Field("g_squared", "G²", g_squared, digits=2),
            Field(
                "chi_squared", "χ²", [found.chi_squared for found in self.fit.adequacy], digits=2
            ),
        ]
        note = "Likelihood-ratio and Pearson statistics against the table of answer patterns."
        plain = not self.fit.covariates and self.fit.sample.weights_n is None
        if plain and 5 * cells <= len(self.fit.sample.ids):
            free = np.array([cells - 1.0 - solution.parameters for solution in solutions])
            p_values = special.chdtrc(np.where(free > 0, free, np.nan), g_squared)
            fields += [Field("df", "df", free, "integer"), Field("p", "p of G²", p_values, "p")]
        else:
            note += (
                " There is no p with covariates, weights, or fewer than five people per possible "
                "pattern."
            )
        return Table("goodness", "Goodness of fit", fields, note=note, section="Checks")

    def result(
        self,
        title: str,
        settings: ClassSettings,
        subject: str,
        items: Sequence[Table | Figure],
        switches: Sequence[Switch] = (),
    ) -> Result:
        """`subject` completes 'We analysed', and `items` show the classes' probabilities."""
        comparison, opened = self.comparison, self.opened
        several = len(self.fit.solutions) > 1
        return Result(
            title,
            Verdict.of(self.notes, solution_summary(comparison), sound=opened.converged),
            self.notes,
            [
                comparison.fit_table([labels_of(self._faults(s)) for s in self.fit.solutions]),
                *([comparison.figure()] if several else []),
                *comparison.test_tables(),
                comparison.quality_table(),
                *items,
                *self.classes.tables(self.fit.sample.ids, settings.respondent),
                *self._check_tables(),
            ],
            self._methods(settings, subject),
            references=sorted([GOODMAN, *comparison.references]),
            switches=[*([comparison.switch] if several else []), *switches, *self.classes.switches],
        )

    def _methods(self, settings: ClassSettings, subject: str) -> str:
        sample, solutions = self.fit.sample, self.fit.solutions
        counts = listing([solution.classes for solution in solutions], 99)
        ordinal = any(item.ordinal for item in self.items)
        sentences = [
            f"We analysed {subject} from "
            f"{sample.occasions.counted(len(sample.ids), 'respondent', 'respondents')} "
            "with standard "
            f"latent class models (Goodman 1974) of {counts} classes, in which the indicators are "
            f"{'' if ordinal or self.measurements else 'nominal and '}independent within a class."
        ]
        if ordinal:
            sentences.append(
                "Ordinal items followed an adjacent-category logit, with intercepts shared by the "
                "classes and one effect of each class on each item."
            )
        if self.measurements:
            spread = (
                "the same variance in every class"
                if sample.equal_variances
                else "a variance for each class"
            )
            sentences.append(f"Continuous indicators were normal, with {spread}.")
        answered = [*sample.answered_i, *(own.answered for own in self.measurements)]
        if min(answered) < len(sample.ids):
            sentences.append(
                "Missing indicators were left out of the respondent's likelihood, which assumes "
                "that they are missing at random."
            )
        if variables := list(dict.fromkeys(term.variable for term in self.fit.covariates)):
            sentences.append(
                f"Class membership was a multinomial logit in {listing(variables, 99)}, estimated "
                "jointly."
            )
        sentences += sample.occasions.sentences()
        if sample.counted_by:
            sentences.append(f"Answer patterns had the frequency weights in {sample.counted_by}.")
        if settings.weights not in ("", sample.counted_by):
            sentences.append(f"Respondents were weighted by {settings.weights}.")
        if self.opened.hit_rate is not None:
            sentences.append(
                f"For the hit rate, up to {settings.hold_out} of each respondent's indicators were "
                "hidden at random, and predicted by a model fitted without them."
            )
        if self.opened.classes > 1:
            sentences.append(
                "Models were fitted by maximum likelihood from random starts (seed "
                f"{settings.seed}), by the BFGS method with a Newton–Raphson finish."
            )
        sentences += [self.comparison.methods(), f"Standard errors came {self.error_source}."]
        return " ".join(sentences)
