"""The flow of participants as a diagram: boxes down the left, and those left out to the right."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep
from preflab.core.problem import counted
from preflab.core.result import Result
from preflab.core.table import Table
from preflab.data.reading.screening.platform_records import NOT_PEOPLE

_TASKS_SET = "Tasks are counted as they were set, whether or not they were answered."
KEY = "flow"
_LINE_PIXELS = 19
_LEFT, _RIGHT = (0.0, 0.42), (0.5, 1.0)  # the boxes' edges
_INK = "#000000"
_OF_AN_INPUT, _JOINT = "Sample analysed: ", " – "
_NAMES = {"Before preparation": "In the data", "After preparation": "Available for analysis"}


def flow_steps(result: Result) -> list[FlowStep]:
    """From the file to the analysis, for one input after another where there are several."""
    tables = {table.key: table for table in result.tables}
    inputs = [
        t for t in result.tables if t.title.startswith(_OF_AN_INPUT) and t.key.startswith("sample")
    ]
    if not inputs:
        return _steps([tables[key] for key in ("preparation", "sample") if key in tables])
    prepared, steps = [t for t in result.tables if t.key.startswith("preparation")], []
    for table in inputs:
        name = table.title.removeprefix(_OF_AN_INPUT)
        before = (t for t in prepared if t.title.casefold().endswith(name))
        lead = f"{name.capitalize()}{_JOINT}" if len(inputs) > 1 else ""
        steps += [
            step if _is_loss(step) else step.replace(label=f"{lead}{step.label}")
            for step in _steps([*before, table])
        ]
    return steps


def _starts_anew(step: FlowStep, earlier: FlowStep) -> bool:
    """Whether two totals are of different inputs."""
    (name, joint, _), other = step.label.partition(_JOINT), earlier.label.partition(_JOINT)[0]
    return bool(joint) and not _is_loss(earlier) and name != other


def _steps(tables: Sequence[Table]) -> list[FlowStep]:
    """Without those at which nobody and nothing was lost."""
    rows = [(row, _unit(table)) for table in tables for row in table.records()]
    steps = [
        FlowStep.model_validate(
            {"label": _NAMES.get(str(row["step"]), row["step"]), "tasks": row.get("tasks")}
            | {"respondents": row["respondents"], "rows": row.get("rows"), "unit": unit}
        )
        for row, unit in rows
        if "step" in row and row.get("respondents") is not None
    ]
    steps = [step for step in steps if step.respondents or step.tasks or step.rows]
    if any(step.label in NOT_PEOPLE for step in steps):
        steps = [
            step.replace(unit="record") if step is steps[0] or step.label in NOT_PEOPLE else step
            for step in steps
        ]
    # A total between two others adds nothing, unless people were lost on both sides of it.
    return [
        step
        for place, step in enumerate(steps)
        if place in (0, len(steps) - 1)
        or _is_loss(step)
        or (_is_loss(steps[place - 1]) and _is_loss(steps[place + 1]))
    ]


def _unit(table: Table) -> str:
    titles = (own.title for own in table.fields if own.key == "respondents")
    return next(titles, "Respondents").lower().removesuffix("s")


def _is_loss(step: FlowStep) -> bool:
    return step.respondents <= 0


def _counts(step: FlowStep) -> str:
    counts = {step.unit: step.respondents, "task": step.tasks, "row": step.rows}
    return ", ".join(counted(abs(count), unit) for unit, count in counts.items() if count)


@dataclass
class _Drawing:
    """Down the page in lines of text, from 0."""

    depth: float = 0.0
    strokes: list[tuple[float, float]] = field(default_factory=list)
    texts: list[tuple[float, float, str]] = field(default_factory=list)

    def stroke(self, *points: tuple[float, float]) -> None:
        self.strokes += [*points, (np.nan, np.nan)]

    def box(self, edges: tuple[float, float], lines: Sequence[str]) -> float:
        """Gives the depth of its middle."""
        (left, right), top = edges, self.depth
        self.depth += len(lines) + 0.8
        self.stroke((left, top), (right, top), (right, self.depth), (left, self.depth), (left, top))
        self.texts += [((left + right) / 2, top + 0.9 + n, line) for n, line in enumerate(lines)]
        return (top + self.depth) / 2


def flow_figure(steps: Sequence[FlowStep]) -> Figure:
    drawing, axis, bottom = _Drawing(), sum(_LEFT) / 2, 0.0
    for place, step in enumerate(steps):
        if _is_loss(step):
            drawing.depth += 0.5
            lines = textwrap.wrap(
                f"Left out: {step.label.removeprefix('Left out: ')}", 44, max_lines=4
            )
            middle = drawing.box(_RIGHT, [*lines, _counts(step)])
            drawing.stroke((axis, middle), (_RIGHT[0], middle))
            drawing.stroke(*((_RIGHT[0] - 0.012 * abs(y), middle + 0.25 * y) for y in (-1, 0, 1)))
            continue
        if place and _starts_anew(step, steps[place - 1]):
            drawing.depth += 1.6
        elif place:
            drawing.depth += 0.8 if _is_loss(steps[place - 1]) else 1.6
            drawing.stroke((axis, bottom), (axis, drawing.depth))
            drawing.stroke(*((axis + 0.007 * x, drawing.depth - 0.45 * abs(x)) for x in (-1, 0, 1)))
        drawing.box(_LEFT, [*textwrap.wrap(step.label, 42), _counts(step)])
        bottom = drawing.depth
    x_p, depth_p = np.array(drawing.strokes).T
    across, down, labels = zip(*drawing.texts, strict=True)
    return Figure(
        KEY,
        "Flow of participants",
        Axis(hidden=True, limits=(0, 1)),
        Axis(hidden=True, limits=(-drawing.depth, 0)),
        [
            Series("", "line", x_p, -depth_p, colour=_INK),
            Series("", "text", np.array(across), -np.array(down), labels=labels),
        ],
        note=_TASKS_SET if any(step.tasks for step in steps) else "",
        height=round(1.09 * drawing.depth * _LINE_PIXELS) + 8,
    )
