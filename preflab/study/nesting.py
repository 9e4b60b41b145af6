"""When one fitted model is a special case of another, so that a likelihood-ratio test is valid."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from preflab.core.result import View
from preflab.study.run import Run

# Settings that add or remove terms, and those that leave the model as it is.
_NO_TERMS: dict[str, Any] = {
    **dict.fromkeys(("numeric", "categorical", "interactions", "covariates"), ()),
    "constants": False,
}
_HARMLESS = {
    "seed",
    "starts",
    "classes",
    "standard_errors",
    "reference",
    "coding",
    "draws",
    "split_by",
    "set_aside",
    "compare_mixed",
}


def nested(small: Run, large: Run) -> bool:
    """Judged from two logit models of the same data; when in doubt, no."""
    less, more = _NO_TERMS | dict(small.spec), _NO_TERMS | dict(large.spec)
    if small.sources != large.sources or small.analysis != large.analysis or less.get("weights"):
        return False
    if any(less[key] != more[key] for key in less.keys() - _NO_TERMS.keys() - _HARMLESS):
        return False
    own, other = _as_fitted(small), _as_fitted(large)
    if own is None or other is None or own.random != other.random or own.opt_out > other.opt_out:
        return False
    # With interactions or random coefficients, the coding can be part of the model.
    moved = set(less["numeric"]) & set(more["categorical"])
    recoded = any(less.get(key) != more.get(key) for key in ("reference", "coding"))
    if (less["interactions"] and (moved or recoded)) or (own.random and recoded):
        return False
    return (
        # A straight line through an attribute's levels is a special case of free levels.
        set(less["numeric"]) <= {*more["numeric"], *more["categorical"]}
        and set(less["categorical"]) <= set(more["categorical"])
        and set(map(frozenset, less["interactions"])) <= set(map(frozenset, more["interactions"]))
        and set(less["covariates"]) <= set(more["covariates"])
        and less["constants"] <= more["constants"]
    )


class _Fitted(NamedTuple):
    """What the settings leave to PrefLab: the random coefficients, and recognising an opt-out."""

    random: set[str]
    opt_out: bool


def _as_fitted(run: Run) -> _Fitted | None:
    from preflab.choice.population import ChoiceFit  # kept off the window's start-up
    from preflab.simulator.scenario import is_opt_out

    if not isinstance(run.fit, ChoiceFit):
        return None
    coding, kinds = run.fit.sample.coding, run.fit.population(View()).distributions
    names = (column.name for column in coding.columns() if column.free)
    random = {name for name, kind in zip(names, kinds, strict=True) if kind != "fixed"}
    return _Fitted(random, any(map(is_opt_out, coding.factors)))


def likelihood_ratio(
    small: Mapping[str, Any], large: Mapping[str, Any]
) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p, from two rows of `fit` tables.

    With clustered errors the statistic is divided by the mean design effect of the added terms,
    if that is above 1: a person's answers are not independent.
    """
    from scipy.special import chdtrc  # kept off the window's start-up

    statistic = 2 * (large["log_likelihood"] - small["log_likelihood"])
    freedom = large["parameters"] - small["parameters"]
    if small.get("effective_parameters") and large.get("effective_parameters"):
        added = large["effective_parameters"] - small["effective_parameters"]
        statistic /= max(added / freedom, 1)
    # A larger model that fits worse is at a local optimum, and has no test.
    return (
        statistic,
        freedom,
        float(chdtrc(freedom, max(statistic, 0))) if statistic > -1e-6 else float("nan"),
    )
