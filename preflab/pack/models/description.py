"""What check.R is told of a result: its model in the data's own names, and its estimates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from preflab.data.occasions import Occasions
from preflab.mixture.membership import CovariateTerm
from preflab.mixture.solution import Solution

Fields = dict[str, Any]  # written as an R list, without those that are None

NOT_CONVERGED = "PrefLab reports no unique maximum"


@dataclass(frozen=True)
class Fitted:
    name: str
    log_likelihood: float
    estimates: Fields  # numbers only: R moves each in turn to see that it is at a maximum
    details: Fields = field(default_factory=dict)  # what else sets this fit apart from the others
    maximum_untested: str = ""  # the reason


@dataclass(frozen=True)
class Description:
    likelihood: str = ""  # the R function
    scripts: tuple[str, ...] = ()  # the files in `pack/r` that it needs
    model: Fields = field(default_factory=dict)
    fits: Sequence[Fitted] = ()
    unchecked: tuple[str, ...] = ()  # a sentence for each model that R cannot check
    inputs: tuple[str, ...] = ("data",)  # the data sets that R is given; by name, unless this one


def covariate_terms(terms: Iterable[CovariateTerm]) -> list[Fields] | None:
    return [{"column": term.variable, "level": term.level or None} for term in terms] or None


def why_no_maximum(solution: Solution) -> str:
    if solution.has_prior:
        return "the estimates are a posterior mode, under a weak prior"
    return "" if solution.converged else NOT_CONVERGED


def weighting(weights: str, counts: str) -> Fields:
    """A column of counts that was given as weights was used as counts alone."""
    return {"weights": weights if weights and weights != counts else None, "counts": counts or None}


def drawn_rows(occasions: Occasions) -> Fields:
    kept_r = occasions.kept_r
    return {"rows": None if kept_r is None else np.flatnonzero(kept_r) + 1}
