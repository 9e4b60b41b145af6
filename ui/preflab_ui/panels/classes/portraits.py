"""Each class's size and what marks it out, read from the result's own tables and figures.

Axes: q classes, k a figure's categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preflab.core.figure import PALETTE, Figure, Series
from preflab.core.result import Result
from preflab_ui.panels.classes.markers import NOTE, Trait, markers

# By the key of the figure that they come from, most telling first: a heading, and what a bar is.
_SOURCES = {
    "importance": ("Cares most about", "relative importance, over the levels shown"),
    "preference_shares": ("Cares most about", "shares of preference"),
    "picked": ("Picks most often", ""),
    "high_scores": ("Cares most about", "the probability of a high or very high score"),
    "centres": ("Stands out on", "standard deviations from the overall mean"),
    "profiles": ("Cares most about", "the change in rating over the largest difference shown"),
    "weights": ("Strongest preferences", "preference weights"),
}


@dataclass(frozen=True)
class Portrait:
    name: str
    colour: str
    share: float
    interval: tuple[float, float] | None
    people: int  # for whom it is the likeliest class
    traits: Sequence[Trait]  # the strongest first; none for a class that the figure leaves out
    remark: str = ""  # said in place of traits


@dataclass(frozen=True)
class Portraits:
    classes: Sequence[Portrait]
    heading: str = ""
    percent: bool = True
    note: str = ""

    @staticmethod
    def of(result: Result) -> "Portraits":
        sizes = next((table.records() for table in result.tables if table.key == "shares"), [])
        figures = {figure.key: figure for figure in result.figures}
        figure = next((figures[key] for key in _SOURCES if key in figures), None)
        if figure is None or not sizes:
            return Portraits(
                [_portrait(size, PALETTE[q % len(PALETTE)], []) for q, size in enumerate(sizes)]
            )
        places = {series.name: index for index, series in enumerate(figure.series)}
        if figure.key == "profiles" and {"probabilities", "means_by_class"} & {
            t.key for t in result.tables
        }:
            found = markers(result, {str(size["group"]): _share(size) for size in sizes})
            marked = [
                _portrait(size, figure.colour(q), traits)
                for q, (size, traits) in enumerate(zip(sizes, found.values(), strict=True))
            ]
            note = f"{NOTE} The {figure.section} tab has them all."
            return Portraits(marked, "What marks it out", True, note)
        classes = []
        for q, size in enumerate(sizes):
            if remark := result.class_remarks.get(str(size["group"])):
                plain = _portrait(size, PALETTE[q % len(PALETTE)], [])
                classes.append(replace(plain, remark=remark))
            elif (index := places.get(str(size["group"]))) is None:
                classes.append(_portrait(size, PALETTE[q % len(PALETTE)], []))
            else:
                traits = _traits(figure, figure.series[index])
                classes.append(_portrait(size, figure.colour(index), traits))
        return Portraits(classes, _SOURCES[figure.key][0], figure.y.percent, _note(figure))


def _share(size: dict[str, Any]) -> float:
    return np.nan if size["share"] is None else float(size["share"])


def _portrait(size: dict[str, Any], colour: str, traits: Sequence[Trait]) -> Portrait:
    limits = size.get("low"), size.get("high")
    interval = None if limits[0] is None or limits[1] is None else (limits[0], limits[1])
    return Portrait(size["group"], colour, _share(size), interval, size["modal_count"], traits)


def _traits(figure: Figure, series: Series) -> list[Trait]:
    names, groups = figure.x.categories, figure.x.groups
    traits = []
    for k in np.argsort(-np.abs(series.y), kind="stable"):
        place = round(series.x[k]) if np.isfinite(series.x[k]) else 0
        group = groups[place] if len(set(groups)) > 1 else ""
        if not np.isfinite(series.y[k]):
            continue
        traits.append(
            Trait(
                f"{group}: {names[place]}" if group else names[place],
                series.y[k],
                np.nan if series.low is None else series.low[k],
                np.nan if series.high is None else series.high[k],
            )
        )
    return traits


def _note(figure: Figure) -> str:
    meaning = _SOURCES[figure.key][1]
    note = f"Bars are {meaning}" if meaning else f"Bars: {figure.title}"
    if any(series.low is not None for series in figure.series):
        note += ", with 95% intervals"
    return f"{note}. The {figure.section} tab has them all."
