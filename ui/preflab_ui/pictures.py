"""Pictures of figures for the command and the workers, which load Qt only if they need one."""

from dataclasses import dataclass
from typing import Literal

from preflab.core.figure import Figure
from preflab.export.pictures import PICTURE_MM


@dataclass(frozen=True)
class Picture:
    format: Literal["png", "svg", "pdf"] = "png"
    width_mm: float = PICTURE_MM
    dpi: int = 300
    grey: bool = False


def render(figure: Figure, picture: Picture = Picture()) -> bytes:
    from preflab_ui.results.figures.export import paint_figure

    return paint_figure(figure, picture)
