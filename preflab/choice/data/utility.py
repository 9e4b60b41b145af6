"""The utility function that a Spec asks for: its factors, terms and each row's raw values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from preflab.choice.data.coding import Coding, Factor, Scheme
from preflab.choice.data.constants import Constants, find_constants, level_number
from preflab.choice.data.own_levels import with_own_levels
from preflab.choice.data.spec import ALTERNATIVES, ChoiceSpec
from preflab.choice.data.tasks import PersonVariable, Tasks, Variable
from preflab.choice.data.terms import model_terms, other_variables
from preflab.core.dataset import fold
from preflab.core.problem import Note, counted, info, listing, quoted, refuse, warning
from preflab.core.record import Bools, Floats
from preflab.data.gathering import CodedColumns, Gathered
from preflab.data.ordered_scales import with_scales_in_order
from preflab.data.respondents import read_variable

_MOST_SHOWN_VALUES = 7


@dataclass(frozen=True)
class Utility:
    coding: Coding
    raw: list[Floats]  # by factor
    unasked: str  # the name of a constant that PrefLab added on its own
    notes: list[Note]
    opt_out_r: Bools


def read_utility(tasks: Tasks, spec: ChoiceSpec) -> Utility:
    data = with_scales_in_order(tasks.data, spec.categorical)
    attributes = {
        name: read_variable(data, name, name in spec.categorical)
        for name in (*spec.numeric, *spec.categorical)
    }
    constants = find_constants(tasks, spec, attributes)
    attributes = {name: v for name, v in attributes.items() if name not in constants.marks}
    shown = {name: _shown(tasks, spec, name, attributes, constants) for name in attributes}
    for name in [name for name in shown if name in spec.categorical]:
        shown[name] = shown[name] & ~_held_by_constants(
            spec, name, attributes[name], shown[name], constants
        )
        if not any(name in pair for pair in spec.interactions):
            shown[name] &= ~_in_whole_tasks(tasks, name, attributes[name], shown[name], constants)
    groups = _groups(tasks, spec, attributes, constants)
    persons = dict.fromkeys(other_variables(spec))
    spec, scheme = _with_gathered_names(spec, groups), _scheme(spec, groups)
    built = []
    for name, variable in attributes.items():
        group = next((group for group in groups if name in group.own_columns), None)
        if group is None:
            built.append(_attribute(tasks, name, variable, constants, shown[name]))
        elif name == group.own_columns[0]:
            built.append(_gathered_attribute(group, attributes, scheme, shown[name]))
    for name, (title, marked_r) in constants.marks.items():
        values = (1.0,) if marked_r[~constants.opt_out_r].all() else ()
        factor = Factor(name=name, title=title, role="constant", values=values)
        built.append((factor, marked_r.astype(float)))
    named = any(ALTERNATIVES in pair for pair in spec.interactions)
    if spec.constants or (named and all(factor.name != ALTERNATIVES for factor, _ in built)):
        built.append(_alternative_constants(tasks, spec, constants))
    if not built:
        raise refuse(
            "The model has no attributes.",
            "The settings 'numeric' and 'categorical'",
            "Give at least one column the role of a numeric or categorical attribute.",
        )
    if not attributes and not persons:
        constants.notes.append(
            warning(
                "The model has constants but no attribute, so it says nothing about what the "
                "options offered. List the attributes under 'Numeric attributes' or 'Categorical "
                "attributes'."
            )
        )
    built = _with_what_constants_lack(built, shown)
    fitted_r = (
        np.ones(data.size, dtype=bool) if tasks.held_t is None else ~tasks.held_t[tasks.task_r]
    )
    built, spec = with_own_levels(built, spec, fitted_r, constants.notes)
    built += [_person(tasks, name) for name in persons]
    factors, raw = tuple(factor for factor, _ in built), [raw_r for _, raw_r in built]
    terms, nested = model_terms(spec, factors, raw, constants.notes)
    coding = Coding(
        factors=factors,
        terms=tuple(terms),
        scheme=scheme,
        reference=_references(spec, factors),
        nested=tuple(nested),
    )
    return Utility(coding, raw, constants.unasked, constants.notes, constants.opt_out_r)


def _with_what_constants_lack(
    built: list[tuple[Factor, Floats]], shown: Mapping[str, Bools]
) -> list[tuple[Factor, Floats]]:
    """A number with two values is an attribute with two levels, whose 0 is their reference."""
    pairs = [f.name for f, _ in built if f.role == "attribute" and len(f.values) == 2]

    def with_lacks(factor: Factor, raw_r: Floats) -> Factor:
        own_r = raw_r >= 0 if factor.levels else raw_r > 0
        return factor.replace(lacks=[name for name in pairs if (own_r & ~shown[name]).any()])

    return [(with_lacks(f, raw_r) if f.role == "constant" else f, raw_r) for f, raw_r in built]


def _groups(
    tasks: Tasks, spec: ChoiceSpec, attributes: Mapping[str, Variable], constants: Constants
) -> list[Gathered]:
    """The numeric columns that are the levels of one attribute."""
    real_r, alternative_r = ~constants.opt_out_r, constants.alternative_r
    coded = CodedColumns(
        # A categorical attribute's level numbers are no codes, but help to tell profiles apart.
        {name: v_r[real_r] + 2 * bool(levels) for name, (v_r, levels) in attributes.items()},
        None if alternative_r is None else alternative_r[real_r],
        {name: tasks.data.column(name).label for name in attributes},
    )
    found, kept = coded.groups(spec.attribute_of), []
    for group in found:
        own = group.own_columns
        partners = [{p[p[0] == name] for p in spec.interactions if name in p} for name in own]
        gaps = {np.isnan(attributes[name][0][real_r]).tobytes() for name in own}
        if len(gaps) == 1 and all(others == partners[0] for others in partners):
            kept.append(group)
            text = f"{quoted(own, 12)} are {group.scheme} codes of one attribute, '{group.name}'."
            constants.notes.append(info(text))
        else:
            why = (
                "are not empty on the same rows" if len(gaps) > 1 else "have different interactions"
            )
            text = (
                f"{quoted(own, 12)} code one attribute, but {why}, so each counts as an attribute "
                "of its own. That distorts the relative importance."
            )
            constants.notes.append(warning(text))
    for names, bad_r in coded.miscoded():
        if len({spec.attribute_of.get(name) for name in names} - {None}) < 2:
            rows = np.sort(tasks.data.rows[real_r][bad_r]).tolist()
            text = (
                f"{quoted(names, 12)} would code one attribute, but several levels or none are "
                f"marked on {counted(len(rows), 'row')} ({listing(rows, 6)}). Correct them: "
                "until then the attribute is split or has a false level, which distorts the "
                "importance. If they are separate attributes, name each under 'Columns that code "
                "one attribute' (attribute_of)."
            )
            constants.notes.append(warning(text))
    for pair in coded.likely_pairs(found):
        if not spec.attribute_of.keys() & set(pair):
            text = (
                f"{quoted(pair)} are never 1 together, and count as two attributes. If they are "
                "levels of one, name it under 'Columns that code one attribute' (attribute_of)."
            )
            constants.notes.append(info(text))
    return kept


def _with_gathered_names(spec: ChoiceSpec, groups: list[Gathered]) -> ChoiceSpec:
    names = {column: group.name for group in groups for column in group.own_columns}
    pairs = tuple((names.get(a, a), names.get(b, b)) for a, b in spec.interactions)
    lacking = tuple(names.get(name, name) for name in spec.no_main_effect)
    return spec.replace(interactions=pairs, no_main_effect=lacking) if names else spec


def _scheme(spec: ChoiceSpec, groups: list[Gathered]) -> Scheme:
    """Gathered columns keep their coding, which is the model's if no other attribute has levels."""
    own = {group.scheme for group in groups}
    return own.pop() if len(own) == 1 and not spec.categorical else spec.coding


