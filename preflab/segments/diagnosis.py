"""What can be wrong with a fitted mixture, in the researcher's words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from preflab.core.problem import Note, counted, listing, quoted, warning
from preflab.numerics.inference import Estimates
from preflab.numerics.multistart import SAME_PEAK
from preflab.segments.solution import Solution

# A standard error of this many scaled units holds less information than a single answer.
_WEAK = 3.0


def diagnose(
    solution: Solution, names: Sequence[str], labels: Sequence[str], plain: Estimates
) -> list[str]:
    """Sentences on each fault. `plain` holds every class's coefficients, named by `labels`."""
    found = []
    many = solution.classes > 1
    fewer = ", or use fewer classes" if many else ""
    people_q = solution.posterior_nq.sum(axis=0)

    def terms(flags: np.ndarray) -> str:
        parts = [
            (
                "every term"
                if many and flags_k.all()
                else quoted(dict.fromkeys(np.array(labels)[flags_k]))
            )
            + (f" in {name}" if many else "")
            for name, flags_k in zip(names, flags.reshape(len(names), -1), strict=True)
            if flags_k.any()
        ]
        return "; ".join(parts)

    if not solution.at_peak:
        found.append(
            "The search stopped before it reached a peak, so these are not maximum-likelihood "
            f"estimates. Simplify the model{fewer}."
        )
    if (open_p := plain.undetermined).any():
        found.append(
            f"Perfect prediction: no finite estimate exists for {terms(open_p)}, because some "
            "level or option is always, or never, picked. They are left blank. Merge or remove "
            f"the levels concerned{fewer}."
            if solution.runaway
            else f"Singular Hessian: the data do not determine {terms(open_p)}. They are left "
            f"blank. Remove these terms{fewer}."
        )
    elif solution.singular:
        found.append(
            "Singular Hessian: the class shares or membership effects are not determined, as when "
            "two classes are alike or a class holds nobody from one group of a covariate. They "
            f"are left blank. Remove or merge the covariate's levels{fewer}."
        )
    if (weak_p := plain.se > _WEAK * np.sqrt(np.diag(plain.metric_pp))).any():
        found.append(
            f"Barely determined, and close to perfect prediction: {terms(weak_p)}. Their sizes "
            "and intervals mean little."
        )
    if many:
        if vanishing := [n for n, people in zip(names, people_q, strict=True) if people < 3]:
            found.append(
                f"Vanishing class: fewer than three people belong to {listing(vanishing)}. "
                "Use fewer classes."
            )
        least = min(max(len(labels) * 2, 10), max(0.05 * people_q.sum(), 10))
        small = [(n, size) for n, size in zip(names, people_q, strict=True) if 3 <= size < least]
        if small:
            sizes = listing([f"{name} (about {size:.0f} people)" for name, size in small])
            found.append(f"Small class: the estimates for {sizes} rest on few people.")
    if solution.search.reached_best == 1 and (many or solution.search.starts > 1):
        found.append(
            f"Only 1 of {counted(solution.search.starts, 'start')} reached this solution, so "
            "a better one may exist. Run again with more starts."
        )
    return found


def order_warnings(solutions: Sequence[Solution], margin: float = 0) -> list[Note]:
    """More classes can always fit at least as well, so a worse fit is a local optimum."""
    return [
        warning(
            f"{larger.name}: the fit is worse than with {smaller.name}, so it is a local optimum. "
            "Run again with more starts."
        )
        for smaller, larger in pairwise(solutions)
        if larger.log_likelihood < smaller.log_likelihood - max(SAME_PEAK, margin)
    ]
