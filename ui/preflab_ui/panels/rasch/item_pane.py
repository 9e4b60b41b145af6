"""The selected item: its curves, and the steps that can be taken on it."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from preflab.core.figure import Figure
from preflab.rasch.model.item_changes import merge_step, score_labels
from preflab.rasch.report import figures
from preflab.rasch.report.dimensions import residual_pairs
from preflab.rasch.selection.item_faults import number, subtest_reason
from preflab.rasch.spec import Step
from preflab_ui.panels.rasch.bench import Bench
from preflab_ui.panels.rasch.dialogs import OverrideDialog
from preflab_ui.results.figures.view import FigureView
from preflab_ui.widgets.basics import (
    Choice,
    ElidedLabel,
    button,
    clear,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
    tip,
)
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.overrides import called_by_qt

_LEAST_HEIGHT = 150
_MOST_PARTNERS = 25


@called_by_qt
class ItemPane(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._item, self._part = bench, "", -1
        self.figure_choice = Choice("Figure")
        self.figure_choice.setFixedWidth(190)
        self.figure_choice.activated.connect(self._draw)
        self.reason = line_edit("Reason for your step", "Reason")
        self._split = button("Split by", icon="down")
        self._split.setMenu(QMenu(self._split))
        self._subtest = button("Subtest", icon="down")
        self._subtest.setMenu(QMenu(self._subtest))
        self._subtest.menu().aboutToShow.connect(self._offer_partners)
        self._subtest.setToolTip(tip("Add this item and one that it depends on into one item"))
        self._drop = button("Drop", self._drop_item, icon="delete")
        self._drop.setToolTip(tip("Take this item out of the model"))
        self._override = button("Override…", self._override_item)
        self._override.setToolTip(tip("Let this item into the final set, whatever the rules say"))
        self._levels = row(gap=2)
        self.view = FigureView(figures.category_curves(bench.fit, 0))
        self._area = scrolling(frame(stack(self.view, None, gap=0)))
        self._area.viewport().installEventFilter(self)
        self._title = ElidedLabel("strong")
        heading = row(self._title, self.figure_choice, gap=6, grow=self._title)
        steps = (self._split, self._subtest, self._drop, self._override)
        tools = row(self.reason, *steps, gap=6, grow=self.reason)
        self.setLayout(stack(heading, tools, self._levels, self._area, gap=6, grow=self._area))

    def show_item(self, item: str, part: int) -> None:
        """`part` is its place in the model, or -1 if it has left."""
        self._item, self._part = item, part
        fit, groups = self._bench.fit, self._bench.spec.groups
        treatment = fit.plan[item]
        menu = self._split.menu()
        menu.clear()
        for group in (group for group in groups if group not in treatment.split_by):
            step = Step(action="split", item=item, group=group)
            action(menu, group.replace("&", "&&"), partial(self._take, step))
        if not groups:
            action(menu, "Choose groups to compare…", self._choose_groups)
        self._split.setEnabled(part >= 0 and not menu.isEmpty())
        self._drop.setEnabled(part >= 0 and fit.history[-1].after.items > 2)
        self._subtest.setEnabled(
            bool(self._members())
            or (part >= 0 and not treatment.split_by and fit.history[-1].after.items > 2)
        )
        barred = {"no variation", "subtest"} & set(fit.bars[item])
        self._override.setEnabled(not treatment.overridden and not barred)
        self._show_levels()
        names = {name: name for name in self._figures()}
        self.figure_choice.offer(names, self.figure_choice.currentData())
        self._draw()

    def _members(self) -> tuple[str, ...]:
        """Of the subtest that this item is, or is in."""
        plan = self._bench.fit.plan
        holding = (own.members for own in plan.values() if self._item in own.members)
        return next(holding, plan[self._item].members)

    def _offer_partners(self) -> None:
        """A subtest's own items; then others, by how strongly their residuals go with this one."""
        fit, menu = self._bench.fit, self._subtest.menu()
        menu.clear()
        for member in self._members():
            step = Step(action="keep", item=member)
            text = f"Keep only {member}, in place of the subtest"
            action(menu, text.replace("&", "&&"), partial(self._take, step))
        pairs = [p for p in residual_pairs(fit)[1] if self._item in (p.first, p.second)]
        for pair in pairs[:_MOST_PARTNERS]:
            (other,) = {pair.first, pair.second} - {self._item}
            if other in fit.plan:  # and so not a copy of a split item
                step = Step(action="subtest", item=self._item, others=(other,))
                evidence = f"residual correlation {number(pair.r)}"
                reason = subtest_reason(pair.r) if pair.dependent else ""
                text = f"With {other} ({evidence}{', dependent' * pair.dependent})"
                action(menu, text.replace("&", "&&"), partial(self._take, step, reason))

    def show_evidence(self, step: Step) -> None:
        """Turn to the figure that shows the reason for a proposed step."""
        name = {
            "merge": "Category probabilities",
            "split": f"Curve by {step.group}",
            "trim": "Person-item map",
        }.get(step.action, "Characteristic curve")
        self.figure_choice.offer({name: name}, name)

    def _figures(self) -> dict[str, Callable[[], Figure]]:
        fit, part = self._bench.fit, self._part
        own: dict[str, Callable[[], Figure]] = {
            "Category probabilities": partial(figures.category_curves, fit, part),
            "Threshold probabilities": partial(figures.threshold_curves, fit, part),
            "Characteristic curve": partial(figures.characteristic_curve, fit, part),
        }
        for test in fit.current.groups:
            own[f"Curve by {test.name}"] = partial(figures.characteristic_curve, fit, part, test)
        return (own if part >= 0 else {}) | {
            "Person-item map": partial(figures.person_item_map, fit),
            "Threshold map": partial(figures.threshold_map, fit),
            "Test information": partial(figures.information_curve, fit),
        }

    def _draw(self) -> None:
        figure = self._figures()[self.figure_choice.currentData()]()
        self.view.show_figure(figure)
        self.figure_choice.setToolTip(tip(figure.note))
        self._fill_area()

    def _fill_area(self) -> None:
        if not self.view.figure.horizontal:
            self.view.setFixedHeight(max(self._area.viewport().height(), _LEAST_HEIGHT))

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fill_area()
        return False

    def _show_levels(self) -> None:
        clear(self._levels)
        fit = self._bench.fit
        if self._part < 0:
            self._title.setText(self._item)
            last: Iterator[str] = (
                s.reason for s in fit.steps[::-1] if self._item in (s.item, *s.others)
            )
            if fit.plan[self._item].removed == "dependent":
                last = iter(["It depends on another item, which was kept in its place."])
            text = f"{self._item} is not in the model. {next(last, 'Its answers do not vary.')}"
            self._levels.addWidget(label(text, "muted", wrap=True))
            return
        item, part = fit.item(self._item), fit.current.model.parts[self._part]
        self._title.setText(part.name if item.title == item.name else f"{part.name}: {item.title}")
        for score, name in enumerate(score_labels(item.levels, part.scores)):
            if score:
                step = merge_step(item, part.scores, score - 1)
                merge = button(
                    "Merge" if part.top < 5 else "+",
                    partial(self._take, step),
                    "link",
                    name=step.text,
                )
                merge.setEnabled(part.top > 1)
                self._levels.addWidget(merge)
            text = f"{name}\nn = {fit.current.counts_ix[self._part, score]:,}"
            words = label(text, "small", wrap=True)
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
            words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            words.setToolTip(tip(text))
            self._levels.addWidget(frame(row(words, margins=2), "card"), 1)

    def _take(self, step: Step, evidence: str = "") -> None:
        """Without a typed reason, the fault that the step deals with is recorded."""
        same = (step.action, step.item, step.group)
        remedies = (fault.remedy for fault in self._bench.fit.faults)
        found = (r.reason for r in remedies if (r.action, r.item, r.group) == same)
        usual = evidence or next(found, "By judgement; no rule called for it.")
        reason = self.reason.text().strip() or usual
        self.reason.clear()
        self._bench.take(step.replace(reason=reason))

    def _drop_item(self) -> None:
        self._take(Step(action="drop", item=self._item))

    def _override_item(self) -> None:
        step = Step(action="override", item=self._item, reason="Admitted by judgement.")
        OverrideDialog(self._bench, (step,), 1, self).reason.setText(self.reason.text())

    def _choose_groups(self) -> None:
        run = self._bench.run
        self._bench.session.form_wanted.emit(run.analysis, run.sources, run.spec)