def _gathered_attribute(
    group: Gathered, attributes: Mapping[str, Variable], scheme: Scheme, shown_r: Bools
) -> tuple[Factor, Floats]:
    factor = Factor(
        name=group.name,
        title=group.label or group.name,
        role="attribute",
        levels=group.levels,
        average=(1 / len(group.levels),) * len(group.levels),
        columns=group.columns,
        scheme=None if group.scheme == scheme else group.scheme,
    )
    level_r = group.level_numbers({name: attributes[name][0] for name in group.own_columns})
    return factor, np.where(shown_r, level_r, -1.0)


def _shown(
    tasks: Tasks,
    spec: ChoiceSpec,
    name: str,
    attributes: Mapping[str, Variable],
    constants: Constants,
) -> Bools:
    """The rows that show an attribute: not opt-outs, nor tasks or alternatives that lack it."""
    real_r, filled_r = ~constants.opt_out_r, ~np.isnan(attributes[name][0])
    if not (empty_r := real_r & ~filled_r).any():
        return real_r
    shown_r = real_r & filled_r
    alternative_r = tasks.position_r
    if spec.alternative:
        alternative_r = tasks.data.categories(spec.alternative)[0] + 1
    by_task_r = (tasks.per_task(shown_r) == 0)[tasks.task_r]
    by_alternative_r = (np.bincount(alternative_r, shown_r) == 0)[alternative_r]
    marked = [r for _, r in constants.marks.values() if not (r & shown_r).any()]
    by_alternative_r = np.logical_or.reduce([by_alternative_r, *marked])
    described_r = np.logical_or.reduce([~np.isnan(values) for values, _ in attributes.values()])
    if spec.constants and not spec.find_opt_out:  # its constant may be all that an alternative has
        described_r |= (np.bincount(alternative_r, described_r) == 0)[alternative_r]
    stray_r = empty_r & ~((by_task_r | by_alternative_r) & described_r & shown_r.any())
    if stray_r.any():
        raise refuse(
            f"The attribute '{name}' is empty on rows that are not an opt-out.",
            f"Column '{name}'",
            "Fill in the level that was shown. If these rows are an opt-out, say so under "
            "'Opt-out rows'; if the attribute does not apply to them, enter 0. If it has levels "
            "and people were given no information, tick 'An empty cell is a level' "
            "(empty_is_level).",
            np.sort(tasks.data.rows[stray_r]),
        )
    lacking = len(np.unique(tasks.task_r[empty_r]))
    where = "every option" if by_task_r[empty_r].all() else "a whole alternative"
    text = f"'{name}' is empty for {where} of {counted(lacking, 'task')}: read as not shown."
    gaps_r = empty_r & ~by_alternative_r
    if gaps_r.any() and not _is_planned(tasks, gaps_r, attributes, real_r):
        rows = listing(np.sort(tasks.data.rows[gaps_r]).tolist(), 4)
        text += (
            f" That does not look like a design's doing (rows {rows}). If the values were lost, "
            "or are formulas that were never calculated, the estimates are wrong: fill them in."
        )
        constants.notes.append(warning(text))
    elif not spec.belongs_to.get(name):  # which has a note of its own
        constants.notes.append(info(text))
    has_constant = spec.constants or constants.marks.keys() - {constants.unasked}
    if attributes[name][1] and not (has_constant or by_task_r[empty_r].all()):
        constants.notes.append(
            warning(
                f"The alternative without '{name}' has no constant, so it counts as having the "
                "reference level. Mark it as an opt-out or a status quo, or tick 'A constant for "
                "each alternative' (constants)."
            )
        )
    return shown_r


