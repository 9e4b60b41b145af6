"""The Data workspace: the study's data sets, each as a spreadsheet with its steps."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QPushButton, QSizePolicy, QStackedWidget

from preflab.core.problem import counted
from preflab.data.column_names import guess_respondent
from preflab.data.csv_copy import export_csv
from preflab.data.labelled_copy import export_labelled
from preflab.data.reading.options import SUFFIXES, ReadOptions
from preflab.data.recorded_once import FILL_COMMAND
from preflab.data.sample_account import left_out_in_words
from preflab.data.steps import registry as steps
from preflab.data.steps.base import BaseStep
from preflab.study.corrections import with_codes, without_codes
from preflab.study.document import Study
from preflab.study.fieldwork.shared import is_brought_back
from preflab.study.items import DataItem, new_id
from preflab.surveys.joining.append import AppendRows
from preflab.surveys.joining.reshape import ReshapeTasks
from preflab.surveys.wide_ratings import StackRatings
from preflab_ui import dialogs, theme
from preflab_ui.data import column_dialogs, joining, ratings_dialog, row_dialogs
from preflab_ui.data.advice import Advice
from preflab_ui.data.applying import add_steps, change_data, edit_cells, patiently, put_data
from preflab_ui.data.erasing import drop_columns, erase_columns
from preflab_ui.data.importing import Import
from preflab_ui.data.joining.append_dialog import AppendDialog
from preflab_ui.data.joining.wide_dialog import ReshapeDialog
from preflab_ui.data.sheet import Sheet
from preflab_ui.data.step_dialog import StepDialog, Target
from preflab_ui.data.step_list import StepList
from preflab_ui.data.variable_panel import VariablePanel
from preflab_ui.deleting import may_strand
from preflab_ui.session import Session
from preflab_ui.widgets.basics import button, empty_state, frame, label, row, rule, stack
from preflab_ui.widgets.editing import action
from preflab_ui.widgets.item_list import ItemList

Command = tuple[str, Callable[[], object]] | QAction | None  # None is a dividing line

_DIALOGS: dict[type, Callable[[Target], StepDialog]] = {
    steps.Compute: row_dialogs.ComputeDialog,
    steps.Recode: column_dialogs.RecodeDialog,
    steps.Bin: column_dialogs.BinDialog,
    steps.ReverseScore: column_dialogs.ReverseDialog,
    steps.ScoreScale: column_dialogs.ScoreDialog,
    steps.FillRows: row_dialogs.FillDialog,
    steps.FilterRows: row_dialogs.FilterDialog,
    steps.DeleteRows: row_dialogs.LeaveOutDialog,
    steps.Subsample: row_dialogs.SubsampleDialog,
    ReshapeTasks: ReshapeDialog,
    AppendRows: AppendDialog,
    StackRatings: ratings_dialog.RatingsDialog,
}


class Workspace(QStackedWidget):
    help_page = "data"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._shown_id = session, ""
        self.items, self.steps = ItemList(session, "Data sets"), StepList()
        self.sheet, self.variable, self.advice = Sheet(session), VariablePanel(), Advice(session)
        self.table = self.sheet.table
        self._title, self._size = label("", "title"), label("", "muted")
        for line in (self._title, self._size):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        example = partial(session.example_wanted.emit, "latent-class-logit")
        self.addWidget(
            empty_state(
                "data",
                "No data yet",
                "Drop a file on this window: a survey's export, CSV, Excel, SPSS, Stata or SAS.",
                button("Import data", self.import_file, "primary", "import"),
                button("Paste a table", self.paste),
                button("Open an example", example),
            )
        )
        add = button("Import data", self.import_file, icon="import")
        lists = stack(
            label("DATA SETS", "caption"), self.items, add, 4, rule(), self.steps, margins=12
        )
        lists.setStretchFactor(self.items, 2)
        lists.setStretchFactor(self.steps, 5)
        self.items.setMinimumHeight(80)
        self.items.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        middle = stack(self.advice, self.sheet, gap=0, grow=self.sheet)
        body = row(frame(middle, "paper"), self.variable, gap=0)
        main = stack(self._header(), body, gap=0, grow=body)
        self.addWidget(frame(row(frame(lists, "sidebar", 232), main, gap=0)))

        self.items.chosen.connect(self._show_current)
        self.sheet.column_changed.connect(lambda: self.variable.show_column(self.sheet.column))
        self.sheet.leaving_out_wanted.connect(self._leave_out)
        self.sheet.cells_edited.connect(lambda cells: edit_cells(session, self._shown_id, cells))
        self.sheet.drop_wanted.connect(
            lambda names: drop_columns(self, session, self._shown_id, names)
        )
        for eraser in (self.sheet, self.advice):
            eraser.erasure_wanted.connect(
                lambda names: erase_columns(self, session, self._shown_id, names)
            )
        self.variable.step_made.connect(self._add_step)
        self.variable.codes_changed.connect(self._change_codes)
        self.advice.codes_confirmed.connect(self._confirm_codes)
        self.advice.review_wanted.connect(partial(self._change_step, -1))
        self.advice.rows_wanted.connect(self.sheet.show_rows)
        for asker in (self.advice, self.steps):
            asker.removal_wanted.connect(self._remove_step, Qt.ConnectionType.QueuedConnection)
        self.steps.change_wanted.connect(self._change_step)
        session.changed.connect(self._refresh)
        self._refresh()

    def _header(self) -> QFrame:
        own = self.sheet.commands
        menus = (
            self._menu(
                "Columns",
                ("Compute a column…", partial(self._set_up, steps.Compute)),
                ("Recode…", partial(self._set_up, steps.Recode)),
                ("Group the values…", partial(self._set_up, steps.Bin)),
                ("Reverse-score…", partial(self._set_up, steps.ReverseScore)),
                ("Score a scale…", partial(self._set_up, steps.ScoreScale)),
                (f"{FILL_COMMAND}…", partial(self._set_up, steps.FillRows)),
                None,
                own["Delete the selected columns"],
                own["Erase the selected columns for good…"],
            ),
            self._menu(
                "Rows",
                ("Filter…", partial(self._set_up, steps.FilterRows)),
                ("Draw a random subsample…", partial(self._set_up, steps.Subsample)),
                own["Leave out the selected rows…"],
                ("Add the rows of another file…", partial(self._set_up, AppendRows)),
                None,
                own["Sort from the lowest"],
                own["Sort from the highest"],
                own["Show only rows with this value"],
            ),
            self._menu(
                "Survey",
                ("Join answers to a design…", partial(self._guide, joining.join_to_design)),
                ("Reshape: give each option a row…", partial(self._guide, joining.reshape_tasks)),
                ("Give each rating a row…", partial(self._guide, ratings_dialog.stack_ratings)),
                ("Add respondents' characteristics…", partial(self._guide, joining.merge_people)),
                ("Show a respondent's tasks…", self._show_respondent),
            ),
            self._menu(
                "Sample",
                ("Sample characteristics", partial(self._analyse, "sample-characteristics")),
                ("Response quality", partial(self._analyse, "response-quality")),
            ),
            self._menu(
                "More",
                ("Load a newer export…", self._load_newer),
                ("Review the import…", partial(self._change_step, -1)),
                ("Branch off a new data set", self._branch),
                ("Save as CSV…", partial(self._save_as, "CSV", ".csv")),
                ("Save for SPSS…", partial(self._save_as, "SPSS", ".sav")),
                ("Save for Stata…", partial(self._save_as, "Stata", ".dta")),
                None,
                ("Import with a preview…", partial(self.import_file, None, ask=True)),
                ("Paste a table as a new data set", self.paste),
            ),
        )
        onward = button("Analyse these data", partial(self._analyse, ""), "primary", "arrow")
        heading = stack(self._title, self._size, gap=0)
        return frame(
            row(heading, *menus, 10, onward, gap=2, margins=(16, 10, 16, 10), grow=heading), "bar"
        )

    def _menu(self, name: str, *commands: Command) -> QPushButton:
        opener, menu = button(name, role="quiet", icon="down"), QMenu(self)
        opener.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        for command in commands:
            if command is None:
                menu.addSeparator()
            elif isinstance(command, QAction):
                menu.addAction(command)
            else:
                action(menu, *command)
        opener.setMenu(menu)
        return opener

    @property
    def _item(self) -> DataItem:
        item = self._session.study.get(self.items.current_id, DataItem)
        assert item is not None
        return item

    def import_file(self, path: Path | None = None, *, ask: bool = False) -> None:
        if path := path or dialogs.choose_file(self, "Import data", "Data files", SUFFIXES):
            Import(self.window(), self._session, path).start(ReadOptions(), ask=ask)

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        Import(self.window(), self._session, text).start(ReadOptions(), ask=True)

    def _load_newer(self) -> None:
        title = f"Load a newer export into {self._item.name}"
        if is_brought_back(self._item):
            self.import_file()  # it finds who is new
        elif not self._item.source.columns:
            self._session.announced.emit("Load it into the data set that this one starts from")
        elif path := dialogs.choose_file(self, title, "Data files", SUFFIXES):
            # A last row would cut off the new rows, and the other answers were about the old file.
            options = self._item.options.replace(last_row=None, encoding="", duplicates=None)
            Import(self.window(), self._session, path, self._item.id).start(options)

    def _branch(self) -> None:
        name = self._session.study.unused_name(self._item.name)
        item = DataItem(id=new_id(), name=name, steps=(steps.StartFrom(input=self._item.id),))
        put_data(self._session, f"Add {name}", item)
        self.show_item(item.id)

    def _save_as(self, kind: str, suffix: str) -> None:
        session, name = self._session, f"{self._item.name} (prepared)"
        if path := dialogs.choose_target(self, f"Save as {kind}", name, kind, suffix):
            task = partial(
                export_csv if suffix == ".csv" else export_labelled, self.sheet.data, path
            )
            job = session.submit(session.quick, f"Saving {path.name}", task, "It was not saved")
            job.succeeded.connect(lambda _: session.announced.emit(f"Saved {path.name}"))

    def show_item(self, item_id: str) -> None:
        self.items.select(item_id)

    def show_rows(self, numbers: Sequence[int]) -> None:
        self.sheet.show_rows(numbers)

    def _analyse(self, key: str) -> None:
        self._session.form_wanted.emit(key, {"data": self._item.id} if key else {}, None)

    def _guide(self, screen: joining.Opener) -> None:
        if self.sheet.data.size:
            screen(self, self._session, self._item.id)

    def _show_respondent(self) -> None:
        data, position = self.sheet.data, self.sheet.current_row
        name = guess_respondent(data)
        who = data.column(name).text(position) if name and position >= 0 else ""
        joining.show_respondent(self, self._session, self._item.id, who)

    def _refresh(self) -> None:
        study = self._session.study
        self.items.show_items(
            [
                (item.id, item.name, theme.icon("data"))
                if not study.data(item.id).unfinished
                else (item.id, item.name, theme.icon("unsound", "unsound"))
                for item in study.all(DataItem)
            ]
        )
        self.setCurrentIndex(int(self.items.count() > 0))
        self._show_current()

    def _show_current(self) -> None:
        study = self._session.study
        self._session.current_data = self.items.current_id
        if (item := study.get(self.items.current_id, DataItem)) is None:
            self._shown_id = ""
            self.variable.show_column(None)
            return
        data = study.data(item.id)
        size = [counted(data.size, "row"), counted(len(data.columns), "column")]
        if data.removed:
            size.append(f"{left_out_in_words(data)} left out")
        self._title.setText(item.name)
        self._size.setText(" · ".join(size))
        if data is not self.sheet.data or item.id != self._shown_id:
            self.sheet.show_data(data, afresh=item.id != self._shown_id)
        self._shown_id = item.id
        self.steps.show_steps(study, item, tuple(_DIALOGS))
        self.advice.show_for(item)

    def _add_step(self, step: BaseStep) -> None:
        if not add_steps(self._session, self._shown_id, step):
            self.variable.show_column(self.sheet.column, again=True)

    def _set_steps(self, description: str, new: Sequence[BaseStep]) -> None:
        put_data(self._session, description, self._item.replace(steps=tuple(new)))

    def _remove_step(self, place: int) -> None:
        study, old = self._session.study, self._item.steps
        if place >= len(old):
            return
        rest = (*old[:place], *old[place + 1 :])
        after = patiently(study, study.put(self._item.replace(steps=rest)).warmed)
        if may_strand(self, study, after, "what this step makes"):
            self._set_steps(f"Remove: {old[place].description}", rest)

    def _confirm_codes(self, step: steps.MissingCodes) -> None:
        change = partial(with_codes, item=self._item, step=step)
        change_data(self._session, step.description, self._item.id, change)

    def _change_codes(self, name: str, codes: tuple[str, ...]) -> None:
        item, before = self._item, self.sheet.data.column(name).missing_codes

        def change(study: Study) -> Study:
            study = without_codes(study, item, name, [code for code in before if code not in codes])
            added = tuple(code for code in codes if code not in before)
            step = steps.MissingCodes(codes={name: added})
            return with_codes(study, study.get(item.id, DataItem) or item, step) if added else study

        change_data(self._session, f"Change the missing codes of '{name}'", item.id, change)
        self.variable.show_column(self.sheet.column, again=True)

    def _set_up(self, kind: type) -> None:
        data = self.sheet.data
        selected = [data.names[index] for index in self.table.selected()[1]]
        if data.columns:
            _DIALOGS[kind](Target(self, self._session, self._item, data, selected)).start()

    def _leave_out(self, chosen: steps.DeleteRows) -> None:
        target = Target(self, self._session, self._item, self.sheet.data)
        row_dialogs.LeaveOutDialog(target, chosen).start()

    def _change_step(self, place: int) -> None:
        item, session = self._item, self._session
        if place >= 0:
            data = patiently(session.study, partial(session.study.data_before, item.id, place))
            _DIALOGS[type(item.steps[place])](Target(self, session, item, data, (), place)).start()
        elif item.file:
            Import(self.window(), session, Path(item.file), item.id).start(item.options, ask=True)
        else:
            session.announced.emit("These data did not come from a file")
