"""The dialogs that recode, group, reverse and score columns."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit

from preflab.core.dataset import number_text
from preflab.data.steps.registry import Bin, Recode, ReverseScore, ScoreScale
from preflab_ui.data.step_dialog import Incomplete, StepDialog, Target
from preflab_ui.widgets.basics import button, frame, row
from preflab_ui.widgets.numbers import typed_number
from preflab_ui.widgets.text_grid import TextGrid

_MOST_VALUES = 300


def _number(text: str, what: str) -> float:
    try:
        return typed_number(text)
    except ValueError:
        raise Incomplete(f"Type {what}, with a point for decimals.") from None


def _name(line: QLineEdit) -> str:
    return line.text().strip() or line.placeholderText()


class PairTable(TextGrid):
    """Fixed texts on the left, and on the right what the user types for each."""

    def __init__(self, dialog: StepDialog, name: str, headings: tuple[str, str]) -> None:
        super().__init__(name, fixed=1)
        self.fill(headings, ())
        self.changed.connect(dialog.changed)
        self.line = dialog.add(name, frame(row(self, margins=1), "card"), grow=True)

    def offer(self, pairs: dict[str, str]) -> None:
        self.fill(self.source.headings, pairs.items())

    @property
    def pairs(self) -> dict[str, str]:
        return dict(zip(self.texts(0), self.texts(1), strict=True))


class RecodeDialog(StepDialog):
    def __init__(self, target: Target) -> None:
        super().__init__(target, "Recode a column", "Recode")
        old = target.earlier(Recode)
        first = old.column if old else next(iter(target.columns), "")
        self.column = self.choice("Column", {name: name for name in self.data.names}, first)
        self.into = self.line("New column", old.into if old else "")
        self.in_place = self.tick("Change the column itself", bool(old and not old.into))
        self.values = PairTable(self, "Values", ("Now", "Becomes"))
        self.hint("Give values the same name to merge them. An empty one becomes missing.")
        self.column.activated.connect(lambda: self._list({}))
        self._list(old.changes if old else {})

    def _list(self, changes: dict[str, str]) -> None:
        column = self.data.column(self.column.currentData())
        self._few = (
            max(len(column.texts or ()), len(np.unique(column.cells[:20_000]))) <= _MOST_VALUES
        )
        levels = column.levels()[1] if self._few else ()
        self.values.offer({level: level for level in levels[:_MOST_VALUES]} | changes)
        self.into.setPlaceholderText(f"{column.name}_recoded")

    def step(self) -> Recode:
        self.into.setEnabled(not self.in_place.isChecked())
        changes = {was: new for was, new in self.values.pairs.items() if was != new}
        if not changes:
            many = "This column has too many values to recode one by one. Group them instead."
            raise Incomplete("Type what the values should become." if self._few else many)
        into = "" if self.in_place.isChecked() else _name(self.into)
        return Recode(column=self.column.currentData(), changes=changes, into=into)

    def inputs(self) -> Sequence[str]:
        return [self.column.currentData()]


class BinDialog(StepDialog):
    def __init__(self, target: Target) -> None:
        super().__init__(target, "Group the values of a column", "Group")
        old = target.earlier(Bin)
        first = old.column if old else next(iter(target.columns), "")
        self.column = self.choice("Column", {name: name for name in self.amounts()}, first)
        cuts = ", ".join(map(number_text, old.cuts if old else ()))
        self.cuts = self.line("Groups start at", cuts, "Such as 40, 65")
        equal = (
            button(name, partial(self._equal, count), "link")
            for name, count in (("Halves", 2), ("Thirds", 3), ("Quarters", 4), ("Fifths", 5))
        )
        self.add("Or equal", row(*equal, None, gap=2))
        self.labels = self.line("Names", ", ".join(old.labels if old else ()), "The ranges")
        self.into = self.line("New column", old.into if old else "")
        self.hint("A value equal to a cut point goes in the higher group.")

    def _equal(self, groups: int) -> None:
        if name := self.column.currentData():
            values = self.data.column(name).as_floats()[0]
            if len(values := values[~np.isnan(values)]):
                cuts = np.quantile(values, np.arange(1, groups) / groups, method="higher")
                self.cuts.setText(", ".join(map(number_text, np.unique(cuts).tolist())))

    def step(self) -> Bin:
        if not (name := self.column.currentData()):
            raise Incomplete("These data have no numeric column.")
        self.into.setPlaceholderText(f"{name}_group")
        if re.search(r"\d,\d", self.cuts.text()):
            raise Incomplete("Put a space after each comma, and write decimals with a point.")
        typed = re.split(r"[,;\s]+", self.cuts.text().strip(" ,;"))
        cuts = tuple(_number(text, "the values at which a new group starts") for text in typed)
        labels = tuple(filter(None, map(str.strip, self.labels.text().split(","))))
        return Bin(column=name, into=_name(self.into), cuts=cuts, labels=labels)

    def inputs(self) -> Sequence[str]:
        return [self.column.currentData()]


class ReverseDialog(StepDialog):
    def __init__(self, target: Target) -> None:
        super().__init__(target, "Reverse-score items", "Reverse")
        old = target.earlier(ReverseScore)
        self.items = self.tick_list("Items", self.amounts(), old.columns if old else target.columns)
        self.least = self.line("Lowest score", number_text(old.least) if old else "")
        self.most = self.line("Highest score", number_text(old.most) if old else "")
        self.hint("Give the ends of the scale, even if nobody in your sample used them.")
        self.in_place = self.tick("Change the items themselves", bool(old and not old.suffix))

    def step(self) -> ReverseScore:
        if not self.items.ticked:
            raise Incomplete("Tick the items to reverse.")
        return ReverseScore(
            columns=self.items.ticked,
            least=_number(self.least.text(), "the scale's lowest score"),
            most=_number(self.most.text(), "the scale's highest score"),
            suffix="" if self.in_place.isChecked() else "_r",
        )

    def inputs(self) -> Sequence[str]:
        return self.items.ticked


class ScoreDialog(StepDialog):
    def __init__(self, target: Target) -> None:
        super().__init__(target, "Score a scale", "Score")
        old = target.earlier(ScoreScale) or ScoreScale(into="", items=tuple(target.columns))
        methods = {"sum": "Sum", "mean": "Mean", "domains": "Mean of each domain's highest (HAQ)"}
        self.method = self.choice("Score", methods, old.method)
        self.into = self.line("New column", old.into, "score")
        self.least = self.whole("Answers needed", old.least_answered or 0, 0, 999, "All")
        self.items = self.tick_list("Items", self.amounts(), old.items)
        self.domains = PairTable(self, "Items by domain", ("Item", "Domain"))
        given = {name: str(n) for n, domain in enumerate(old.domains, start=1) for name in domain}
        self.domains.offer({name: given.get(name, "") for name in self.amounts()})
        self.hint(
            "A sum with answers missing is scaled up to all the items. Someone with too few "
            "answers gets no score."
        )

    def step(self) -> ScoreScale:
        by_domain = (method := self.method.currentData()) == "domains"
        self.domains.line.setVisible(by_domain)
        if line := self.items.parentWidget():
            line.setVisible(not by_domain)
        self.least.setSpecialValueText("Three quarters of the domains" if by_domain else "All")
        domains: dict[str, list[str]] = {}
        for name, domain in self.domains.pairs.items():
            if domain and by_domain:
                domains.setdefault(domain.casefold(), []).append(name)
        if len(self.inputs()) < 2:
            typing = "Type a domain's name or number beside each of its items."
            raise Incomplete(typing if by_domain else "Tick the scale's items.")
        return ScoreScale(
            into=_name(self.into),
            method=method,
            items=() if by_domain else self.items.ticked,
            domains=tuple(map(tuple, domains.values())),
            least_answered=self.least.value() or None,
        )

    def inputs(self) -> Sequence[str]:
        if self.method.currentData() == "domains":
            return [name for name, domain in self.domains.pairs.items() if domain]
        return self.items.ticked
