"""Estimating a trial's QALYs: from everyone by imputation, and from the complete cases.

Axes: n patients, c cells, v planned visits, a arms, h health states, p sources of mapping error.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from preflab.core.analysis import Fit
from preflab.core.problem import warning
from preflab.core.progress import Progress
from preflab.core.record import Bools, Floats, Ints, Record
from preflab.trial.data.observations import in_unit
from preflab.trial.data.trial import Trial
from preflab.trial.model import imputation
from preflab.trial.model.comparison import Comparison, Statistics, observed_means, state_means
from preflab.trial.model.least_squares import Contrasts
from preflab.trial.model.pooling import Pooled
from preflab.trial.spec import QalySpec

_STEP = 1e-4  # of one standard error of the mapping


class StateCounts(Record):
    names: tuple[str, ...]
    patients_h: Ints
    utilities_h: Ints
    sd_h: Floats


class QalyFit(Fit):
    ids: tuple[str, ...]
    arms: tuple[str, ...]
    arm_n: Ints
    sites: int
    planned_v: Floats
    horizon: float
    unit: str
    timed: bool  # whether any visit stood at another time than planned
    utility_nv: Floats
    dead_nv: Bools
    bridged_nv: Bools
    needed_nv: Bools
    died_n: Bools  # by the horizon
    qaly_n: Floats  # NaN for the incomplete, or their mean over the imputations
    errors: str
    imputations: int  # 0 if none was made
    # By the names that `Comparison` gives.
    imputed: Mapping[str, Pooled]
    complete: Mapping[str, Pooled]
    observed: Mapping[str, Pooled]
    states: StateCounts | None
    mapping: str  # the name of its model, if its error is included
    scale: str = ""  # the label of the utilities' column
    mapped: bool = False  # whether a mapping gave the utilities, with or without its error

    @property
    def main(self) -> Mapping[str, Pooled]:
        return self.imputed or self.complete

    @property
    def origin(self) -> str:
        """How the utilities that were neither bridged nor imputed came about."""
        return "Mapped" if self.mapped or self.mapping else "Observed"

    @property
    def bridged_and_incomplete(self) -> int:
        return int((self.bridged_nv.any(axis=1) & ~self.complete_n).sum())

    @property
    def complete_n(self) -> Bools:
        return np.asarray(~self.needed_nv.any(axis=1))

    @property
    def analysed_n(self) -> Bools:
        return self.complete_n | bool(self.imputed)

    @property
    def models(self) -> list[str]:
        """Of the difference, with the main one first."""
        names = ("covariate-adjusted", "baseline-adjusted", "unadjusted")
        return [name for name in names if name in self.main]

    @property
    def period(self) -> str:
        amount = in_unit(self.horizon, self.unit)
        return f"{amount} {self.unit.removesuffix('s') if amount == '1' else self.unit}"


def fit(trial: Trial, spec: QalySpec, progress: Progress) -> QalyFit:
    progress.update(0)
    notes, given_nc = list(trial.notes), np.nan_to_num(trial.utility_nc)
    complete = Comparison(trial, spec, trial.complete_n)
    qaly_n, imputed = np.full(len(trial.ids), np.nan), dict[str, Pooled]()
    if spec.incomplete == "impute" and not trial.complete_n.all():
        if scarce := imputation.too_few_donors(trial):
            arm, when = trial.arms[scarce[0][0]], in_unit(trial.planned_v[scarce[0][1]], trial.unit)
            text = (
                f"Nothing was imputed, since '{arm}' has fewer than {imputation.DONORS} utilities "
                f"at {when} {trial.unit} to draw on. The results are for complete cases."
            )
            notes.append(warning(text))
        else:
            imputed, qaly_n = _imputed(trial, spec, progress)
    qaly_n[trial.complete_n] = complete.qalys(given_nc)

    def as_given(statistics: Statistics) -> dict[str, Pooled]:
        return _pooled(trial, statistics, [statistics(given_nc)], given_nc, progress)

    mapping, visits = trial.mapping, len(trial.planned_v)
    return QalyFit(
        notes=tuple(notes),
        ids=trial.ids,
        arms=trial.arms,
        arm_n=trial.arm_n,
        sites=0 if trial.site_n is None else int(trial.site_n.max()) + 1,
        planned_v=trial.planned_v,
        horizon=trial.horizon,
        unit=trial.unit,
        timed=spec.timing == "actual"
        and bool(
            (trial.time_nc[:, :visits] != trial.planned_v).any() or trial.seen_nc[:, visits:].any()
        ),
        utility_nv=trial.utility_nc[:, :visits],
        dead_nv=trial.dead_nv,
        bridged_nv=trial.bridged_nv,
        needed_nv=trial.needed_nv,
        died_n=trial.death_n <= trial.horizon + 1e-9,
        qaly_n=qaly_n,
        errors=complete.errors,
        imputations=spec.imputations if imputed else 0,
        imputed=imputed,
        complete=as_given(complete),
        observed=as_given(observed_means(trial)) | as_given(state_means(trial)),
        states=_state_counts(trial),
        mapping=mapping.model if mapping and mapping.has_covariance else "",
        scale=trial.scale,
        mapped=mapping is not None,
    )


def _imputed(trial: Trial, spec: QalySpec, progress: Progress) -> tuple[dict[str, Pooled], Floats]:
    everyone = Comparison(trial, spec, np.ones(len(trial.ids), dtype=bool))
    results, qaly_n = list[dict[str, Contrasts]](), np.zeros(len(trial.ids))
    for utility_nc in imputation.completed(trial, spec.imputations, spec.seed, progress):
        progress.update(0.9 * len(results) / spec.imputations, "Imputing")
        results.append(everyone(utility_nc))
        qaly_n += everyone.qalys(utility_nc) / spec.imputations
    return _pooled(trial, everyone, results, utility_nc, progress), qaly_n


def _pooled(
    trial: Trial,
    statistics: Statistics,
    results: Sequence[Mapping[str, Contrasts]],
    last_nc: Floats,
    progress: Progress,
) -> dict[str, Pooled]:
    """The mapping's variance is by the delta method, at the utilities of the last result."""
    variances = {name: np.zeros(one.value.shape) for name, one in results[-1].items()}
    for shift_nc in _mapping_shifts(trial, last_nc) if variances else ():
        progress.check()
        for name, moved in statistics(last_nc + _STEP * shift_nc).items():
            variances[name] += ((moved.value - results[-1][name].value) / _STEP) ** 2
    patients = trial.mapping.fitted_patients if trial.mapping else 0
    return {
        name: Pooled.of(
            [one[name] for one in results], variance, patients - 1 if patients > 1 else np.inf
        )
        for name, variance in variances.items()
    }


