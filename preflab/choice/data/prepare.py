"""Checked, coded and scaled choice data, ready for any logit model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from preflab.choice.data.choice_sets import ChoiceSets, every_choice, first_choices
from preflab.choice.data.coding import Coding
from preflab.choice.data.habits import Picks
from preflab.choice.data.hold_out import HeldOut
from preflab.choice.data.layout import in_standard_form
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.tasks import PersonVariable, Tasks, read_tasks
from preflab.choice.data.terms import other_variables
from preflab.choice.data.utility import Utility, read_utility
from preflab.choice.logit.first_choices import FirstChoiceFit, fit_first_choices
from preflab.choice.logit.likelihood import Choices
from preflab.choice.splits import Splits, read_splits
from preflab.core.dataset import Dataset
from preflab.core.flow import FlowStep
from preflab.core.problem import Note, Problem, counted, info, quoted, raise_any, refuse
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.mixture.membership import Membership
from preflab.numerics.grouping import distinct_rows
from preflab.numerics.inference import dependent_sets, whitening

MOST_COEFFICIENTS = 200
_MOST_CODED_CELLS = 60_000_000  # two copies of which must leave room under 2 GB
_CHUNK_CELLS = 500_000


class ChoiceSample(Record):
    """What a report needs to know of the data."""

    coding: Coding
    products_ff: Floats  # of the coding's full columns within tasks, for changing the reference
    ids: tuple[str, ...]
    tasks: int
    null_log_likelihood: float
    flow: tuple[FlowStep, ...]
    digest: str = ""  # of the people, their tasks and their choices, but not the attributes
    weights_n: Floats
    persons: Mapping[str, PersonVariable]  # every respondent variable that the model uses
    hold_out_note: str = ""
    partly_offered: bool = False  # whether some tasks lacked some options
    answers: Literal["choice", "ranking", "dual"] = "choice"
    none_against_pick: bool = False  # in dual response
    later_choices: int = 0  # those that later ranks, or declined picks, amount to
    deepest_rank: int = 0  # the last that was used, if some tasks had more options to rank
    first_choices: FirstChoiceFit | None = None  # where tasks have further answers
    splits: Splits | None = None  # for the simulator

    @property
    def choices(self) -> int:
        return self.tasks + self.later_choices


@dataclass(frozen=True)
class ChoiceData:
    """The columns of `choices` are scaled: one task's information at zero is the identity."""

    sample: ChoiceSample
    choices: Choices
    to_natural_kk: Floats  # turns coefficients of the scaled columns into the user's units
    weights_n: Floats
    membership: Membership
    notes: tuple[Note, ...]
    picks: Picks
    scale_membership: Membership | None = None  # if covariates predict the scale class
    held_out: HeldOut | None = None
    mixing_kk: Floats | None = None  # after `on_own_axes`: its coefficients as the original ones

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights_n) > 1e-9)

    @property
    def unit_kk(self) -> Floats:
        """One task's information at zero."""
        mixing_kk = self.mixing_kk
        return np.eye(len(self.to_natural_kk)) if mixing_kk is None else mixing_kk.T @ mixing_kk

    def with_held_out(self, held_out: HeldOut) -> "ChoiceData":
        kinds = {"ranking": " These are first ranks.", "dual": " These are the forced choices."}
        note = held_out.note(self.weights_n) + kinds.get(self.sample.answers, "")
        return replace(self, sample=self.sample.replace(hold_out_note=note), held_out=held_out)

    def on_own_axes(self) -> "ChoiceData":
        """With each column scaled but not mixed with others, so that it can vary on its own."""
        if self.mixing_kk is not None:
            return self
        rows_k1 = np.linalg.norm(self.to_natural_kk, axis=1, keepdims=True)
        to_scaled_kk = np.linalg.inv(self.to_natural_kk / rows_k1) / rows_k1.T
        units_k = 1 / np.linalg.norm(to_scaled_kk, axis=0)
        mixing_kk = to_scaled_kk * units_k
        choices = replace(self.choices, x_djk=self.choices.x_djk @ mixing_kk)
        return replace(self, choices=choices, to_natural_kk=np.diag(units_k), mixing_kk=mixing_kk)


