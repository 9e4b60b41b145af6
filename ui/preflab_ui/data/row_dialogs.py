"""The dialogs that compute a column, filter or leave out rows and draw a subsample."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QComboBox, QListWidget

from preflab.core.dataset import Dataset, plain_number
from preflab.core.problem import quoted
from preflab.data.column_names import guess_respondent
from preflab.data.recorded_once import FILL_COMMAND, recorded_once
from preflab.data.steps.formula_grammar import column_reference, text_literal
from preflab.data.steps.registry import Compute, DeleteRows, FillRows, FilterRows, Subsample
from preflab_ui.data.step_dialog import Incomplete, StepDialog, Target
from preflab_ui.widgets.basics import Choice, button, row

_FUNCTIONS = (
    "Use + − * / ^, comparisons, and, or, not, and the functions if(test, yes, no), missing, "
    "answered, contains, starts_with, ends_with, sum, mean, min, max, abs, sqrt, ln, log10, exp, "
    "round, floor and ceiling."
)
_TESTS = {
    "{} = {}": "is",
    "{} != {}": "is not",
    "{} >= {}": "is at least",
    "{} <= {}": "is at most",
    "{} > {}": "is more than",
    "{} < {}": "is less than",
    "contains({}, {})": "contains",
    "not contains({}, {})": "does not contain",
    "starts_with({}, {})": "starts with",
    "not starts_with({}, {})": "does not start with",
    "ends_with({}, {})": "ends with",
    "not ends_with({}, {})": "does not end with",
    "not missing({})": "has a value",
    "missing({})": "is missing",
}
_MOST_OFFERED = 50


class ComputeDialog(StepDialog):
    def __init__(self, target: Target) -> None:
        super().__init__(target, "Compute a column", "Compute")
        old = target.earlier(Compute)
        self.into = self.line("New column", old.into if old else "", "computed")
        self.formula = self.line("Formula", old.formula if old else "", "weight / height^2")
        self.hint(_FUNCTIONS)
        names = QListWidget()
        names.setAccessibleName("Columns")
        names.addItems(self.data.names)
        names.itemActivated.connect(lambda entry: self._insert(entry.text()))
        self.add("Double-click a column to put it in the formula", names, grow=True)

    def _insert(self, name: str) -> None:
        self.formula.insert(f"{column_reference(name)} ")
        self.formula.setFocus()

    def step(self) -> Compute:
        if not (formula := self.formula.text().strip()):
            raise Incomplete("Type a formula.")
        return Compute(into=self.into.text().strip() or "computed", formula=formula)

    def inputs(self) -> Sequence[str]:
        return self.data.select(self.step().sources).names


class FilterDialog(StepDialog):
    """The drop-downs write the condition, which can also be typed."""

    def __init__(self, target: Target) -> None:
        super().__init__(target, "Filter the rows", "Filter")
        old = target.earlier(FilterRows)
        names = {name: name for name in self.data.names}
        self.column = self.choice("Keep rows where", names, next(iter(target.columns), ""))
        self.test, self.value = Choice("Test", _TESTS), Choice("Value")
        self.value.setEditable(True)
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.value.setCompleter(None)  # type: ignore[arg-type]
        self.add("", row(self.test, self.value))
        joins = (button(f"{w.title()}…", partial(self._extend, w), "link") for w in ("and", "or"))
        self.add("Another condition", row(*joins, None))
        self.formula = self.line("Condition", old.keep if old else "", 'age >= 18 and sex = "F"')
        self.reason = self.line("Reason", old.reason if old else "", "Such as: Did not consent")
        self.hint(
            "Rows for which a value is missing are left out too. Every analysis lists who was left "
            "out, under this reason. Removing the step brings them back."
        )
        self._settled = ""
        self._offer_values()
        self.column.activated.connect(self._offer_values)
        for signal in (self.column.activated, self.test.activated, self.value.editTextChanged):
            signal.connect(self._write)

    def _offer_values(self) -> None:
        column = self.trial.column(self.column.currentData())
        few = max(len(column.texts or ()), len(np.unique(column.cells))) <= _MOST_OFFERED
        self.value.offer({level: level for level in column.levels()[1]} if few else {})
        self.value.setCurrentIndex(-1)

    def _extend(self, word: str) -> None:
        if typed := self.formula.text().strip():
            self._settled = (
                f"({typed}) and " if word == "and" and " or " in typed else f"{typed} {word} "
            )
            self.value.setEditText("")
            self.formula.setText(self._settled)
            self.column.setFocus()

    def _write(self) -> None:
        name, form, value = (
            self.column.currentData(),
            self.test.currentData(),
            self.value.currentText().strip(),
        )
        self.value.setEnabled("missing" not in form)
        column = self.data.column(name)
        worded = column.texts is not None and column.kind != "numeric" and "=" in form[:5]
        worded &= "<" not in form and ">" not in form
        worded |= form.endswith("({}, {})")
        literal = text_literal(value) if worded or plain_number(value) is None else value
        ready = value or "missing" in form
        self.formula.setText(
            self._settled + form.format(column_reference(name), literal) * bool(ready)
        )

    def step(self) -> FilterRows:
        typed = self.formula.text().strip()
        if not typed or typed == self._settled.strip():
            raise Incomplete("Choose a column and a value, or type a condition.")
        return FilterRows(keep=typed, reason=self.reason.text().strip()).for_whole_people(self.data)

    def present(self, result: Dataset) -> list[str]:
        lines = super().present(result)
        if once := self.step().recorded_once:
            lines.append(f"Later rows are judged by the {quoted(once)} of the person's first row.")
        return lines


class LeaveOutDialog(StepDialog):
    """Asks why the selected rows are left out, or changes the reason of an earlier step."""

    needs_all_rows = True

    def __init__(self, target: Target, chosen: DeleteRows | None = None) -> None:
        super().__init__(target, "Leave out the selected rows", "Leave out")
        old = chosen or target.earlier(DeleteRows)
        assert old is not None
        self._chosen = old
        self.reason = self.line("Reason", old.reason, "Such as: Test records")
        self.hint(
            "Every analysis lists who was left out, under this reason. Removing the step brings "
            "them back."
        )

    def step(self) -> DeleteRows:
        return self._chosen.replace(reason=self.reason.text().strip())


class FillDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target) -> None:
        super().__init__(target, FILL_COMMAND, "Fill in")
        person, once = recorded_once(self.data, self.data.names)
        chosen = tuple(name for name in target.columns if name in once)
        old = target.earlier(FillRows) or FillRows(respondent=person, columns=chosen)
        self.respondent = self.column_choice("Respondent", old.respondent)
        gapped = [column.name for column in self.data.columns if column.missing.any()]
        names = list(dict.fromkeys((*old.columns, *once, *gapped)))
        self.columns = self.tick_list("Columns to fill in", names, old.columns)
        self.hint(
            "Tick what stays true of a person, such as their diagnosis. A score from one visit "
            "says nothing of the next."
        )

    def step(self) -> FillRows:
        if not (self.respondent.currentData() and self.columns.ticked):
            raise Incomplete("Choose the respondent, and tick the columns to fill in.")
        return FillRows(respondent=self.respondent.currentData(), columns=self.columns.ticked)

    def inputs(self) -> Sequence[str]:
        return (self.respondent.currentData(), *self.columns.ticked)


class SubsampleDialog(StepDialog):
    needs_all_rows = True

    def __init__(self, target: Target) -> None:
        super().__init__(target, "Draw a random subsample", "Draw")
        old = target.earlier(Subsample) or Subsample(size=0, respondent=guess_respondent(self.data))
        names = {"": "Each row is a person", **{name: name for name in self.data.names}}
        self.respondent = self.choice("Respondent", names, old.respondent)
        self.people = self.whole("People to draw", old.size, 0, self.data.size, " ")
        self.seed = self.whole("Random seed", old.seed, 0, 2**31 - 1)
        candidates = [column.name for column in self.data.columns if column.kind != "identifier"]
        self.strata = self.tick_list("Stratify by", candidates, old.strata)
        self.equal = self.tick("The same number from each stratum", old.equal)
        self.mark = self.tick("Keep everyone, and mark the sample in a new column", bool(old.into))

    def step(self) -> Subsample:
        if not self.people.value():
            raise Incomplete("Say how many people to draw.")
        return Subsample(
            size=self.people.value(),
            respondent=self.respondent.currentData(),
            strata=self.strata.ticked,
            equal=self.equal.isChecked(),
            seed=self.seed.value(),
            into="in_subsample" if self.mark.isChecked() else "",
        )
