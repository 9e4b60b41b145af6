"""Measures for fitting text, and columns of it, into the room that there is."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics


def longest_word(metrics: QFontMetrics, texts: Iterable[str]) -> int:
    words = {word for text in texts for word in text.split(" ")}
    return max(map(metrics.horizontalAdvance, words), default=0)


def wrapped_height(metrics: QFontMetrics, text: str, width: int) -> int:
    if metrics.horizontalAdvance(text) <= width:
        return metrics.height()
    return metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text).height()


def broken(
    metrics: QFontMetrics,
    text: str,
    width: int,
    most: int,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> list[str]:
    """In at most so many lines, with an ellipsis for whatever still finds no room."""
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        longer = f"{lines[-1]} {word}"
        if len(lines) >= most or metrics.horizontalAdvance(longer) < width:
            lines[-1] = longer
        else:
            lines.append(word)
    return [metrics.elidedText(line, elide, width) for line in lines]


def give_way(wanted: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    """Widths that fill the room. The widest give way first, and none goes below its least."""

    def capped(cap: int) -> list[int]:
        return [min(want, max(cap, low)) for want, low in zip(wanted, least, strict=True)]

    caps = range(max(wanted, default=0) + 1)
    return capped(bisect_right(caps, room, key=lambda cap: sum(capped(cap))) - 1)
