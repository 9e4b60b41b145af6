"""What a Rasch fit means, in sentences: each item's status, the warnings and the verdict."""

from collections.abc import Iterator

import numpy as np

from preflab.core.problem import Note, counted, info, listing, quoted, warning
from preflab.core.result import Verdict
from preflab.rasch.estimate import RaschFit
from preflab.rasch.model.item_changes import score_labels
from preflab.rasch.selection.item_faults import ALPHA, CHI_SQUARE_ALPHA, LABELS, p_text
from preflab.rasch.spec import RaschSpec

DEPENDENCE_MARGIN = 0.2
_LEAST_PSI = 0.7
_FEWEST_PERSONS = 100
_FEWEST_IN_GROUP = 10
_FAULTS = {
    "misfit": "Misfit by the conditional tests",
    "disordered": "Disordered thresholds",
    "dif": "Differential functioning",
}


def status(fit: RaschFit, item: str, part: str = "") -> str:
    """A few words on what has been done to an item, and what is wrong with it now."""
    words = ["Final set"] if fit.final and item in fit.final.items else []
    words += ["Overridden"] if fit.plan[item].overridden else []
    words += [bar.capitalize() for bar in fit.bars[item]]
    words += [LABELS[fault.kind] for fault in fit.faults if fault.part == part]
    return ", ".join(dict.fromkeys(words))


def residual_pairs(fit: RaschFit) -> tuple[float, list[tuple[str, str, float]]]:
    """The mean residual correlation, and every pair from the highest down."""
    r_ii, names = fit.current.residual_r_ii, fit.current.model.names
    first, second = np.nonzero(np.triu(np.isfinite(r_ii), 1))
    r_q = r_ii[first, second]
    pairs = [(names[first[q]], names[second[q]], float(r_q[q])) for q in np.argsort(-r_q)]
    return float(r_q.mean()) if pairs else np.nan, pairs


def notes(fit: RaschFit, spec: RaschSpec) -> list[Note]:
    found = [
        *(note for note in fit.notes if note.level == "warning"),
        *_guide_notes(fit),
        *_coding_notes(fit),
        *_fit_notes(fit, spec),
        *_sample_notes(fit),
        *(note for note in fit.notes if note.level != "warning"),
    ]
    return sorted(found, key=lambda note: note.level != "warning")


def verdict(fit: RaschFit, found: list[Note]) -> Verdict:
    summary = fit.history[-1].after
    text = (
        f"The model converged on {counted(summary.items, 'item')} and "
        f"{counted(int((fit.current.persons.top > 0).sum()), 'person', 'people')}."
    )
    if fit.steps:
        text = f"After {counted(len(fit.steps), 'step')}, t{text[1:]}"
    if fit.final and fit.steps:
        text += f" The final set is {listing(fit.final.items, 8)}."
    elif fit.advice.step:
        text += " The Workbench tab proposes a next step."
    return Verdict.of(found, text)


def _guide_notes(fit: RaschFit) -> Iterator[Note]:
    if fit.advice.stage == "short" and fit.steps:
        yield warning("The strict rules leave too few items. The Workbench tab offers overrides.")
    alone = fit.final.summary if fit.final else None
    if alone and alone.items < fit.history[-1].after.items:
        counts = (alone.misfitting, alone.disordered, alone.differing)
        if faults := [
            words.lower() for words, n in zip(_FAULTS.values(), counts, strict=True) if n
        ]:
            yield warning(f"Fitted alone, the final set shows {listing(faults)}.")
    if overridden := [item for item, treatment in fit.plan.items() if treatment.overridden]:
        yield warning(f"The rules were overridden for {quoted(overridden)}. Say so when reporting.")


