"""Recipes: an analysis's settings and inputs as TOML, to repeat it without the window."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from preflab import catalog
from preflab.core import portable
from preflab.core.analysis import Slot
from preflab.core.dataset import number_text
from preflab.core.design import Design
from preflab.core.files import cannot_read
from preflab.core.problem import InputError, Note, raise_any, refuse, suggestion
from preflab.core.result import View
from preflab.core.spec import Spec, explain
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.proposal import read_as_proposed
from preflab.data.reading.read import read_table
from preflab.data.steps.mentions import step_mentions
from preflab.data.steps.missing import MissingCodes
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem, Item
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.steps import Step

_Codes = tuple[str | float, ...]


class _DataInput(ReadOptions):
    file: str = ""  # none if the first step starts from another input
    missing: _Codes | dict[str, _Codes] = ()  # codes that stand for no answer
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Recipe:
    request: Request
    view: View
    files: tuple[Path, ...]  # the recipe and its data
    proposed: tuple[Note, ...] = ()  # what `guess = true` filled in

    def run(self) -> Run:
        run = self.request.run()
        account = run.account.replace(notes=(*run.account.notes, *self.proposed))
        return run.replace(view=self.view, account=account)


def read_recipe(path: Path, within: tuple[Path, ...] = ()) -> Recipe:
    """`within` lists the recipes that are waiting for this one's fit."""
    settings = _load(path)
    key = str(settings.pop("analysis"))
    analysis = catalog.analysis(key)
    view, inputs = (_table(settings, name, path) for name in ("view", "inputs"))
    if not isinstance(guess := settings.pop("guess", False), bool):
        raise refuse(f"'guess' cannot be {guess!r}.", path.name, "Write true or false.")
    if "data" in settings:
        inputs["data"] = settings.pop("data")
    for name in settings.keys() - analysis.spec_type.model_fields.keys():
        known = [*analysis.spec_type.model_fields, "data", "inputs", "view", "guess"]
        raise refuse(f"'{name}' is not a known key.", path.name, suggestion(name, known))
    spec: Spec = analysis.spec_type.parse(settings, path.name)
    choices = {name: str(value) for name, value in view.items()}
    if hasattr(spec, "split_by"):
        from preflab.simulator.scenario import with_wanted_split  # only the choice models need it

        spec = with_wanted_split(spec, View(choices=choices))
    files = [path]
    # A Spec that names files reads them into itself, so that a study never depends on them.
    if with_files := getattr(spec, "with_files", None):
        spec, named = with_files(path.parent)
        files += named

    study = Study()
    for name, source in inputs.items():
        source = described_input(source)
        if set(source) in ({"design"}, {"recipe"}):
            item = _read_input(name, source, path, within, files)
        else:
            item = _read_data(name, source, path, spec.used_columns(name), files, guess)
        study = study.put(item)
    notes: list[Note] = []
    if guess:
        study, spec, notes = _guessed(study, key, spec, set(settings), path)
    sources = _sources(study, analysis.slots, path)
    request = Request.of(study, key, sources, spec)
    return Recipe(request, View(choices=choices), tuple(files), tuple(notes))


def _guessed(
    study: Study, key: str, spec: Spec, given: set[str], path: Path
) -> tuple[Study, Spec, list[Note]]:
    from preflab.study.recipes import recipe_guessing  # which brings the choice models with it

    _require_prepared_inputs(study, path)
    shaped, notes = recipe_guessing.with_proposed_steps(study, key, spec)
    inputs = shaped.inputs(_sources(shaped, catalog.analysis(key).slots, path))
    renamed = recipe_guessing.renamed_by_steps(spec, study, shaped)
    spec = spec.replace(**dict.fromkeys(renamed, ""))
    # A Spec may have filled in settings itself, as from a file that it names.
    given |= {name for name, value in spec if value != type(spec).model_fields[name].default}
    spec, told = recipe_guessing.with_proposed_settings(key, inputs, spec, given - renamed)
    return shaped, spec, notes + told


def described_input(source: object) -> dict[str, Any]:
    """A bare name is a file. A saved value set or mapping stands for the recipe that opens it."""
    source = source if isinstance(source, dict) else {"file": source}
    is_saved = set(source) == {"file"} and str(source["file"]).lower().endswith(portable.SUFFIX)
    return {"recipe": source["file"]} if is_saved else source