def prepare(
    data: Dataset,
    spec: ChoiceSpec,
    covariates: Sequence[str] = (),
    scale_covariates: Sequence[str] = (),
    others: Sequence[str] = (),
) -> ChoiceData:
    """`others` are further respondent variables to read into the sample's `persons`."""
    data, spec, notes = in_standard_form(data, spec)
    variables = [*other_variables(spec), *covariates, *scale_covariates, *others]
    tasks = read_tasks(data, spec, variables, hold_out=True)
    tasks = replace(tasks, notes=(*notes, *tasks.notes))
    encoded = encode(tasks, read_utility(tasks, spec), covariates)
    if spec.available:  # even if the tasks that remain are all of one size
        encoded = replace(encoded, sample=encoded.sample.replace(partly_offered=True))
    people = spec.respondent, spec.split_by, encoded.sample.ids
    splits = read_splits(data, *people, encoded.choices, encoded.to_natural_kk)
    encoded = replace(encoded, sample=encoded.sample.replace(splits=splits))
    if not scale_covariates:
        return encoded
    scale = Membership.of(
        len(tasks.ids), {name: tasks.variables[name] for name in scale_covariates}
    )
    return replace(encoded, scale_membership=scale)


def _distinct_tasks(sets: ChoiceSets, utility: Utility) -> tuple[Ints, Ints]:
    """Which distinct task each choice is (t), and a row for each option of those (d, j), or -1."""
    profile_r, row_of_profile = distinct_rows(utility.raw)
    profile_tj = np.full((len(sets.task_e), sets.position_s.max() + 1), -1)
    profile_tj[sets.set_s, sets.position_s] = profile_r[sets.row_s]
    task_t, member_d = distinct_rows(profile_tj.T)
    return task_t, np.where(profile_tj[member_d] < 0, -1, row_of_profile[profile_tj[member_d]])


def _choices(
    tasks: Tasks,
    sets: ChoiceSets,
    utility: Utility,
    columns_fk: Floats,
    distinct: tuple[Ints, Ints] | None = None,
) -> Choices:
    task_t, rows_dj = distinct or _distinct_tasks(sets, utility)
    x_djk = np.empty((len(rows_dj), rows_dj.shape[1] - 1, columns_fk.shape[1]))
    for part, z_djf in _differences(utility, rows_dj):
        x_djk[part] = (z_djf.reshape(-1, z_djf.shape[2]) @ columns_fk).reshape(x_djk[part].shape)
    person_t, offered_dj = tasks.person_t[sets.task_e], rows_dj[:, 1:] >= 0
    answer_t = sets.task_e if len(sets.task_e) > tasks.count else None
    return Choices(x_djk, offered_dj, person_t, task_t, sets.chosen_e, answer_t=answer_t)


def _part(tasks: Tasks, utility: Utility, kept_t: Bools) -> tuple[Tasks, Utility]:
    kept_r = kept_t[tasks.task_r]
    raw = [values_r[kept_r] for values_r in utility.raw]
    return tasks.take(kept_t), replace(utility, raw=raw, opt_out_r=utility.opt_out_r[kept_r])


def _with_hold_out(data: ChoiceData, tasks: Tasks, utility: Utility, held_t: Bools) -> ChoiceData:
    usable_t = held_t & (tasks.per_task(np.isnan(sum(utility.raw))) == 0)
    if unusable := int((held_t & ~usable_t).sum()):
        text = f"The hit rate omits {counted(unusable, 'task')} with a level that no main task has."
        data = replace(data, notes=(*data.notes, info(text)))
    if not usable_t.any():
        return data
    coding = data.sample.coding
    tasks, utility = _part(tasks, replace(utility, coding=coding), usable_t)
    choices = _choices(tasks, first_choices(tasks, utility.opt_out_r), utility, coding.contrasts())
    return data.with_held_out(HeldOut(choices, np.flatnonzero(usable_t)))


