"""One run's result: the verdict, then its sections as tabs."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from preflab.core.result import Result
from preflab.core.table import Table
from preflab.study.run import Run
from preflab_ui.panels import Panel, all_panels
from preflab_ui.results.section import items_page, methods_page
from preflab_ui.results.switches import Switches
from preflab_ui.results.verdict import VerdictStrip
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, frame, row, scrolling, stack, tip
from preflab_ui.widgets.notices import Notice

_METHODS = "Methods"


class ResultPage(QWidget):
    def __init__(self, session: Session, run: Run) -> None:
        super().__init__()
        self._session, self.run_id = session, run.id
        self._shown: tuple[Run, bool] | None = None
        self._panels: dict[str, Panel | QWidget] = {
            p.title: p for p in all_panels() if p.applies(run)
        }
        self._sections: list[str] = []
        self.verdict = VerdictStrip()
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("Sections")
        self.tabs.currentChanged.connect(lambda: self._show_section(keep_place=False))
        self.main_switches, self.other_switches = Switches(vertical=False), Switches(vertical=True)
        self.section_switches, self.section_notice = Switches(vertical=False), Notice()
        for switches in (self.main_switches, self.other_switches, self.section_switches):
            switches.switched.connect(self.change_view)
        side = frame(row(scrolling(self.other_switches), margins=(1, 0, 0, 0)), "panel", 240)
        self.display = button("Display", role="quiet", icon="models")
        self.display.setToolTip(tip("Reference levels, names and other choices that need no refit"))
        self.display.setCheckable(True)
        self.display.toggled.connect(side.setVisible)
        self.content = scrolling(QWidget())
        self._stack = QStackedWidget()
        self._stack.addWidget(self.content)
        tools = row(
            self.tabs, self.main_switches, self.display, margins=(12, 0, 12, 1), grow=self.tabs
        )
        top = frame(stack(row(self.verdict, margins=(16, 0, 16, 0)), tools, gap=6), "bar")
        self._lead = frame(
            stack(row(self.section_switches, None), self.section_notice, margins=(24, 12, 24, 4))
        )
        body = frame(
            row(stack(self._lead, self._stack, gap=0, grow=self._stack), side, gap=0), "paper"
        )
        self.setLayout(stack(top, body, gap=0, grow=body))
        side.hide()

    def show_run(self, run: Run) -> None:
        stale = self._session.study.is_stale(run)
        if self._shown and self._shown[0] is run and self._shown[1] == stale:
            return
        self._shown = run, stale
        self.result: Result = run.result(stale=stale)
        self.verdict.show_result(self.result)
        self.main_switches.show_switches([s for s in self.result.switches if not s.group])
        own = list(dict.fromkeys(item.section for item in self.result.items))
        others = [s for s in self.result.switches if s.group and s.group not in own]
        self.other_switches.show_switches(others)
        self.display.setVisible(bool(self.other_switches.widgets))
        sections = [*own[:1], *self._panels, *own[1:], _METHODS]
        if sections != self._sections:
            current, self._sections = self.section, sections
            with QSignalBlocker(self.tabs):
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for section in sections:
                    self.tabs.addTab(section.replace("&", "&&"))
                self.tabs.setCurrentIndex(sections.index(current) if current in sections else 0)
        self._show_section(keep_place=True)

    @property
    def section(self) -> str:
        return self._sections[self.tabs.currentIndex()] if self._sections else ""

    def open_section(self, section: str) -> None:
        self.tabs.setCurrentIndex(self._sections.index(section))

    def _show_section(self, *, keep_place: bool) -> None:
        section = self.section
        self._show_lead(section)
        if (panel := self._panels.get(section)) is not None:
            if isinstance(panel, Panel):
                panel = self._panels[section] = panel.build(self._session, self.run_id)
                self._stack.addWidget(panel)
            self._stack.setCurrentWidget(panel)
            return
        items = [item for item in self.result.items if item.section == section]
        page = (
            items_page(items, self.change_view, self._use_as_data)
            if items
            else methods_page(self.result)
        )
        bar = self.content.verticalScrollBar()
        place = bar.value() if keep_place else 0
        # Deleted later, since the click that led here may have come from inside it.
        self.content.takeWidget().deleteLater()
        self.content.setWidget(page)
        page.setAutoFillBackground(False)
        self._stack.setCurrentWidget(self.content)
        QTimer.singleShot(0, self, lambda: bar.setValue(place))

    def _show_lead(self, section: str) -> None:
        """The switches and notes that belong to this section alone."""
        switches = [switch for switch in self.result.switches if switch.group == section]
        notes = self.result.section_notes.get(section, ())
        self.section_switches.show_switches(switches)
        self.section_notice.hide()
        if notes:
            warned = any(note.level == "warning" for note in notes)
            heading = "Use with care" if warned else "Note"
            self.section_notice.say(
                "caution" if warned else "info", heading, *(n.text for n in notes)
            )
        self._lead.setVisible(bool(switches or notes))

    def change_view(self, changes: Mapping[str, str]) -> None:
        study = self._session.study
        if (run := study.get(self.run_id, Run)) and run.view.changed(changes) != run.view:
            changed = run.replace(view=run.view.changed(changes))
            self._session.edit(
                "Change the display", study.put(changed), f"{run.id} {sorted(changes)}"
            )

    def _use_as_data(self, table: Table) -> None:
        self._session.add_data(table.title, table.dataset())
