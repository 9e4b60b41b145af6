"""The list of analyses, by the question that each answers. Those that suit the data lead."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QWidget

from preflab import catalog
from preflab.core.analysis import Entry
from preflab.core.dataset import Dataset
from preflab.study.items import DataItem
from preflab_ui.models.suitability import suited_analyses
from preflab_ui.session import Session
from preflab_ui.widgets.basics import (
    ElidedLabel,
    Tile,
    button,
    centred,
    frame,
    label,
    line_edit,
    row,
    set_role,
    stack,
)
from preflab_ui.widgets.flow import Flow
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.workers.preloading import IMPORTING

_COLUMNS, _WIDTH = 4, 1240
_CHOICE_WORDS = "DCE discrete conjoint WTP willingness pay trade-offs uptake simulator"
# What people also call a topic or an analysis.
_OTHER_WORDS = {
    "Choice experiments": _CHOICE_WORDS,
    "Best-worst scaling": "BWS maxdiff",
    "conditional-logit": "MNL multinomial clogit",
    "rated-profiles": "ratings pairs vignettes part-worths metric traditional",
    "mixed-logit": "MXL random parameters space GMNL",
    "hierarchical-bayes": "HB",
    "nested-logit": "opt-out IIA",
    "non-attendance": "ANA ignored",
    "check-shape": "linearity nonlinear functional form",
    "latent-class-analysis": "LCA",
    "k-means": "kmeans",
    "eq5d": "EQ5D QALY crosswalk youth",
    "qalys": "RCT AUC area under the curve cost-utility imputation",
    "valuation": "QALY TTO cTTO EQ-VT DCE duration tariff value set vignettes hybrid Tobit",
    "mapping": "crosswalk ALDVMM",
    "valuation-design": "TTO DCE vignettes QALY",
    "value-set": "tariff QALY SF-6D",
    "score-states": "tariff QALY utility index",
    "rasch": "IRT item response",
    "dirichlet": "swing SMAA MCDA matching",
    "thresholds": "ladder interval regression maximum acceptable risk MAR bidding",
    "response-quality": "speeders speeding straight-liners straightlining flatliners careless "
    "random inattentive attention dominance consistency validity cleaning exclusions",
    "subgroup-logit": "Swait Louviere Chow poolability",
    "sample-characteristics": "table 1 demographics descriptive",
}


def _matches(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Those with every word, a match in the name first."""
    words, phrase = query.casefold().split(), " ".join(query.casefold().split())

    def has_words(entry: Entry) -> bool:
        others = (_OTHER_WORDS.get(name, "") for name in (entry.key, entry.topic))
        text = " ".join((entry.name, entry.topic, entry.question, entry.needs, *others))
        return all(word in text.casefold() for word in words)

    def distance(entry: Entry) -> tuple[bool, bool, bool]:
        name = entry.name.casefold()
        known_as = f"{name} {_OTHER_WORDS.get(entry.key, '').casefold()}"
        return name != phrase, not name.startswith(phrase), any(w not in known_as for w in words)

    return sorted(filter(has_words, entries), key=distance)


