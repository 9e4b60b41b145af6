"""Terms that follow from one another, found at any scale. Axes: n rows, k terms."""

from collections.abc import Iterator

import numpy as np

from preflab.core.problem import Note, counted, quoted, refuse, warning
from preflab.core.record import Floats
from preflab.mapping.data.terms import Terms

# Singular values of the standardised columns. Below the first, their cross-products cannot be
# inverted in double precision; the second is a variance inflation of some thousands.
_DEPENDENT, _NEARLY = 1e-5, 1e-2
_REMEDY = "Remove one of them: use a total or its items, not both."


def dependent_sets(x_nk: Floats, tolerance: float = _DEPENDENT) -> Iterator[list[int]]:
    """Each column that follows from earlier ones, after those. A constant one stands alone.

    The columns themselves are decomposed: cross-products would lose the last digit of a state's
    code beside its first.
    """
    varies_k = np.ptp(x_nk, axis=0) > 0
    centred_nk = x_nk - x_nk.mean(axis=0)
    r_kk = np.asarray(
        np.linalg.qr(centred_nk / np.where(varies_k, np.linalg.norm(centred_nk, axis=0), 1), "r")
    )
    kept: list[int] = []
    for column in range(x_nk.shape[1]):
        if not varies_k[column]:
            yield [column]
            continue
        _, sizes, axes = np.linalg.svd(r_kk[:, [*kept, column]], full_matrices=False)
        if sizes[-1] > tolerance:
            kept.append(column)
        else:
            involved_k = np.abs(axes[-1, :-1]) > max(10 * sizes[-1], 1e-9)
            yield [*(k for k, involved in zip(kept, involved_k, strict=True) if involved), column]


def check_rank(terms: Terms, x_nk: Floats) -> list[Note]:
    """Refuses terms that overlap completely, and points out predictors that all but do."""
    place = "The setting 'predictors'"
    if len(x_nk) < len(terms.mean) + 2:
        cause = f"{counted(len(x_nk), 'complete row')} are too few for {len(terms.mean)} terms."
        raise refuse(cause, place, "Use fewer predictors, or more patients.")

    def overlapping(columns: list[int], tolerance: float) -> Iterator[list[str]]:
        for dependent in dependent_sets(x_nk[:, columns], tolerance) if columns else ():
            yield [terms.terms[columns[k]].label for k in dependent]

    for columns in (terms.mean[1:], terms.membership[1:]):
        for labels in overlapping(list(columns), _DEPENDENT):
            cause = (
                f"The terms {quoted(labels)} overlap completely: one follows from the others."
                if len(labels) > 1
                else f"The term {quoted(labels)} is the same in every row."
            )
            raise refuse(cause, place, f"{_REMEDY} Merge rare levels.")
    # A square or a product is often close to its factors, and does no harm.
    plain = [k for k in terms.mean if len(terms.terms[k].factors) == 1]
    return [
        warning(
            f"{quoted(labels)} overlap almost completely, so their coefficients mean little. "
            f"{_REMEDY}"
        )
        for labels in overlapping(plain, _NEARLY)
    ]
