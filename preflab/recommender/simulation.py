"""A simulated study in which three phenotypes rate pairs, and are each suited by one treatment.

Axes: n patients, k phenotypes, p columns, t tasks or treatments, v covariates.
"""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
from scipy import special

from preflab.core.dataset import Column, Dataset
from preflab.core.design import Design
from preflab.core.record import Floats, Ints
from preflab.recommender.true_preferences import (
    PHENOTYPES,
    TruePreferences,
    anticoagulant_preferences,
    preferences_for,
)
from preflab.surveys.long_table import SurveyAnswers, long_table

ANTICOAGULANTS = ("Aspirin", "Rivaroxaban", "Warfarin")
COVARIATES = ("age", "female", "comorbidities")
SATISFACTION_SD = 8.0
_SPREAD_K = np.array([0.32, 0.35, 0.38])
_GAMMA_KV = np.array([[0, 0, 0, 0], [-0.1, -0.5, -0.4, 0.3], [-0.2, -0.6, 0.4, -0.4]])


@dataclass(frozen=True)
class SimulatedStudy:
    design: Design
    data: Dataset
    differences: tuple[str, ...]
    treatments: tuple[str, ...]
    mean_kp: Floats  # in the attributes' units
    sd_kp: Floats
    satisfaction_kt: Floats
    cluster_n: Ints
    own_best_n: Ints
    oracle_nk: Floats  # membership by the true parameters, from ratings and covariates

    @property
    def roles(self) -> dict[str, Any]:
        """The recommender's settings that follow from how the data were made."""
        # By place, since a column is renamed if an attribute has its name.
        *covariates, treatment, satisfaction, _, _ = self.data.names[-len(COVARIATES) - 4 :]
        return {
            "respondent": "respondent",
            "rating": "rating",
            "differences": self.differences,
            "covariates": tuple(covariates),
            "treatment": treatment,
            "satisfaction": satisfaction,
            "randomised": "yes",
            "midpoint": sum(self.design.rating_scale) / 2,
        }


def simulate_study(
    patients: int = 500,
    held_out: int = 50,
    separation: float = 1.0,
    effect: float = 0.46,
    tasks: int = 10,
    seed: int = 1,
    *,
    spread: float = 1.0,
    treatments: int = 3,
    design: Design | None = None,
    balanced: bool = False,
) -> SimulatedStudy:
    """`effect` is the share of the variance in a phenotype's satisfaction due to treatment. The
    last `held_out` patients have no outcome. `tasks` and `balanced`, which shows each level
    equally often, count only without a design."""
    random = np.random.default_rng(seed)
    truth = (
        anticoagulant_preferences(tasks, balanced) if design is None else preferences_for(design)
    )
    names = tuple(f"Treatment {letter}" for letter in ascii_uppercase[:treatments])
    if design is None and treatments == len(ANTICOAGULANTS):
        names = ANTICOAGULANTS

    age_n = random.normal(67, 9, patients).round()
    female_n, illnesses_n = random.random(patients) < 0.55, random.poisson(2, patients)
    z_nv = np.column_stack([np.ones(patients), (age_n - 67) / 9, female_n, (illnesses_n - 2) / 1.4])
    logits_nk = z_nv @ _GAMMA_KV.T
    cluster_n = (logits_nk + random.gumbel(size=logits_nk.shape)).argmax(axis=1)
    mean_kp, sd_k = truth.centre_p + separation * truth.offsets_kp, spread * _SPREAD_K
    answers, logs_nk = _ratings(truth, mean_kp, sd_k, cluster_n, random)

    ladder_t = np.linspace(1, -1, treatments)
    ladder_t *= SATISFACTION_SD * np.sqrt(effect / (1 - effect)) / ladder_t.std()
    satisfaction_kt = 60 + np.array([np.roll(ladder_t, k) for k in range(PHENOTYPES)])
    noise_nt = SATISFACTION_SD * random.standard_normal((patients, treatments))
    own_nt, everyone_n = satisfaction_kt[cluster_n] + noise_nt, np.arange(patients)
    treated_n = everyone_n < patients - held_out
    treatment_n = np.where(treated_n, random.integers(treatments, size=patients), -1)
    satisfaction_n = np.where(treated_n, own_nt[everyone_n, treatment_n].round(1), np.nan)

    people = [
        *map(Column.of, COVARIATES, (age_n, female_n, illnesses_n)),
        Column(name="treatment", kind="categorical", cells=treatment_n, texts=names),
        Column.of("satisfaction", satisfaction_n),
        Column.of("true_phenotype", cluster_n + 1),
        Column(name="true_best", kind="categorical", cells=own_nt.argmax(axis=1), texts=names),
    ]
    data = long_table(truth.pairs.design, answers, people)
    unit_p = truth.pairs.reach / 10 / truth.step_p
    return SimulatedStudy(
        design=truth.pairs.design,
        data=data.select(n for n in data.names if n not in ("block", "task_role", "repeats")),
        differences=truth.pairs.names,
        treatments=names,
        mean_kp=mean_kp * unit_p,
        sd_kp=np.outer(sd_k, unit_p),
        satisfaction_kt=satisfaction_kt,
        cluster_n=cluster_n,
        own_best_n=own_nt.argmax(axis=1),
        oracle_nk=special.softmax(logits_nk + logs_nk, axis=1),
    )