@called_by_qt
class Gallery(QWidget):
    picked = Signal(str)
    _judged = Signal(object, object)  # a data set, and the analyses that suit it

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._entries = [entry for entry in catalog.entries().values() if entry.topic]
        self._data: Dataset | None = None
        self._data_name, self._topic = "", ""
        self.suited: list[str] = []
        self._is_judging = False
        self._judged.connect(self._take_suited)
        self.marked = ""  # the analysis that Enter opens
        self._rows: list[list[str]] = []
        self.query = line_edit(
            "Search analyses", "Type to search; arrows and Enter to pick", "search"
        )
        self.query.setFixedWidth(340)
        self.query.textChanged.connect(self._list)
        self.query.installEventFilter(self)
        self._tiles = {entry.key: self._tile(entry) for entry in self._entries}
        self._grid = QGridLayout()
        self._grid.setSpacing(12)
        for column in range(_COLUMNS):
            self._grid.setColumnStretch(column, 1)
        self._page = centred(stack(self._grid, None), _WIDTH)
        heading = row(label("What do you want to find out?", "title"), None, self.query)
        top = frame(stack(heading, self._chips()))
        top.setMaximumWidth(_WIDTH)
        above = row(top, margins=(24, 20, 24, 0))
        self._page.verticalScrollBar().rangeChanged.connect(  # keeps it in line with the tiles
            lambda _least, most: above.setContentsMargins(24, 20, 36 if most else 24, 0)
        )
        self.setLayout(stack(above, self._page, gap=0, grow=self._page))
        self._list()
        session.changed.connect(self._follow_study)

    def _chips(self) -> QWidget:
        chips, group = Flow(6, 6), QButtonGroup(self)
        for topic in ("", *dict.fromkeys(entry.topic for entry in self._entries)):
            chip = button(topic or "All", partial(self._show_topic, topic), "chip")
            chip.setCheckable(True)
            chip.setChecked(not topic)
            group.addButton(chip)
            chips.addWidget(chip)
        self._last_chip: QWidget = chip
        self._all_chip = group.buttons()[0]
        return frame(chips)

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

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():  # as when the window is restored
            self.query.clear()
            self._follow_study()
            self.query.setFocus()

    def _follow_study(self) -> None:
        if not self.isVisible():
            return
        study = self._session.study
        # The data on which a form would open.
        item = study.get(self._session.current_data, DataItem)
        item = item or next(reversed(study.all(DataItem)), None)
        data, name = (study.data(item.id), item.name) if item else (None, "")
        if data is not self._data or name != self._data_name:
            self._data, self._data_name = data, name
            self.suited, self._is_judging = [], data is not None
            self._topic = ""  # it was chosen for other data
            self._all_chip.setChecked(True)
            if data is not None:
                threading.Thread(target=self._judge, args=(data,), daemon=True).start()
            self._list()

    def _judge(self, data: Dataset) -> None:
        suited: list[str] = []
        try:
            with IMPORTING:
                suited = suited_analyses(data)
        finally:
            with suppress(RuntimeError):  # the window has closed meanwhile
                self._judged.emit(data, suited)

    def _take_suited(self, data: Dataset, suited: list[str]) -> None:
        if data is self._data:
            self.suited, self._is_judging = suited, False
            if not (self._topic or self.query.text().strip()):  # else the user is already choosing
                self._list()

    def _show_topic(self, topic: str) -> None:
        self._topic = topic
        self.query.clear()
        self._list()

    def _groups(self) -> dict[str, list[Entry]]:
        suited = [catalog.entry(key) for key in self.suited]
        others = [entry for entry in self._entries if entry not in suited]
        if self.query.text().strip():
            found = _matches([*suited, *others], self.query.text())
            return {"BEST MATCHES FIRST" if found else "No analysis matches these words.": found}
        if self._topic:
            return {self._topic.upper(): [e for e in (*suited, *others) if e.topic == self._topic]}
        if self._is_judging:  # no tiles yet, since they would move from under the pointer
            return {f"Looking at {self._data_name}…": []}
        groups = {f"FOR YOUR DATA  ·  {self._data_name}": suited} if suited else {}
        for entry in others:
            groups.setdefault(entry.topic.upper(), []).append(entry)
        return groups

    def _list(self) -> None:
        """The tiles are made once and moved, so that the list keeps up with typing."""
        while (item := self._grid.takeAt(0)) is not None:
            if (widget := item.widget()) and not isinstance(widget, Tile):
                widget.hide()
                widget.deleteLater()
        self._rows, line = [], 0
        for title, entries in self._groups().items():
            caption = ElidedLabel("caption")
            caption.setText(title)
            caption.setFixedHeight(28 if line else 16)
            self._grid.addWidget(caption, line, 0, 1, _COLUMNS)
            for first in range(0, len(entries), _COLUMNS):
                line += 1
                self._rows.append([entry.key for entry in entries[first : first + _COLUMNS]])
                for column, key in enumerate(self._rows[-1]):
                    self._grid.addWidget(self._tiles[key], line, column)
            line += 1
        for key, tile in self._tiles.items():
            tile.setVisible(key in self.listed)
        for earlier, later in pairwise(
            [self._last_chip, *(self._tiles[key] for key in self.listed)]
        ):
            QWidget.setTabOrder(earlier, later)
        self._mark(self.listed[0] if self.listed and self.query.text().strip() else "")
        self._page.verticalScrollBar().setValue(0)

    @property
    def listed(self) -> list[str]:
        return [key for keys in self._rows for key in keys]

    def _mark(self, key: str) -> None:
        for own, role in ((self.marked, "tile"), (key, "marked")):
            if own:
                set_role(self._tiles[own], role)
        self.marked = key
        self.query.setAccessibleDescription(f"Enter opens {catalog.entry(key).name}" if key else "")

    def _move(self, step: int, *, by_row: bool) -> None:
        listed = self.listed
        if not listed:
            return
        place = listed.index(self.marked) + step if self.marked else 0
        key = listed[min(max(place, 0), len(listed) - 1)]
        if self.marked and by_row:
            line = next(n for n, keys in enumerate(self._rows) if self.marked in keys)
            if 0 <= line + step < len(self._rows):
                keys = self._rows[line + step]
                key = keys[min(self._rows[line].index(self.marked), len(keys) - 1)]
        self._mark(key)
        self._page.ensureWidgetVisible(self._tiles[key], 0, 48)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        key, keys = event.key(), Qt.Key
        # Left and Right belong to the text until they have nowhere to go in it.
        at_end = self.query.cursorPosition() == len(self.query.text())
        if key in (keys.Key_Down, keys.Key_Up):
            self._move(1 if key == keys.Key_Down else -1, by_row=True)
        elif key == keys.Key_Right and at_end:
            self._move(1, by_row=False)
        elif key == keys.Key_Left and at_end and self.marked in self.listed[1:]:
            self._move(-1, by_row=False)
        elif key in (keys.Key_Return, keys.Key_Enter) and self.marked:
            self._tiles[self.marked].click()
        elif key == keys.Key_Escape and self.query.text():
            self.query.clear()
        else:
            return False
        return True
