"""The result of checking the amounts' shapes."""

from collections.abc import Iterator, Sequence

import numpy as np

from preflab.choice.report import methods
from preflab.choice.report.logit import NO_ESTIMATES, LogitReport
from preflab.choice.shape.fit import LEVEL, Shape, ShapeFit
from preflab.choice.shape.refit import remedy
from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import flow_table
from preflab.core.problem import Note, counted, info, listing, warning
from preflab.core.references import HOLM
from preflab.core.result import Result, Verdict, View
from preflab.core.table import Field, Table
from preflab.numerics.estimate_columns import estimate_fields, joint_test_fields

NAME, SECTION = "Check the shape", "Shape"
BENT = "A straight line does not fit"


def refit_advice(titles: Sequence[str]) -> str:
    return (
        f"{BENT} {listing(titles)}. Refit with the shape left free, and see how the importance and "
        "each result's trade-offs change."
    )


class ShapeReport:
    def __init__(self, fit: ShapeFit) -> None:
        self.fit, self.shapes, self.adjusted_p = fit, fit.shapes(), fit.adjusted_p()
        self.population = self.shapes[0].population
        classes, random = len(self.population.names), self.population.is_continuous
        self.model = "mixed logit" if random else "conditional logit"
        if classes > 1:
            self.model = f"{'random-effects ' if random else ''}logit of {classes} latent classes"
        self.logit = LogitReport(fit.free, View(), "" if classes > 1 else self.model)
        self.titles = [shape.factor.title for shape in self.shapes]
        self._title = {factor.name: factor.title for factor in self.population.coding.factors}
        self.bent = np.array(self.titles)[self.adjusted_p < LEVEL].tolist()

    def _notes(self) -> Iterator[Note]:
        if self.bent:
            yield warning(refit_advice(self.bent))
        if self.bent and len(self.population.points(2).class_m) == 1:
            yield info(
                "This is the shape on average. If people differ, that can bend though each "
                "person's line is straight: check a mixed or latent class logit's shape as well."
            )
        if failed := np.array(self.titles)[np.isnan(self.adjusted_p)].tolist():
            yield warning(f"The test of {listing(failed)} could not be made with these answers.")
        title = self._title
        if pinned := [title[a.name] for a in self.fit.amounts if a.hats and "" in a.columns[1:-1]]:
            yield info(
                f"Some levels of {listing(pinned)} cannot be told from the model's other terms, "
                "and were kept on the line."
            )
        yield from self.logit.notes

    def _gap(self, shape: Shape) -> float:
        """The furthest that a level lies from the line, as a share of the levels' range."""
        pairs = [(shape.levels(q).values, shape.line(q)) for q in self.population.trading]
        gaps = [np.abs(y_l - line_l).max() / max(np.ptp(y_l), 1e-300) for y_l, line_l in pairs]
        return float(max(gaps, default=np.nan))

    def _tests_table(self) -> Table:
        findings = [
            "Not tested" if np.isnan(p) else "Not straight" if p < LEVEL else "No clear bend"
            for p in self.adjusted_p
        ]
        remedies = [
            remedy(shape.amount) if p < LEVEL else ""
            for shape, p in zip(self.shapes, self.adjusted_p, strict=True)
        ]
        fields = [
            Field("attribute", "Attribute", self.titles, "text"),
            Field("term", "Term", [s.amount.name for s in self.shapes], "text", hidden=True),
            *joint_test_fields([shape.departures for shape in self.shapes], "linear"),
            Field("adjusted_p", "Adjusted p", self.adjusted_p, "p"),
            Field("gap", "Largest gap", list(map(self._gap, self.shapes)), "percent", digits=0),
            Field("finding", "Finding", findings, "text"),
            Field("refit", "Refit", remedies, "text", hidden=not any(remedies)),
        ]
        note = (
            f"Wald tests in a {self.model}, adjusted for their number by Holm's method. The gap is "
            "between a level and the line, as a share of the attribute's range of utility. A small "
            "study can miss a real bend."
        )
        title = "Tests of a straight line"
        return Table("shape", title, fields, note=note, section=SECTION, use="main")

    def _figure(self, shape: Shape) -> Figure:
        factor, knots_l, series = shape.factor, np.array(shape.amount.knots), []
        for q in self.population.trading:
            levels, name = shape.levels(q), self.population.names[q]
            low_l, high_l = levels.interval()
            line = Series(
                "" if name else "Straight line",
                "line",
                knots_l,
                shape.line(q),
                colour=q,
                dashed=True,
            )
            points = Series(
                name or "Levels", "points", knots_l, levels.values, low=low_l, high=high_l, colour=q
            )
            series += [line, points]
        return Figure(
            f"shape_{factor.name}",
            f"Levels of {factor.title} against a straight line",
            Axis(f"{factor.title} ({factor.unit})" if factor.unit else factor.title),
            Axis("Utility, about the levels' mean"),
            series,
            note="Bars are 95% confidence intervals. The line is the closest to the points.",
            section=SECTION,
        )

    def _levels_table(self) -> Table:
        each = [(shape, q) for shape in self.shapes for q in self.population.trading or [0]]
        rows = [
            (s.factor.title, self.population.names[q], k) for s, q in each for k in s.amount.knots
        ]
        titles, groups, knots = zip(*rows, strict=True)
        fields = [
            Field("attribute", "Attribute", titles, "text", grouping=True),
            Field("group", "Class", groups, "text", grouping=True, hidden=not any(groups)),
            Field("level", "Level", knots, "number" if np.mod(knots, 1).any() else "integer"),
            *(f for f in estimate_fields([s.levels(q) for s, q in each]) if f.key != "p"),
            Field("line", "On the line", np.hstack([shape.line(q) for shape, q in each])),
        ]
        note = f"About the mean of the attribute's levels. {methods.ERRORS[self.fit.free.errors]}"
        return Table("shape_levels", "Utility at each level", fields, note=note, section="Levels")

    def _methods(self, seed: int) -> str:
        free, coding = self.fit.free, self.population.coding
        sentences = [
            f"We tested whether {listing(self.titles, 99)} entered utility linearly, in a "
            f"{self.model} of {methods.sample_phrase(free.sample)}. Utility was allowed to bend at "
            "each inner level, or at the quartiles of an amount with more than seven.",
            "Each amount had a Wald test that there was no bend, and Holm's (1979) method held the "
            f"error rate over {counted(len(self.shapes), 'test')} to 5%.",
        ]
        if self.logit.mixing.integration:
            sentences.append(methods.random_sentences(coding, self.logit.mixing, seed))
        sentences.append(methods.ERRORS[free.errors].replace(" are ", " were "))
        return " ".join(sentences)

    def result(self, seed: int) -> Result:
        notes, sound = list(self._notes()), self.population.converged
        tested = counted(len(self.shapes), "amount")
        text = f"Of {tested} tested, {listing(self.bent or ['none'])} clearly departed from a line."
        if untested := [self._title[a.name] for a in self.fit.amounts if not a.hats]:
            text += f" The design does not tell the levels of {listing(untested)} from other terms."
        items: list[Table | Figure] = [self._tests_table()]
        if self.population.trading:
            items += map(self._figure, self.shapes)
        return Result(
            NAME,
            Verdict.of(notes, text if sound else NO_ESTIMATES, sound=sound),
            notes,
            [*items, self._levels_table(), flow_table(self.fit.free.sample.flow)],
            self._methods(seed),
            references=sorted([HOLM, *methods.error_references(self.fit.free.errors)]),
        )
