"""What simulated patients want: in the paper's anticoagulant survey, or in the user's own.

The anticoagulants' attributes and levels are Table 1 of Shaoibi, Neelon and Lenert (2020). The
article gives no true parameters, so those are ours. Axes: k phenotypes, p columns, l levels.
"""

from dataclasses import dataclass

import numpy as np

from preflab.core.design import Attribute, Design, Task
from preflab.core.problem import Note, info, quoted, refuse
from preflab.core.record import Floats, Ints
from preflab.numerics.inference import dependent_sets
from preflab.recommender.rated_pairs import CodedAttribute, RatedPairs
from preflab.surveys.task_cards import RatingScale

PHENOTYPES = 3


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
_USUAL_WEIGHT, _OWN_CONCERN, _OTHERS_CONCERN = 0.65, 0.55, -0.3
_MOST_TYPICAL_RATING = 3.0


@dataclass(frozen=True)
class TruePreferences:
    """Per step of each column, on a scale from -10 to 10 whose noise has SD 1."""

    pairs: RatedPairs
    step_p: Floats
    centre_p: Floats
    offsets_kp: Floats  # of the phenotypes from the centre, at a separation of 1
    resolution: float  # of a recorded rating, on the design's scale


def _informative_pairs(tasks: int) -> Ints:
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
    return np.asarray(pairs_ijp[best_t])


def _balanced_pairs(tasks: int) -> Ints:
    """Of 5,000 sets that show each level equally often, the one that best compares the levels."""
    random, sizes = np.random.default_rng(tasks), [len(own.levels) for own in _ATTRIBUTES]
    even_sip = np.tile(np.arange(2 * tasks)[:, None] % sizes, (5000, 1, 1))
    sets_stjp = random.permuted(even_sip, axis=1).reshape(-1, tasks, 2, len(sizes))
    x_stp = sets_stjp[:, :, 1] - sets_stjp[:, :, 0]
    sets_stjp = sets_stjp[((x_stp > 0).any(axis=2) & (x_stp < 0).any(axis=2)).all(axis=1)]
    scores_s = np.ones(len(sets_stjp))
    for p, size in enumerate(sizes):  # each level against the first, one attribute at a time
        x_stl = np.diff(np.eye(size)[sets_stjp[..., p]], axis=2)[:, :, 0, 1:]
        scores_s *= np.linalg.det(x_stl.mT @ x_stl)
    x_stp = sets_stjp[:, :, 1] - sets_stjp[:, :, 0]
    return np.asarray(sets_stjp[(scores_s * np.linalg.det(x_stp.mT @ x_stp)).argmax()])


def _anticoagulant_design(pairs_tjp: Ints) -> Design:
    return Design(
        title="Anticoagulant survey",
        kind="rating",
        question="Which anticoagulant would you prefer, and how strongly?",
        attributes=_ATTRIBUTES,
        alternatives=("Anticoagulant A", "Anticoagulant B"),
        rating_scale=(-10, 10),
        tasks=tuple(Task(levels=levels) for levels in pairs_tjp.tolist()),
    )


def anticoagulant_preferences(tasks: int, balanced: bool = False) -> TruePreferences:
    pairs_tjp = _balanced_pairs(tasks) if balanced else _informative_pairs(tasks)
    pairs = RatedPairs.of(_anticoagulant_design(pairs_tjp))
    return TruePreferences(pairs, _STEP_P, _CENTRE_P, _OFFSETS_KP, resolution=0.01)


def preferences_for(design: Design) -> TruePreferences:
    """The attributes are dealt in turn to the phenotypes, each of which minds its own the most."""
    pairs = RatedPairs.of(design)
    if len(pairs.attributes) < 2:
        raise refuse(
            "With one attribute, patients have nothing to trade.", design.title, "Add another."
        )
    for group in dependent_sets(pairs.x_tp.T @ pairs.x_tp):
        raise refuse(
            f"The design cannot show the weight of {quoted(pairs.names[p] for p in group)}.",
            design.title,
            "Build it with more tasks.",
        )
    step_p, liking_p = np.hstack([_steps_and_liking(coded) for coded in pairs.attributes])
    owner_p = np.repeat(np.arange(len(pairs.attributes)), [len(c.names) for c in pairs.attributes])
    is_own_kp = owner_p % PHENOTYPES == np.arange(PHENOTYPES)[:, None]
    # Longer steps where many attributes differ at once, or ratings would crowd the scale's ends.
    typical = _USUAL_WEIGHT * np.sqrt(np.mean((pairs.x_tp / step_p @ liking_p) ** 2))
    return TruePreferences(
        pairs,
        step_p * max(1, typical / _MOST_TYPICAL_RATING),
        _USUAL_WEIGHT * liking_p,
        np.where(is_own_kp, _OWN_CONCERN, _OTHERS_CONCERN) * liking_p,
        resolution=RatingScale.of(design).step,
    )


def assumed_directions(design: Design | None) -> list[Note]:
    """An imported design marks no better end, so simulated patients may shun a benefit."""
    attributes = design.attributes if design else ()
    if not (unmarked := [own.name for own in attributes if own.best_level is None]):
        return []
    text = (
        f"Simulated patients tend to prefer the first level of {quoted(unmarked)}. To change that, "
        "set Better end in the design, at Attributes."
    )
    return [info(text)]


def _steps_and_liking(coded: CodedAttribute) -> Floats:
    """(2, p). An attribute spans two steps, or one if it has two levels. Unless its best level is
    known, its first is taken as the best."""
    count = len(coded.attribute.levels)
    steps, towards_last = min(count - 1, 2), 1 if coded.attribute.best_level == "last" else -1
    if coded.attribute.values is None:
        return np.array([np.ones(count - 1), towards_last * np.linspace(0, steps, count)[1:]])
    amount_l = coded.levels_lp[:, 0]
    return np.array([[np.ptp(amount_l) / steps], [towards_last * np.sign(amount_l[-1])]])
