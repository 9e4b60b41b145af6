"""One class: its name, its size, what it cares about and who is in it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout, QLineEdit

from preflab.core.problem import counted
from preflab_ui import theme
from preflab_ui.panels.classes.bars import Bar
from preflab_ui.panels.classes.makeup import Contrast
from preflab_ui.panels.classes.markers import Trait
from preflab_ui.panels.classes.portraits import Portrait, Portraits
from preflab_ui.widgets.basics import ElidedLabel, button, clear, label, line_edit, row, stack, tip
from preflab_ui.widgets.editing import on_finished, show_unless_typing

_WIDEST_GAP = 1.0  # in standard deviations, at the end of a member's bar


def _elided(text: str) -> ElidedLabel:
    line = ElidedLabel()
    line.setText(text)
    return line


def _to_the_right(text: str, role: str) -> QLabel:
    line = label(text, role)
    line.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return line


class ClassCard(QFrame):
    renamed = Signal(str)
    members_wanted = Signal()

    def __init__(self, default_name: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.name = line_edit(f"Name of {default_name}", default_name)
        self.name.setProperty("role", "name")
        self.name.setToolTip(tip("Type a name. Every table, figure and export will use it."))
        pencil = self.name.addAction(
            theme.icon("design"), QLineEdit.ActionPosition.TrailingPosition
        )
        pencil.triggered.connect(self._start_renaming)
        on_finished(self.name, self.renamed.emit)
        self.share, self._interval, self._size = label("", "figure"), ElidedLabel("small"), Bar(10)
        self.members = button("", self.members_wanted.emit, "link")
        self.members.setAccessibleName(f"Respondents of {default_name}")
        self.members.setToolTip(tip("Show in the data the people most likely to belong here"))
        self._traits, self._makeup = stack(gap=4), stack(gap=4)
        size = row(self.share, self._interval, self.members, grow=self._interval)
        body = stack(
            size, self._size, 12, self._traits, None, self._makeup, gap=0, margins=(6, 0, 6, 0)
        )
        self.setLayout(stack(self.name, body, gap=2, margins=(10, 10, 10, 14), grow=body))

    def _start_renaming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def show_size(self, portrait: Portrait, name: str) -> None:
        show_unless_typing(self.name, name)
        self.share.setText(f"{portrait.share:.0%}" if np.isfinite(portrait.share) else "–")
        limits = portrait.interval
        self._interval.setText(f"({limits[0]:.0%} to {limits[1]:.0%})" if limits else "")
        self._size.show_value(portrait.share, portrait.colour, (0, 1))
        self.members.setText(counted(portrait.people, "person", "people"))

    def show_traits(
        self, portraits: Portraits, q: int, most: int, scale: tuple[float, float], spare: int
    ) -> None:
        """Each line takes `spare` more pixels, on a screen that has them."""
        clear(self._traits)
        self._traits.setSpacing(4 + spare // 2)
        portrait, bar_height = portraits.classes[q], 8 + spare // 2
        if portrait.remark:
            self._traits.addWidget(label(portrait.remark, wrap=True))
            return
        self._traits.addWidget(label(portraits.heading.upper(), "caption"))
        for trait in portrait.traits[:most]:
            self._traits.addLayout(
                _trait(trait, Bar(bar_height), portrait.colour, scale, percent=portraits.percent)
            )
        if portraits.heading and not portrait.traits:
            text = "The result gives no values for this class. The verdict says why."
            self._traits.addWidget(label(text, "muted", wrap=True))

    def show_makeup(self, contrasts: Sequence[Contrast], colour: str) -> None:
        clear(self._makeup)
        if not contrasts:
            return
        grid = QGridLayout()
        grid.setContentsMargins(0, 12, 0, 0)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(0, 1)
        grid.addWidget(label("WHO IS IN IT", "caption"), 0, 0, 1, 2)
        grid.addWidget(_to_the_right("Here", "small"), 0, 2)
        grid.addWidget(_to_the_right("All", "small"), 0, 3)
        for place, contrast in enumerate(contrasts, start=1):
            bar = Bar(6)
            bar.setFixedWidth(48)
            bar.show_value(contrast.gap, colour, (-_WIDEST_GAP, _WIDEST_GAP))
            bar.setToolTip(tip(f"{contrast.gap:+.2f} standard deviations from everyone"))
            numbers = (
                _to_the_right(contrast.own, "strong"),
                _to_the_right(contrast.everyone, "muted"),
            )
            for column, part in enumerate((_elided(contrast.label), bar, *numbers)):
                grid.addWidget(part, place, column)
        self._makeup.addLayout(grid)


def _trait(
    trait: Trait, bar: Bar, colour: str, scale: tuple[float, float], *, percent: bool
) -> QLayout:
    def text(value: float) -> str:
        if trait.span:
            decimals = max(0, 2 - int(np.floor(np.log10(trait.span[1] - trait.span[0]))))
            return f"{value:z,.{decimals}f}".replace("-", "−")
        return f"{value:.0%}" if percent else f"{value:+z.2f}".replace("-", "−")

    name = _elided(trait.label)
    places = np.array([trait.value, trait.low, trait.high, trait.everyone])
    if trait.span:
        places, scale = (places - trait.span[0]) / (trait.span[1] - trait.span[0]), (0, 1)
    bar.show_value(places[0], colour, scale, tuple(places[1:3]), places[3])
    facts = []
    if np.isfinite(trait.low):
        facts.append(f"95% interval: {text(trait.low)} to {text(trait.high)}")
    if np.isfinite(trait.everyone):
        facts.append(f"Everyone: {text(trait.everyone)}")
    bar.setToolTip(tip("\n".join(facts)))
    return stack(row(name, label(text(trait.value), "strong"), grow=name), bar, gap=0)
