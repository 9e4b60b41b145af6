"""Fitting and validating every ticked model on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag as block_diag

from preflab.core.analysis import Fit, Inputs
from preflab.core.flow import FlowStep
from preflab.core.problem import InputError, Problem
from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints, Record
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.prepare import Sample, prepare
from preflab.mapping.data.spec import MODELS, MappingSpec
from preflab.mapping.data.terms import Terms
from preflab.mapping.models.assemble import Choice, MappingModel, Workshop, choices
from preflab.mapping.models.distinct_rows import Estimated, Rows, SubModel, Unfit
from preflab.mapping.models.mixtures import follows_peaks
from preflab.mapping.models.prediction import Equation
from preflab.mapping.report import predicted_distribution as simulation
from preflab.mapping.validation.accuracy import HeldOut, Validated
from preflab.mapping.validation.cross_validate import CrossValidation
from preflab.mapping.validation.splits import held_out_rows
from preflab.numerics.inference import Estimates, information_criteria
from preflab.numerics.multistart import Search

_MOST_INFLUENTIAL = 400  # patients, from whom the errors' degrees of freedom are found


class Fitted(Record):
    key: str  # of several sizes of a mixture, the one with the lowest BIC has the plain key
    kind: str
    size: int
    name: str
    equation: Equation
    estimates: Estimates
    log_likelihood: float | None
    parameters: int
    converged: bool
    search: Search | None
    details: Mapping[str, Floats]
    predicted_n: Floats  # not capped at the ceiling
    simulated_g: Floats | None  # the cumulative distribution on `simulation.grid`
    crossed: Validated | None
    external: Validated | None
    gains_v: Floats | None
    followed_peaks: bool = False  # whether its splits set out from the whole sample's maxima

    @property
    def short_name(self) -> str:
        return MODELS[self.kind] + (f" ({self.size})" if self.size else "")


class MappingFit(Fit):
    terms: Terms
    scale: IndexScale
    models: tuple[Fitted, ...]
    unfit: tuple[tuple[str, str, str], ...]  # key, name and reason
    values_nv: Floats
    y_n: Floats
    patients: int
    flow: tuple[tuple[str, int], ...]  # of rows
    patient_flow: tuple[FlowStep, ...] = ()  # if any has several rows; none in a result of 0.1.0
    errors: str  # "model", "robust" or "clustered"
    pooled: bool  # whether the cross-validation was k-fold
    held_out_rows: float  # in an average split
    external_rows: int

    @property
    def averaged(self) -> bool:
        """Whether the cross-validated figures are means over splits, as 0.1.0 made them."""
        return any(model.crossed and model.crossed.averaged for model in self.models)


@dataclass(frozen=True)
class Checked:
    sample: Sample
    held_sh: Ints


def check(inputs: Inputs, spec: MappingSpec) -> Checked:
    sample = prepare(inputs, spec)
    return Checked(sample, held_out_rows(sample, spec))


def fit(checked: Checked, spec: MappingSpec, progress: Progress) -> MappingFit:
    sample, rows, wanted = checked.sample, Rows.of(checked.sample), choices(spec)
    validation = CrossValidation(rows, spec, checked.held_sh)
    # Rough shares of the work: the full fits, the splits, and the gains.
    costs = [choice.size**2 if choice.slow else 0.3 for choice in wanted]
    per_split = 0.2 if spec.searches_each_split else 0.003
    crossed_cost = sum(validation.splits(c) * (c.size**2 * per_split or 0.001) for c in wanted)
    gain_cost = len(sample.terms.variables) * sum(
        validation.splits(c, spec.gain_repeats) * (c.size**2 * per_split * 2 or 0.002)
        for c in wanted
        if spec.has_gains(c.kind)
    )
    marks = np.cumsum([0, *costs, crossed_cost, gain_cost])
    marks /= marks[-1]

    workshop = Workshop(rows, spec, progress)
    models: dict[Choice, MappingModel] = {}
    estimated: dict[SubModel, Estimated] = {}
    unfit: dict[Choice, str] = {}
    for index, choice in enumerate(wanted):
        part = progress.part(marks[index], marks[index + 1], choice.name)
        part.update(0)
        try:
            model = workshop.model(choice)
            estimated |= {p: p.estimate(part) for p in model.pieces if p not in estimated}
            models[choice] = model
        except Unfit as reason:
            unfit[choice] = str(reason)
    if not models:
        remedy = "Tick other models as well, such as OLS."
        causes = (f"{choice.name} cannot be fitted: {why}" for choice, why in unfit.items())
        raise InputError(*(Problem(cause, "The setting 'models'", remedy) for cause in causes))

    crossed = validation.run(models, progress.part(marks[-3], marks[-2], "Cross-validation"))
    gains = validation.gains(sample.terms, crossed, progress.part(marks[-2], 1, "R² gains"))
    repeated = rows.patients < len(sample.y_n)
    robust = spec.standard_errors != "model"
    parts = {choice: [estimated[piece] for piece in m.pieces] for choice, m in models.items()}
    keys = _keys(wanted, parts, len(sample.y_n))
    fitted = []
    for choice, model in models.items():
        progress.check()
        own, equation = parts[choice], model.equation
        estimates = _joined(own, rows, spec.standard_errors)
        theta_p, value = estimates.point_p, sum(one.log_likelihood for one in own)
        fitted.append(
            Fitted(
                key=keys[choice],
                kind=choice.kind,
                size=choice.size,
                name=choice.name,
                equation=equation,
                estimates=estimates,
                log_likelihood=None if np.isnan(value) else value,
                parameters=sum(one.parameters for one in own),
                converged=all(one.converged for one in own),
                search=own[0].search,
                details=own[0].details,
                predicted_n=equation.predict(theta_p, rows.x_dk, rows.scale)[rows.group_n],
                simulated_g=_simulated(equation, theta_p, rows, spec.seed),
                crossed=crossed.get(choice),
                external=_external(equation, theta_p, sample),
                gains_v=gains.get(choice),
                followed_peaks=choice.size > 1
                and not spec.searches_each_split
                and follows_peaks(rows.patients, own[0].parameters),
            )
        )
    return MappingFit(
        notes=sample.notes,
        terms=sample.terms,
        scale=sample.scale,
        models=tuple(fitted),
        unfit=tuple((keys[choice], choice.name, why) for choice, why in unfit.items()),
        values_nv=sample.values_nv,
        y_n=sample.y_n,
        patients=rows.patients,
        flow=sample.flow,
        patient_flow=sample.patient_flow,
        errors=("clustered" if repeated else "robust") if robust else "model",
        pooled=validation.folded,
        held_out_rows=float((checked.held_sh >= 0).sum() / max(len(checked.held_sh), 1)),
        external_rows=len(sample.external.y_n) if sample.external else 0,
    )


def _keys(
    wanted: Sequence[Choice], parts: Mapping[Choice, Sequence[Estimated]], size: int
) -> dict[Choice, str]:
    def bic(choice: Choice) -> float:
        if choice not in parts or not choice.slow:
            return np.inf
        (one,) = parts[choice]
        return information_criteria(one.log_likelihood, one.parameters, size)["bic"]

    plain = {choice.kind: choice for choice in sorted(wanted, key=bic, reverse=True)}
    return {c: c.kind if plain[c.kind] == c else f"{c.kind}-{c.size}" for c in wanted}


def _joined(parts: Sequence[Estimated], rows: Rows, errors: str) -> Estimates:
    """The pieces' estimates as one set. Robust errors also give the covariance between pieces."""
    own = [part.estimates for part in parts]
    covariance_pp = block_diag(*(one.covariance_pp for one in own))
    pulls = [p.influence_dp * np.sqrt(p.lost_freedom) for p in parts if p.influence_dp is not None]
    influence_pn = None
    if errors != "model" and pulls:
        by_patient_gp = np.column_stack(
            [np.bincount(rows.patient_n, pull_d[rows.group_n]) for pull_d in np.hstack(pulls).T]
        ).astype(float)
        covariance_pp = by_patient_gp.T @ by_patient_gp * rows.patients / (rows.patients - 1)
        if errors == "automatic":
            shares_gp = by_patient_gp**2 / np.maximum(np.diag(covariance_pp), 1e-300)
            influence_pn = by_patient_gp[np.argsort(-shares_gp.max(axis=1))[:_MOST_INFLUENTIAL]].T
    return Estimates(
        point_p=np.concatenate([one.point_p for one in own]),
        covariance_pp=(covariance_pp + covariance_pp.T) / 2,
        flat_pf=block_diag(*(one.flat_pf for one in own)),
        metric_pp=block_diag(*(one.metric_pp for one in own)),
        influence_pn=influence_pn,
        respondents=rows.patients,
    )


def _simulated(equation: Equation, theta_p: Floats, rows: Rows, seed: int) -> Floats | None:
    evenly_n = (np.arange(simulation.DRAWS) + 0.5) / simulation.DRAWS * len(rows.group_n)
    x_nk = rows.x_dk[np.searchsorted(rows.count_d.cumsum(), evenly_n)]
    random = np.random.default_rng([seed, 5])
    y_n = simulation.simulate(equation, theta_p, x_nk, rows.scale, random)
    return None if y_n is None else simulation.cumulative(y_n, rows.scale)


def _external(equation: Equation, theta_p: Floats, sample: Sample) -> Validated | None:
    if (other := sample.external) is None:
        return None
    predicted_n = equation.predict(theta_p, sample.terms.matrix(other.values_nv), sample.scale)
    pool = HeldOut(other.y_n, other.patient_n, sample.scale)
    pool.add(np.arange(len(predicted_n))[None], predicted_n[None])
    return pool.validated(by_split=False)