def _load(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == portable.SUFFIX:
        return {"analysis": portable.Portable.read(path).analysis, "file": path.name}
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
    return settings


def _sources(study: Study, wanted: Sequence[Slot], path: Path) -> dict[str, str]:
    """The inputs that fill the analysis's slots. Any other must serve a step."""
    inputs = study.items
    slots = {slot.name: slot for slot in wanted}
    for name in inputs.keys() - slots.keys() - _used_by_steps(study):
        raise refuse(f"The analysis has no input '{name}'.", path.name, suggestion(name, slots))
    _require_prepared_inputs(study, path)
    sources = {name: name for name in slots if name in inputs}
    for name in sources:
        if study.items[name].kind != slots[name].kind.replace("fit", "run"):
            remedy = 'Give an earlier fit as recipe = "…", and data as file = "…".'
            raise refuse(f"The input '{name}' is of the wrong kind.", path.name, remedy)
    return sources


def _used_by_steps(study: Study) -> set[str]:
    return {other for item in study.all(DataItem) for step in item.steps for other in step.uses}


def _require_prepared_inputs(study: Study, path: Path) -> None:
    for name in _used_by_steps(study) - study.items.keys():
        remedy = f"Add it under [inputs.{name}]."
        raise refuse(f"A step uses the input '{name}', which is missing.", path.name, remedy)
    for item in study.all(DataItem):
        require_prepared_item(study, item)


def _table(settings: dict[str, Any], name: str, path: Path) -> dict[str, Any]:
    table = settings.pop(name, {})
    if not isinstance(table, dict):
        raise refuse(f"'{name}' must be a table.", path.name, f"Write it under [{name}].")
    return table


def require_prepared_item(study: Study, item: DataItem) -> None:
    done = study.preparation(item.id)
    if done.problems:
        step = f"{item.name}, step {done.count + 1} ({item.steps[done.count].description})"
        raise_any(replace(p, place=f"{step}. {p.place}".strip()) for p in done.problems)


def _read_input(
    name: str, source: Mapping[str, Any], path: Path, within: tuple[Path, ...], files: list[Path]
) -> Item:
    if set(source) == {"design"}:
        file = path.parent / str(source["design"])
        files.append(file)
        if file.suffix.lower() != ".json":
            remedy = "Import it in the window, and save a recipe: the design is written beside it."
            raise refuse("A recipe reads a design only as JSON.", file.name, remedy)
        try:
            design = Design.model_validate_json(file.read_bytes())
        except OSError as error:
            raise cannot_read(file, error) from None
        except ValidationError as error:
            raise InputError(*explain(error, Design, file.name)) from None
        return DesignItem(id=name, name=file.name, design=design)
    earlier = (path.parent / str(source["recipe"])).resolve()
    if earlier in within:
        raise refuse("The recipe needs its own result.", path.name, "Name another recipe.")
    recipe = read_recipe(earlier, (*within, earlier))
    files += recipe.files
    return recipe.run().replace(id=name)


def _read_data(
    name: str,
    source: Mapping[str, Any],
    path: Path,
    needed: tuple[str, ...],
    files: list[Path],
    guess: bool,
) -> DataItem:
    """The files that are read are added to `files`."""

    def with_tables(step: object) -> object:
        """A step may hold a table of its own, which lies in a file beside the recipe."""
        if not isinstance(step, dict) or not isinstance(step.get("table"), dict):
            return step
        study = Study().put(own := _read_data(name, step["table"], path, (), files, guess))
        require_prepared_item(study, own)
        return step | {"table": study.data(name)}

    place = f"{path.name}, input '{name}'"
    if isinstance(source.get("steps"), list):
        source = {**source, "steps": [with_tables(step) for step in source["steps"]]}
    try:
        given = _DataInput.model_validate(source)
    except ValidationError as error:
        raise InputError(*explain(error, _DataInput, place)) from None
    if not given.file:
        if not any(step.uses for step in given.steps[:1]):
            raise refuse("The key 'file' is missing.", place, "Add it.")
        return DataItem(id=name, name=name, steps=given.steps)
    files.append(file := path.parent / given.file)
    options = given.replace(keep=(*given.keep, *needed))
    if any(getattr(step, "keep_previews", False) for step in given.steps):
        options = options.replace(test_records="keep")  # or none would reach that step
    first: list[Any] = []
    # Codes that are listed for the whole file leave none to propose.
    if guess and ("missing" not in source or isinstance(given.missing, dict)):
        stated = [step for step in given.steps if isinstance(step, MissingCodes)]
        settled = [*map(str, given.missing), *(c for s in stated for c in (*s.codes, *s.real))]
        table, proposed = read_as_proposed(file, options, settled)
        # A step of the recipe's own that names one of two versions needs it to stay.
        first += (p for p in proposed if not any(step_mentions(s, p.sources) for s in given.steps))
    else:
        table = read_table(file, options)
    if isinstance(given.missing, dict):
        first.append(MissingCodes(codes={c: _texts(codes) for c, codes in given.missing.items()}))
    elif given.missing:
        first.append(MissingCodes.anywhere(table, _texts(given.missing), needed))
    return DataItem(id=name, name=file.name, source=table, steps=(*first, *given.steps))


def _texts(codes: _Codes) -> tuple[str, ...]:
    return tuple(code if isinstance(code, str) else number_text(code) for code in codes)