def _held_by_constants(
    spec: ChoiceSpec, name: str, variable: Variable, shown_r: Bools, constants: Constants
) -> Bools:
    """The rows of levels such as 'Not applicable', which only mark an option with a constant."""
    (values_r, levels), held_r = variable, np.zeros_like(shown_r)
    marks = [marked_r for title, marked_r in constants.marks.values() if title == "Status quo"]
    option_r = constants.alternative_r if spec.constants else None
    if not marks and option_r is None:
        return held_r
    codes, held = np.unique(values_r[shown_r]), []
    for code in codes:
        own_r = shown_r & (values_r == code)
        whole = [] if option_r is None else [np.isin(option_r, option_r[own_r])]
        if any(np.array_equal(own_r, marked_r) for marked_r in (*marks, *whole)):
            held_r |= own_r
            held.append(levels[int(code)])
    if not held or len(codes) - len(held) < 2:
        return np.zeros_like(shown_r)
    text = (
        f"In '{name}', {quoted(held)} comes only and always with certain alternatives. Their "
        "constants hold its effect, so it has no weight of its own."
    )
    constants.notes.append(info(text))
    return held_r


def _in_whole_tasks(
    tasks: Tasks, name: str, variable: Variable, shown_r: Bools, constants: Constants
) -> Bools:
    """The rows of levels that every option of a task has, or none: the attribute was not shown."""
    (values_r, levels), sizes_t = variable, np.bincount(tasks.task_r)
    codes, filling = np.unique(values_r[shown_r]), []
    for code in codes:
        own_t = tasks.per_task(shown_r & (values_r == code))
        if ((own_t == 0) | (own_t == sizes_t)).all():
            filling.append(code)
    if not filling or len(codes) - len(filling) < 2:
        return np.zeros_like(shown_r)
    text = (
        f"In '{name}', {quoted(levels[int(code)] for code in filling)} only ever fills whole "
        "tasks, so the choices say nothing about it. It was read as not shown, and has no weight."
    )
    constants.notes.append(info(text))
    return np.isin(values_r, filling)


