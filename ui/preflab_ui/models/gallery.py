"""The list of analyses, by the question that each answers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QWidget

from preflab import catalog
from preflab.core.analysis import Entry
from preflab_ui.widgets.basics import (
    Tile,
    button,
    centred,
    clear,
    frame,
    label,
    line_edit,
    row,
    stack,
)
from preflab_ui.widgets.flow import Flow

_COLUMNS = 4


class Gallery(QWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.query = line_edit("Search analyses", "Search analyses", "search")
        self.query.setFixedWidth(260)
        self.query.textChanged.connect(self._list)
        self._topics = stack(gap=10)
        heading = row(label("What do you want to find out?", "title"), None, self.query)
        self._topic = ""
        self._filters = QButtonGroup(self)
        chips = Flow(6, 6)
        topics = dict.fromkeys(entry.topic for entry in catalog.entries().values() if entry.topic)
        for topic in ("", *topics):
            chip = button(topic or "All", partial(self._show_topic, topic), "chip")
            chip.setCheckable(True)
            chip.setChecked(not topic)
            self._filters.addButton(chip)
            chips.addWidget(chip)
        self.setLayout(row(centred(stack(heading, frame(chips), self._topics, None), 1240)))
        self._list()

    def _show_topic(self, topic: str) -> None:
        self._topic = topic
        self._list()

    def _list(self) -> None:
        clear(self._topics)
        words = self.query.text().casefold().split()
        topics: dict[str, list[Entry]] = {}
        for entry in catalog.entries().values():
            text = f"{entry.name} {entry.topic} {entry.question} {entry.needs}".casefold()
            in_view = bool(words) or self._topic in ("", entry.topic)
            if entry.topic and in_view and all(word in text for word in words):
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
