"""The menu bar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from preflab import __version__
from preflab_resources import resource
from preflab_ui import theme
from preflab_ui.places import preferences
from preflab_ui.shell.help_pages import FIRST_PAGE
from preflab_ui.shell.study_files import recent_studies
from preflab_ui.widgets.editing import action
from preflab_ui.workers.preloading import IMPORTING

if TYPE_CHECKING:
    from preflab_ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey
_LICENCES = "licences.txt"  # gathered when an installer is built


def build_menus(window: "MainWindow") -> None:
    session, files, bar = window.session, window.files, window.menuBar()

    file_menu = bar.addMenu("&File")
    action(file_menu, "&New study", files.new, _Key.New)
    action(file_menu, "&Open study…", files.open, _Key.Open)
    recent = file_menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, window))
    file_menu.addSeparator()
    action(file_menu, "&Save", files.save, _Key.Save)
    action(file_menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    action(file_menu, "Save a copy for s&haring…", files.save_for_sharing)
    file_menu.addSeparator()
    action(file_menu, "&Import data…", lambda: session.import_wanted.emit(None), "Ctrl+I")
    data = partial(window.workspace, "data")
    action(file_menu, "Import with a pre&view…", lambda: data().import_file(None, ask=True))
    action(file_menu, "&Paste data as a table", lambda: data().paste())
    action(file_menu, "Open a va&lue set or mapping…", files.open_saved)
    action(file_menu, "Open a &fieldwork copy…", files.open_fieldwork)
    kept = file_menu.addMenu("Interviews on this &computer")
    kept.aboutToShow.connect(partial(_list_interviews, kept, window))
    file_menu.addSeparator()
    manuscript = window.export_manuscript
    action(
        file_menu, "Export the manuscript to &Word…", partial(manuscript, ".docx"), "Ctrl+Shift+E"
    )
    action(file_menu, "Export the &manuscript to Excel…", partial(manuscript, ".xlsx"))
    action(file_menu, "&Export this result to Excel…", window.export_result, "Ctrl+E")
    action(file_menu, "Export results in full to Wor&d…", window.export_report)
    action(
        file_menu, "Save the reviewer's pac&k…", lambda: window.workspace("manuscript").save_pack()
    )
    file_menu.addSeparator()
    action(file_menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    edit_menu = bar.addMenu("&Edit")
    history = session.history
    for word, step, keys, renamed in (
        ("&Undo", session.undo, _Key.Undo, history.undoTextChanged),
        ("&Redo", session.redo, _Key.Redo, history.redoTextChanged),
    ):
        entry = action(edit_menu, word, step, keys)
        entry.setEnabled(False)
        renamed.connect(_StepName(entry, word).show)

    edit_menu.addSeparator()
    action(edit_menu, "Update &everything", session.start_update, "Ctrl+U")

    view_menu = bar.addMenu("&View")
    for number, name in enumerate(("start", "design", "data", "models", "results", "manuscript")):
        action(
            view_menu, name.capitalize(), partial(window.go_to_workspace, name), f"Ctrl+{number}"
        )
    view_menu.addSeparator()
    appearance = view_menu.addMenu("&Appearance")
    group = QActionGroup(window)
    for choice, text in (("system", "As the system"), ("light", "Light"), ("dark", "Dark")):
        entry = group.addAction(action(appearance, text, partial(theme.follow_preference, choice)))
        entry.setCheckable(True)
        entry.setChecked(choice == preferences().value("theme", "system"))

    help_menu = bar.addMenu("&Help")
    action(help_menu, "Help for this &screen", window.show_help_here, "F1")
    action(help_menu, "&Getting started", partial(window.show_help, FIRST_PAGE))
    help_menu.addSeparator()
    action(help_menu, "&Check this installation…", partial(_check_installation, window))
    if resource(_LICENCES).is_file():
        action(help_menu, "&Licences", _show_licences)
    about = (
        f"PrefLab {__version__}\n\nHealth preference studies, from survey design to manuscript "
        "tables.\n\nFree software under the MIT licence. It uses Qt under the LGPL."
    )
    entry = action(
        help_menu, "&About PrefLab", partial(QMessageBox.about, window, "PrefLab", about)
    )
    entry.setMenuRole(QAction.MenuRole.AboutRole)


class _StepName(QObject):
    """A child of its entry, so that Qt stops calling it once the menu is gone."""

    def __init__(self, entry: QAction, word: str) -> None:
        super().__init__(entry)
        self._entry, self._word = entry, word

    @Slot(str)
    def show(self, description: str) -> None:
        self._entry.setText(f"{self._word} {description}".strip())
        self._entry.setEnabled(bool(description))


def _check_installation(window: "MainWindow") -> None:
    with IMPORTING:
        from preflab_ui.selfcheck.dialog import SelfCheckDialog

    SelfCheckDialog(window).open()


def _list_interviews(menu: QMenu, window: "MainWindow") -> None:
    with IMPORTING:
        from preflab_ui.interview.fieldwork_window import list_kept

    list_kept(menu, window, window.session)


def _show_licences() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(resource(_LICENCES))))


def _list_recent(menu: QMenu, window: "MainWindow") -> None:
    menu.clear()
    for path in recent_studies():
        action(menu, path.name.replace("&", "&&"), partial(window.files.open_path, path))
    if menu.isEmpty():
        menu.addAction("No recent studies").setEnabled(False)