def _is_planned(
    tasks: Tasks, gaps_r: Bools, attributes: Mapping[str, Variable], real_r: Bools
) -> bool:
    """Whether tasks lack an attribute as partial profiles do, and not as lost data would.

    A design shows the same number of attributes in every task, or gives everyone tasks with and
    without it, or gives it to an arm of people who are spread through the file.
    """
    lacks_t = tasks.per_task(gaps_r) > 0
    shown_t = sum(tasks.per_task(real_r & ~np.isnan(v_r)) > 0 for v_r, _ in attributes.values())
    if lacks_t.mean() < 0.05:
        return False
    share_n = np.bincount(tasks.person_t, lacks_t) / np.maximum(np.bincount(tasks.person_t), 1)
    if not np.ptp(shown_t) or ((share_n > 0) & (share_n < 1)).mean() > 0.8:
        return True
    in_file_r = lacks_t[tasks.task_r][np.argsort(tasks.data.rows, kind="stable")]
    return bool(np.isin(share_n, (0, 1)).all() and np.count_nonzero(np.diff(in_file_r)) > 4)


def _attribute(
    tasks: Tasks, name: str, variable: Variable, constants: Constants, real_r: Bools
) -> tuple[Factor, Floats]:
    """A level that only hold-out tasks show has no weight, and its raw value is NaN."""
    values_r, levels = variable
    column = tasks.data.column(name)
    fitted_r = real_r if tasks.held_t is None else real_r & ~tasks.held_t[tasks.task_r]
    shown = np.unique(values_r[fitted_r if fitted_r.any() else real_r])
    details = {"name": name, "title": column.title, "unit": column.unit, "role": "attribute"}
    if levels:
        # A level that only the opt-out has is no level.
        raw_r = np.where(real_r, np.searchsorted(shown, values_r), -1).astype(float)
        if tasks.held_t is not None:
            raw_r[real_r & ~np.isin(values_r, shown)] = np.nan
        names = tuple(levels[int(code)] for code in shown)
        average = (1 / len(names),) * len(names)
        return Factor.model_validate(details | {"levels": names, "average": average}), raw_r
    if np.nan_to_num(values_r[~real_r]).any():
        constants.notes.append(
            info(
                f"The opt-out's values of '{name}' are not used. If that option really has "
                "attribute levels, give it the role of a status quo instead."
            )
        )
    values = shown if len(shown) <= _MOST_SHOWN_VALUES else np.linspace(shown[0], shown[-1], 5)
    numeric = {"values": tuple(values.tolist()), "average": (float(values.mean()),)}
    return Factor.model_validate(details | numeric), np.where(real_r, values_r, 0.0)


def _alternative_constants(
    tasks: Tasks, spec: ChoiceSpec, constants: Constants
) -> tuple[Factor, Floats]:
    codes_r = tasks.position_r
    levels = tuple(str(position + 1) for position in range(codes_r.max() + 1))
    if spec.alternative:
        tasks.data.identifiers(spec.alternative)
        codes_r, levels = tasks.data.categories(spec.alternative)
    ordinary_r = ~constants.opt_out_r
    for title, marked_r in constants.marks.values():
        if title == "Status quo":
            ordinary_r &= ~marked_r
    shown = np.unique(codes_r[ordinary_r])
    factor = Factor(
        name=ALTERNATIVES,
        title="Alternative",
        role="constant",
        levels=tuple(levels[code] for code in shown),
        average=(1 / len(shown),) * len(shown),
    )
    return factor, np.where(ordinary_r, np.searchsorted(shown, codes_r), -1).astype(float)


def _person(tasks: Tasks, name: str) -> tuple[Factor, Floats]:
    variable = PersonVariable.of(tasks, name)
    values_n, levels = variable.values_n, variable.levels
    factor = Factor(name=name, title=tasks.data.column(name).title, role="person", levels=levels)
    average = np.average(factor.expand(values_n), axis=0, weights=tasks.weights_n)
    return factor.replace(average=tuple(average.tolist())), values_n[tasks.person_t[tasks.task_r]]


def _references(spec: ChoiceSpec, factors: tuple[Factor, ...]) -> dict[str, str]:
    categorical = {fold(factor.name): factor for factor in factors if factor.levels}
    if ALTERNATIVES in categorical:
        categorical.setdefault(fold(spec.alternative), categorical[ALTERNATIVES])
    references = {}
    for name, level in spec.reference.items():
        if fold(name) not in categorical:
            raise refuse(
                f"A reference level is given for '{name}', which is not categorical in this model.",
                "The setting 'reference'",
                "Remove it, or make that column a categorical attribute.",
            )
        factor = categorical[fold(name)]
        references[factor.name] = factor.levels[level_number(factor.levels, level, factor.name)]
    return references
