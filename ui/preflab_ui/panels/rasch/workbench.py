"""The workbench: the items on the left, the selected one on the right, and the guide below."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from preflab.core.problem import counted, listing
from preflab.rasch.report.dimensions import second_dimension
from preflab.rasch.report.fit_warnings import final_psi, status
from preflab.rasch.selection.item_faults import number
from preflab.rasch.selection.next_step import STAGES
from preflab_ui import theme
from preflab_ui.panels.rasch.bench import Bench
from preflab_ui.panels.rasch.dialogs import DomainDialog, OverrideDialog
from preflab_ui.panels.rasch.item_pane import ItemPane
from preflab_ui.panels.rasch.wrapped_cells import WrappedCells
from preflab_ui.results.next_steps import to_health_states
from preflab_ui.session import Session
from preflab_ui.widgets.basics import Choice, Icon, button, frame, label, row, set_role, stack, tip

_PLACE = Qt.ItemDataRole.UserRole


class Workbench(QWidget):
    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self.bench = bench = Bench(session, run_id, self)
        self.items = self._item_list()
        self.pane = ItemPane(bench)
        self._keep = Choice("Items to end with")
        self._keep.activated.connect(
            lambda: bench.change("Change the number of items", keep=self._keep.currentData())
        )
        domains = button("Domains…", lambda: DomainDialog(bench, self), "quiet")
        self._back = button("Take back", bench.take_back, "quiet", "undo")
        self.last_step = label("", "small", wrap=True)
        tools = row(self._keep, domains, self._back, gap=4, grow=self._keep)
        left = frame(stack(tools, self.items, self.last_step, gap=6, grow=self.items), width=430)
        self._body = frame(row(left, self.pane, gap=16, grow=self.pane))

        self._icon = Icon("info")
        self.heading, self.explanation = label("", "strong", wrap=True), label(wrap=True)
        words = stack(self.heading, self.explanation, gap=1)
        self._next = button("", self._go_on, "primary")
        self._next.setMinimumWidth(150)
        self._to_end = button("Run to the end", bench.run_to_end, icon="run")
        self._to_end.setToolTip(tip("Take every step that the guide proposes. You can undo it."))
        parts = (self._icon, words, self._to_end, self._next)
        self._guide = frame(row(*parts, gap=10, margins=(12, 6, 12, 6), grow=words), "info")
        self.setLayout(stack(self._body, self._guide, margins=(16, 8, 16, 8), grow=self._body))
        self._steps_shown = len(bench.fit.steps)
        bench.changed.connect(self._refresh)
        theme.current.changed.connect(self._refresh)
        self._refresh()

    def _item_list(self) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setAccessibleName("Items")
        tree.setRootIsDecorated(False)
        tree.setItemDelegateForColumn(3, WrappedCells(tree))
        tree.setStyleSheet("QTreeView::item { border-radius: 0; }")
        tree.setHeaderLabels(["Item", "Location", "Infit", "Status"])
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # items' names often begin alike
        for column in (1, 2):
            tree.header().setSectionResizeMode(column, QHeaderView.ResizeMode.ResizeToContents)
        tree.currentItemChanged.connect(self._show_selected)
        return tree

    def _refresh(self) -> None:
        fit, spec = self.bench.fit, self.bench.spec
        current = self.items.currentItem()
        wanted = current.data(0, _PLACE)[0] if current else ""
        # After a step of the user's own, they want to see what it did to that item.
        own = len(fit.steps) > self._steps_shown and not fit.steps[-1].guided
        self._steps_shown = len(fit.steps)
        if (step := fit.advice.step) and not own:
            wanted = step.item
            self.pane.show_evidence(step)
        elif fit.final and not own:
            wanted = fit.final.items[0]
        self._list_items(wanted)
        sizes = range(2, max(len(fit.items), spec.keep) + 1)
        self._keep.offer({size: f"End with {size} items" for size in sizes}, spec.keep)
        self._back.setEnabled(bool(fit.steps))
        self._body.setEnabled(not self.bench.stale)
        self._show_last_step()
        self._show_advice()

    def _list_items(self, wanted: str) -> None:
        fit = self.bench.fit
        model, infit_i = fit.current.model, fit.current.statistics["conditional_infit"]
        final = fit.final.items if fit.final else ()
        rows = [(part.name, part.item, i) for i, part in enumerate(model.parts)]
        rows.sort(key=lambda line: (line[1] not in final, model.location_i[line[2]]))
        fitted = {part.item for part in model.parts}
        rows += [(name, name, -1) for name in fit.plan if name not in fitted]
        place = self.items.verticalScrollBar().value()
        with QSignalBlocker(self.items):
            self.items.clear()
            for name, item, i in rows:
                values = (model.location_i[i], infit_i[i]) if i >= 0 else (np.nan, np.nan)
                cells = [number(value) if np.isfinite(value) else "" for value in values]
                line = QTreeWidgetItem(self.items, [name, *cells, status(fit, item, name)])
                line.setData(0, _PLACE, (item, i))
                faults = [fault.remedy.reason for fault in fit.faults if fault.part == name]
                ink = "good" if item in final else "caution" if faults else "muted"
                line.setForeground(3, theme.colour(ink))
                line.setToolTip(0, tip(fit.item(item).title))
                line.setToolTip(3, tip("\n".join([line.text(3), *faults]).strip()))
                if i < 0:
                    line.setForeground(0, theme.colour("muted"))
                for column in (1, 2):
                    line.setTextAlignment(
                        column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )
            self.items.setColumnWidth(0, min(max(self.items.sizeHintForColumn(0), 50), 170))
            self.items.verticalScrollBar().setValue(place)
            chosen = next((n for n, (_, item, _) in enumerate(rows) if item == wanted), 0)
            self.items.setCurrentIndex(self.items.model().index(chosen, 0))
        self._show_selected()

    def _show_selected(self) -> None:
        if line := self.items.currentItem():
            self.pane.show_item(*line.data(0, _PLACE))

    def _show_last_step(self) -> None:
        history = self.bench.fit.history
        summaries = [iteration.after for iteration in history[-2:]]
        chi = " → ".join(f"{s.chi_square:,.0f} on {s.df} df" if s.df else "–" for s in summaries)
        psi = " → ".join(number(s.psi) if np.isfinite(s.psi) else "–" for s in summaries)
        step = history[-1].step
        opening = f"{len(history) - 1}. {step.text}." if step else "No steps yet."
        fit = self.bench.fit
        if fit.shortened and np.isfinite(own := final_psi(fit)):
            whole = summaries[-1]
            text = (
                f"Final set: PSI {number(own)}. All {whole.items} items: PSI {number(whole.psi)}."
            )
        else:
            text = f"χ² {chi}. PSI {psi}. {counted(summaries[-1].candidates, 'item')} eligible."
        self.last_step.setText(f"{opening}\n{text}")

    def _show_advice(self) -> None:
        advice = self.bench.fit.advice
        text = advice.text
        if self.bench.stale:
            level, heading, action = "caution", "The data have changed", "Refit"
            text = "Repeat the steps on the new data before you go on."
        elif advice.step:
            level, action = "info", "Take this step"
            heading = f"{STAGES[advice.stage]}. {advice.step.text}?"
        elif advice.stage == "short":
            level, heading, action = "caution", "Too few items are left", "Choose overrides…"
        else:
            level, heading, action = "good", "Finished", "Build health states"
            fit = self.bench.fit
            if fit.shortened and np.isfinite(psi := final_psi(fit)):
                text += f" Its own person separation is {number(psi)}."
            if faulty := [f.remedy.item for f in fit.faults if f.remedy.item in advice.candidates]:
                level = "info"
                text += (
                    f" Look at the status of {listing(list(dict.fromkeys(faulty)))} in the list."
                )
            if admitted := sum(treatment.overridden for treatment in fit.plan.values()):
                level, heading = "caution", f"Finished, with {counted(admitted, 'compromise')}"
                text += " The Summary tab names the rules that were overridden."
        if second_dimension(self.bench.fit) and not self.bench.stale:
            level = "caution"
            text += " These items measure more than one dimension, and the steps assume one."
        set_role(self._guide, level)
        self._icon.show_icon(level, "link" if level == "info" else level)
        self.heading.setText(heading)
        self.explanation.setText(text)
        self._next.setText(action)
        self._next.setAccessibleName(action)
        self._next.setEnabled(advice.stage != "short" or self.bench.stale or bool(advice.overrides))
        can_go_on = advice.step is not None or (self.bench.spec.compromise and advice.overrides)
        self._to_end.setVisible(bool(can_go_on) and not self.bench.stale)

    def _go_on(self) -> None:
        bench = self.bench
        advice = bench.fit.advice
        if bench.stale:
            bench.change("Refit on the new data")
        elif advice.step:
            bench.take(advice.step)
        elif advice.stage == "short":
            usual = min(bench.spec.keep, len(bench.fit.items)) - len(advice.candidates)
            # Release 0.1.0 saved neither how many are needed nor which do best.
            ticked = sum(step.guided for step in advice.overrides) if advice.needed else usual
            OverrideDialog(bench, advice.overrides, ticked, self, advice.needed or usual)
        else:
            to_health_states(bench.run).open(bench.session)
