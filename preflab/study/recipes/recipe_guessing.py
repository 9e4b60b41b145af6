"""`guess = true`: what a recipe leaves out is taken as the window would propose it."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

from preflab import catalog
from preflab.choice.data.spec import ChoiceSpec
from preflab.core.analysis import Inputs
from preflab.core.dataset import fold
from preflab.core.problem import InputError, Note, info, raise_any
from preflab.core.spec import Spec
from preflab.data.steps import spreading
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.recipes.proposals import propose, reads_choices
from preflab.study.run import resolve
from preflab.surveys import wide_ratings
from preflab.surveys.proposal import propose_step
from preflab.valuation.spec import CHOICES, ValuationSpec

# Other analyses want a row for each person, however much the file looks like a survey's tasks.
_ALSO_LONG = ("response-quality", "rated-profiles")
_ROW_FOR_EACH = ("rasch", "health-states", "latent-class-analysis", "eq5d")
_MOST_STEPS = 3


def with_proposed_steps(study: Study, key: str, spec: Spec) -> tuple[Study, list[Note]]:
    """The study with the reshaping that its input 'data' still needs."""
    notes: list[Note] = []
    if key in _ROW_FOR_EACH and not spec.used_columns():
        return _with_answers_spread(study)
    if key == "valuation":
        return (study, notes) if spec.columns("chosen") else _with_choices_stacked(study)
    if not (reads_choices(type(spec)) or key in _ALSO_LONG) or _is_laid_out(spec):
        return study, notes
    if key == "rated-profiles" and (item := study.get("data", DataItem)):
        sources = {own: study.value(own) for own in study.items if own != "data"}
        if step := wide_ratings.propose_ratings(study.data("data"), sources):
            text = f"{wide_ratings.FINDING} Proposed: {step.description}."
            return study.put(item.replace(steps=(*item.steps, step))), [info(text)]
    designs = {item.id: item.design for item in study.all(DesignItem)}
    for _ in range(_MOST_STEPS):
        item = study.get("data", DataItem)
        if item is None or (found := propose_step(study.data("data"), designs)) is None:
            break
        if found.shape == "named-choice" and isinstance(spec, ChoiceSpec):
            break  # the models read such a column themselves
        if found.question is not None:
            raise InputError(found.question)
        if found.step is None or any(type(step) is type(found.step) for step in item.steps):
            break
        study = study.put(item.replace(steps=(*item.steps, found.step)))
        notes.append(info(f"{found.finding} Proposed: {found.step.description}."))
    return study, notes


def _with_answers_spread(study: Study) -> tuple[Study, list[Note]]:
    item = study.get("data", DataItem)
    if item is None or (step := spreading.SpreadAnswers.proposed(study.data("data"))) is None:
        return study, []
    text = f"{spreading.FINDING} Proposed: {step.description}."
    return study.put(item.replace(steps=(*item.steps, step))), [info(text)]


def _with_choices_stacked(study: Study) -> tuple[Study, list[Note]]:
    """A valuation reads a row for each pair as it is, but not a row for each person."""
    item = study.get(CHOICES, DataItem)
    found = propose_step(study.data(CHOICES)) if item else None
    if item is None or found is None or found.shape != "row-per-person" or found.step is None:
        return study, []
    if found.question is not None:
        raise InputError(found.question)
    stacked = study.put(item.replace(steps=(*item.steps, found.step)))
    return stacked, [info(f"{found.finding} Proposed: {found.step.description}.")]


def renamed_by_steps(spec: Spec, before: Study, after: Study) -> set[str]:
    """Roles given to columns of the user's file that a proposed step has since made anew."""
    if before is after:
        return set()
    name, roles = "data", ["respondent", "task", "chosen", "rank", "would_take"]
    if isinstance(spec, ValuationSpec):
        name, roles = CHOICES, ["choice_respondent"]
    gone = set(map(fold, before.data(name).names)) - set(map(fold, after.data(name).names))
    return {role for role in roles if fold(getattr(spec, role, "")) in gone}


def _is_laid_out(spec: Spec) -> bool:
    return any(getattr(spec, name, False) for name in ("yes_no", "differences", "chosen_level"))


def with_proposed_settings(
    key: str, inputs: Inputs, spec: Spec, given: set[str]
) -> tuple[Spec, list[Note]]:
    if any(slot.required and slot.name not in inputs for slot in catalog.analysis(key).slots):
        return spec, []  # running it says which input is missing
    resolved = resolve(spec, inputs)
    # Resolving empties a role that is hidden until another setting has been proposed.
    stated = {name: getattr(resolved, name) or getattr(spec, name) for name in given}
    found = propose(key, inputs, stated)
    raise_any(question.problem for question in found.questions)
    spec = type(spec).parse(found.settings)
    notes = []
    if taken := list(_as_in_a_recipe(spec, given)):
        notes.append(info(f"Proposed settings: {'; '.join(taken)}."))
    if reasons := [f"'{name}' ({why})" for name, why in found.left_out.items()]:
        notes.append(info(f"Not taken for attributes: {'; '.join(reasons)}."))
    return spec, notes


def _as_in_a_recipe(spec: Spec, given: set[str]) -> Iterator[str]:
    for name, value in spec.model_dump(mode="json", exclude_defaults=True).items():
        if name not in given and value is not None:
            yield f"{name} = {_inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_inline(key)} = {_inline(v)}" for key, v in value.items() if v is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").strip()
