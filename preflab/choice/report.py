"""The report of a conditional or latent class logit."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from preflab.choice import methods
from preflab.choice.coding_view import CodingView
from preflab.choice.estimate import LogitFit
from preflab.choice.importance import importance_items
from preflab.choice.weights import Weights
from preflab.core.figure import Figure
from preflab.core.flow import flow_table
from preflab.core.problem import Note, warning
from preflab.core.result import Switch, View
from preflab.core.table import Field, Table
from preflab.numerics.fields import estimate_fields
from preflab.segments.classes import Classes
from preflab.segments.comparison import Comparison
from preflab.segments.diagnosis import diagnose, order_warnings
from preflab.segments.solution import Solution


class LogitReport:
    """`name` is given for a model without classes, and then stands in place of '1 class'."""

    def __init__(self, fit: LogitFit, view: View, name: str = "") -> None:
        self.fit, self.view, self.name = fit, view, name
        self.coded = CodingView.of(fit.sample, view)
        sizes = {"respondents": len(fit.sample.ids), "tasks": fit.sample.tasks}
        options = {unit: unit.capitalize() for unit in sizes}
        self._size = view.switch("criteria_n", "N in the criteria", options, group="Model fit")
        unit = self._size.value
        null = fit.sample.null_log_likelihood
        self.comparison = Comparison(fit.solutions, view, sizes[unit], unit, null)
        self.opened = self.comparison.opened
        self.classes = Classes(self.opened, fit.covariates, view)

    @property
    def switches(self) -> list[Switch]:
        solution = [self.comparison.switch] if len(self.fit.solutions) > 1 else []
        return [*solution, *self.coded.switches, *self.classes.switches, self._size]

    def _names(self, solution: Solution) -> Sequence[str]:
        return [""] if self.name else Classes(solution, self.fit.covariates, self.view).names

    def faults(self, solution: Solution) -> list[str]:
        labels = [column.label for column in self.coded.coding.columns() if column.free]
        plain = self.coded.apply(solution.plain_coefficients)
        return diagnose(solution, self._names(solution), labels, plain)

    @cached_property
    def notes(self) -> list[Note]:
        """The opened solution's faults come first; every solution's estimates are exported."""
        solutions = sorted(self.fit.solutions, key=lambda solution: solution is not self.opened)
        notes = [
            warning(text if len(solutions) == 1 else f"{solution.name}: {text}")
            for solution in solutions
            for text in self.faults(solution)
        ]
        gain = 2 * (self.opened.log_likelihood - self.fit.sample.null_log_likelihood)
        if special.chdtrc(self.opened.parameters, max(gain, 0)) > 0.05:
            notes.append(
                warning(
                    "The model predicts the choices no better than chance. Check that the answers "
                    "were joined to the right tasks, and that Chosen is the right column."
                )
            )
        notes += [*order_warnings(self.fit.solutions), *self.coded.notes, *self.fit.notes]
        return sorted(notes, key=lambda note: note.level != "warning")

    @cached_property
    def weights(self) -> Weights:
        coefficients = self.coded.apply(self.opened.coefficients)
        suffix = "" if self.name else f", {self.opened.name}"
        return Weights(self.coded.coding, coefficients, self._names(self.opened), suffix)

    def estimate_items(self) -> list[Table | Figure]:
        note = f"{methods.sample_phrase(self.fit.sample)}. {methods.ERRORS[self.fit.errors]}"
        if not self.opened.converged:
            note = f"{self.opened.status}: see the warnings. {note}"
        weights, intervals = self.weights, self.weights.interval_table(note)
        if self.opened.classes == 1:
            return [intervals, weights.figure(), weights.tests_table()]
        side_by_side = weights.side_by_side_table(self.opened.shares.point_p, note)
        return [side_by_side, weights.figure(), weights.tests_table(), intervals]

    def importance_items(self) -> list[Table | Figure]:
        return importance_items(self.weights)

    def closing_items(self) -> list[Table]:
        return [flow_table(self.fit.sample.flow), self._flat_estimates()]

    def _flat_estimates(self) -> Table:
        terms = [column.name for column in self.coded.coding.columns() if column.free]
        rows, parts = [], []
        for solution in self.fit.solutions:
            model = self.name or solution.name
            rows += [(model, group, term) for group in self._names(solution) for term in terms]
            parts.append(self.coded.apply(solution.coefficients))
            if self.fit.covariates and solution.classes > 1:
                classes = Classes(solution, self.fit.covariates, self.view)
                names = ["constant", *(term.name for term in self.fit.covariates)]
                groups = [f"{classes.names[q]} membership" for q in classes.others]
                rows += [(model, group, name) for group in groups for name in names]
                parts.append(classes.membership())
        labels = np.array(rows, dtype=object).T
        return Table(
            "estimates",
            "Every coefficient, one to a row",
            [
                Field("model", "Model", labels[0], "text"),
                Field("group", "Group", labels[1], "text"),
                Field("term", "Term", labels[2], "text"),
                *estimate_fields(parts),
            ],
            note=methods.ERRORS[self.fit.errors],
            section="All estimates",
            use="data",
        )
