"""A seeded random walk through the real window, which must not crash, raise or lose typing.

    python -m tests.ui.random_walk --seed 1 --actions 50000

It clicks, types without Enter, switches items, undoes, deletes and cancels. Only the system's own
dialogs are replaced. Fits finish when they will, so a seed repeats its walk only roughly.
"""

import argparse
import faulthandler
import os
import random
import shutil
import sys
import tempfile
import traceback
from collections import Counter, deque
from pathlib import Path

from preflab.core.problem import InputError
from preflab.study.run import Run

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDesktopServices
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QColorDialog,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QTextEdit,
)
from shiboken6 import isValid

from preflab_ui import dialogs, theme
from preflab_ui.shell.window import MainWindow
from preflab_ui.widgets.notices import Notice

STUDY = Path(__file__).parents[1] / "study" / "released" / "format-1-own-work.preflab"
LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
EDITORS = (QLineEdit, QPlainTextEdit, QTextEdit)
WORDS = ("Risk", "20%", "3", "0", "-1", "1,5", "", "None", "<b>x</b>", "=1+1", "2-4", "age > 50")
KEYS = [getattr(Qt.Key, f"Key_{name}") for name in ("Tab", "Return", "Escape", "Delete", "Down")]
KEYS += [Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_F2, Qt.Key.Key_Space, Qt.Key.Key_Backspace]
SHORTCUTS = "zzzyyscv01234eu"
# What is typed here is never meant to reach the study.
NOT_STORED = ("Interviewer", "Participant number", "Find", "Search", "Reason for your")
NOT_STORED_IN = ("AnalysisPage", "ConsultationScreen")
ABOUT_A_CELL = ("Only here", "Correct there")
SKIPPED = ("Quit", "Check this installation")  # one ends the walk, and the other takes a minute


