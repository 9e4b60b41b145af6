"""The workbench's two dialogs: overriding the rules, and giving items their domains."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QListWidget, QListWidgetItem, QWidget

from preflab.core.problem import counted
from preflab.rasch.report.fit_warnings import status
from preflab.rasch.selection.item_faults import number
from preflab.rasch.spec import Step
from preflab_ui.panels.rasch.bench import Bench
from preflab_ui.widgets.basics import Choice, frame, label, line_edit, scrolling, stack
from preflab_ui.widgets.dialog import FormDialog


class OverrideDialog(FormDialog):
    """Offers `steps`, with the first `ticked` of them chosen."""

    def __init__(self, bench: Bench, steps: tuple[Step, ...], ticked: int, parent: QWidget) -> None:
        super().__init__("Override the rules", "Record the override", parent)
        self.setMinimumWidth(620)
        self._steps, self.list = steps, QListWidget()
        self.list.setAccessibleName("Items to admit")
        places = bench.fit.current.model.item_locations()
        for place, step in enumerate(steps):
            where = f", at {number(places[step.item])} logits" if step.item in places else ""
            state = status(bench.fit, step.item, step.item) or "No faults"
            entry = QListWidgetItem(f"{step.item}: {state}{where}", self.list)
            entry.setCheckState(
                Qt.CheckState.Checked if place < ticked else Qt.CheckState.Unchecked
            )
        self.list.setFixedHeight(self.list.sizeHintForRow(0) * min(len(steps), 9) + 10)
        self.reason = line_edit("Reason for the override", "Such as: patients rank it highly")
        text = (
            "A ticked item may enter the final set whatever its faults, and returns to the model "
            "if it had left. The guide will leave it alone, and the report will say so."
        )
        if len(steps) > 1:
            text += f" You need {counted(ticked, 'more item')}; the mildest cases come first."
        self.body.addWidget(label(text, "muted", wrap=True))
        self.body.addWidget(self.list)
        self.add_field("Your reason", self.reason)
        self.list.itemChanged.connect(lambda: self.confirm.setEnabled(bool(self._chosen())))
        self.reason.setFocus()
        self.ask(lambda: bench.take(*self._chosen()))

    def _chosen(self) -> list[Step]:
        return [
            step.replace(reason=f"{step.reason} {self.reason.text().strip()}".strip())
            for place, step in enumerate(self._steps)
            if self.list.item(place).checkState() == Qt.CheckState.Checked
        ]


class DomainDialog(FormDialog):
    def __init__(self, bench: Bench, parent: QWidget) -> None:
        super().__init__("Domains", "Fit each domain", parent)
        self.setMinimumSize(560, 520)
        grid, self.boxes = QGridLayout(), dict[str, QComboBox]()
        fit = bench.fit
        for line, (item, domain) in enumerate(zip(fit.items, fit.classical.domain_i, strict=True)):
            box = self.boxes[item.name] = Choice(f"Domain of {item.name}")
            box.setEditable(True)
            box.setEditText(domain)
            if editor := box.lineEdit():
                editor.editingFinished.connect(self._offer_names)
            grid.addWidget(label(item.title, wrap=True), line, 0)
            grid.addWidget(box, line, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        self._offer_names()
        text = (
            "Type a name for each group of related items. Each domain is then fitted alone (step "
            "I), under Checks, and the guide tries to leave one item of each."
        )
        self.body.addWidget(label(text, "muted", wrap=True))
        self.body.addWidget(scrolling(frame(stack(grid, None, margins=(0, 0, 8, 0)))), 1)
        self.ask(lambda: bench.change("Set the domains", domains=self._domains()))

    def _domains(self) -> dict[str, str]:
        typed = {item: box.currentText().strip() for item, box in self.boxes.items()}
        return {item: domain for item, domain in typed.items() if domain}

    def _offer_names(self) -> None:
        names = dict.fromkeys(self._domains().values())
        for box in self.boxes.values():
            text = box.currentText()
            box.addItems([name for name in names if box.findText(name) < 0])
            box.setEditText(text)