def _ratings(
    truth: TruePreferences,
    mean_kp: Floats,
    sd_k: Floats,
    cluster_n: Ints,
    random: np.random.Generator,
) -> tuple[SurveyAnswers, Floats]:
    """Patients get the blocks in turn. Also their ratings' log density in each phenotype (n, k)."""
    pairs, patients = truth.pairs, len(cluster_n)
    x_tp, unit = pairs.x_tp / truth.step_p, pairs.reach / 10
    deviations_np = sd_k[cluster_n, None] * random.standard_normal((patients, x_tp.shape[1]))
    beta_np, blocks = mean_kp[cluster_n] + deviations_np, pairs.block_t.max() + 1
    logs_nk, parts = np.zeros((patients, PHENOTYPES)), []
    for block in range(min(blocks, patients)):
        own_n, own_t = np.arange(block, patients, blocks), np.flatnonzero(pairs.block_t == block)
        y_nt = beta_np[own_n] @ x_tp[own_t].T + random.standard_normal((len(own_n), len(own_t)))
        recorded_nt = ((pairs.midpoint + unit * y_nt) / truth.resolution).round() * truth.resolution
        recorded_nt = recorded_nt.round(9).clip(*pairs.design.rating_scale)
        person_nt, task_nt = np.meshgrid(own_n, pairs.task_t[own_t], indexing="ij")
        parts.append((person_nt.ravel(), task_nt.ravel(), recorded_nt.ravel()))
        noise = 1 + (truth.resolution / unit) ** 2 / 12  # with the variance of rounding
        for k in range(PHENOTYPES):
            covariance_tt = sd_k[k] ** 2 * x_tp[own_t] @ x_tp[own_t].T + noise * np.eye(len(own_t))
            gap_nt = (recorded_nt - pairs.midpoint) / unit - x_tp[own_t] @ mean_kp[k]
            distance_n = (gap_nt @ np.linalg.inv(covariance_tt) * gap_nt).sum(axis=1)
            logs_nk[own_n, k] = -(distance_n + np.linalg.slogdet(covariance_tt)[1]) / 2
    person_a, task_a, rating_a = map(np.concatenate, zip(*parts, strict=True))
    order_a, ids = np.argsort(person_a, kind="stable"), Column.of("", np.arange(patients) + 1)
    return SurveyAnswers(ids, person_a[order_a], task_a[order_a], rating_a[order_a]), logs_nk
