"""The help window. A tutorial's links also hand out its files and open its studies."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from preflab.study.tutorials import PRACTICE_FILES
from preflab_ui import dialogs, theme
from preflab_ui.session import Session
from preflab_ui.shell.help_pages import contents, page_text, page_titles, search
from preflab_ui.shell.help_text import HelpText
from preflab_ui.widgets.basics import frame, line_edit, row, stack
from preflab_ui.widgets.overrides import called_by_qt

_PAGE = Qt.ItemDataRole.UserRole
_USUAL_SIZE = QSize(1180, 760)


@called_by_qt
class HelpViewer(QWidget):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._session, self._main_window = session, parent
        self.setWindowTitle("PrefLab Help")
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.88))
        self.query = line_edit("Search the help", "Search the help", "search")
        self.query.textChanged.connect(self._filter)
        self.pages = QListWidget()
        self.pages.setProperty("role", "items")
        self.pages.setAccessibleName("Help pages")
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pages.ensurePolished()
        self._headings: dict[str, QListWidgetItem] = {}
        self._entries: dict[str, QListWidgetItem] = {}
        self._list_pages()
        self.pages.currentItemChanged.connect(lambda entry: self._render(entry.data(_PAGE)))
        self.text = HelpText()
        self.text.anchorClicked.connect(self._follow)
        sidebar = frame(stack(self.query, self.pages, margins=12), "sidebar", 310)
        self.setLayout(row(sidebar, self.text, gap=0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        else:
            super().keyPressEvent(event)

    def _list_pages(self) -> None:
        for topic, names in contents().items():
            heading = self._headings[topic] = QListWidgetItem(topic.upper(), self.pages)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setForeground(theme.colour("muted"))
            font = heading.font()
            font.setBold(True)
            font.setPointSizeF(0.85 * self.pages.font().pointSizeF())
            heading.setFont(font)
            for name in names:
                self._entries[name] = QListWidgetItem(page_titles()[name], self.pages)
                self._entries[name].setData(_PAGE, name)

    def open_page(self, name: str) -> None:
        self.query.clear()
        self._turn_to(name)
        self.show()
        self.raise_()
        self.activateWindow()

    def _turn_to(self, name: str) -> None:
        with QSignalBlocker(self.pages):
            self.pages.setCurrentItem(self._entries[name])
        self._render(name)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "example":
            self._session.example_wanted.emit(link.path())
            self._main_window.activateWindow()
        elif link.scheme() == "practice":
            self._save_practice_file(link.path())
        elif (name := link.path().removesuffix(".md")) in page_titles():
            self.open_page(name)

    def _save_practice_file(self, key: str) -> None:
        file, session = PRACTICE_FILES[key], self._session
        title = "Save the practice file"
        if path := dialogs.choose_target(self, title, file.name, "Data", file.suffix):
            task, failure = partial(file.write, path), "The practice file was not saved"
            job = session.submit(session.quick, f"Writing {path.name}", task, failure)
            job.succeeded.connect(partial(self._announce, path))

    def _announce(self, path: Path, _nothing: object) -> None:
        self._session.announced.emit(f"Saved {path}")

    def _filter(self, query: str) -> None:
        found = search(query)
        for name, entry in self._entries.items():
            entry.setHidden(name not in found)
        for topic, names in contents().items():
            self._headings[topic].setHidden(set(names).isdisjoint(found))
        if query and found:
            self._turn_to(found[0])

    def _render(self, name: str) -> None:
        self.text.show_page(page_text(name))
        if words := self.query.text().split():
            self.text.find(words[0])
