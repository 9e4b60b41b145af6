"""The Results workspace: every run of the study, and the way out to Excel."""

from functools import partial

from PySide6.QtWidgets import QMenu, QStackedWidget

from preflab.core.problem import Problem
from preflab.study.run import Run
from preflab_ui import dialogs, tasks, theme
from preflab_ui.help_pages import FIRST_PAGE
from preflab_ui.results.page import ResultPage
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, clear, empty_state, frame, label, row, stack
from preflab_ui.widgets.item_list import ItemList


class Workspace(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.page: ResultPage | None = None
        self.items = ItemList(session, "Results")
        self._title, self._subtitle = label("", "title"), label("", "muted")
        self._holder = stack()
        choose = partial(session.form_wanted.emit, "", {}, None)
        self.addWidget(
            empty_state(
                "results",
                "No results yet",
                "Each analysis that you run appears here, with a verdict, tables and figures.",
                button("Choose an analysis", choose, "primary", "models"),
                button(
                    "Open an example", partial(session.example_wanted.emit, "latent-class-logit")
                ),
            )
        )
        more = button("", role="quiet", icon="more", name="More ways to export")
        menu = QMenu(more)
        menu.addAction("Export to Excel with each person's values…", partial(self.export, True))
        menu.addAction("Save as a recipe…", self._save_recipe)
        more.setMenu(menu)
        header = row(
            stack(self._title, self._subtitle, gap=0),
            None,
            button("Change settings", self._edit_settings, icon="models"),
            button("Export to Excel", self.export, "primary", "export"),
            more,
            margins=(16, 10, 12, 10),
        )
        new = button("New analysis", choose, icon="add")
        sidebar = frame(
            stack(label("RESULTS", "caption"), self.items, new, margins=12), "sidebar", 220
        )
        main = frame(stack(header, self._holder, gap=0, grow=self._holder), "paper")
        self.addWidget(frame(row(sidebar, main, gap=0)))
        self.items.chosen.connect(self._show_current)
        session.changed.connect(self._refresh)
        self._refresh()

    @property
    def run(self) -> Run | None:
        return self._session.study.get(self.items.current_id, Run)

    @property
    def help_page(self) -> str:
        return self.run.analysis if self.run else FIRST_PAGE

    def show_item(self, item_id: str) -> None:
        self.items.select(item_id)

    def _refresh(self) -> None:
        study = self._session.study
        stale, fresh = theme.icon("stale", "caution"), theme.icon("results")
        runs = study.all(Run)
        self.items.show_items([(r.id, r.name, stale if study.is_stale(r) else fresh) for r in runs])
        self.setCurrentIndex(int(bool(runs)))
        self._show_current()

    def _show_current(self) -> None:
        run = self.run
        if self.page is not None and (run is None or self.page.run_id != run.id):
            clear(self._holder)
            self.page = None
        if run is None:
            return
        if self.page is None:
            self.page = ResultPage(self._session, run)
            self._holder.addWidget(self.page)
        self._title.setText(run.name)
        when = run.finished.replace("T", " ")[:16]
        self._subtitle.setText(" · ".join([*run.source_names.values(), when]))
        self.page.show_run(run)

    def _edit_settings(self) -> None:
        if run := self.run:
            self._session.form_wanted.emit(run.analysis, run.sources, run.spec)

    def export(self, per_person: bool = False) -> None:
        run, session = self.run, self._session
        if run is None:
            return
        if path := dialogs.choose_target(
            self, "Export to Excel", run.name, "Excel workbook", ".xlsx"
        ):
            task = partial(tasks.write_workbook, run, session.study.is_stale(run), path, per_person)
            job = session.submit(
                session.quick, f"Writing {path.name}", task, "The workbook was not saved"
            )
            job.succeeded.connect(lambda: session.announced.emit(f"Saved {path}"))

    def _save_recipe(self) -> None:
        run, session = self.run, self._session
        if run is None:
            return
        failure = "The recipe was not saved"
        if session.study.is_stale(run):
            cause = "The data have changed since this was fitted, so a recipe would not repeat it."
            session.report(failure, [Problem(cause, run.name, "Run the analysis again first.")])
        elif path := dialogs.choose_target(self, "Save as a recipe", run.name, "Recipe", ".toml"):
            task = partial(tasks.write_recipe, session.study, run, path)
            job = session.submit(session.quick, f"Writing {path.name}", task, failure)
            job.succeeded.connect(lambda: session.announced.emit(f"Saved {path}"))
