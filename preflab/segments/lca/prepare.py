"""Checked answers and measurements, ready for a latent class model.

Axes: n people, i items, v measurements.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.flow import FlowStep
from preflab.core.problem import Note, counted, refuse
from preflab.core.record import Floats, Ints, Record
from preflab.data.occasions import Occasions
from preflab.mixture.membership import Membership
from preflab.mixture.spec import check_classes
from preflab.segments.lca.indicators import Item, Layout
from preflab.segments.lca.measurements import Measurement

MOST_PROBABILITIES = 1500
_MOST_CELLS = 40_000_000  # people × categories, of which a fit holds four copies


class AnswerSample(Record):
    """What a report needs to know of the data."""

    items: tuple[Item, ...]  # with only the categories that occur
    ids: tuple[str, ...]
    weights_n: Floats | None  # None if they are all equal
    flow: tuple[FlowStep, ...]
    answered_i: Ints
    digest: str
    by_row: bool = False  # the ids are row numbers
    columns: tuple[str, ...] = ()  # of the data, where the items are columns
    counted_by: str = ""  # the column that said how many people a row stands for
    measurements: tuple[Measurement, ...] = ()
    equal_variances: bool = True  # of a measurement, in all the classes
    occasions: Occasions = Occasions()


@dataclass(frozen=True)
class AnswerData:
    sample: AnswerSample
    codes_ni: Ints  # category numbers, -1 for no answer
    values_nv: Floats  # NaN where a measurement is missing
    weights_n: Floats
    membership: Membership
    notes: tuple[Note, ...]


def encode_answers(
    items: Sequence[Item],
    codes_ni: Ints,
    ids: Sequence[str],
    weights_n: Floats,
    covariates: Mapping[str, tuple[Floats, tuple[str, ...]]],
    flow: Sequence[FlowStep],
    notes: Sequence[Note],
    measured: Sequence[tuple[Measurement, Floats]] = (),
) -> AnswerData:
    """Every item must have an answer. Categories that nobody picked are dropped."""
    kept, codes_ni = [], codes_ni.copy()
    for item, codes_n in zip(items, codes_ni.T, strict=True):
        used = np.bincount(codes_n + 1, minlength=len(item.categories) + 1)[1:] > 0
        codes_n[:] = np.append(np.cumsum(used) - 1, -1)[codes_n]
        names = tuple(name for name, seen in zip(item.categories, used, strict=True) if seen)
        kept.append(item.replace(categories=names))
    weights_n = weights_n / weights_n.mean()
    # Neither the order of the people nor that of the items bears on the likelihood.
    order_i = sorted(range(len(kept)), key=lambda index: kept[index].name)
    values_nv = np.reshape([values_n for _, values_n in measured], (-1, len(ids))).T
    by_name_nv = values_nv[:, np.argsort([own.name for own, _ in measured])]
    order_n = np.lexsort([weights_n, *by_name_nv.T, *codes_ni.T[order_i]])
    content = codes_ni[order_n][:, order_i].tobytes() + weights_n[order_n].round(9).tobytes()
    content += by_name_nv[order_n].tobytes()
    sample = AnswerSample(
        items=tuple(kept),
        ids=tuple(ids),
        weights_n=weights_n if np.ptp(weights_n) > 1e-9 else None,
        flow=tuple(flow),
        answered_i=(codes_ni >= 0).sum(axis=0),
        digest=hashlib.sha256(content).hexdigest()[:24],
        measurements=tuple(own for own, _ in measured),
    )
    membership = Membership.of(len(ids), covariates)
    return AnswerData(sample, codes_ni, values_nv, weights_n, membership, (*notes,))


def check_size(data: AnswerData, classes: Sequence[int], remedy: str) -> None:
    people, width = len(data.codes_ni), Layout.of(data.sample.items).width
    width += 2 * len(data.sample.measurements)
    check_classes(classes, people)
    size = max(classes) * (width + len(data.membership.terms))
    if size > MOST_PROBABILITIES:
        raise refuse(
            f"{counted(max(classes), 'class needs', 'classes need')} {size:,} probabilities; the "
            f"limit is {MOST_PROBABILITIES:,}.",
            "The setting 'classes'",
            remedy,
        )
    if people * width > _MOST_CELLS:
        raise refuse(
            f"With {width:,} categories in all, the limit is {_MOST_CELLS // width:,} respondents.",
            "The data",
            "Use fewer items, or a sample of the respondents.",
        )
