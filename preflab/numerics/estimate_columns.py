"""The usual table columns for a set of estimates."""

from collections.abc import Sequence

import numpy as np

from preflab.core.record import Bools, Floats
from preflab.core.table import Field, Style
from preflab.numerics.inference import Estimates


def interval_fields(low: Floats, high: Floats, style: Style = "number") -> list[Field]:
    return [
        Field("low", "Lower", low, style, span="95% CI"),
        Field("high", "Upper", high, style, span="95% CI"),
    ]


def prior_fields(on_prior: Bools) -> list[Field]:
    """A column that marks the rows that rest on a weak prior, if any does."""
    marks = ["Rests on the prior" if marked else "" for marked in on_prior]
    return [Field("prior", "Note", marks, "text")] if on_prior.any() else []


def estimate_fields(parts: Sequence[Estimates], title: str = "Estimate") -> list[Field]:
    """Estimate, SE, interval and p for the parts, one under another."""
    values, se, low, high, p = np.hstack(
        [[part.values, part.se, *part.interval(), part.p_values] for part in parts]
    )
    return [
        Field("estimate", title, values),
        Field("se", "SE", se),
        *interval_fields(low, high),
        Field("p", "p", p, "p"),
        *prior_fields(np.hstack([part.on_prior for part in parts])),
    ]


def wald_fields(tests: Sequence[tuple[float, int, float]], key: str, span: str = "") -> list[Field]:
    return [
        Field(f"{key}_wald", "Wald χ²", [test[0] for test in tests], digits=2, span=span),
        Field(f"{key}_df", "df", [test[1] for test in tests], "integer", span=span),
        Field(f"{key}_p", "p", [test[2] for test in tests], "p", span=span),
    ]