def encode(tasks: Tasks, utility: Utility, covariates: Sequence[str] = ()) -> ChoiceData:
    if tasks.held_t is not None:
        main = encode(*_part(tasks, utility, ~tasks.held_t), covariates)
        return _with_hold_out(main, tasks, utility, tasks.held_t)
    coding, notes = utility.coding, [*tasks.notes, *utility.notes]
    sets, first = every_choice(tasks, utility.opt_out_r), first_choices(tasks, utility.opt_out_r)
    task_t, rows_dj = _distinct_tasks(sets, utility)
    _check_size(coding, rows_dj)
    weights_d = np.bincount(task_t, tasks.weights_n[tasks.person_t[sets.task_e]])
    products_ff = _within_task_products(utility, rows_dj, weights_d / weights_d.sum())
    if utility.unasked:
        coding, products_ff = _settle_unasked(coding, products_ff, utility.unasked, notes)
        utility = replace(utility, coding=coding)
    contrasts_fk = coding.contrasts()
    products_kk = contrasts_fk.T @ products_ff @ contrasts_fk
    raise_any(_unidentified(coding, products_kk))

    to_natural_kk = whitening(products_kk)
    columns_fk = contrasts_fk @ to_natural_kk
    choices = _choices(tasks, sets, utility, columns_fk, (task_t, rows_dj))
    sample = ChoiceSample(
        coding=coding,
        products_ff=products_ff,
        ids=tasks.ids,
        tasks=tasks.count,
        null_log_likelihood=choices.null_log_likelihood(tasks.weights_n),
        flow=tasks.flow,
        digest=tasks.digest(),
        partly_offered=bool(np.ptp(np.bincount(first.set_s))),
        weights_n=tasks.weights_n,
        persons={name: PersonVariable.of(tasks, name) for name in tasks.variables},
    )
    if tasks.rank_r is not None or tasks.taken_t is not None:
        sample = _with_further_answers(sample, tasks, sets)
        if sample.later_choices:
            alone, ranked = _choices(tasks, first, utility, columns_fk), tasks.rank_r is not None
            check = fit_first_choices(choices, alone, tasks.weights_n, to_natural_kk, ranked)
            sample = sample.replace(first_choices=check)
    membership = Membership.of(len(tasks.ids), {name: tasks.variables[name] for name in covariates})
    position_t = tasks.chosen_t if tasks.chosen_in_file_t is None else tasks.chosen_in_file_t
    picks = Picks(
        coding.factors,
        [raw_r[first.row_s] for raw_r in utility.raw],
        first.set_s,
        tasks.person_t,
        first.chosen_e,
        position_t,
        qualifier=" first" if sample.answers == "ranking" else "",
        are_all_answers=not sample.later_choices,
    )
    return ChoiceData(
        sample, choices, to_natural_kk, tasks.weights_n, membership, tuple(notes), picks
    )


def _with_further_answers(sample: ChoiceSample, tasks: Tasks, sets: ChoiceSets) -> ChoiceSample:
    choices_t = np.bincount(sets.task_e)
    sample = sample.replace(later_choices=len(sets.task_e) - tasks.count)
    if tasks.rank_r is None:
        return sample.replace(answers="dual", none_against_pick=tasks.none_against_pick)
    is_partial = (choices_t < np.bincount(tasks.task_r) - 1).any()
    return sample.replace(answers="ranking", deepest_rank=int(choices_t.max()) if is_partial else 0)


