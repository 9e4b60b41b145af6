"""Committing what has been typed, before anything acts on it.

Buttons and menus never take the keyboard, so an open cell or a changed line would not notice them.
Every command therefore goes through `finish_editing`: see `button` and `action`.
"""

from collections import deque
from collections.abc import Callable
from typing import Protocol, runtime_checkable
from weakref import WeakSet

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QWidget,
)
from shiboken6 import isValid

_waiting: deque[Callable[[], object]] = deque()
_unsaved: WeakSet[QTimer] = WeakSet()


@runtime_checkable
class HoldsTyping(Protocol):
    """An editor of PrefLab's own that keeps its text until the user leaves it."""

    def commit_typing(self) -> None: ...


def finish_editing() -> None:
    _run_waiting()
    shown = (window for window in QApplication.topLevelWidgets() if window.isVisible())
    for editor in [window.focusWidget() for window in shown]:
        if editor is not None and isValid(editor):  # one commit may redraw another's page
            _commit(editor)
    _run_waiting()
    for timer in list(_unsaved):
        if isValid(timer) and timer.isActive():
            timer.stop()
            timer.timeout.emit()


def saving_timer(owner: QWidget, milliseconds: int, save: Callable[[], object]) -> QTimer:
    """For input that reaches the study only when it comes to rest, or before any command."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(save)
    _unsaved.add(timer)
    return timer


def _commit(editor: QWidget) -> None:
    viewport = editor.parentWidget()
    view = viewport.parentWidget() if viewport else None
    if isinstance(view, QAbstractItemView) and view.viewport() is viewport:
        if isinstance(editor, QLineEdit) or view.state() == view.State.EditingState:
            delegate = view.itemDelegate()
            delegate.commitData.emit(editor)
            delegate.closeEditor.emit(editor, QAbstractItemDelegate.EndEditHint.NoHint)
    elif isinstance(editor, HoldsTyping):
        editor.commit_typing()
    elif isinstance(editor, QAbstractSpinBox):
        editor.interpretText()
    elif isinstance(editor, QLineEdit) and editor.isModified():
        editor.editingFinished.emit()


def after_editor_closes(work: Callable[[], object]) -> None:
    """For a change that would pull a view from under its editor. No command can overtake it."""
    _waiting.append(work)
    QTimer.singleShot(0, _run_waiting)


def _run_waiting() -> None:
    while _waiting:
        _waiting.popleft()()


def on_finished(line: QLineEdit, store: Callable[[str], object]) -> None:
    """Call `store` when the user leaves a line that they have changed."""

    def finish() -> None:
        if line.isModified():
            line.setModified(False)
            store(line.text())

    line.editingFinished.connect(finish)


def show_unless_typing(line: QLineEdit, text: str) -> None:
    """A fit that finishes redraws the window, and must not wipe a word that is half typed.

    Nor may it clear the selection that Tab made, or the next key would add to the text.
    """
    is_current = line.window().focusWidget() is line
    if is_current and (line.isModified() or line.text() == text):
        return
    was_selected = is_current and line.hasSelectedText()
    line.setText(text)
    if was_selected:
        line.selectAll()
    elif not line.hasFocus():
        line.setCursorPosition(0)


def action(
    owner: QWidget,
    text: str,
    slot: Callable[[], object],
    keys: QKeySequence.StandardKey | str = "",
) -> QAction:
    """A command of a menu, or of any other widget."""

    def act() -> None:
        finish_editing()
        slot()

    command = QAction(text, owner)
    if isinstance(keys, str):
        command.setShortcut(QKeySequence(keys))
    else:
        command.setShortcuts(keys)
    # macOS would otherwise move items into its application menu by guessing from their words.
    command.setMenuRole(QAction.MenuRole.NoRole)
    command.triggered.connect(act)
    owner.addAction(command)
    return command
