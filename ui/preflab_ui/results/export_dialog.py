"""Choosing what goes into a workbook or a Word report."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from preflab.core.figure import Figure
from preflab.core.result import Result
from preflab_ui.widgets.basics import label
from preflab_ui.widgets.dialog import FormDialog

_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class ExportDialog(FormDialog):
    """Every result of the study with its tables and figures, of which `ticked` start ticked."""

    def __init__(
        self,
        title: str,
        results: Sequence[Result],
        ticked: Sequence[Sequence[bool]],
        parent: QWidget,
    ) -> None:
        super().__init__(title, "Export…", parent)
        self.resize(620, 560)
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setAccessibleName("Tables and figures")
        self.tree.ensurePolished()  # or rows are measured without their padding, and clip the ticks
        self._branches: list[QTreeWidgetItem] = []
        for result, ticks in zip(results, ticked, strict=True):
            branch = QTreeWidgetItem(self.tree, [result.title])
            branch.setFlags(branch.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            for item, tick in zip(result.items, ticks, strict=True):
                kind = "Figure" if isinstance(item, Figure) else "Table"
                personal = " (a row per person)" * (getattr(item, "identifier", None) is not None)
                leaf = QTreeWidgetItem(branch, [f"{kind}: {item.title}{personal}"])
                leaf.setCheckState(0, _TICKS[tick])
            branch.setExpanded(any(ticks) and len(self._branches) < 2)
            self._branches.append(branch)
        self.tree.itemChanged.connect(lambda: self.confirm.setEnabled(any(map(any, self.ticked))))
        self.body.addWidget(self.tree)
        always = "The verdict, warnings, methods and references always go with a result."
        self.body.addWidget(label(always, "small", wrap=True))

    @property
    def ticked(self) -> list[list[bool]]:
        leaves = (
            [branch.child(i) for i in range(branch.childCount())] for branch in self._branches
        )
        return [
            [leaf is not None and leaf.checkState(0) == _TICKS[True] for leaf in ls]
            for ls in leaves
        ]