def _coding_notes(fit: RaschFit) -> Iterator[Note]:
    if fit.current.left_out:
        yield warning(
            f"Left out, because the answers do not vary among people without an extreme score: "
            f"{quoted(fit.current.left_out, 20)}."
        )
    closed = []
    for part in fit.current.model.parts:
        if part.scores != (planned := fit.plan[part.item].scores):
            before = score_labels(fit.item(part.item).levels, planned)
            joined = [
                s for s in score_labels(fit.item(part.item).levels, part.scores) if s not in before
            ]
            closed.append(f"{part.name} ({'; '.join(joined)})")
    if closed:
        yield warning(
            "Empty levels, which nobody chose or only people with an extreme score, were scored "
            f"with a neighbour: {listing(closed, 20)}. The Checks tab gives the counts."
        )
    counts = zip(fit.current.model.parts, fit.current.counts_ix, strict=True)
    if unused := [part.name for part, counts_x in counts if not counts_x[: part.top + 1].all()]:
        yield warning(
            f"Nobody chose some level of {quoted(unused, 20)}. The rating scale model takes its "
            "threshold from the other items; if it was not offered, use partial credit."
        )


def _fit_notes(fit: RaschFit, spec: RaschSpec) -> Iterator[Note]:
    for kind, words in _FAULTS.items():
        if parts := list(dict.fromkeys(f.part for f in fit.faults if f.kind == kind)):
            yield warning(f"{words} in {quoted(parts, 5)}.")
    mean, pairs = residual_pairs(fit)
    if close := [f"{a} with {b}" for a, b, r in pairs if r > mean + DEPENDENCE_MARGIN]:
        # With few items or people, the margin is soon passed by chance or by the items' spacing.
        firm = len(fit.current.model.parts) >= 8 and fit.current.persons.inner.sum() >= 400
        text = f"Items may depend on each other, as their residuals correlate: {listing(close, 4)}."
        yield warning(text) if firm else info(text)
    for test in fit.tests:
        if test.remark:
            yield info(f"{test.name}: {test.remark}")
        if test.p < ALPHA / len(fit.tests):
            advice = (
                "The thresholds differ between the groups"
                if test.sizes
                else "Prefer partial credit"
            )
            yield warning(f"{advice} ({test.name}, {p_text(test.p)}).")
    if (p := fit.current.item_trait()[2]) < CHI_SQUARE_ALPHA:
        yield info(
            f"The item-trait chi-square is significant ({p_text(p)}). It rejects even a perfect "
            "short scale in a large sample, so the verdict rests on the conditional tests."
        )
    if (psi := fit.history[-1].after.psi) < _LEAST_PSI:
        yield warning(
            f"Person separation is low ({psi:z.2f}, WLE, everybody): these items tell people "
            "apart only roughly."
        )
    families = {part.family for part in fit.current.model.parts}
    if spec.model == "rating-scale" and len(families) > 1:
        yield info("Items share the spacing of thresholds only with those scored in the same way.")


def _sample_notes(fit: RaschFit) -> Iterator[Note]:
    persons = fit.current.persons
    inner, blank = int(persons.inner.sum()), int((persons.top == 0).sum())
    if inner < _FEWEST_PERSONS:
        yield warning(
            f"Only {counted(inner, 'person has', 'people have')} a score that is not extreme. The "
            "thresholds are imprecise, and the tests will miss most faults."
        )
    for test in fit.current.groups:
        sizes = zip(
            test.labels, (own.count.sum(axis=0).max() for own in test.observed), strict=True
        )
        if small := [label for label, size in sizes if size < _FEWEST_IN_GROUP]:
            yield warning(
                f"In {test.name}, fewer than {_FEWEST_IN_GROUP} people stand for {quoted(small)}, "
                "which weakens its tests. Correct or combine these groups."
            )
    if extreme := len(persons.top) - inner - blank:
        yield info(
            f"{counted(extreme, 'person has', 'people have')} an extreme score, the lowest or "
            "highest possible. They get a measure, but say nothing about the items."
        )
    if blank:
        yield info(f"{counted(blank, 'person', 'people')} answered none of the model's items.")
    if missing := int(len(fit.ids) * len(fit.items) - fit.classical.counts_ix.sum()):
        yield info(
            f"{counted(missing, 'answer is', 'answers are')} missing. Each person counts on the "
            "items that they answered, and nothing is imputed."
        )