class Walk:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.faults, self.recent, self.counts = [], deque(maxlen=8), Counter()
        self.token, self.token_seen = "", False
        self._replace_system_dialogs()
        theme.apply(theme.LIGHT)
        self.window = MainWindow()
        self.window.resize(1366, 730)
        self.window.show()
        self.session = self.window.session
        self.session.changed.connect(self._look_for_token)
        self.session.problems_found.connect(self._note_problems)
        self._hear_objections()
        sys.excepthook = lambda _kind, error, _trace: self._note_error(error)
        # Some menus run a loop of their own, inside the click that opens them.
        self.nested = QTimer(interval=20)
        self.nested.timeout.connect(lambda: QApplication.activePopupWidget() and self.in_popup())
        self.nested.start()
        self.open_study()

    def _replace_system_dialogs(self):
        table = self.folder / "table.csv"
        table.write_text(
            "id,Name,cost,ok\n" + "".join(f"{n},P {chr(65 + n)},{n * 2},1\n" for n in range(20))
        )
        shutil.copy(STUDY, self.folder / "own.preflab")

        def to_open(_parent, title, *_rest):
            file = self.folder / "own.preflab" if "study" in title else table
            return self.random.choice([str(file)] * 3 + [""]), ""

        def to_save(_parent, _title, start, *_rest):
            return self.random.choice([str(self.folder / f"saved{Path(start).suffix}"), ""]), ""

        QFileDialog.getOpenFileName, QFileDialog.getSaveFileName = to_open, to_save
        dialogs.ask = self._answer
        QMessageBox.about = QDesktopServices.openUrl = QPrintDialog.exec = lambda *_: 0
        QColorDialog.getColor = lambda *_: theme.colour("accent")

    def _answer(self, _parent, question, *answers):
        answer = self.random.choice([*answers, ""])
        self.note("answer", detail=f"{question} {answer or 'Cancel'}")
        # Cancelling a question about an edited cell takes the entry back.
        self.token_seen |= not answer and any(own in ABOUT_A_CELL for own in answers)
        return answer

    def open_study(self):
        self.session.fits.cancel_all()
        self.session.quick.cancel_all()
        self.session.history.setClean()
        shutil.copy(STUDY, self.folder / "own.preflab")
        self.window.files.open_path(self.folder / "own.preflab")

    def fault(self, text):
        self.faults.append(text)
        print(text, "after", *self.recent, sep="\n    ", flush=True)

    def _note_error(self, error):
        """As in the application, bad input that is raised becomes a message."""
        if isinstance(error, InputError):
            self.session.report_fault(error)
        else:
            self.fault("".join(traceback.format_exception(error)))

    def _note_problems(self, heading, problems, _data_id):
        self.token_seen = True  # an entry that is refused in words is not lost
        for problem in problems:
            if "The fault is PrefLab's" in problem.cause or "unexpectedly" in problem.cause:
                self.fault(f"{heading}: {problem.where}")

    def _hear_objections(self):
        def say(notice, level, *lines, said=Notice.say):
            self.token_seen |= level in ("caution", "unsound") and type(notice) is Notice
            said(notice, level, *lines)

        Notice.say = say

    def _look_for_token(self):
        for item in self.session.study.items.values() if self.token else ():
            fields = ("name", "view", "design", "plan", "questionnaire", "title", "entries")
            parts = [getattr(item, name, "") for name in fields]
            parts += [s for s in getattr(item, "steps", ()) if not hasattr(s, "table")]
            self.token_seen |= self.token in repr(parts)

    def note(self, kind, widget=None, detail=""):
        self.counts[kind] += 1
        name = f"{type(widget).__name__} '{widget.accessibleName()}'" if widget else ""
        self.recent.append(f"{kind} {name} {detail}")

    @property
    def top(self):
        return QApplication.activeModalWidget() or self.window

    def pick(self, *kinds):
        top = self.top
        found = [
            widget
            for kind in kinds
            for widget in top.findChildren(kind)
            if widget.isVisible() and widget.isEnabled() and widget.window() is top
            if not isinstance(widget, QHeaderView)
        ]
        return self.random.choice(found) if found else None

    def place_in(self, widget):
        width, height = (max(size, 1) for size in (widget.width(), widget.height()))
        return QPoint(self.random.randrange(width), int(height * self.random.random() ** 2))

    def in_popup(self):
        popup = QApplication.activePopupWidget()
        commands = popup.actions() if isinstance(popup, QMenu) else []
        commands = [c for c in commands if c.isEnabled() and c.isVisible() and not c.isSeparator()]
        if commands and self.random.random() < 0.85:
            command = self.random.choice(commands)
            popup.close()
            self.command(command)
        elif not isinstance(popup, QMenu) and (view := popup.findChild(QAbstractItemView)):
            self.note("choose", view)
            for key in [Qt.Key.Key_Down] * self.random.randrange(3) + [Qt.Key.Key_Return]:
                QTest.keyClick(view, key)
        if isValid(popup):
            popup.close()

    def command(self, command):
        while isValid(command) and (menu := command.menu()) is not None:
            menu.aboutToShow.emit()
            if not (inner := [c for c in menu.actions() if not c.isSeparator()]):
                return False
            command = self.random.choice(inner)
        if not isValid(command) or not command.isEnabled():
            return False
        if command.text().replace("&", "").startswith(SKIPPED):
            return False
        self.note("command", detail=command.text())
        command.trigger()
        return True

    def menu_bar(self):
        return self.top is self.window and self.command(
            self.random.choice(self.window.menuBar().actions())
        )

    def button(self):
        if (button := self.pick(QAbstractButton)) is None:
            return False
        self.note("click", button)
        QTest.mouseClick(
            button, LEFT, pos=QPoint(min(10, button.width() // 2), button.height() // 2)
        )
        return not isinstance(button.parent() if isValid(button) else None, QLineEdit | QTabBar)

    def tab(self):
        if (bar := self.pick(QTabBar)) is None or not bar.count():
            return False
        index = self.random.randrange(bar.count())
        self.note("tab", bar, bar.tabText(index))
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        return True

    def item(self, view=None):
        if (view := view or self.pick(QAbstractItemView)) is None:
            return False
        port, place = view.viewport(), self.place_in(view.viewport())
        how = self.random.choice(["click"] * 5 + ["double", "right", "ctrl"])
        self.note(f"{how} item", view, place.toTuple())
        if how == "right":
            QTest.mouseClick(port, Qt.MouseButton.RightButton, pos=place)
            if isValid(port):
                reason = QContextMenuEvent.Reason.Mouse
                QApplication.sendEvent(
                    port, QContextMenuEvent(reason, place, port.mapToGlobal(place))
                )
            return False
        QTest.mouseClick(port, LEFT, CONTROL if how == "ctrl" else Qt.NoModifier, place)
        if how == "double" and isValid(port):
            QTest.mouseDClick(port, LEFT, pos=place)
        return False

    def control(self):
        if (widget := self.pick(QComboBox, QSlider, QAbstractSpinBox)) is not None:
            self.note("turn", widget)
            widget.setFocus()
            if isValid(widget) and widget.isVisible():
                QTest.keyClick(widget, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Up]))

    def key(self):
        key = self.random.choice(KEYS)
        self.note("key", target := self.top.focusWidget() or self.top, key.name)
        QTest.keyClick(target, key)

    def shortcut(self):
        letter = self.random.choice(SHORTCUTS)
        self.note("shortcut", target := self.top.focusWidget() or self.top, letter)
        heard = QApplication.activeWindow() is self.window
        QTest.keyClick(target, letter, CONTROL)
        return heard and letter in "s01234"

    def type_text(self, text):
        """Into a line, a cell or an item's name. Gives the editor that holds it, if one does."""
        if (widget := self.pick(*EDITORS, QAbstractItemView)) is None:
            return None
        self.note("type", widget, text)
        if isinstance(widget, QAbstractItemView):
            QTest.mouseClick(widget.viewport(), LEFT, pos=self.place_in(widget.viewport()))
            if isValid(widget) and not QApplication.activePopupWidget():
                QTest.keyClick(widget, Qt.Key.Key_F2)
        else:
            widget.setFocus()
        editor = self.top.focusWidget()
        if not isinstance(editor, EDITORS) or editor.isReadOnly() or not editor.isVisible():
            return None
        editor.selectAll()
        for letter in text:
            if isValid(editor):
                QTest.keyClicks(editor, letter)
        return editor if isValid(editor) else None

    def type_word(self):
        self.type_text(self.random.choice(WORDS))

    def type_then_act(self):
        """What was typed must reach the study, or be refused in words, whatever is done next."""
        self.token, self.token_seen = str(self.random.randrange(10_000, 100_000)), False
        editor = self.type_text(self.token)
        stored = editor is not None and self.top is self.window and self._is_stored(editor)
        if stored and self.random.random() < 0.3:
            self.note("a fit finishes")
            study = self.session.study
            for run in study.all(Run)[:1]:
                study = study.put(run.replace(id=self.token + "-copy"))
            self.session.add_finished(study)
        acted = self.random.choice([self.button, self.menu_bar, self.shortcut, self.tab])()
        if stored and acted:
            self.counts["entries checked"] += 1
            if not self.token_seen:
                self.fault(f"Lost entry {self.token}")
        self.token = ""

    def _is_stored(self, editor):
        if editor.accessibleName().startswith(NOT_STORED):
            return False
        owner = editor
        while owner is not None:
            if type(owner).__name__ in NOT_STORED_IN or isinstance(owner, QAbstractSpinBox):
                return False
            owner = owner.parentWidget()
        return True

    def go_to_item(self):
        if self.top is self.window and (items := list(self.session.study.items)):
            self.note("open", detail=(item_id := self.random.choice(items)))
            self.session.item_wanted.emit(item_id)

    def close_dialog(self):
        if self.top is not self.window:
            self.note("cancel", self.top)
            self.top.close()
        elif self.window.help:
            self.window.help.close()

    def step(self):
        if QApplication.activeWindow() is not self.top:
            self.top.activateWindow()
            QApplication.processEvents()
        moves = {
            self.button: 24,
            self.item: 14,
            self.type_then_act: 14,
            self.tab: 10,
            self.key: 9,
            self.type_word: 8,
            self.control: 6,
            self.shortcut: 5,
            self.go_to_item: 5,
            self.menu_bar: 2,
            self.close_dialog: 6 if self.top is not self.window else 0.5,
        }
        if QApplication.activePopupWidget():
            self.in_popup()
        elif self.top is self.window and self.random.random() < (
            0.003 if self.session.study.items else 0.05
        ):
            self.note("reopen")
            self.open_study()
        else:
            self.random.choices(list(moves), list(moves.values()))[0]()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def close(self):
        self.nested.stop()
        while self.top is not self.window:
            self.top.close()
        self.session.fits.cancel_all()
        self.session.quick.cancel_all()
        dialogs.ask = lambda *answers: answers[-1]
        self.window.close()
        # Qt's offscreen clipboard would otherwise free its Python object after Python has gone.
        QApplication.clipboard().clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--actions", type=int, default=2000)
    arguments = parser.parse_args()
    faulthandler.enable()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PREFLAB_HOME"] = folder
        walk = Walk(arguments.seed, Path(folder))
        while walk.counts.total() - walk.counts["entries checked"] < arguments.actions:
            try:
                walk.step()
            except Exception:
                walk.fault(traceback.format_exc())
        walk.close()
        application.processEvents()
    print(dict(walk.counts), f"{len(walk.faults)} faults", sep="\n")
    return 1 if walk.faults else 0


if __name__ == "__main__":
    sys.exit(main())
