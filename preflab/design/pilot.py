"""Priors from a model that was fitted to a pilot survey."""

from collections.abc import Sequence

import numpy as np

from preflab.choice.data.coding import Coding, Factor
from preflab.choice.population import ChoiceFit
from preflab.core.dataset import fold
from preflab.core.design import Design
from preflab.core.problem import quoted, refuse
from preflab.core.record import Floats
from preflab.core.result import View
from preflab.design.information import DesignModel, Term
from preflab.design.plan import ALTERNATIVE, OPT_OUT, Plan, Prior


def pilot_priors(design: Design, plan: Plan, fit: ChoiceFit, name: str) -> tuple[Plan, list[str]]:
    """The plan with the pilot's estimates and standard errors as a Bayesian prior, and the
    coefficients that the pilot has nothing for. Attributes and levels are matched by name.

    Each prior is a difference in the pilot's utility, so its coding and reference do not matter.
    Classes are averaged by their shares.
    """
    population, model = fit.population(View()), DesignModel(design, plan)
    coding, size = population.coding, len(population.distributions)
    contrasts = {term: _contrast(coding, design, term) for term in model.terms}
    found = {term: row for term, row in contrasts.items() if row is not None}
    priors = []
    if found:
        weights_q = np.nan_to_num(population.shares.values, nan=1 / len(population.names))
        rows_mk = np.array(list(found.values())).reshape(-1, size)
        estimates = population.means.linear(np.kron(weights_q, rows_mk))
        for term, mean, sd in zip(found, estimates.values, estimates.se, strict=True):
            if np.isfinite(mean) and np.isfinite(sd):
                priors.append(
                    Prior(term=term.key, mean=float(f"{mean:.4g}"), sd=float(f"{sd:.3g}"))
                )
    if not priors:
        raise refuse(
            f"'{name}' has no estimate for any attribute of this design.",
            "Priors",
            f"Give the attributes and levels the names that they have there: "
            f"{quoted(coding.factors[index].title for index in coding.attributes)}.",
        )
    given = {prior.term for prior in priors}
    kept = [prior for prior in plan.priors if prior.term not in given]
    plan = plan.replace(prior="bayesian", priors=(*kept, *priors), prior_source=name)
    return plan, [term.label for term in model.terms if term.key not in given]


def _find(coding: Coding, name: str) -> int | None:
    named = (n for n, f in enumerate(coding.factors) if fold(name) in (fold(f.name), fold(f.title)))
    return next(named, None)


def _columns(factor: Factor, level: str) -> Floats | None:
    """A factor's full columns at a level, or at an amount of 1 if `level` is empty."""
    if not level:
        return None if factor.levels else np.ones(1)
    own_f = np.array([fold(text) == fold(level) for text in factor.levels], dtype=float)
    return own_f if own_f.any() else None


def _row(coding: Coding, parts: Sequence[Floats]) -> Floats:
    full = [parts[t[0]] if len(t) == 1 else np.kron(parts[t[0]], parts[t[1]]) for t in coding.terms]
    return np.concatenate(full) @ coding.contrasts()


def _contrast(coding: Coding, design: Design, term: Term) -> Floats | None:
    """Weights on the pilot's coefficients that give this term's, or None if it has no such."""
    nothing = [np.array(f.average) * (f.role == "person") for f in coding.factors]
    base = list(nothing)  # the design's reference profile: first levels, and amounts of zero
    firsts = [(a.name, a.levels[0]) for a in design.attributes if a.values is None]
    for first in firsts + ([(ALTERNATIVE, design.alternatives[0])] if design.labelled else []):
        index, first_f = _locate(coding, design, *first)
        if index is not None and first_f is not None:
            base[index] = first_f
    changes: list[tuple[int, Floats]] = []
    for name, level in zip(term.key[::2], term.key[1::2], strict=True):
        index, own_f = _locate(coding, design, name, level)
        if index is None or own_f is None or (name and level and not base[index].any()):
            return None
        changes.append((index, own_f))

    def utility(start: Sequence[Floats], *applied: tuple[int, Floats]) -> Floats:
        return _row(coding, [dict(applied).get(n, part) for n, part in enumerate(start)])

    if len(changes) == 2:
        one, two = changes
        return utility(base, one, two) - utility(base, one) - utility(base, two) + utility(base)
    return utility(nothing if term.key == OPT_OUT else base, *changes) - utility(base)


def _locate(
    coding: Coding, design: Design, name: str, level: str
) -> tuple[int | None, Floats | None]:
    if name == ALTERNATIVE and not (level and design.labelled):
        name, level = ("Status quo" if level else "Opt-out"), ""
    index = _find(coding, name or "Alternative")
    return index, None if index is None else _columns(coding.factors[index], level)
