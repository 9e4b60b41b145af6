"""Studies of two phenotypes in which severity lowers satisfaction and may guide treatment."""

import numpy as np
from scipy.special import expit

from preflab.core.dataset import Dataset
from tests.support import run_analysis

PAIRS = np.random.default_rng(0).integers(-1, 2, (12, 3)) * 1.0
MEANS = np.array([[2.0, -1, 0.5], [-0.5, 1.5, 2]])
ROLES = {
    "respondent": "id",
    "rating": "rating",
    "differences": ("x0", "x1", "x2"),
    "covariates": ("severity",),
}


def columns(people=300, seed=1, leads=(0.5, 0.5), steering=1.5, unequal_noise=0.0):
    """B beats A by `leads` in the two phenotypes; sicker patients get B by `steering` log odds."""
    random = np.random.default_rng(seed)
    phenotype, sickness = random.integers(2, size=people), random.normal(size=people)
    had_b = random.random(people) < expit(steering * sickness)
    satisfaction = 6 + np.array(leads)[phenotype] * had_b - 1.5 * sickness
    satisfaction += 0.7 * random.normal(size=people)
    noise = random.lognormal(0, unequal_noise, (people, 1)) * random.normal(size=(people, 12))
    ratings = random.normal(MEANS[phenotype], 0.4) @ PAIRS.T + noise
    own = {
        "id": np.arange(people),
        "severity": 50 + 10 * sickness,
        "treatment": np.where(had_b, "B", "A"),
        "satisfaction": satisfaction,
    }
    pairs = {f"x{p}": np.tile(PAIRS[:, p], people) for p in range(3)}
    return {name: v.repeat(12) for name, v in own.items()} | pairs | {"rating": ratings.ravel()}


def fitted(given, **settings):
    usual = {"treatment": "treatment", "satisfaction": "satisfaction", "clusters": [2]}
    quick = {"iterations": 400, "chains": 2}
    return run_analysis("recommender", Dataset.of(given), **ROLES | usual | quick | settings)


def advised(run, given):
    return run_analysis(
        "recommender-new-patients", {"fit": run.fit, "data": Dataset.of(given)}, **ROLES
    )
