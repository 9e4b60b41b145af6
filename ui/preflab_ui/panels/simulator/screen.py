"""The choice simulator: set up treatments, and see their uptake at once."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from preflab.choice.population import ChoiceFit
from preflab.core.figure import Axis, Figure
from preflab.core.table import Table
from preflab.simulator import report
from preflab.simulator.scenario import (
    MOST_TREATMENTS,
    VIEW_KEY,
    Simulation,
    Treatment,
    first_simulation,
    new_treatment,
    saved_simulation,
    settable,
)
from preflab.simulator.uptake import Uptake, UptakeSimulator
from preflab.study.run import Run
from preflab_ui.panels.simulator.across import laid_across
from preflab_ui.panels.simulator.splits import Splitter
from preflab_ui.panels.simulator.treatments import TreatmentGrid
from preflab_ui.results.figures.view import FigureView
from preflab_ui.results.item_buttons import ItemButtons
from preflab_ui.results.table_view import TableView
from preflab_ui.session import Session
from preflab_ui.widgets.basics import (
    Choice,
    button,
    clear,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
    tick_box,
)
from preflab_ui.widgets.editing import on_finished, saving_timer, show_unless_typing
from preflab_ui.widgets.flow import Flow
from preflab_ui.widgets.focus import tab_in_reading_order
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.widgets.stages import Stages

_SETTLE_MS = 400
_BLANK = Figure("", "", Axis(hidden=True), Axis(hidden=True), [])
_NARROWEST_CHART, _LOWEST_CHART = 460, 255
_ABOUT_TABLE = 56  # its heading, and the margins above and below
_MARGINS = 24 + 16 + 12  # beside the treatments, with their scroll bar


@called_by_qt
class SimulatorScreen(QWidget):
    """Bars and curves follow a slider at once; the rest, and the study, when it comes to rest."""

    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self._session, self._run_id = session, run_id
        self._basis: object = None
        self._splitter = Splitter(session, run_id)
        self.market = self._market("")
        self.simulation = first_simulation(self.market.coding)
        self._settle = saving_timer(self, _SETTLE_MS, self._save)
        factors = settable(self.market.coding)
        self.grid = TreatmentGrid(factors)
        self.grid.edited.connect(self._set_treatments)
        self.notice = Notice()
        self._buttons = ItemButtons(session, [run_id], self, self._save)
        self.uptake = FigureView(_BLANK, fills=True)
        self.curves = FigureView(_BLANK, fills=True)
        self._table, self._cells = stack(gap=6), stack()
        self._uptake_table: Table | None = None
        self._options = 0  # in that table
        self._is_beside, self._prefers_table = True, False
        self._note = label("", "small", wrap=True)
        self._setup = stack(self._scenario_tools(), self.grid, gap=12)
        self.grid.rebuilt.connect(lambda: tab_in_reading_order(self))
        self._numbers = frame(stack(self._table, self._note, gap=16))
        self._page = stack(self._setup, None, gap=16, margins=(24, 12, 16, 12))
        self._page.insertWidget(1, self._numbers)
        # Only the treatments scroll, so the outcome is in view whichever slider is moving.
        self.controls = scrolling(frame(self._page))
        self._to_table = button("Show the table", partial(self._prefer_table, True), "link")
        self._to_charts = button("Show the charts", partial(self._prefer_table, False), "link")
        self._title, self._table_tools = label("", "heading"), row(gap=4)
        self._table.addLayout(row(self._title, self._table_tools, self._to_charts, None, gap=4))
        self._table.addLayout(self._cells)
        self._charts = self._figures()
        self._lower_page = stack(None, margins=(8, 0, 8, 0))
        self._chart_pane, self._table_pane = frame(self._charts), scrolling(frame(self._lower_page))
        outcome = stack(self.notice, margins=(16, 10, 8, 4))
        outcome.addWidget(self._chart_pane, 1)
        outcome.addWidget(self._table_pane, 1)
        self._panes = row(self.controls, frame(outcome), gap=0)
        self._panes.setStretch(0, 100)  # up to the limit that `_arrange` sets
        self._panes.setStretch(1, 1)
        self.setLayout(self._panes)
        self._stages = Stages(self)
        session.changed.connect(self._follow_study)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        """The charts stand beside the treatments if there is room, and otherwise under them.

        The table then joins them there, or takes turns with them if the window is low.
        """
        needed = self.grid.least_width + _MARGINS
        beside = self.width() - needed >= _NARROWEST_CHART
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        self._panes.setDirection(across if beside else down)
        self._charts.setDirection(down if beside else across)
        if beside != self._is_beside:
            self._is_beside = beside
            (self._page if beside else self._lower_page).insertWidget(int(beside), self._numbers)
            self._draw_table()
            tab_in_reading_order(self)
        takes_turns = False
        if beside:
            self.controls.setMaximumSize(max(needed, self.width() // 2), self.maximumHeight())
        else:
            own = self._setup.sizeHint().height() + 24 if self.grid.is_drawn else self.height()
            own = min(own, max(self.height() - _LOWEST_CHART, self.height() // 2))
            takes_turns = self.height() - own < 2 * _LOWEST_CHART
            if self._prefers_table and self._uptake_table:
                spare = self.height() - self.table.height() - _ABOUT_TABLE
                own = min(own, max(spare, self.height() // 3))
            self.controls.setMaximumSize(self.maximumWidth(), own)
        self._chart_pane.setVisible(not (takes_turns and self._prefers_table))
        self._table_pane.setVisible(self._prefers_table if takes_turns else not beside)
        for link in (self._to_table, self._to_charts):
            link.setVisible(takes_turns)

    def _prefer_table(self, wanted: bool) -> None:
        had_keyboard = self._to_table.hasFocus() or self._to_charts.hasFocus()
        self._prefers_table = wanted
        self._arrange()
        if had_keyboard:
            (self._to_charts if wanted else self._to_table).setFocus()

    def _scenario_tools(self) -> QWidget:
        self.scenarios = Choice("Scenario")
        self.scenarios.setMinimumWidth(150)
        self.scenarios.activated.connect(lambda index: self._set(current=index))
        self._name = line_edit("Scenario name")
        self._name.setFixedWidth(150)
        on_finished(self._name, self._rename)
        self._delete = button(
            "", self._delete_scenario, "quiet", "delete", name="Delete this scenario"
        )
        self._opt_out = tick_box("Offer the opt-out")
        self._opt_out.clicked.connect(lambda: self._set_scenario(opt_out=self._opt_out.isChecked()))
        self._add = button("Add a treatment", self._add_treatment, icon="add")
        copy = button("New scenario", self._copy_scenario, "quiet", "copy")
        tools = Flow(12)
        tools.addWidget(frame(row(self.scenarios, self._name, copy, self._delete, gap=4)))
        tools.addWidget(frame(row(self._add, self._opt_out)))
        return frame(tools)

    def _figures(self) -> QBoxLayout:
        self._by, self._vary, self._whose = (
            Choice("Show uptake by", lines=2),
            Choice("Attribute to vary", lines=2),
            Choice("Treatment to vary", lines=2),
        )
        self._by.activated.connect(lambda: self._split_by(self._by.currentData()))
        self._vary.activated.connect(lambda: self._set(vary=self._vary.currentData()))
        self._whose.activated.connect(lambda index: self._set(vary_treatment=index))
        tools = (self._by, *self._buttons.beside(self.uptake), self._to_table)
        left = row(label("Uptake", "heading"), *tools, None)
        varied = (self._vary, label("of"), self._whose)
        right = row(label("Vary", "heading"), *varied, *self._buttons.beside(self.curves), None)
        for view in (self.uptake, self.curves):
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for choice in (self._by, self._vary, self._whose):
            choice.setMinimumWidth(130)
        layout = row(
            stack(left, self.uptake, gap=2, grow=self.uptake),
            stack(right, self.curves, gap=2, grow=self.curves),
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        return layout

    def _market(self, by: str) -> UptakeSimulator:
        """Made again only when the solution, the names or the grouping change."""
        run = self._session.study.get(self._run_id, Run)
        assert run is not None and isinstance(run.fit, ChoiceFit)
        basis = ({k: v for k, v in run.view.choices.items() if k != VIEW_KEY}, by, id(run.fit))
        if basis != self._basis:
            self._basis, self.market = basis, UptakeSimulator(run.fit, run.view, by)
        return self.market

    def _follow_study(self) -> None:
        if self.isVisible() and (run := self._session.study.get(self._run_id, Run)):
            if not self._settle.isActive():
                self.simulation = saved_simulation(run.view) or first_simulation(self.market.coding)
            self._show(settled=True)

    def _save(self) -> None:
        self._settle.stop()
        changes = {VIEW_KEY: self.simulation.model_dump_json()}
        self._session.change_view(self._run_id, changes, "Change the simulation")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._stages.begin(self._catch_up())

    def _catch_up(self) -> Iterator[None]:
        self._follow_study()
        yield

    def hideEvent(self, event: QHideEvent) -> None:
        if self._settle.isActive():
            self._save()
        super().hideEvent(event)

    def _change(self, simulation: Simulation) -> None:
        if simulation != self.simulation:
            self.simulation = simulation
            self._show(settled=False)
            self._settle.start()

    def _set(self, **changes: object) -> None:
        self._change(self.simulation.replace(**changes))

    def _split_by(self, name: str) -> None:
        if name and name not in self.market.variables:
            self._splitter.keep(name)
        self._set(by=name)

    def _set_scenario(self, **changes: object) -> None:
        self._change(self.simulation.with_scenario(self.simulation.scenario.replace(**changes)))

    def _set_treatments(self, treatments: Sequence[Treatment]) -> None:
        self._set_scenario(treatments=tuple(treatments))

    def _add_treatment(self) -> None:
        own = self.simulation.scenario.treatments
        spare = (new_treatment(self.market.coding, number) for number in range(len(own) + 1))
        self._set_treatments((*own, next(t for t in spare if t.name not in [o.name for o in own])))

    def _rename(self, typed: str) -> None:
        self._set_scenario(name=typed.strip() or self.simulation.scenario.name)

    def _copy_scenario(self) -> None:
        own = self.simulation.scenarios
        names = (f"Scenario {number}" for number in range(len(own) + 1, 2 * len(own) + 2))
        copy = self.simulation.scenario.replace(
            name=next(n for n in names if n not in [s.name for s in own])
        )
        self._set(scenarios=(*own, copy), current=len(own))

    def _delete_scenario(self) -> None:
        own, current = self.simulation.scenarios, self.simulation.current
        self._set(scenarios=own[:current] + own[current + 1 :], current=max(current - 1, 0))

    def _shares(self) -> Uptake:
        return self.market.uptake([self.simulation.scenario])

    def _uptake_figure(self, uptake: Uptake) -> Figure:
        return report.uptake_figure(self.market, self.simulation.scenario, uptake)

    def _show(self, *, settled: bool) -> None:
        simulation, scenario = self.simulation, self.simulation.scenario
        market = self._market(simulation.by)
        uptake = self._shares()
        self._show_tools()
        self.grid.show_treatments(scenario.treatments)
        self._arrange()
        limits = zip(uptake.share[0, 0], uptake.low[0, 0], uptake.high[0, 0], strict=True)
        self.grid.show_uptake(
            [
                f"{share:.1%}" + (f" ({low:.1%} to {high:.1%})" if np.isfinite(low) else "")
                for share, low, high in limits
            ]
        )
        self.uptake.show_figure(self._uptake_figure(uptake))
        cautions = [note.text for note in report.cautions(market, [scenario])]
        saved = "Scenarios are saved and exported with this result."
        self._note.setText(f"Note. {report.uptake_note(market)} {saved}")
        if said := " ".join([*cautions, report.split_note(market).partition(". ")[0]]).strip():
            self.notice.say("caution" if cautions else "info", said)
        self.notice.setVisible(bool(said))
        self._stages.begin(self._show_rest(settled, uptake))

    def _show_rest(self, settled: bool, uptake: Uptake) -> Iterator[None]:
        curves = report.sensitivity_figure(self.market, self.simulation, intervals=settled)
        self.curves.show_figure(curves)
        yield
        self._show_table(settled, uptake)
        self._arrange()  # now that new columns and rows can be measured

    def _show_table(self, settled: bool, uptake: Uptake) -> None:
        if settled:
            scenario = self.simulation.scenario
            self._uptake_table = report.uptake_table(self.market, [scenario], [uptake])
            self._options = len(self.market.options(scenario))
            self._draw_table()
        elif self._uptake_table:
            self.table.setEnabled(False)

    def _draw_table(self) -> None:
        if (table := self._uptake_table) is None:
            return
        clear(self._cells)
        clear(self._table_tools)
        self.table = TableView(table if self._is_beside else laid_across(table, self._options))
        self.table.setEnabled(not self._settle.isActive())
        self._title.setText(table.title if self._is_beside else f"{table.title} (95% CI)")
        for tool in self._buttons.beside(self.table):
            self._table_tools.addWidget(tool)
        self._cells.addWidget(self.table)

    def _show_tools(self) -> None:
        simulation, scenario, market = self.simulation, self.simulation.scenario, self.market
        self.scenarios.offer(
            dict(enumerate(s.name for s in simulation.scenarios)), simulation.current
        )
        self.scenarios.setVisible(len(simulation.scenarios) > 1)
        self._delete.setVisible(len(simulation.scenarios) > 1)
        show_unless_typing(self._name, scenario.name)
        self._opt_out.setVisible(market.has_opt_out)
        self._opt_out.setChecked(scenario.opt_out)
        self._add.setEnabled(len(scenario.treatments) < MOST_TREATMENTS)
        first = "By class" if len(market.population.names) > 1 else "Everyone"
        names = [*market.variables, *self._splitter.candidates()]
        shown = market.by or self._splitter.awaited
        self._by.offer({"": first, **{name: f"By {name}" for name in names}}, shown)
        self._by.setVisible(self._by.count() > 1)
        factors = {factor.name: factor.title for factor in settable(market.coding)}
        self._vary.offer(factors, report.varied_factor(market, simulation).name)
        self._whose.offer(
            dict(enumerate(t.name for t in scenario.treatments)), simulation.vary_treatment
        )