def _check_size(coding: Coding, rows_dj: Ints) -> None:
    widths = [len(factor.levels) - 1 if factor.levels else 1 for factor in coding.factors]
    size = sum(int(np.prod([widths[index] for index in term])) for term in coding.terms)
    if size > MOST_COEFFICIENTS or size * rows_dj[:, 1:].size > _MOST_CODED_CELLS:
        limit = min(MOST_COEFFICIENTS, _MOST_CODED_CELLS // rows_dj[:, 1:].size)
        raise refuse(
            f"The model has {size:,} coefficients; with these data the limit is {limit}.",
            "The attributes and interactions",
            "Use fewer interactions, or treat attributes with many levels as numeric.",
        )


def _differences(utility: Utility, rows_dj: Ints) -> Iterator[tuple[slice, Floats]]:
    """The full columns of each later option less those of the first, a chunk of tasks at a time."""
    width = len(utility.coding.columns())
    step = max(1, _CHUNK_CELLS // (width * rows_dj.shape[1]))
    for first in range(0, len(rows_dj), step):
        chunk_dj = rows_dj[first : first + step]
        rows = np.where(chunk_dj < 0, chunk_dj[:, :1], chunk_dj).ravel()
        z_djf = utility.coding.expand([raw[rows] for raw in utility.raw])
        z_djf = z_djf.reshape(*chunk_dj.shape, width)
        yield slice(first, first + step), z_djf[:, 1:] - z_djf[:, :1]


def _within_task_products(utility: Utility, rows_dj: Ints, weights_d: Floats) -> Floats:
    """The mean covariance of the full columns within a task: its information at zero."""
    options_d = (rows_dj >= 0).sum(axis=1)
    products_ff = np.zeros(1)
    for part, z_djf in _differences(utility, rows_dj):
        share_d1 = (weights_d / options_d)[part, None]
        total_df = z_djf.sum(axis=1)
        weighted_rf = (share_d1[:, None] * z_djf).reshape(-1, z_djf.shape[2])
        products_ff = products_ff + weighted_rf.T @ z_djf.reshape(weighted_rf.shape)
        products_ff -= (share_d1 / options_d[part, None] * total_df).T @ total_df
    return products_ff


def _settle_unasked(
    coding: Coding, products_ff: Floats, name: str, notes: list[Note]
) -> tuple[Coding, Floats]:
    """Keep the opt-out constant that PrefLab added, unless the user's own columns amount to it."""
    columns, contrasts_fk = coding.columns(), coding.contrasts()
    free = [column for column in columns if column.free]
    dependent = dependent_sets(contrasts_fk.T @ products_ff @ contrasts_fk)
    if any(free[k].name == name for group in dependent for k in group):
        term = next(column.term for column in free if column.name == name)
        kept_f = np.array([column.term != term for column in columns])
        terms = coding.terms[:term] + coding.terms[term + 1 :]
        return coding.replace(terms=terms), products_ff[kept_f][:, kept_f]
    notes.append(
        info(
            "Options with no attributes were recognised as an opt-out and given a constant. To fit "
            "without it, untick 'Recognise an unmarked opt-out' (find_opt_out)."
        )
    )
    return coding, products_ff


def _collinear_remedy(coding: Coding, terms: Collection[int]) -> str:
    mains = [coding.factors[coding.terms[n][0]] for n in terms if len(coding.terms[n]) == 1]
    shared = [f.title for f in mains if f.role == "attribute" and len(f.levels) > 2]
    if shared and any(f.role == "constant" and f.levels for f in mains):
        return (
            f"If the alternatives have separate levels of {quoted(shared)}, add it under 'A weight "
            "for each alternative' (specific). Otherwise merge levels that always appear together."
        )
    return (
        "Remove one of them, or merge levels that always appear together. If a level belongs to "
        "an opt-out, mark those rows under 'Opt-out rows'."
    )


def _unidentified(coding: Coding, products_kk: Floats) -> Iterator[Problem]:
    for factor in coding.factors:
        if len(factor.levels) == 1:
            yield Problem(
                f"'{factor.title}' has only one level, '{factor.levels[0]}'.",
                f"Column '{factor.name}', every row",
                "Remove it from the model.",
            )
    free = [column for column in coding.columns() if column.free]
    constant: dict[int, list[str]] = {}
    for group in dependent_sets(products_kk):
        if len(group) == 1:
            constant.setdefault(free[group[0]].term, []).append(free[group[0]].label)
            continue
        titles = dict.fromkeys(free[k].title for k in group)
        yield Problem(
            f"The effects of {quoted((free[k].label for k in group), 12)} cannot be told apart: "
            "in every task, one of them follows from the others (they are collinear).",
            f"{quoted(titles)}, every task",
            _collinear_remedy(coding, {free[k].term for k in group}),
        )
    for term, labels in constant.items():
        yield Problem(
            f"{quoted(labels)} never differs between the options of a task, so the choices say "
            "nothing about it.",
            f"'{coding.term_title(term)}', every task",
            "Merge the levels that some alternative or group never has, or use one weight for all."
            if coding.nested_in(coding.terms[term])
            else "Remove it. If it describes the respondent, such as age, interact it with an "
            "attribute or use it as a membership covariate.",
        )
