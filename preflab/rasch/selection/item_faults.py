"""What is wrong with each item, and the step that would deal with it."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from scipy import special

from preflab.core.problem import counted
from preflab.core.record import Record
from preflab.rasch.data.answers import Item
from preflab.rasch.fit_statistics.assessment import Assessment
from preflab.rasch.fit_statistics.error_rates import DIF_ALPHA, MISFIT_ALPHA
from preflab.rasch.model.item_changes import merge_step, score_labels
from preflab.rasch.spec import RaschSpec, Step

Kind = Literal["disordered", "narrow", "rare", "misfit", "chi-square", "dif"]
LABELS: dict[Kind, str] = {
    "disordered": "Disordered",
    "narrow": "Poorly spread",
    "rare": "Rare level",
    "misfit": "Misfit",
    "chi-square": "χ² misfit",
    "dif": "DIF",
}
DIF_TERMS = {"uniform": "Uniform", "non_uniform": "Non-uniform"}
CHI_SQUARE_ALPHA = 0.01
# In a large sample, one bad item makes slight departures of all the others significant.
LEAST_INFIT_DEPARTURE = 0.1
LEAST_GAMMA_DEPARTURE = 0.05


class Fault(Record):
    kind: Kind
    part: str
    size: float  # for ranking: a normal deviate for a test
    remedy: Step  # its reason describes the fault


def p_text(p: float) -> str:
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".", 1)


def number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def subtest_reason(r: float) -> str:
    return f"Local dependence (residual correlation {number(r)})."


def _deviate(p: float) -> float:
    return float(-special.ndtri(max(p, 1e-300) / 2))


def find_faults(
    assessment: Assessment, items: Sequence[Item], spec: RaschSpec
) -> tuple[Fault, ...]:
    """The worst of each kind come first."""
    named = {item.name: item for item in items}
    found: list[Fault] = []
    for i, part in enumerate(assessment.model.parts):
        found += level_faults(assessment, i, named[part.item], spec, part.scores)
        found += _misfit(assessment, i, spec)
        found += _differences(assessment, i, spec)
    return tuple(sorted(found, key=lambda f: (list(LABELS).index(f.kind), -round(f.size, 8))))


def level_faults(
    assessment: Assessment, i: int, item: Item, spec: RaschSpec, among: Collection[int]
) -> Iterator[Fault]:
    """The worst of each kind among these scores."""
    model = assessment.model
    part = model.parts[i]
    if part.top < 2 or part.members:  # dependence disorders a subtest's thresholds, harmlessly
        return
    counts_x, gaps_k = assessment.counts_ix[i, : part.top + 1], model.gaps_ik[i, : part.top - 1]
    labels = [f"'{label}'" for label in score_labels(item.levels, part.scores)]

    def fault(kind: Kind, score: int, size: float, reason: str) -> Fault:
        """The level joins whichever neighbour has fewer answers."""
        beside = [x for x in (score + 1, score - 1) if 0 <= x <= part.top]
        lower = min(score, min(beside, key=lambda x: counts_x[x]))
        step = merge_step(item, part.scores, lower).replace(reason=reason, guided=True)
        return Fault(kind=kind, part=part.name, size=size, remedy=step)

    inner = [(float(gaps_k[x - 1]), x) for x in among if 0 < x < part.top]
    gap, score = min(inner, default=(math.inf, 0))
    if gap < 0:
        low, high = model.thresholds_ik[i, score - 1 : score + 1]
        reason = (
            f"Disordered thresholds ({number(low)}, then {number(high)}): level {labels[score]} "
            "is never the likeliest answer."
        )
        yield fault("disordered", score, -gap, reason)
    elif gap < spec.least_gap:
        reason = (
            f"Poorly spread thresholds: level {labels[score]} is the likeliest answer over only "
            f"{number(gap)} logits."
        )
        yield fault("narrow", score, -gap, reason)
    fewest, score = min((int(counts_x[x]), x) for x in among)
    if fewest < spec.least_answers:
        reason = f"Rare level: {counted(fewest, 'person', 'people')} chose {labels[score]}."
        yield fault("rare", score, -fewest, reason)


def _misfit(assessment: Assessment, i: int, spec: RaschSpec) -> Iterator[Fault]:
    parts = assessment.model.parts
    if len({part.item for part in parts}) < 3:  # two items cannot say which of them misfits
        return
    own = {key: float(values[i]) for key, values in assessment.statistics.items()}

    def fault(kind: Kind, p: float, reason: str) -> Fault:
        step = Step(action="drop", item=parts[i].item, reason=reason, guided=True)
        return Fault(kind=kind, part=parts[i].name, size=_deviate(p), remedy=step)

    limit = MISFIT_ALPHA / (2 * len(parts))
    infit, gamma = own["conditional_infit"], own["restscore_gamma"]
    expected = own["restscore_gamma_expected"]
    evidence = []
    if own["conditional_infit_p"] < limit and abs(infit - 1) > LEAST_INFIT_DEPARTURE:
        evidence.append((own["conditional_infit_p"], infit > 1, f"conditional infit {infit:.2f}"))
    restscore_p = own["restscore_conditional_p"]
    if restscore_p < limit and abs(gamma - expected) > LEAST_GAMMA_DEPARTURE:
        text = f"item-restscore gamma {number(gamma)} against {number(expected)}"
        evidence.append((restscore_p, gamma < expected, text))
    if evidence:
        p, weak, text = min(evidence)
        how = "weakly" if weak else "sharply"
        yield fault("misfit", p, f"Misfit: it discriminates too {how} ({text}, {p_text(p)}).")
    elif own["adjusted_p"] < CHI_SQUARE_ALPHA:
        adjusted = f", adjusted to N = {spec.adjusted_size:,}" if assessment.shrinkage < 1 else ""
        reason = f"Misfit by the item-trait chi-square ({p_text(own['adjusted_p'])}{adjusted})."
        yield fault("chi-square", own["adjusted_p"], reason)


def dif_limit(assessment: Assessment) -> float:
    """The p below which one item's DIF, of one kind and by one grouping, is significant."""
    return DIF_ALPHA / (len(DIF_TERMS) * len(assessment.model.parts) * len(assessment.groups))


def _differences(assessment: Assessment, i: int, spec: RaschSpec) -> Iterator[Fault]:
    part = assessment.model.parts[i]
    for test in assessment.groups:
        own = {key: float(values[i]) for key, values in (test.conditional or {}).items()}
        evidence = [
            (own[f"{term}_p"], own[f"{term}_size"], words.lower())
            for term, words in DIF_TERMS.items()
            if own[f"{term}_p"] < dif_limit(assessment) and own[f"{term}_size"] >= spec.least_dif
        ]
        if evidence:
            p, size, words = min(evidence)
            reason = (
                f"Differential functioning by {test.name} ({words}, {number(size)} logits, "
                f"{p_text(p)})."
            )
            step = Step(action="split", item=part.item, group=test.name, reason=reason, guided=True)
            yield Fault(kind="dif", part=part.name, size=_deviate(p), remedy=step)
