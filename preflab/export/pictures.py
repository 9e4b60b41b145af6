"""How an exporter gets a picture of a figure, without the engine knowing of Qt."""

from collections.abc import Callable

from preflab.core.figure import Figure

PICTURE_MM = 160  # the width of the text on an A4 or Letter page

# Gives a PNG, PICTURE_MM wide at 300 dots per inch.
Renderer = Callable[[Figure], bytes]
