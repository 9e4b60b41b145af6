"""The help window."""

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QTextBlockFormat, QTextCursor, QTextTable
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from preflab_ui import theme
from preflab_ui.shell.help_pages import page_text, page_titles, search
from preflab_ui.widgets.basics import frame, line_edit, row, stack


class HelpViewer(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("PrefLab Help")
        self.resize(980, 660)
        self.query = line_edit("Search the help", "Search the help", "search")
        self.query.textChanged.connect(self._filter)
        self.pages = QListWidget()
        self.pages.setProperty("role", "items")
        self.pages.setAccessibleName("Help pages")
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pages.ensurePolished()
        self.pages.addItems(list(page_titles().values()))
        self.pages.currentRowChanged.connect(lambda index: self._render(list(page_titles())[index]))
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("Help text")
        self.text.anchorClicked.connect(self._follow)
        sidebar = frame(stack(self.query, self.pages, margins=12), "sidebar", 260)
        self.setLayout(row(sidebar, self.text, gap=0))

    def open_page(self, name: str) -> None:
        self.query.clear()
        with QSignalBlocker(self.pages):
            self.pages.setCurrentRow(list(page_titles()).index(name))
        self._render(name)
        self.show()
        self.raise_()
        self.activateWindow()

    def _follow(self, link: QUrl) -> None:
        if (name := link.path().removesuffix(".md")) in page_titles():
            self.open_page(name)

    def _filter(self, query: str) -> None:
        found = search(query)
        for index, name in enumerate(page_titles()):
            self.pages.setRowHidden(index, name not in found)
        if query and found:
            with QSignalBlocker(self.pages):
                self.pages.setCurrentRow(list(page_titles()).index(found[0]))
            self._render(found[0])

    def _render(self, name: str) -> None:
        self.text.setMarkdown(page_text(name))
        document = self.text.document()
        document.setDocumentMargin(28)
        block = document.begin()
        while block.isValid():
            look = block.blockFormat()
            look.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
            if look.headingLevel() > 1:
                look.setTopMargin(20)
            if look.headingLevel():
                look.setBottomMargin(6)
            QTextCursor(block).setBlockFormat(look)
            block = block.next()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setCellPadding(5)
                grid.setBorderBrush(theme.colour("line"))
                table.setFormat(grid)
        if words := self.query.text().split():
            self.text.find(words[0])
