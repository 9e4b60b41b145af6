"""What a Rasch fit means, in sentences: each item's status, the warnings and the verdict."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from preflab.core.problem import Note, counted, info, listing, quoted, warning
from preflab.core.result import Verdict
from preflab.rasch.estimate import RaschFit
from preflab.rasch.fit_statistics.error_rates import DISORDER_ALPHA, RATIO_TEST_ALPHA
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.item_changes import score_labels
from preflab.rasch.model.persons import Measures
from preflab.rasch.report.dimensions import dimension_notes, dimension_sentence, second_dimension
from preflab.rasch.report.short_form import short_form_notes
from preflab.rasch.report.stages import starting_findings
from preflab.rasch.selection.item_faults import (
    CHI_SQUARE_ALPHA,
    DIF_TERMS,
    LABELS,
    dif_limit,
    number,
    p_text,
)
from preflab.rasch.selection.present_reasons import has_lapsed
from preflab.rasch.spec import RaschSpec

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
    fitted = {own.item for own in fit.current.model.parts}
    partners = [other for other in fit.depends_on(item) if other in fitted]
    if partners and (item in fitted or "Dependent" in words):
        words = [
            *(word for word in words if word != "Dependent"),
            f"Depends on {listing(partners)}",
        ]
    return ", ".join(dict.fromkeys(words))


def final_psi(fit: RaschFit) -> float:
    return fit.final.summary.psi if fit.final and fit.final.summary else np.nan


def notes(fit: RaschFit, spec: RaschSpec) -> list[Note]:
    found = [
        *(note for note in fit.notes if note.level == "warning"),
        *_guide_notes(fit),
        *_of_whole_model(fit, dimension_notes(fit)),
        *_coding_notes(fit),
        *_of_whole_model(fit, _item_notes(fit, spec)),
        *_of_whole_model(fit, _ratio_test_notes(fit, spec)),
        *_fit_notes(fit, spec),
        *_sample_notes(fit),
        *_of_whole_model(fit, _group_notes(fit)),
        *_missing_notes(fit),
        *([info(text)] if (text := starting_findings(fit)) else []),
        *(note for note in fit.notes if note.level != "warning"),
    ]
    return sorted(found, key=lambda note: note.level != "warning")


def _of_whole_model(fit: RaschFit, found: Iterator[Note]) -> list[Note]:
    """So that nobody takes them for faults of a shorter final set."""
    items = fit.history[-1].after.items
    longer = fit.final and fit.steps and len(fit.final.items) < items
    lead = f"Model of {items} items: " if longer else ""
    return [note.replace(text=lead + note.text) for note in found]


def verdict(fit: RaschFit, found: list[Note]) -> Verdict:
    summary = fit.history[-1].after
    text = (
        f"The model converged on {counted(summary.items, 'item')} and "
        f"{counted(int((fit.current.persons.top > 0).sum()), 'person', 'people')}."
    )
    if fit.steps:
        text = f"After {counted(len(fit.steps), 'step')}, t{text[1:]}"
    text += f" {dimension_sentence(fit)}"
    if fit.final and fit.steps:
        own = f", with a person separation of {number(final_psi(fit))}" * bool(
            np.isfinite(final_psi(fit))
        )
        text = f"The final set is {listing(fit.final.items, 8)}{own}. {text}"
    elif fit.advice.step and not second_dimension(fit):
        text += " The Workbench tab proposes a next step."
    return Verdict.of(found, text)


def _guide_notes(fit: RaschFit) -> Iterator[Note]:
    if lapsed := [f"step {n} ({s.text})" for n, s in enumerate(fit.steps, 1) if has_lapsed(s)]:
        yield warning(
            f"With these data and settings, the reason no longer holds for {listing(lapsed)}. "
            "On the Workbench tab, take the steps back to there and go on afresh."
        )
    if fit.advice.stage == "short" and fit.steps:
        yield warning("The strict rules leave too few items. The Workbench tab offers overrides.")
    alone = fit.final.summary if fit.final else None
    if fit.final and fit.final.model and alone and alone.items < fit.history[-1].after.items:
        disordered = len(_clearly_disordered(fit.final.model))
        counts = (alone.misfitting, disordered, alone.differing)
        known = fit.short_form.faults if fit.short_form else ()
        parts = {k: list(dict.fromkeys(f.part for f in known if f.kind == k)) for k in _FAULTS}
        parts["disordered"] = _clearly_disordered(fit.final.model)
        if faults := [
            f"{words.lower()}{' in ' * bool(parts[kind])}{quoted(parts[kind])}"
            for (kind, words), n in zip(_FAULTS.items(), counts, strict=True)
            if n
        ]:
            yield warning(f"Fitted alone, the final set shows {listing(faults)}.")
    if fit.shortened and round(psi := final_psi(fit), 2) < _LEAST_PSI:
        yield warning(
            f"The final set's person separation is low ({number(psi)}, WLE, everybody). It can "
            "describe health states, but tells single people apart only roughly."
        )
    yield from short_form_notes(fit)


def _coding_notes(fit: RaschFit) -> Iterator[Note]:
    if fit.current.left_out:
        yield warning(
            f"Left out, because the answers do not vary among people without an extreme score: "
            f"{quoted(fit.current.left_out, 20)}."
        )
    closed = []
    for part in fit.current.model.parts:
        if not part.members and part.scores != (planned := fit.plan[part.item].scores):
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


def _clearly_disordered(model: ItemCalibration) -> list[str]:
    se_ik = 0.0 if model.gap_se_ik is None else model.gap_se_ik
    clear_i = (model.gaps_ik < special.ndtri(DISORDER_ALPHA) * se_ik).any(axis=1)
    return [name for name, clear in zip(model.names, clear_i, strict=True) if clear]


def _item_notes(fit: RaschFit, spec: RaschSpec) -> Iterator[Note]:
    current = fit.current
    having = {k: list(dict.fromkeys(f.part for f in fit.faults if f.kind == k)) for k in _FAULTS}
    clear = _clearly_disordered(current.model)
    if doubtful := [part for part in having["disordered"] if part not in clear]:
        yield info(f"Thresholds are out of order, but within chance, in {quoted(doubtful, 5)}.")
        having["disordered"] = [part for part in having["disordered"] if part in clear]
    for kind, words in _FAULTS.items():
        if having[kind]:
            yield warning(f"{words} in {quoted(having[kind], 5)}.")
    slight = [
        name
        for test in current.groups
        if test.conditional
        for term in DIF_TERMS
        for name, p in zip(current.model.names, test.conditional[f"{term}_p"], strict=True)
        if p < dif_limit(current) and name not in having["dif"]
    ]
    if slight:
        yield info(
            f"Differential functioning is significant but under {spec.least_dif:g} logits in "
            f"{quoted(dict.fromkeys(slight), 5)}."
        )


def _ratio_test_notes(fit: RaschFit, spec: RaschSpec) -> Iterator[Note]:
    for test in fit.tests:
        if test.remark:
            yield info(f"{test.name}: {test.remark}")
        if not test.p < RATIO_TEST_ALPHA / len(fit.tests):
            continue
        evidence = f"({test.name}, {p_text(test.p)})"
        if not test.sizes:
            yield warning(f"Prefer partial credit {evidence}.")
        elif test.largest_shift is None or test.largest_shift >= spec.least_dif:
            yield warning(f"The thresholds differ between the groups {evidence}.")
        else:
            yield info(
                f"The thresholds differ between the groups {evidence}, but no item moves by more "
                f"than {number(test.largest_shift)} logits."
            )


def _fit_notes(fit: RaschFit, spec: RaschSpec) -> Iterator[Note]:
    if (p := fit.current.item_trait()[2]) < CHI_SQUARE_ALPHA:
        yield info(
            f"The item-trait chi-square is significant ({p_text(p)}). It rejects even a perfect "
            "short scale in a large sample, so the verdict rests on the conditional tests."
        )
    if not fit.shortened and (psi := fit.history[-1].after.psi) < _LEAST_PSI:
        yield warning(
            f"Person separation is low ({psi:z.2f}, WLE, everybody): these items tell people "
            "apart only roughly."
        )
    families = {part.family for part in fit.current.model.parts}
    if spec.model == "rating-scale" and len(families) > 1:
        yield info("Items share the spacing of thresholds only with those scored in the same way.")


def _sample_notes(fit: RaschFit) -> list[Note]:
    assessment, name = fit.outcome
    lead = f"{name.capitalize()}: " if name else ""
    return [note.replace(text=lead + note.text) for note in _score_notes(assessment.persons)]


def _score_notes(persons: Measures) -> Iterator[Note]:
    inner, blank = int(persons.inner.sum()), int((persons.top == 0).sum())
    if inner < _FEWEST_PERSONS:
        yield warning(
            f"Only {counted(inner, 'person has', 'people have')} a score that is not extreme. The "
            "thresholds are imprecise, and the tests will miss most faults."
        )
    if inner < len(persons.top) / 2:
        yield warning(
            f"The thresholds and tests rest on {inner:,} of {len(persons.top):,} people. The rest "
            "gave no answers or have an extreme score, so these items do not measure most of the "
            "sample."
        )
    if extreme := len(persons.top) - inner - blank:
        yield info(
            f"{counted(extreme, 'person has', 'people have')} an extreme score, the lowest or "
            "highest possible. They get a measure, but say nothing about the items."
        )
    if blank:
        yield info(f"{counted(blank, 'person', 'people')} answered none of the model's items.")


def _group_notes(fit: RaschFit) -> Iterator[Note]:
    inner = int(fit.current.persons.inner.sum())
    for test in fit.current.groups:
        if test.persons < inner / 2:
            yield warning(
                f"{test.name} is known for only {test.persons:,} of the {inner:,} people in the "
                "tests, so its tests of differential functioning leave most of them out."
            )
        sizes = zip(
            test.labels, (own.count.sum(axis=0).max() for own in test.observed), strict=True
        )
        if small := [label for label, size in sizes if size < _FEWEST_IN_GROUP]:
            yield warning(
                f"In {test.name}, fewer than {_FEWEST_IN_GROUP} people stand for {quoted(small)}, "
                "which weakens its tests. Correct or combine these groups."
            )


def _missing_notes(fit: RaschFit) -> Iterator[Note]:
    if missing := int(fit.answering * len(fit.items) - fit.classical.counts_ix.sum()):
        among = " among those who answered any item" if fit.answering < len(fit.ids) else ""
        yield info(
            f"{counted(missing, 'answer is', 'answers are')} missing{among}. Each person counts on "
            "the items that they answered, and nothing is imputed."
        )
