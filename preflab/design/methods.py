"""A design in words."""

from collections import Counter
from collections.abc import Iterator

from preflab.core.design import Design, TaskRole
from preflab.core.problem import counted, listing
from preflab.design.plan import DesignProvenance, compares_profiles
from preflab.surveys.wording import has_opt_out

_CHECKS: dict[TaskRole, str] = {
    "repeat": "repeated task",
    "dominance": "dominance test",
    "hold-out": "hold-out task",
}


def load_text(design: Design) -> str:
    """How many tasks a person answers, checks included."""
    loads = Counter(task.block for task in design.tasks).values()
    return f"{min(loads)}" if len(set(loads)) == 1 else f"{min(loads)} to {max(loads)}"


def _absences(design: Design) -> Iterator[str]:
    for j, heading in enumerate(design.alternatives if compares_profiles(design) else ()):
        absent = [
            attribute.name
            for a, attribute in enumerate(design.attributes)
            if all(task.levels[j][a] < 0 for task in design.tasks)
        ]
        if absent:
            yield f"{listing(absent, len(absent))} did not apply to {heading}."


def methods_text(design: Design, provenance: DesignProvenance) -> str:
    """A paragraph for the manuscript."""
    main = sum(task.role == "main" for task in design.tasks)
    blocks = {task.block for task in design.tasks}
    shown = f" in {len(blocks)} blocks" if len(blocks) > 1 else ""
    if compares_profiles(design):
        noun = "labelled alternative" if design.labelled else "alternative"
        shown += (
            f", each with {counted(len(design.alternatives), noun)} described by "
            f"{counted(len(design.attributes), 'attribute')}"
        )
        if design.status_quo is not None:
            shown += f", one of them a fixed status quo ({design.alternatives[design.status_quo]})"
        shown += ", and an opt-out" if has_opt_out(design) else ""
    first = Counter(task.role for task in design.tasks if task.block == min(blocks))
    checks = [counted(first[role], name) for role, name in _CHECKS.items() if first[role]]
    including = f", including {listing(checks)}" if checks else ""
    sentences = (
        # As 0.1.0 stored it, the aim seemed to deny the repeats that are checks.
        provenance.method.replace("no repeated tasks", "no main task used twice"),
        "The tasks were then edited by hand." if provenance.edited and provenance.method else "",
        f"The design had {counted(main, 'main task')}{shown}.",
        *_absences(design),
        f"Each respondent answered {load_text(design)} tasks{including}.",
    )
    return " ".join(filter(None, sentences))
