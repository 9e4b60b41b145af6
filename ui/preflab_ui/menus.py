"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from preflab import __version__
from preflab_resources import resource
from preflab_ui import theme
from preflab_ui.help_pages import FIRST_PAGE
from preflab_ui.places import preferences
from preflab_ui.preloading import IMPORTING
from preflab_ui.study_files import recent_studies

if TYPE_CHECKING:
    from preflab_ui.window import MainWindow

_Key = QKeySequence.StandardKey
_LICENCES = "licences.txt"  # gathered when an installer is built


def _add(menu: QMenu, text: str, slot: Callable[[], object], keys: _Key | str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    # macOS would otherwise move items into its application menu by guessing from their words.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: slot())
    return action


def build_menus(window: "MainWindow") -> None:
    session, files, bar = window.session, window.files, window.menuBar()

    file_menu = bar.addMenu("&File")
    _add(file_menu, "&New study", files.new, _Key.New)
    _add(file_menu, "&Open study…", files.open, _Key.Open)
    recent = file_menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, window))
    file_menu.addSeparator()
    _add(file_menu, "&Save", files.save, _Key.Save)
    _add(file_menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    file_menu.addSeparator()
    _add(file_menu, "&Import data…", lambda: session.import_wanted.emit(None), "Ctrl+I")
    data = partial(window.workspace, "data")
    _add(file_menu, "Import with a pre&view…", lambda: data().import_file(None, ask=True))
    _add(file_menu, "&Paste data as a table", lambda: data().paste())
    _add(file_menu, "&Export result to Excel…", window.export_result, "Ctrl+E")
    _add(file_menu, "Export a &Word report…", window.export_report, "Ctrl+Shift+E")
    file_menu.addSeparator()
    _add(file_menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    edit_menu = bar.addMenu("&Edit")
    for action, keys in (
        (session.history.createUndoAction(window, "&Undo"), _Key.Undo),
        (session.history.createRedoAction(window, "&Redo"), _Key.Redo),
    ):
        action.setShortcuts(keys)
        edit_menu.addAction(action)

    view_menu = bar.addMenu("&View")
    for number, name in enumerate(("start", "design", "data", "models", "results")):
        _add(view_menu, name.capitalize(), partial(window.show_workspace, name), f"Ctrl+{number}")
    view_menu.addSeparator()
    appearance = view_menu.addMenu("&Appearance")
    group = QActionGroup(window)
    for choice, text in (("system", "As the system"), ("light", "Light"), ("dark", "Dark")):
        action = group.addAction(_add(appearance, text, partial(theme.follow_preference, choice)))
        action.setCheckable(True)
        action.setChecked(choice == preferences().value("theme", "system"))

    help_menu = bar.addMenu("&Help")
    _add(help_menu, "Help for this &screen", window.show_help_here, "F1")
    _add(help_menu, "&Getting started", partial(window.show_help, FIRST_PAGE))
    help_menu.addSeparator()
    _add(help_menu, "&Check this installation…", partial(_check_installation, window))
    if resource(_LICENCES).is_file():
        _add(help_menu, "&Licences", _show_licences)
    about = (
        f"PrefLab {__version__}\n\nHealth preference studies, from survey design to manuscript "
        "tables.\n\nFree software under the MIT licence. It uses Qt under the LGPL."
    )
    action = _add(help_menu, "&About PrefLab", partial(QMessageBox.about, window, "PrefLab", about))
    action.setMenuRole(QAction.MenuRole.AboutRole)


def _check_installation(window: "MainWindow") -> None:
    with IMPORTING:
        from preflab_ui.selfcheck.dialog import SelfCheckDialog

    SelfCheckDialog(window).open()


def _show_licences() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(resource(_LICENCES))))


def _list_recent(menu: QMenu, window: "MainWindow") -> None:
    menu.clear()
    for path in recent_studies():
        _add(menu, path.name.replace("&", "&&"), partial(window.files.open_path, path))
    if menu.isEmpty():
        menu.addAction("No recent studies").setEnabled(False)
