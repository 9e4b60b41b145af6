"""The grid in which treatments are set up: a column each, with sliders and lists."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QWidget

from preflab.choice.data.coding import Factor
from preflab.core.dataset import number_text
from preflab.core.figure import PALETTE
from preflab.simulator.scenario import Treatment, choices_of, setting
from preflab_ui.widgets.basics import Choice, button, clear, label, line_edit, row, stack
from preflab_ui.widgets.editing import on_finished, show_unless_typing
from preflab_ui.widgets.fitting import longest_word
from preflab_ui.widgets.numbers import typed_number
from preflab_ui.widgets.slider import Slider

_STEPS = 100
_TITLE_WIDTH, _COLUMN_WIDTH, _GAP = 140, 146, 12
_CLEAR = 8  # more between a name and its slider, whose handle reaches the edge


class Amount(QWidget):
    """A slider over the range that was shown, and a box in which any amount can be typed."""

    changed = Signal(float)

    def __init__(self, factor: Factor, name: str) -> None:
        super().__init__()
        self._least, self._span = factor.values[0], factor.values[-1] - factor.values[0]
        self._value = self._least
        self.slider = Slider(name, 0, _STEPS)
        self.slider.valueChanged.connect(self._slid)
        self.box = line_edit(f"{name}, as a number")
        self.box.setFixedWidth(58)
        on_finished(self.box, self._typed)
        self.setLayout(row(self.slider, self.box, gap=6))

    def show_value(self, value: float) -> None:
        self._value = value
        show_unless_typing(self.box, number_text(value))
        with QSignalBlocker(self.slider):
            fraction = min(max((value - self._least) / self._span, 0), 1) if self._span else 0
            self.slider.setValue(round(_STEPS * fraction))

    def _slid(self, step: int) -> None:
        self.changed.emit(float(f"{self._least + self._span * step / _STEPS:.10g}"))

    def _typed(self, text: str) -> None:
        try:
            value = typed_number(text)
        except ValueError:
            value = self._value
        if value != self._value:
            self.changed.emit(value)
        else:
            self.show_value(value)


class TreatmentGrid(QWidget):
    edited = Signal(object)  # the treatments
    rebuilt = Signal()

    def __init__(self, factors: Sequence[Factor], outcome: str = "Uptake (95% CI)") -> None:
        super().__init__()
        self._factors, self._outcome = factors, outcome
        self._titles = [f"{f.title} ({f.unit})" if f.unit else f.title for f in factors]
        longest = longest_word(self.fontMetrics(), self._titles)
        self._title_width = max(_TITLE_WIDTH, longest + _CLEAR)
        self._treatments: list[Treatment] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(_GAP)
        self._names: list[QLineEdit] = []
        self._shares: list[QLabel] = []
        self._inputs: dict[tuple[int, str], Choice | Amount] = {}

    @property
    def least_width(self) -> int:
        return self._title_width + len(self._treatments) * (_COLUMN_WIDTH + _GAP)

    @property
    def is_drawn(self) -> bool:
        return any(share.isVisible() for share in self._shares)

    def show_treatments(self, treatments: Sequence[Treatment]) -> None:
        if len(treatments) != len(self._treatments):
            self._build(len(treatments))
        self._treatments = list(treatments)
        for j, treatment in enumerate(treatments):
            if self._names[j].text() != treatment.name:
                show_unless_typing(self._names[j], treatment.name)
            for factor in self._factors:
                widget, value = self._inputs[j, factor.name], setting(treatment, factor)
                if isinstance(widget, Amount):
                    widget.show_value(float(value))
                else:
                    widget.setCurrentIndex(widget.findData(value))

    def show_uptake(self, texts: Sequence[str]) -> None:
        for share, text in zip(self._shares, texts, strict=False):
            share.setText(text)

    def _build(self, count: int) -> None:
        clear(self._grid)
        self._names, self._shares, self._inputs = [], [], {}
        for place, text in enumerate(self._titles, start=2):
            title = label(text, wrap=True)
            title.setContentsMargins(0, 0, _CLEAR, 0)
            title.setFixedWidth(self._title_width)
            self._grid.addWidget(title, place, 0)
        self._grid.addWidget(label(self._outcome, "strong"), 1, 0)
        for j in range(self._grid.columnCount()):
            self._grid.setColumnStretch(j + 1, 0)
            self._grid.setColumnMinimumWidth(j + 1, 0)
        for j in range(count):
            self._add_column(j, removable=count > 1)
        self.rebuilt.emit()

    def _add_column(self, j: int, *, removable: bool) -> None:
        letter = chr(ord("A") + j)
        name = line_edit(f"Name of treatment {letter}")
        on_finished(
            name, lambda text: self._change(j, name=text.strip() or self._treatments[j].name)
        )
        remove = button(
            "", partial(self._remove, j), "quiet", "close", name=f"Remove treatment {letter}"
        )
        remove.setEnabled(removable)
        stripe = QWidget()
        stripe.setFixedHeight(3)
        stripe.setStyleSheet(f"background: {PALETTE[j % len(PALETTE)]}")
        self._grid.addLayout(stack(row(name, remove, gap=2), stripe, gap=4), 0, j + 1)
        self._grid.setColumnStretch(j + 1, 1)
        self._grid.setColumnMinimumWidth(j + 1, _COLUMN_WIDTH)
        self._names.append(name)
        for place, factor in enumerate(self._factors, start=2):
            self._inputs[j, factor.name] = self._input(
                j, factor, f"{factor.title} of treatment {letter}"
            )
            self._grid.addWidget(self._inputs[j, factor.name], place, j + 1)
        self._shares.append(label("", "strong"))
        self._grid.addWidget(self._shares[-1], 1, j + 1)

    def _input(self, j: int, factor: Factor, name: str) -> Choice | Amount:
        def set_to(value: float | str) -> None:
            self._change(j, settings={**self._treatments[j].settings, factor.name: value})

        if choices := choices_of(factor):
            choice = Choice(name, {level: level for level in choices}, lines=3)
            choice.activated.connect(lambda: set_to(choice.currentData()))
            return choice
        amount = Amount(factor, name)
        amount.changed.connect(set_to)
        return amount

    def _change(self, j: int, **changes: object) -> None:
        if (
            j < len(self._treatments)
            and (new := self._treatments[j].replace(**changes)) != self._treatments[j]
        ):
            self.edited.emit((*self._treatments[:j], new, *self._treatments[j + 1 :]))

    def _remove(self, j: int) -> None:
        self.edited.emit((*self._treatments[:j], *self._treatments[j + 1 :]))
