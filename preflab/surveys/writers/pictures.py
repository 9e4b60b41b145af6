"""A task drawn as a picture, for forms that cannot show a table."""

import io
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont, features

from preflab.surveys.task_cards import Card

Font = ImageFont.FreeTypeFont

_SIZE, _PAD, _LINE = 30, 18, 40
_LABEL_WIDTH, _OPTION_WIDTH = 300, 320
_INK, _RULE, _SHADE = "#1b2430", "#b8c0cc", "#eef2f7"
# Regular and bold, as Windows, macOS and Linux name them; those for other scripts come last.
_FAMILIES = (
    ("segoeui.ttf", "segoeuib.ttf"),
    ("Arial.ttf", "Arial Bold.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("msyh.ttc", "msyhbd.ttc"),
    ("malgun.ttf", "malgunbd.ttf"),
    ("ebrima.ttf", "ebrimabd.ttf"),
    ("Arial Unicode.ttf", "Arial Unicode.ttf"),
    ("NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc"),
)


@dataclass(frozen=True)
class Painter:
    regular: Font
    bold: Font

    @staticmethod
    def able_to_draw(shown: list[Card]) -> "Painter | None":
        """None if this computer would draw any of the text wrongly."""
        letters = set("".join(text for card in shown for row in _grid(card) for text in row))
        letters = {letter for letter in letters if not letter.isspace()}
        if any(map(_needs_shaping, letters)) and not features.check("raqm"):
            return None
        for names in _FAMILIES:
            with suppress(OSError):
                fonts = [ImageFont.truetype(name, _SIZE) for name in names]
                if all(_has_all(font, letters) for font in fonts):
                    return Painter(*fonts)
        return None

    def png(self, card: Card) -> bytes:
        widths = [_LABEL_WIDTH, *[_OPTION_WIDTH] * len(card.headings)]
        lines_rc = [
            [
                list(_wrapped(text, self._font(r, c), widths[c] - 2 * _PAD))
                for c, text in enumerate(row)
            ]
            for r, row in enumerate(_grid(card))
        ]
        heights = [max(map(len, row)) * _LINE + 2 * _PAD for row in lines_rc]
        image = Image.new("RGB", (sum(widths) + 3, sum(heights) + 3), "white")
        pen = ImageDraw.Draw(image)
        for r, row in enumerate(lines_rc):
            for c, lines in enumerate(row):
                left, top = sum(widths[:c]) + 1, sum(heights[:r]) + 1
                if r or c:
                    box = (left - 1, top - 1, left + widths[c], top + heights[r])
                    pen.rectangle(box, "white" if r and c else _SHADE, _RULE, 2)
                x = left + (widths[c] / 2 if c else _PAD)
                for number, line in enumerate(lines):
                    y = top + heights[r] / 2 + (number - (len(lines) - 1) / 2) * _LINE
                    pen.text((x, y), line, _INK, self._font(r, c), "mm" if c else "lm")
        content = io.BytesIO()
        image.save(content, "PNG")
        return content.getvalue()

    def _font(self, row: int, column: int) -> Font:
        return self.regular if row and column else self.bold


def _grid(card: Card) -> list[tuple[str, ...]]:
    return [("", *card.headings), *((label, *cells) for label, cells in card.rows)]


def _needs_shaping(letter: str) -> bool:
    return unicodedata.bidirectional(letter) in ("R", "AL") or "\u0900" <= letter <= "\u109f"


def _has_all(font: Font, letters: set[str]) -> bool:
    """A font draws every letter that it lacks as the same box."""
    box = bytes(font.getmask("\U0010fffd"))
    return all(bytes(font.getmask(letter)) != box for letter in letters)


def _wrapped(text: str, font: Font, width: int) -> Iterator[str]:
    for paragraph in text.splitlines():
        line = ""
        for word in paragraph.split():
            if line and font.getlength(f"{line} {word}") > width:
                yield line
                line = ""
            line = f"{line} {word}".strip()
            while font.getlength(line) > width:
                fits = next(n for n in range(2, len(line) + 1) if font.getlength(line[:n]) > width)
                yield line[: fits - 1]
                line = line[fits - 1 :]
        yield line
