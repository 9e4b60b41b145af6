"""Classes whose choices hardly follow the attributes, as when people answer at random."""

import numpy as np

from preflab.choice.data.prepare import ChoiceSample
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.mixture.fit_warnings import Fault

REMARK = (
    "No clear preferences. These people's choices hardly follow the attributes, as when answers "
    "are given at random. Look at them under Response quality."
)
# A class is made of the people who fit it best, which flatters its test.
_CLEAR = 0.01
# The variance of utility within a task. At this the better of two options is picked about 7 times
# in 10, so a small class with strong but uncertain weights is not taken for an aimless one.
_FAINT = 0.25
_POINTS = 256


def aimless_classes(sample: ChoiceSample, mixing: FittedMixing) -> list[int]:
    if mixing.classes == 1:
        return []
    coding = sample.coding
    terms = (coding.terms[column.term] for column in coding.columns() if column.free)
    own_k = np.flatnonzero([not set(term).isdisjoint(coding.attributes) for term in terms])
    contrasts_fk = coding.contrasts()
    products_kk = contrasts_fk[:, own_k].T @ sample.products_ff @ contrasts_fk[:, own_k]

    def is_aimless(q: int) -> bool:
        own = mixing.means.pick(q * contrasts_fk.shape[1] + own_k)
        variance = float(own.point_p @ products_kk @ own.point_p)
        if mixing.integration:  # weights that average zero may still matter to each person
            people = mixing.points(None, _POINTS, 0).of_class(q)
            beta_mk = people.beta_mk[:, own_k]
            variance = float(people.weights_m @ ((beta_mk @ products_kk) * beta_mk).sum(axis=1))
        return variance < _FAINT and own.joint_test().p > _CLEAR

    return [q for q in range(mixing.classes) if q not in mixing.non_traders and is_aimless(q)]


def aimless_fault(name: str) -> Fault:
    return Fault(
        "no clear preferences",
        f"{name} shows no clear preferences: its weights are small and cannot be told from zero, "
        "as when people answer at random. Its importances and trade-offs mean nothing. Look at "
        "its members under Response quality, and consider refitting without them.",
    )
