"""The user's own title, axis labels and colours for a figure, which the View keeps."""

import re
from dataclasses import replace

from preflab.core.figure import Figure
from preflab.core.result import View

_COLOUR = re.compile(r"#[0-9A-Fa-f]{6}")


def edit_key(figure: Figure, part: str) -> str:
    """`part` is "title", "x", "y", "colour:SERIES" or "hide:SERIES"."""
    return f"{figure.edit_key}:{part}"


def edited(figure: Figure, view: View) -> Figure:
    # Keyed by the title too, so that a caption for one solution never stands over another.
    figure = replace(figure, edit_key=f"figure:{figure.key}:{figure.title}")

    def chosen(part: str) -> str:
        return view.choices.get(edit_key(figure, part), "").strip()

    series = [
        replace(
            one,
            colour=own if _COLOUR.fullmatch(own := chosen(f"colour:{one.name}")) else one.colour,
        )
        for one in figure.series
    ]
    return replace(
        figure,
        title=chosen("title") or figure.title,
        x=replace(figure.x, label=chosen("x") or figure.x.label),
        y=replace(figure.y, label=chosen("y") or figure.y.label),
        series=series,
        hidden=frozenset(one.name for one in series if chosen(f"hide:{one.name}")),
    )
