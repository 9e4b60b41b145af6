"""Recipes: an analysis's settings and inputs as TOML, to repeat it without the window."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from preflab import catalog
from preflab.core.analysis import Slot
from preflab.core.design import Design
from preflab.core.files import cannot_read, replacing
from preflab.core.problem import InputError, refuse, suggestion
from preflab.core.result import View
from preflab.core.spec import Spec, explain
from preflab.data.options import ReadOptions
from preflab.data.reading import read_table
from preflab.data.steps import Step
from preflab.data.writing import write_csv
from preflab.study.design_item import DesignItem
from preflab.study.document import DataItem, Item, Study
from preflab.study.run import Run
from preflab.study.running import Request


class _DataInput(ReadOptions):
    file: str
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Recipe:
    request: Request
    view: View
    files: tuple[Path, ...]  # the recipe and its data

    def refuse_to_overwrite(self, outputs: Iterable[Path]) -> None:
        taken = {file.resolve() for file in self.files}
        for output in outputs:
            if output.resolve() in taken:
                raise refuse(
                    f"Writing '{output.name}' would replace an input or another output.",
                    str(output),
                    "Choose another name for it.",
                )
            taken.add(output.resolve())

    def run(self) -> Run:
        return self.request.run().replace(view=self.view)


def read_recipe(path: Path, within: tuple[Path, ...] = ()) -> Recipe:
    """`within` lists the recipes that are waiting for this one's fit."""
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise cannot_read(path, error) from None
    except ValueError as error:
        raise refuse(
            f"The recipe is not valid TOML in UTF-8: {error}.",
            path.name,
            "Put text in quotation marks and lists in [ ], and write folders with / not \\.",
        ) from None
    if "analysis" not in settings:
        raise refuse("The key 'analysis' is missing.", path.name, suggestion("", catalog.entries()))
    key = str(settings.pop("analysis"))
    analysis = catalog.analysis(key)
    view, inputs = (_table(settings, name, path) for name in ("view", "inputs"))
    if "data" in settings:
        inputs["data"] = settings.pop("data")
    for name in settings.keys() - analysis.spec_type.model_fields.keys():
        known = [*analysis.spec_type.model_fields, "data", "inputs", "view"]
        raise refuse(f"'{name}' is not a known key.", path.name, suggestion(name, known))
    spec: Spec = analysis.spec_type.parse(settings, path.name)

    study = Study()
    for name, source in inputs.items():
        source = source if isinstance(source, dict) else {"file": source}
        study = study.put(_read_input(name, source, path, within))
    slots: dict[str, Slot] = {slot.name: slot for slot in analysis.slots}
    used = {other for item in study.all(DataItem) for step in item.steps for other in step.uses}
    for name in inputs.keys() - slots.keys() - used:
        raise refuse(f"The analysis has no input '{name}'.", path.name, suggestion(name, slots))
    sources = {name: name for name in slots if name in inputs}
    for name in sources:
        if study.items[name].kind != slots[name].kind.replace("fit", "run"):
            remedy = 'Give an earlier fit as recipe = "…", and data as file = "…".'
            raise refuse(f"The input '{name}' is of the wrong kind.", path.name, remedy)
    choices = {name: str(value) for name, value in view.items()}
    files = (path, *(Path(item.file) for item in study.all(DataItem)))
    return Recipe(Request.of(study, key, sources, spec), View(choices=choices), files)


def _table(settings: dict[str, Any], name: str, path: Path) -> dict[str, Any]:
    table = settings.pop(name, {})
    if not isinstance(table, dict):
        raise refuse(f"'{name}' must be a table.", path.name, f"Write it under [{name}].")
    return table


def _read_input(name: str, source: Mapping[str, Any], path: Path, within: tuple[Path, ...]) -> Item:
    if set(source) == {"design"}:
        file = path.parent / str(source["design"])
        try:
            design = Design.model_validate_json(file.read_bytes())
        except OSError as error:
            raise cannot_read(file, error) from None
        except ValidationError as error:
            raise InputError(*explain(error, Design, file.name)) from None
        return DesignItem(id=name, name=file.name, design=design)
    if set(source) == {"recipe"}:
        earlier = (path.parent / str(source["recipe"])).resolve()
        if earlier in within:
            raise refuse("The recipe needs its own result.", path.name, "Name another recipe.")
        return read_recipe(earlier, (*within, earlier)).run().replace(id=name)
    try:
        given = _DataInput.model_validate(source)
    except ValidationError as error:
        raise InputError(*explain(error, _DataInput, f"{path.name}, input '{name}'")) from None
    file = path.parent / given.file
    table = read_table(file, given)
    return DataItem(id=name, name=file.name, source=table, file=str(file), steps=given.steps)


def write_recipe(study: Study, run: Run, path: Path) -> None:
    """Data that are not in a file as they stand are written beside the recipe."""
    inputs: dict[str, dict[str, Any]] = {}
    for slot, item_id in run.sources.items():
        beside = path.with_name(f"{path.stem}-{slot}.toml")
        if earlier := study.get(item_id, Run):
            write_recipe(study, earlier, beside)
            inputs[slot] = {"recipe": beside.name}
        elif design := study.get(item_id, DesignItem):
            with replacing(beside.with_suffix(".json")) as stream:
                stream.write(design.design.model_dump_json().encode())
            inputs[slot] = {"design": beside.with_suffix(".json").name}
        else:
            study.data(item_id)  # refuses one that is gone
            item = study.get(item_id, DataItem)
            assert item is not None
            inputs[slot] = _describe_data(item, beside.with_suffix(".csv"))
    settings = {"analysis": run.analysis, **run.spec.model_dump(mode="json", exclude_none=True)}
    settings = {key: value for key, value in settings.items() if value not in ("", {})}
    tables = {"inputs": inputs, "view": dict(run.view.choices)}
    with replacing(path) as stream:
        tomli_w.dump(settings | {name: table for name, table in tables.items() if table}, stream)


def _describe_data(item: DataItem, beside: Path) -> dict[str, Any]:
    steps = [step.model_dump(mode="json", exclude_none=True) for step in item.steps]
    if _still_on_disk(item):
        options = item.options.model_dump(exclude_defaults=True)
        return {"file": _relative(Path(item.file), beside.parent), **options, "steps": steps}
    restoring = [step.model_dump(exclude_none=True) for step in write_csv(item.source, beside)]
    return {"file": beside.name, "decimal": ".", "steps": restoring + steps}


def _still_on_disk(item: DataItem) -> bool:
    try:
        found = read_table(Path(item.file), item.options) if item.file else None
    except InputError:
        return False
    return found is not None and found.fingerprint() == item.source.fingerprint()


def _relative(file: Path, folder: Path) -> str:
    same_drive = file.resolve().drive == folder.resolve().drive
    return Path(
        os.path.relpath(file.resolve(), folder.resolve()) if same_drive else file
    ).as_posix()
