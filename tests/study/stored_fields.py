"""Lists every field that a study stores. After a change of format, with its migration, run:

python -m tests.study.stored_fields
"""

import re
from pathlib import Path
from typing import Annotated, get_args, get_origin

from pydantic_core import PydanticUndefined

from preflab import catalog
from preflab.core.record import Record
from preflab.dirichlet.treatments import Treatment
from preflab.simulator.scenario import Simulation
from preflab.study.items import DataItem, DesignItem, ManuscriptItem, QuestionnaireItem
from preflab.study.log import LogEntry
from preflab.study.run import Run

LISTING = Path(__file__).with_suffix(".txt")


def is_record(kind):
    return isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, Record)


def records_in(kind):
    if is_record(kind):
        yield kind
    elif isinstance(kind, str):  # a forward reference, which the rebuilt model has resolved
        raise TypeError(kind)
    elif getattr(get_origin(kind), "_name", "") != "Literal":
        for part in get_args(kind)[: 1 if get_origin(kind) is Annotated else None]:
            yield from records_in(part)


def type_text(kind):
    """Without the names of classes or modules, which are not stored."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return type_text(parts[0])
    if is_record(kind):
        return "record"
    name = getattr(origin or kind, "__name__", repr(kind))
    if name in ("ndarray", "NDArray"):
        return f"array of {re.search('floating|integer|bool', repr(kind))[0]}"
    if name in ("Union", "UnionType"):
        return " | ".join(dict.fromkeys(map(type_text, parts)))
    if name == "Literal":
        return " | ".join(map(repr, parts))
    name = {"Mapping": "dict", "NoneType": "None", "Ellipsis": "..."}.get(name, name)
    return f"{name}[{', '.join(map(type_text, parts))}]" if parts else name


def lines(record, path, seen):
    """A record that is stored in several places is listed at the first."""
    if record in seen:
        yield f"{path}: as {seen[record]}"
        return
    seen[record] = path
    record.model_rebuild()
    for name, field in record.model_fields.items():
        default = "" if field.default is PydanticUndefined else f" = {field.default!r}"
        default = " = its defaults" if isinstance(field.default, Record) else default
        yield f"{path}.{name}: {type_text(field.annotation)}{default}"
        for inner in dict.fromkeys(records_in(field.annotation)):
            step = inner.model_fields.get("step")
            which = f"[{step.default}]" if step and isinstance(step.default, str) else ""
            yield from lines(inner, f"{path}.{name}{which}", seen)


def listing():
    roots = {"data": DataItem, "design": DesignItem, "run": Run, "log": LogEntry}
    roots |= {"questionnaire": QuestionnaireItem, "manuscript": ManuscriptItem}
    # A View keeps these as JSON text.
    roots |= {"run.view.choices[simulator]": Simulation, "run.view.choices[treatments]": Treatment}
    for key in sorted(catalog.entries()):
        analysis = catalog.analysis(key)
        roots |= {f"run[{key}].spec": analysis.spec_type, f"run[{key}].fit": analysis.fit_type}
    seen = {}
    return [line for path, record in roots.items() for line in lines(record, path, seen)]


if __name__ == "__main__":
    LISTING.write_text("\n".join(listing()) + "\n", encoding="utf-8")
