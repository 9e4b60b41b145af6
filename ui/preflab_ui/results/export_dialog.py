"""Choosing what goes into a workbook or a Word report."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from preflab.core.figure import Figure
from preflab.core.result import Result
from preflab_ui.widgets.basics import label
from preflab_ui.widgets.dialog import FormDialog

_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}
_PERSONAL = Qt.ItemDataRole.UserRole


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
            for item, tick in zip(result.items, ticks, strict=True):
                kind = "Figure" if isinstance(item, Figure) else "Table"
                personal = getattr(item, "identifier", None) is not None
                remark = " (a row per person)" if personal else ""
                leaf = QTreeWidgetItem(branch, [f"{kind}: {item.title}{remark}"])
                leaf.setCheckState(0, _TICKS[tick])
                leaf.setData(0, _PERSONAL, personal)
            _show_summary(branch)
            branch.setExpanded(any(ticks) and len(self._branches) < 2)
            self._branches.append(branch)
        self.tree.itemChanged.connect(self._follow)
        self.body.addWidget(self.tree)
        always = "The verdict, warnings, methods and references always go with a result. "
        always += "A table with a row per person goes only if you tick that table itself."
        self.body.addWidget(label(always, "small", wrap=True))

    def _follow(self, changed: QTreeWidgetItem) -> None:
        with QSignalBlocker(self.tree):
            branch = changed.parent() or changed
            if branch is changed:
                wanted = branch.checkState(0) == _TICKS[True]
                for leaf in _leaves(branch):
                    if not (wanted and leaf.data(0, _PERSONAL)):
                        leaf.setCheckState(0, _TICKS[wanted])
            _show_summary(branch)
        self.tree.viewport().update()
        self.confirm.setEnabled(any(map(any, self.ticked)))

    @property
    def ticked(self) -> list[list[bool]]:
        return [list(map(_is_ticked, _leaves(branch))) for branch in self._branches]


def _leaves(branch: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return list(filter(None, map(branch.child, range(branch.childCount()))))


def _is_ticked(leaf: QTreeWidgetItem) -> bool:
    return leaf.checkState(0) == _TICKS[True]


def _show_summary(branch: QTreeWidgetItem) -> None:
    """A result is wholly ticked without its per-person tables."""
    leaves, state = _leaves(branch), _TICKS[False]
    if any(map(_is_ticked, leaves)):
        whole = all(_is_ticked(leaf) or leaf.data(0, _PERSONAL) for leaf in leaves)
        state = _TICKS[True] if whole else Qt.CheckState.PartiallyChecked
    branch.setCheckState(0, state)
