"""Helpers that the tests share."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QWidget

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.result import View
from preflab.data.reading.read import read_table
from preflab.study.run import execute
from preflab.study.running import example_study
from preflab_ui import dialogs, theme
from preflab_ui.shell.window import MainWindow
from preflab_ui.widgets.stages import Stages

SHARED = Path(__file__).resolve().parents[2] / "shared"
ABSENT = "The reference folder ../shared is absent"
PATIENCE_MS = 120_000  # a limit for hung tests, not a measure of speed

cached_example = cache(example_study)


def shared_path(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(ABSENT)
    return path


@cache
def shared_table(*parts):
    return read_table(shared_path("reference", *parts))


def answer_key(family, case):
    return json.loads(shared_path("reference", family, case, "expected.json").read_text())


def run_analysis(key, data, **settings):
    """The Run of an analysis on a Dataset, or on a dict of inputs."""
    inputs = Inputs(data if isinstance(data, dict) else {"data": data})
    return execute(key, inputs, catalog.analysis(key).spec_type.parse(settings))


def viewed(run, **choices):
    return run.replace(view=View(choices=choices)).result()


def column(result, table, key):
    """One column of a result's table, with None for what does not exist."""
    return [row[key] for row in result.table(table).records()]


def warnings_of(result):
    return " ".join(note.text for note in result.notes if note.level == "warning")


def numerical_jacobian(function, point, step=1e-5):
    steps = np.eye(len(point)) * step
    return np.array([(function(point + s) - function(point - s)) / (2 * step) for s in steps]).T


def recalculated(path):
    """A workbook's values after LibreOffice has worked out its formulas."""
    import openpyxl

    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    # Saved again without its stored values, which LibreOffice would otherwise trust.
    folder, bare = path.parent / "recalculated", path.with_stem(f"{path.stem} bare")
    openpyxl.load_workbook(path).save(bare)
    profile = f"-env:UserInstallation={(path.parent / 'office').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder, bare]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return openpyxl.load_workbook(folder / bare.name, data_only=True)


class Driver:
    """Uses the window through its widgets. Only the system's own dialogs are replaced."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.clicks = qtbot, 0
        self.next_file, self.next_answer, self.questions = "", "", []
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, self._file_dialog)
        monkeypatch.setattr(dialogs, "ask", self._ask)
        if not QApplication.instance().styleSheet():
            theme.apply(theme.LIGHT)
        self.open_window()

    def open_window(self):
        self.window = MainWindow()
        self.session = self.window.session
        self.window.resize(1366, 730)
        self.window.show()

    def _file_dialog(self, *_arguments):
        self.clicks += 1
        return str(self.next_file), ""

    def _ask(self, _parent, question, *_answers):
        self.questions.append(question)
        return self.next_answer

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def wait_for_jobs(self):
        self.wait(lambda: not self.session.fits.jobs and not self.session.quick.jobs)

    def wait_for_pages(self):
        """Until those that are built in stages are whole."""
        QApplication.processEvents()
        while any(stages.isActive() for stages in self.window.findChildren(Stages)):
            QApplication.processEvents()

    def menu(self, button, text):
        """Choose an item from a button's menu."""
        menu = self.find(QAbstractButton, button).menu()
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if action.text() == text).trigger()

    def find_all(self, kind=QWidget, name=None):
        """The visible widgets of a kind, with an accessible name if one is given."""
        self.wait_for_pages()
        return [
            widget
            for widget in self.window.findChildren(kind)
            if widget.isVisible() and name in (None, widget.accessibleName())
        ]

    def find(self, kind=QWidget, name=None):
        self.wait(lambda: self.find_all(kind, name))
        return self.find_all(kind, name)[0]

    def click(self, target, place=None):
        """Click a widget, or the button with that accessible name."""
        widget = self.find(QAbstractButton, target) if isinstance(target, str) else target
        assert widget.isEnabled()
        self.clicks += 1
        place = place or QPoint(min(10, widget.width() // 2), widget.height() // 2)
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place)

    def hover(self, widget, place):
        """Sent to the widget itself, since where the pointer would be depends on the fonts."""
        points, buttons = (QPointF(place), QPointF(widget.mapToGlobal(place))), [Qt.NoButton] * 2
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.MouseMove, *points, *buttons, Qt.NoModifier)
        )

    def click_cell(self, view, row, column=0):
        self.click(view.viewport(), view.visualRect(view.model().index(row, column)).center())

    def type(self, line, text):
        self.click(line)
        line.selectAll()
        self.qtbot.keyClicks(line, text)

    def choose(self, combo, text):
        assert combo.findText(text) >= 0
        combo.setCurrentIndex(combo.findText(text))
        combo.activated.emit(combo.currentIndex())

    def drop(self, target, content):
        how = (Qt.DropAction.CopyAction, content, Qt.MouseButton.LeftButton, Qt.NoModifier)
        QApplication.sendEvent(target, QDragEnterEvent(QPoint(5, 5), *how))
        QApplication.sendEvent(target, QDropEvent(QPointF(5, 5), *how))

    def drop_file(self, path):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path))])
        self.drop(self.window, content)
        QApplication.processEvents()

    def show_study(self, study):
        self.session.start_afresh(study, None)
        self.session.item_wanted.emit(list(study.items)[-1])

    def close(self):
        self.session.fits.cancel_all()
        self.session.history.setClean()
        self.session.unsaved.clear()
        if self.window.isVisible():
            self.window.close()
        self.window.deleteLater()
