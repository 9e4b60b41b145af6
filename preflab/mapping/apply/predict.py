"""Matching new data to a fitted mapping, and predicting their utilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from preflab.core.analysis import Fit, Inputs
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, Note, listing, quoted, refuse, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Record
from preflab.core.result import View
from preflab.core.spec import Hidden, Role, Spec
from preflab.data.column_names import guess_respondent
from preflab.mapping.apply.groups import People
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.terms import Terms
from preflab.mapping.estimate import Fitted, MappingFit
from preflab.mapping.report import methods
from preflab.mapping.report.accuracy import Comparison
from preflab.numerics.grouping import distinct_rows


class ApplyingSpec(Spec):
    predictors: Annotated[
        tuple[str, ...],
        Role(
            "Predictors",
            "A column for each of the mapping's predictors. Those with the same name are matched "
            "by it, and the others in the mapping's order. Leave it empty to match all by name.",
        ),
    ] = ()
    group: Annotated[
        str, Role("Summarise by", "Such as the trial's arm or visit. Optional.", shared=True)
    ] = ""
    seed: Annotated[int, Hidden("Random seed", "Prediction uses no random numbers.")] = 1

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data = inputs[input_name]
        assert isinstance(data, Dataset)
        mapping, found = inputs.get("mapping"), [guess_respondent(data)]
        if not self.predictors and isinstance(mapping, MappingFit):
            found += _same_names(data, mapping.terms).values()
        return tuple(filter(None, found))


class Applied(Record):
    key: str
    name: str
    converged: bool
    predicted_r: Floats  # not capped; NaN where a predictor is missing
    se_g: Floats  # of each group's mean, from the uncertainty of the mapping's coefficients


class AppliedFit(Fit):
    terms: Terms
    scale: IndexScale
    columns: tuple[str, ...]
    people: People
    values_rv: Floats
    outside_rv: Bools
    models: tuple[Applied, ...]
    best: str
    fitted_rows: int
    references: tuple[str, ...]


@dataclass(frozen=True)
class Matched:
    mapping: MappingFit
    columns: tuple[str, ...]
    people: People
    values_rv: Floats
    outside_rv: Bools
    notes: tuple[Note, ...]


def _same_names(data: Dataset, terms: Terms) -> dict[str, str]:
    found = {}
    for variable in terms.variables:
        try:
            found[variable.name] = data.column(variable.name).name
        except InputError:
            continue
    return found


def check(inputs: Inputs, spec: ApplyingSpec) -> Matched:
    data, mapping = inputs.data, inputs.one("mapping", MappingFit)
    names = [variable.name for variable in mapping.terms.variables]
    found = _same_names(data.select(spec.predictors) if spec.predictors else data, mapping.terms)
    unmatched = [name for name in names if name not in found]
    spare = [column for column in spec.predictors if column not in found.values()]
    if len(unmatched) != len(spare):
        cause = f"The mapping has no use for {quoted(spare[len(unmatched) :])}."
        if len(unmatched) > len(spare):
            cause = f"The mapping needs a column for {quoted(unmatched[len(spare) :], 12)}."
        remedy = f"Under Predictors, give one column for each of {quoted(names, 30)}."
        raise refuse(cause, "The setting 'predictors'", remedy)
    renamed = dict(zip(unmatched, spare, strict=True))
    pairs = listing([f"'{column}' for '{name}'" for name, column in renamed.items()], 30)
    notes = (
        ([warning(f"Check these pairs, which were matched by order: {pairs}.")]) if renamed else []
    )
    columns = tuple((found | renamed)[name] for name in names)
    values_rv, outside_rv = mapping.terms.read(data, columns)
    if np.isnan(values_rv).any(axis=1).all():
        worst = int(np.isnan(values_rv).sum(axis=0).argmax())
        levels = mapping.terms.variables[worst].levels
        raise refuse(
            "No row has a usable value for every predictor.",
            f"Column '{columns[worst]}'",
            f"Use the mapping's levels: {quoted(levels)}." if levels else "Fill in the values.",
        )
    return Matched(mapping, columns, People.of(data, spec.group), values_rv, outside_rv, (*notes,))


def fit(matched: Matched, _spec: ApplyingSpec, progress: Progress) -> AppliedFit:
    mapping, known_r = matched.mapping, ~np.isnan(matched.values_rv).any(axis=1)
    own_n, member_d = distinct_rows(matched.values_rv[known_r].T)
    own_r = np.full(len(matched.values_rv), -1)
    own_r[known_r] = own_n
    x_dk = mapping.terms.matrix(matched.values_rv[known_r][member_d])
    counts_gd = np.array(
        [
            np.bincount(own_r[rows] + 1, minlength=len(x_dk) + 1)[1:]
            for rows in matched.people.members()
        ]
    )
    shares_gd = counts_gd / np.maximum(counts_gd.sum(axis=1, keepdims=True), 1)
    models = []
    for index, model in enumerate(mapping.models):
        progress.update(index / len(mapping.models), model.name)
        predicted_d = model.equation.predict(model.estimates.point_p, x_dk, mapping.scale)
        models.append(
            Applied(
                key=model.key,
                name=model.name,
                converged=model.converged,
                predicted_r=np.append(predicted_d, np.nan)[own_r],
                se_g=_errors_of_means(model, x_dk, shares_gd, mapping.scale, progress),
            )
        )
    return AppliedFit(
        notes=matched.notes,
        terms=mapping.terms,
        scale=mapping.scale,
        columns=matched.columns,
        people=matched.people,
        values_rv=matched.values_rv,
        outside_rv=matched.outside_rv,
        models=tuple(models),
        best=Comparison(mapping, View()).best.key,
        fitted_rows=len(mapping.y_n),
        references=tuple(methods.references(mapping)),
    )


def _errors_of_means(
    model: Fitted, x_dk: Floats, shares_gd: Floats, scale: IndexScale, progress: Progress
) -> Floats:
    """The delta method, with one difference for each linear predictor, not each coefficient."""
    equation, slopes = model.equation, []
    eta = equation.linear(model.estimates.point_p, x_dk)
    for place, part in enumerate(equation.parts):
        progress.check()
        step = 1e-6 * max(1.0, float(np.abs(eta[place]).mean()))
        moved = ([*eta[:place], eta[place] + s, *eta[place + 1 :]] for s in (step, -step))
        up_d, down_d = (np.minimum(equation.utility(one, scale), scale.ceiling) for one in moved)
        slopes.append((shares_gd * (up_d - down_d) / (2 * step)) @ x_dk[:, list(part.columns)])
    jacobian_gp = np.hstack(slopes)
    variance_g = np.vecdot(jacobian_gp @ model.estimates.covariance_pp, jacobian_gp)
    return np.sqrt(np.where(variance_g > 0, variance_g, np.nan))


def guess(inputs: Inputs) -> ApplyingSpec:
    mapping = inputs.get("mapping")
    found = _same_names(inputs.data, mapping.terms) if isinstance(mapping, MappingFit) else {}
    return ApplyingSpec(predictors=tuple(dict.fromkeys(found.values())))