def _mapping_shifts(trial: Trial, utility_nc: Floats) -> Iterator[Floats]:
    """How the utilities move with each source of error.

    An imputed one moves as the given ones of its size and arm do, by a line fitted to those.
    """
    if trial.mapping is None:
        return
    lines = []
    for arm in range(len(trial.arms)):
        own_n1 = (trial.arm_n == arm)[:, None]
        given, filled = np.nonzero(own_n1 & trial.seen_nc), np.nonzero(own_n1 & trial.needed_nv)
        solver = np.linalg.pinv(np.vander(utility_nc[given], 2))
        lines.append((given, filled, solver, np.vander(utility_nc[filled], 2)))
    for shift_d in trial.mapping.shift_dp.T:
        shift_nc = shift_d[trial.mapped_nc]
        for given, filled, solver, filled_x in lines:
            shift_nc[filled] = filled_x @ (solver @ shift_nc[given])
        yield shift_nc


def _state_counts(trial: Trial) -> StateCounts | None:
    if (states := trial.states) is None:
        return None
    utility_s = trial.utility_nc[states.patient_s, states.column_s]
    members = [states.state_s == state for state in range(len(states.names))]
    return StateCounts(
        names=states.names,
        patients_h=np.array([len(np.unique(states.patient_s[own])) for own in members]),
        utilities_h=np.bincount(states.state_s),
        sd_h=np.array([utility_s[own].std(ddof=1) if own.sum() > 1 else np.nan for own in members]),
    )
