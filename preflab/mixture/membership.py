"""The multinomial logit that gives each person's prior class probabilities.

Axes: n people, c columns (a constant, then the covariates), q classes, s starts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from preflab.core.problem import quoted, refuse
from preflab.core.record import Floats, Ints, Record
from preflab.numerics.inference import dependent_columns, whitening

YES_AGAINST_NO = "Yes (1) against no (0)"


class CovariateTerm(Record):
    variable: str
    level: str = ""
    reference: str = ""
    yes_no: bool = False  # a number that is only ever 0 or 1

    @property
    def name(self) -> str:
        return f"{self.variable}_{self.level}" if self.level else self.variable

    @property
    def label(self) -> str:
        if self.yes_no:
            return YES_AGAINST_NO
        return f"{self.level} (against {self.reference})" if self.level else "Per unit"


@dataclass(frozen=True)
class Membership:
    terms: tuple[CovariateTerm, ...]  # the columns after the constant
    scaled_nc: Floats  # uncorrelated, with unit variance
    to_natural_cc: Floats  # turns coefficients of `scaled_nc` into those of the user's columns

    @staticmethod
    def of(people: int, variables: Mapping[str, tuple[Floats, tuple[str, ...]]]) -> "Membership":
        """From each covariate's complete values and, if it is categorical, its levels."""
        terms, columns = [], []
        for name, (values_n, levels) in variables.items():
            distinct = np.unique(values_n)
            if len(distinct) < 2:
                raise refuse(
                    f"'{name}' is the same for every respondent, so it cannot predict their class.",
                    f"Column '{name}'",
                    "Remove it from the membership covariates.",
                )
            if not levels:
                terms.append(CovariateTerm(variable=name, yes_no=distinct.tolist() == [0, 1]))
                columns.append(values_n)
                continue
            for code in distinct[1:]:
                level, reference = levels[int(code)], levels[int(distinct[0])]
                terms.append(CovariateTerm(variable=name, level=level, reference=reference))
                columns.append((values_n == code).astype(float))
        z_nc = np.column_stack([np.ones(people), *columns])
        centring_cc = np.eye(z_nc.shape[1])
        centring_cc[0, 1:] = -z_nc[:, 1:].mean(axis=0)
        z_nc = z_nc @ centring_cc
        for dependent in dependent_columns(z_nc):
            raise refuse(
                f"The covariates {quoted(terms[c - 1].name for c in dependent if c)} overlap "
                "completely: one of them follows from the others.",
                "Membership covariates",
                "Remove one of them.",
            )
        scaling_cc = whitening(z_nc.T @ z_nc / people)
        return Membership(tuple(terms), z_nc @ scaling_cc, centring_cc @ scaling_cc)

    def class_units(self, gamma_sp: Floats) -> Floats:
        """(s, q): a class's standard errors, as multiples of those in classes of equal size."""
        gamma_sqc = gamma_sp.reshape(
            len(gamma_sp), gamma_sp.shape[1] // len(self._typical_c), len(self._typical_c)
        )
        odds_sq = np.zeros((len(gamma_sp), gamma_sqc.shape[1] + 1))
        odds_sq[:, 1:] = gamma_sqc @ self._typical_c
        return np.asarray((odds_sq.shape[1] * special.softmax(odds_sq, axis=1) + 0.01) ** -0.5)

    @cached_property
    def _typical_c(self) -> Floats:
        return np.asarray(self.scaled_nc.mean(axis=0))


def softmax_in_place(logs_nqs: Floats) -> Floats:
    """Turn logs into probabilities over the classes, and return the log of their sum (n, s)."""
    top_ns = logs_nqs.max(axis=1)
    logs_nqs -= top_ns[:, None]
    # Subnormal numbers are slow, and so small a probability is none.
    np.maximum(logs_nqs, -200 if logs_nqs.itemsize == 8 else -30, out=logs_nqs)
    np.exp(logs_nqs, out=logs_nqs)
    total_ns = logs_nqs.sum(axis=1)
    logs_nqs /= total_ns[:, None]
    return top_ns + np.log(total_ns)


def priors(z_nc: Floats, gamma_cqs: Floats) -> tuple[Floats, Floats]:
    """Prior class probabilities and their logs, (n, q, s); n is 1 if there are no covariates."""
    rows_nc = z_nc if z_nc.shape[1] > 1 else z_nc[:1]
    logs_nqs = (rows_nc @ gamma_cqs.reshape(len(gamma_cqs), -1)).reshape(-1, *gamma_cqs.shape[1:])
    prior_nqs = logs_nqs.copy()
    logs_nqs -= softmax_in_place(prior_nqs)[:, None]
    return prior_nqs, logs_nqs


def draw_classes(membership: Membership, gamma_g: Floats, random: np.random.Generator) -> Ints:
    """A class for each person, from the log odds of classes 2 onwards."""
    z_nc = membership.scaled_nc
    gamma_qc = np.append(np.zeros(z_nc.shape[1]), gamma_g).reshape(-1, z_nc.shape[1])
    return (z_nc @ gamma_qc.T + random.gumbel(size=(len(z_nc), len(gamma_qc)))).argmax(axis=1)
