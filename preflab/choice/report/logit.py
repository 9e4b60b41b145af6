"""The report of any logit model that was fitted by maximum likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from preflab.choice.data.prepare import ChoiceSample
from preflab.choice.logit.estimate import LogitFit
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.report import aimless_classes, class_search, methods, scale_and_nesting
from preflab.choice.report.importance import importance_items
from preflab.choice.report.preference_weights import Weights
from preflab.choice.report.random_coefficients import RandomCoefficientsReport, individual_table
from preflab.choice.report.worst_scale import worst_scale_faults, worst_scale_table
from preflab.core.figure import Figure
from preflab.core.flow import flow_table
from preflab.core.problem import Note, listing, warning
from preflab.core.references import VERMUNT_MAGIDSON
from preflab.core.result import Result, Switch, Verdict, View
from preflab.core.table import Field, Table
from preflab.mixture.class_tables import Classes, solution_summary
from preflab.mixture.fit_statistics import SECTION as COMPARE
from preflab.mixture.fit_warnings import Fault, diagnose, labels_of, local_optimum
from preflab.mixture.solution import Solution
from preflab.numerics.estimate_columns import estimate_fields
from preflab.numerics.inference import Estimates

NO_ESTIMATES = "Some estimates do not exist for these data. The warnings say which, and what to do."

_Part = tuple[Sequence[str], Sequence[str], Estimates]  # groups, terms, and a row for each pair


def chance_warnings(sample: ChoiceSample, log_likelihood: float, parameters: int) -> list[Note]:
    gain = 2 * (log_likelihood - sample.null_log_likelihood)
    if special.chdtrc(parameters, max(gain, 0)) <= 0.05:
        return []
    text = (
        "The model predicts the choices no better than chance. Check that the answers were joined "
        "to the right tasks, and that Chosen is the right column."
    )
    return [warning(text)]


class LogitReport:
    """`name` is given for a model without classes, and then stands in place of '1 class'."""

    def __init__(self, fit: LogitFit, view: View, name: str = "") -> None:
        self.fit, self.view, self.name = fit, view, name
        self.coded, self.comparison = fit.coded(view), fit.comparison(view)
        options = {"respondents": "Respondents", "tasks": "Tasks"}
        self._size = view.switch("criteria_n", "N in the criteria", options, group="Model fit")
        self.opened, self.mixing = self.comparison.opened, fit.mixing[self.comparison.current]
        self.classes = Classes(self.opened, fit.covariates, view)

    @property
    def switches(self) -> list[Switch]:
        solution = [self.comparison.switch] if len(self.fit.solutions) > 1 else []
        return [*solution, *self.coded.switches, *self.classes.switches, self._size]

    def _names(self, solution: Solution) -> Sequence[str]:
        return [""] if self.name else Classes(solution, self.fit.covariates, self.view).names

    def _recoded(self, own: Estimates) -> Estimates:
        return own if self.mixing.integration else self.coded.apply(own)

    @cached_property
    def _labels(self) -> list[str]:
        """Of one class's parameters."""
        labels = [column.label for column in self.coded.coding.columns() if column.free]
        return scale_and_nesting.parameter_names(self.mixing.distribution, labels)

    def _faults(self, index: int) -> list[Fault]:
        solution, mixing = self.fit.solutions[index], self.fit.mixing[index]
        names, plain = self._names(solution), self._recoded(solution.plain_coefficients)
        found = class_search.habit_faults(solution, mixing, names, self._labels, plain)
        aimless = aimless_classes.aimless_classes(self.fit.sample, mixing)
        found += [aimless_classes.aimless_fault(names[q]) for q in aimless]
        found += diagnose(solution, names, self._labels, plain, mixing.non_traders)
        found += worst_scale_faults(mixing.log_worst_scale)
        if self.fit.nested:
            found += scale_and_nesting.faults(solution, mixing, self.fit.nested[index])
        margin = 4 * mixing.integration.tolerance if mixing.integration else 0
        return [*found, *local_optimum(solution, self.fit.solutions, margin)]

    @cached_property
    def notes(self) -> list[Note]:
        """On the opened solution alone. The others' faults are in the fit table."""
        notes = [warning(fault.text) for fault in self._faults(self.comparison.current)]
        notes += chance_warnings(
            self.fit.sample, self.opened.log_likelihood, self.opened.parameters
        )
        plain = self._recoded(self.opened.plain_coefficients)
        notes += class_search.prior_notes(self.opened, self.weights.names, self._labels, plain)
        notes += [*self.coded.notes, *self.fit.notes]
        return sorted(notes, key=lambda note: note.level != "warning")

    @cached_property
    def weights(self) -> Weights:
        coefficients = self.coded.apply(self.mixing.means)
        suffix = "" if self.name else f", {self.opened.name}"
        names, non_traders = self._names(self.opened), self.mixing.non_traders
        return Weights(self.coded.coding, coefficients, names, suffix, non_traders=non_traders)

    @cached_property
    def class_remarks(self) -> dict[str, str]:
        aimless = aimless_classes.aimless_classes(self.fit.sample, self.mixing)
        return {self.weights.names[q]: aimless_classes.REMARK for q in aimless}

    def class_summary(self) -> str:
        """The verdict's text for a model with classes."""
        sentences = (
            *(f"{name} may be people who answered at random." for name in self.class_remarks),
            solution_summary(self.comparison),
            class_search.habits_text(self.mixing, self.weights.names),
            self.nested_advice(),
            class_search.mixed_logit_advice(self.comparison, self.fit.mixed),
        )
        return " ".join(filter(None, sentences))

    @property
    def follow_up(self) -> list[str]:
        keys = []
        if self.class_remarks or any(
            habit.kind == "straight-lining" for habit in self.mixing.habits
        ):
            keys.append("response-quality")
        if class_search.mixed_logit_advice(self.comparison, self.fit.mixed):
            keys.append("random-effects-logit")
        return keys

    def mixed_logit_items(self) -> list[Table]:
        mixed = self.fit.mixed
        return [class_search.mixed_logit_table(self.comparison, mixed)] if mixed else []

    def search_methods(self) -> str:
        """On the weak prior, the choice of the number of classes, the mixed logit and tests."""
        sentences = (
            class_search.prior_methods(self.fit.solutions),
            "" if self.name else self.comparison.methods(),
            class_search.mixed_logit_methods(self.comparison, self.fit.mixed),
            class_search.non_trader_methods(self.mixing, self.weights.names),
            "" if self.opened.coefficients.model_pp is None else methods.LARGER_P,
        )
        return " ".join(filter(None, sentences))

    def references(self, *own: str) -> list[str]:
        """With those of the standard errors and the weak prior."""
        prior = [VERMUNT_MAGIDSON] if any(s.has_prior for s in self.fit.solutions) else []
        return sorted([*own, *methods.error_references(self.fit.errors), *prior])

    def estimate_items(self) -> list[Table | Figure]:
        note = f"{methods.sample_phrase(self.fit.sample)}. {methods.ERRORS[self.fit.errors]}"
        if self.mixing.integration:
            note += " Random weights are shown by their means."
        if self.mixing.scales:
            note += " Weights are those of the most consistent scale class."
        if log_worst_scale := self.mixing.log_worst_scale:
            note += " Weights are on the scale of best picks."
        if not self.opened.converged:
            note = f"{self.opened.status}: see the warnings. {note}"
        weights, intervals = self.weights, self.weights.interval_table(note)
        tests = weights.tests_table()
        if self.mixing.integration:
            means = (
                "They concern the means: a weight whose mean is zero may still vary, and matter."
            )
            tests = replace(tests, note=f"{tests.note} {means}")
        scale = [worst_scale_table(log_worst_scale, weights.suffix)] if log_worst_scale else []
        if self.opened.classes == 1:
            return [intervals, weights.figure(), *scale, tests]
        side_by_side = weights.side_by_side_table(self.opened.shares.point_p, note)
        return [side_by_side, weights.figure(), *scale, tests, intervals]

    def importance_items(self) -> list[Table | Figure]:
        items = importance_items(self.weights, of_means=bool(self.mixing.integration))
        if not self.class_remarks:
            return items
        noise = f"The values of {listing(list(self.class_remarks))} cannot be told from noise."
        return [replace(item, note=f"{item.note} {noise}") for item in items]

    def fit_table(self, names: Sequence[str] = (), section: str = COMPARE) -> Table:
        faults = [labels_of(self._faults(index)) for index in range(len(self.fit.solutions))]
        table = self.comparison.fit_table(faults, names, section)
        return replace(table, note=f"{table.note} {self.fit.sample.hold_out_note}".strip())

    def heterogeneity_items(self, identifier: str) -> list[Table | Figure]:
        """On random coefficients and scale classes; nothing for a model that has neither."""
        mixing, weights = self.mixing, self.weights
        items: list[Table | Figure] = []
        if mixing.integration:
            theta_qp = self.opened.coefficients.point_p.reshape(mixing.classes, -1)
            labelling = (weights.names, weights.suffix)
            random_report = RandomCoefficientsReport(
                weights.coding, mixing.distribution, theta_qp, mixing.summaries, *labelling
            )
            items += random_report.items(
                scale_and_nesting.parameters_table(mixing, weights.coding, *labelling)
            )
            title = f"Each respondent's conditional mean weights{weights.suffix}"
            note = "The expected weights of someone who made this person's choices."
            items.append(individual_table(self.fit.population(self.view), identifier, title, note))
        if mixing.scales:
            covariates, ids = self.fit.scale_covariates, self.fit.sample.ids
            items += scale_and_nesting.scale_tables(mixing.scales, covariates, ids, identifier)
        return items

    def nested_items(self, section: str = COMPARE) -> list[Table | Figure]:
        if not self.fit.nested:
            return []
        what = scale_and_nesting.what_varies(self.mixing)
        return scale_and_nesting.nested_items(self.comparison, self.fit.nested, what, section)

    def nested_advice(self) -> str:
        if not self.fit.nested:
            return ""
        what = scale_and_nesting.what_varies(self.mixing)
        return scale_and_nesting.nested_advice(self.comparison, self.fit.nested, what)

    def without_classes(self, identifier: str, method: str, references: Sequence[str]) -> Result:
        """The whole result of a model that has a `name`."""
        sound, sample = self.opened.converged, methods.sample_phrase(self.fit.sample)
        summary = f"The model converged on {sample}. {self.nested_advice()}".strip()
        return Result(
            self.name,
            Verdict.of(self.notes, summary if sound else NO_ESTIMATES, sound=sound),
            self.notes,
            [
                *self.estimate_items(),
                *self.heterogeneity_items(identifier),
                *self.importance_items(),
                self.fit_table([self.name], "Checks"),
                *self.nested_items("Checks"),
                *self.closing_items(),
            ],
            f"We analysed {sample} with {method}",
            references=self.references(*references),
            switches=self.switches,
        )

    def closing_items(self) -> list[Table]:
        integration = self.mixing.integration
        accuracy = [scale_and_nesting.integration_table(integration)] if integration else []
        return [*accuracy, flow_table(self.fit.sample.flow), self._flat_estimates()]

    def _flat_parts(self, solution: Solution, mixing: FittedMixing) -> Iterator[_Part]:
        terms = [column.name for column in self.coded.coding.columns() if column.free]
        distribution, names = mixing.distribution, self._names(solution)
        own_terms = scale_and_nesting.parameter_names(distribution, terms, flat=True)
        yield names, own_terms, self._recoded(solution.coefficients)
        if distribution.form in ("correlated", "by-attribute") and distribution.dimensions:
            for q, name in enumerate(names):
                yield [name], [f"sd.{terms[k]}" for k in distribution.random], mixing.sds(q)
        if self.fit.covariates and solution.classes > 1:
            classes = Classes(solution, self.fit.covariates, self.view)
            groups = [f"{classes.names[q]} membership" for q in classes.others]
            yield groups, ["constant", *(t.name for t in self.fit.covariates)], classes.membership()
        if mixing.log_worst_scale:
            yield ["Worst picks"], ["log_scale"], mixing.log_worst_scale
        if scales := mixing.scales:
            groups = scale_and_nesting.scale_names(scales)[1:]
            yield groups, ["log_scale"], scales.log_factors.pick(slice(1, None))
            columns = ["constant", *(term.name for term in self.fit.scale_covariates)]
            yield [f"{group} membership" for group in groups], columns, scales.membership

    def _flat_estimates(self) -> Table:
        rows, parts = [], []
        for index, solution in enumerate(self.fit.solutions):
            # The verdict judges only the open solution, so the others' faults go with their rows.
            faults = [] if solution.converged else [solution.status]
            remarks = "; ".join(filter(None, (*faults, *labels_of(self._faults(index)))))
            model, mixing = self.name or solution.name, self.fit.mixing[index]
            for groups, terms, part in self._flat_parts(solution, mixing):
                rows += [(model, g, term, remarks) for g in groups for term in terms]
                parts.append(part)
        labels = np.array(rows, dtype=object).T
        note, distribution = methods.ERRORS[self.fit.errors], self.mixing.distribution
        terms = [column.name for column in self.coded.coding.columns() if column.free]
        own_terms = scale_and_nesting.parameter_names(distribution, terms, flat=True)
        logged = {f"sd.{terms[k]}" for k in distribution.logged}
        logged |= {
            t
            for t, k in zip(own_terms, distribution.owners, strict=True)
            if k in distribution.logged
        }
        scales = ["Log of the size" if term in logged else "" for term in labels[2]]
        if logged:
            note += (
                " A log-normal weight's rows describe the logarithm of its size, not the weight."
            )
        return Table(
            "estimates",
            "Every coefficient, one to a row",
            [
                Field("model", "Model", labels[0], "text"),
                Field("group", "Group", labels[1], "text"),
                Field("term", "Term", labels[2], "text"),
                *([Field("scale", "Scale", scales, "text")] if logged else []),
                *estimate_fields(parts),
                *(
                    [Field("remarks", "Model's faults", labels[3], "text")]
                    if any(labels[3])
                    else []
                ),
            ],
            note=note,
            section="All estimates",
            use="data",
        )
