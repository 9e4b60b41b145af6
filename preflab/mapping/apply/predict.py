"""Predicting the utilities of new patients from a fitted mapping."""

from collections.abc import Mapping, Sequence

import numpy as np

from preflab.core.analysis import Fit
from preflab.core.problem import Note, info, warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.core.result import Switch, View
from preflab.core.spec import Spec
from preflab.mapping.apply.groups import People
from preflab.mapping.apply.matching import Matched
from preflab.mapping.apply.spec import ApplyingSpec
from preflab.mapping.apply.uncertainty import Residuals, mapping_errors
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.terms import Terms
from preflab.mapping.models.prediction import Equation
from preflab.mapping.saved.record import SavedMapping
from preflab.numerics.grouping import distinct_rows


class Applied(Record):
    key: str
    name: str
    converged: bool
    predicted_r: Floats  # not capped; NaN where a predictor is missing
    se_g: Floats  # of each group's mean, from the uncertainty of the mapping's coefficients
    residuals: Residuals | None = None
    # For later analyses of the utilities. None in a result of 0.1.0.
    equation: Equation | None = None
    point_p: Floats | None = None
    covariance_pp: Floats | None = None

    @property
    def lacks_covariance(self) -> bool:
        """Whether it was typed in without one."""
        return self.residuals is None and bool(np.isnan(self.se_g).all())


class AppliedFit(Fit):
    terms: Terms
    scale: IndexScale
    columns: tuple[str, ...]
    people: People
    values_rv: Floats
    outside_rv: Bools
    models: tuple[Applied, ...]
    best: str
    fitted_rows: int  # 0 for a published mapping
    references: tuple[str, ...]
    patient_r: Ints | None = None  # None in a result of 0.1.0, whose intervals ignore sampling
    fitted_patients: int = 0
    chosen: str = ""  # the model that the user had opened in the mapping, if any

    def switch(self, view: View) -> Switch:
        return view.switch("model", "Model", {one.key: one.name for one in self.models}, self.best)

    def opened(self, view: View) -> Applied:
        return next(one for one in self.models if one.key == self.switch(view).value)

    def overrules(self, earlier: Fit, /) -> Sequence[str]:
        changed = isinstance(earlier, AppliedFit) and earlier.chosen != self.chosen
        return ("model",) if changed else ()

    def with_inputs_renamed(self, spec: Spec, names: Mapping[str, str], /) -> Spec:
        fitted = [variable.name for variable in self.terms.variables]
        if names.keys().isdisjoint(fitted):
            return spec
        pairs = zip(fitted, self.columns, strict=True)
        return spec.replace(predictor_columns={names.get(n, n): own for n, own in pairs})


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
        predicted_d = model.equation.predict(model.point_p, x_dk, mapping.scale)
        models.append(
            Applied(
                key=model.key,
                name=model.name,
                converged=model.converged,
                predicted_r=np.append(predicted_d, np.nan)[own_r],
                se_g=mapping_errors(model, x_dk, shares_gd, mapping.scale, progress),
                residuals=model.residuals,
                equation=model.equation,
                point_p=model.point_p,
                covariance_pp=model.covariance_pp,
            )
        )
    best, passed_over = _best_possible(mapping, {model.key: model for model in models})
    if matched.chosen:
        best, passed_over = matched.chosen, []
    cautions = (warning(f"The mapping: {text}") for text in mapping.cautions)
    return AppliedFit(
        notes=(*matched.notes, *cautions, *passed_over),
        terms=mapping.terms,
        scale=mapping.scale,
        columns=matched.columns,
        people=matched.people,
        values_rv=matched.values_rv,
        outside_rv=matched.outside_rv,
        models=tuple(models),
        best=best,
        fitted_rows=mapping.rows,
        references=mapping.references,
        patient_r=matched.patient_r,
        fitted_patients=mapping.patients,
        chosen=matched.chosen,
    )


def _best_possible(mapping: SavedMapping, models: Mapping[str, Applied]) -> tuple[str, list[Note]]:
    """Among sicker patients, the model that predicted best may run far below a known floor."""
    scale, best = mapping.scale, models[mapping.best]
    ranked = (models[key] for key in (mapping.best, *mapping.runners_up) if key in models)
    possible = next((one for one in ranked if not (one.predicted_r < scale.floor).any()), best)
    if scale.proposed[2] or possible is best:
        return best.key, []
    text = (
        f"{best.name} predicted best in the fitted data, but gives some of these patients less "
        f"than the lowest possible utility. {possible.name} is the best model that does not."
    )
    return possible.key, [info(text)]
