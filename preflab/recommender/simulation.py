"""A simulated study like the paper's: anticoagulants after hip or knee replacement.

The attributes and levels are its Table 1. The article gives no true parameters, so those are ours.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preflab.core.dataset import Column, Dataset
from preflab.core.design import Attribute, Design, Task
from preflab.core.record import Floats, Ints
from preflab.surveys.long_table import SurveyAnswers, long_table

TREATMENTS = ("Aspirin", "Rivaroxaban", "Warfarin")
COVARIATES = ("age", "female", "comorbidities")
SATISFACTION_SD = 8.0


def _risk(name: str, *values: float, unit: str = "%") -> Attribute:
    return Attribute(
        name=name,
        levels=tuple(f"{v:g}" for v in values),
        values=values,
        unit=unit,
        best_level="first",
    )


_ATTRIBUTES = (
    _risk("Pulmonary embolism", 0, 1, 2),
    _risk("Deep vein thrombosis", 0, 5, 10),
    _risk("Minor bleeding", 0, 5, 10),
    _risk("Major bleeding", 0, 2, 5),
    _risk("Copay", 0, 200, unit="USD"),
    Attribute(name="Blood tests", levels=("Not needed", "Routine"), best_level="first"),
)
DIFFERENCES = (*(attribute.name for attribute in _ATTRIBUTES[:-1]), "Blood tests: Routine")
_STEP_P = np.array([1, 5, 5, 2.5, 200, 1])  # about one level of each attribute
_CENTRE_P = np.array([-0.9, -0.6, -0.45, -0.8, -0.6, -0.45])
# Wary of bleeding, of clots, and of cost and bother.
_OFFSETS_KP = np.array(
    [
        [0.5, 0.4, -0.45, -0.6, 0.15, 0.2],
        [-0.6, -0.45, 0.25, 0.35, 0.4, 0.2],
        [0.1, 0.05, 0.2, 0.25, -0.55, -0.4],
    ]
)
_SPREAD_K = np.array([0.32, 0.35, 0.38])
_GAMMA_KV = np.array([[0, 0, 0, 0], [-0.1, -0.5, -0.4, 0.3], [-0.2, -0.6, 0.4, -0.4]])


def anticoagulant_design(tasks: int = 10) -> Design:
    """The most informative of 2,000 random sets of pairs, each pair a trade-off."""
    random = np.random.default_rng(tasks)
    sizes_p = np.array([len(attribute.levels) for attribute in _ATTRIBUTES])
    pairs_ijp = random.integers(sizes_p, size=(5000, 2, len(sizes_p)))
    x_ip = pairs_ijp[:, 1] - pairs_ijp[:, 0]
    usable = np.flatnonzero(
        (x_ip > 0).any(axis=1) & (x_ip < 0).any(axis=1) & ((x_ip != 0).sum(axis=1) <= 4)
    )
    sets_st = random.choice(usable, (2000, tasks))
    best_t = sets_st[np.linalg.det(x_ip[sets_st].mT @ x_ip[sets_st]).argmax()]
    return Design(
        title="Anticoagulant survey",
        kind="rating",
        question="Which anticoagulant would you prefer, and how strongly?",
        attributes=_ATTRIBUTES,
        alternatives=("Anticoagulant A", "Anticoagulant B"),
        rating_scale=(-10, 10),
        tasks=tuple(Task(levels=levels) for levels in pairs_ijp[best_t].tolist()),
    )


@dataclass(frozen=True)
class SimulatedStudy:
    design: Design
    data: Dataset
    mean_kp: Floats  # in the attributes' units
    satisfaction_kt: Floats
    cluster_n: Ints
    oracle_nk: Floats  # membership by the true parameters, from ratings and covariates


def simulate_study(
    patients: int = 500,
    held_out: int = 50,
    separation: float = 1.0,
    effect: float = 0.46,
    tasks: int = 10,
    seed: int = 1,
) -> SimulatedStudy:
    """`effect` is the share of the variance in a phenotype's satisfaction due to treatment."""
    random, design = np.random.default_rng(seed), anticoagulant_design(tasks)
    every_t = np.arange(tasks)
    one = long_table(design, SurveyAnswers([""], every_t * 0, every_t, every_t * 0.0))
    x_tp = np.column_stack([one.numbers(name) for name in DIFFERENCES]) / _STEP_P
    age_n = random.normal(67, 9, patients).round()
    female_n, illnesses_n = random.random(patients) < 0.55, random.poisson(2, patients)
    z_nv = np.column_stack([np.ones(patients), (age_n - 67) / 9, female_n, (illnesses_n - 2) / 1.4])
    logits_nk = z_nv @ _GAMMA_KV.T
    cluster_n = (logits_nk + random.gumbel(size=logits_nk.shape)).argmax(axis=1)
    mean_kp = _CENTRE_P + separation * _OFFSETS_KP
    beta_np = mean_kp[cluster_n] + _SPREAD_K[cluster_n, None] * random.standard_normal(
        (patients, 6)
    )
    y_nt = (beta_np @ x_tp.T + random.standard_normal((patients, tasks))).round(2).clip(-10, 10)

    # Three equally spaced means have the variance 2/3 of their gap squared.
    gap = SATISFACTION_SD * np.sqrt(1.5 * effect / (1 - effect))
    satisfaction_kt = 60 + gap * np.array([np.roll([1, 0, -1], k) for k in range(3)])
    own_nt = satisfaction_kt[cluster_n] + SATISFACTION_SD * random.standard_normal((patients, 3))
    treatment_n = np.where(
        np.arange(patients) < patients - held_out, random.integers(3, size=patients), -1
    )
    satisfaction_n = np.where(
        treatment_n >= 0, own_nt[np.arange(patients), treatment_n].round(1), np.nan
    )

    for k in range(3):
        covariance_tt = _SPREAD_K[k] ** 2 * x_tp @ x_tp.T + np.eye(tasks)
        gap_nt = y_nt - x_tp @ mean_kp[k]
        distance_n = (gap_nt @ np.linalg.inv(covariance_tt) * gap_nt).sum(axis=1)
        logits_nk[:, k] -= (distance_n + np.linalg.slogdet(covariance_tt)[1]) / 2
    people = [
        *map(Column.of, COVARIATES, (age_n, female_n, illnesses_n)),
        Column(name="treatment", kind="categorical", cells=treatment_n, texts=TREATMENTS),
        Column.of("satisfaction", satisfaction_n),
        Column.of("true_phenotype", cluster_n + 1),
        Column(name="true_best", kind="categorical", cells=own_nt.argmax(axis=1), texts=TREATMENTS),
    ]
    person_a, task_a = np.indices(y_nt.shape).reshape(2, -1)
    answers = SurveyAnswers(Column.of("", np.arange(patients) + 1), person_a, task_a, y_nt.ravel())
    data = long_table(design, answers, people)
    data = data.select(name for name in data.names if name not in ("block", "task_role", "repeats"))
    oracle_nk = special.softmax(logits_nk, axis=1)
    return SimulatedStudy(design, data, mean_kp / _STEP_P, satisfaction_kt, cluster_n, oracle_nk)
