"""When one fitted model is a special case of another, so that a likelihood-ratio test is valid."""

from collections.abc import Mapping
from typing import Any

from preflab.study.run import Run

# Settings that add or remove terms, and those that leave the model as it is.
_TERMS = {"numeric", "categorical", "interactions", "covariates", "constants"}
_HARMLESS = {"seed", "starts", "classes", "standard_errors", "reference", "coding", "draws"}


def nested(small: Run, large: Run) -> bool:
    """Judged from the settings of two logit models of the same data; when in doubt, no."""
    less, more = dict(small.spec), dict(large.spec)
    if small.sources != large.sources or not less.keys() & more.keys() >= {
        "numeric",
        "categorical",
    }:
        return False
    if small.analysis != large.analysis or less.get("weights"):
        return False
    if any(less[key] != more[key] for key in less.keys() - _TERMS - _HARMLESS):
        return False
    # With interactions, the coding can be part of the model.
    moved = set(less["numeric"]) & set(more["categorical"])
    recoded = any(less.get(key) != more.get(key) for key in ("reference", "coding"))
    if (less["interactions"] and (moved or recoded)) or (moved and less.get("random")):
        return False
    return (
        # A straight line through an attribute's levels is a special case of free levels.
        set(less["numeric"]) <= {*more["numeric"], *more["categorical"]}
        and set(less["categorical"]) <= set(more["categorical"])
        and set(map(frozenset, less["interactions"])) <= set(map(frozenset, more["interactions"]))
        and set(less.get("covariates", ())) <= set(more.get("covariates", ()))
        and less["constants"] <= more["constants"]
    )


def likelihood_ratio(
    small: Mapping[str, Any], large: Mapping[str, Any]
) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p, from two rows of `fit` tables."""
    from scipy.special import chdtrc  # kept off the window's start-up

    statistic = 2 * (large["log_likelihood"] - small["log_likelihood"])
    freedom = large["parameters"] - small["parameters"]
    # A larger model that fits worse is at a local optimum, and has no test.
    return (
        statistic,
        freedom,
        float(chdtrc(freedom, max(statistic, 0))) if statistic > -1e-6 else float("nan"),
    )
