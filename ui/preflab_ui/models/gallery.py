"""The list of analyses, by the question that each answers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from preflab import catalog
from preflab.core.analysis import Entry
from preflab_ui.widgets.basics import Tile, centred, clear, label, line_edit, row, stack

_COLUMNS = 3


class Gallery(QWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.query = line_edit("Search analyses", "Search analyses", "search")
        self.query.setFixedWidth(260)
        self.query.textChanged.connect(self._list)
        self._topics = stack(gap=10)
        heading = row(label("What do you want to find out?", "title"), None, self.query)
        self.setLayout(row(centred(stack(heading, self._topics, None), 1160)))
        self._list()

    def _list(self) -> None:
        clear(self._topics)
        words = self.query.text().casefold().split()
        topics: dict[str, list[Entry]] = {}
        for entry in catalog.entries().values():
            text = f"{entry.name} {entry.topic} {entry.question} {entry.needs}".casefold()
            if entry.topic and all(word in text for word in words):
                topics.setdefault(entry.topic, []).append(entry)
        for topic, entries in topics.items():
            grid = QGridLayout()
            grid.setSpacing(12)
            for column in range(_COLUMNS):
                grid.setColumnStretch(column, 1)
            for index, entry in enumerate(entries):
                grid.addWidget(self._tile(entry), *divmod(index, _COLUMNS))
            self._topics.addSpacing(10)
            self._topics.addWidget(label(topic.upper(), "caption"))
            self._topics.addLayout(grid)
        if not topics:
            self._topics.addWidget(label("No analysis matches these words.", "muted"))

    def _tile(self, entry: Entry) -> Tile:
        content = stack(
            label(entry.question, "heading", wrap=True),
            label(entry.name, "accent", wrap=True),
            label(entry.needs, "small", wrap=True),
            None,
            gap=4,
            margins=14,
        )
        return Tile(entry.name, content, partial(self.picked.emit, entry.key))
