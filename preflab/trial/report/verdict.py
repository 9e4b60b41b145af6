"""Whether a trial's result can be trusted, and its headline."""

from collections.abc import Iterator

import numpy as np

from preflab.core.problem import Note, counted, info, warning
from preflab.core.result import Verdict
from preflab.core.table import Field
from preflab.trial.estimate import QalyFit
from preflab.trial.model.pooling import Pooled
from preflab.trial.report.differences import MODELS, contrast_names

_MOST_LEFT_OUT = 0.1  # of an arm
_MOST_IMPUTED = 0.5
_FEWEST_PATIENTS = 10  # in an arm or health state; utilities are too skewed for t intervals below
_FEWEST_DF = 4


def cautions(fit: QalyFit) -> Iterator[Note]:
    size_a = np.bincount(fit.arm_n)
    lacking_a = np.bincount(fit.arm_n, ~fit.complete_n) / size_a
    share = f"{lacking_a.max():.0%} of the patients in '{fit.arms[lacking_a.argmax()]}'"
    if fit.imputed and lacking_a.max() > _MOST_IMPUTED:
        yield warning(
            f"QALYs are partly imputed for {share}. The result rests on their having fared like "
            "similar patients who stayed. Consider counting QALYs up to an earlier visit."
        )
    elif fit.imputed:
        lacking = counted(int((~fit.complete_n).sum()), "patient")
        yield info(f"Utilities were imputed for {lacking}, as if missing at random.")
    elif lacking_a.max() > _MOST_LEFT_OUT:
        yield warning(
            f"Missing utilities leave out {share}. If they were sicker, the result is biased."
        )
    analysed_a = np.bincount(fit.arm_n[fit.analysed_n])
    if analysed_a.min() < _FEWEST_PATIENTS:
        few = f"'{fit.arms[analysed_a.argmin()]}' has fewer than {_FEWEST_PATIENTS} patients"
        yield warning(f"{few}, so its intervals are rough. Check the spelling of the arms.")
    if fit.sites and fit.models and fit.main[fit.models[0]].df.min() < _FEWEST_DF:
        yield warning("So few sites, or such unequal ones, leave the intervals wide and rough.")
    if fit.states and (few_h := fit.states.patients_h < _FEWEST_PATIENTS).any():
        name = fit.states.names[int(few_h.argmax())]
        yield warning(
            f"Few patients were seen in the health state '{name}', so its interval is rough."
        )


def verdict(fit: QalyFit, notes: list[Note]) -> Verdict:
    mapped = f" Mapped by {fit.mapping}." if fit.mapping else ""
    if not fit.models:
        text = f"Mean QALYs over {fit.period}: {_in_words(fit.main['qalys'], 0)}."
        return Verdict.of(notes, text + mapped)
    model, controlled = fit.models[0], contrast_names(fit)[: len(fit.arms) - 1]
    found = "; ".join(
        f"{name}: {_in_words(fit.main[model], row)}" for row, name in enumerate(controlled)
    )
    text = f"QALYs over {fit.period}, {MODELS[model].lower()}. {found}."
    if not (fit.main[model].se > 1e-9).all():
        return Verdict("unsound", f"{text} The data are too few or too alike for an interval.")
    if fit.imputed and len(controlled) == 1:
        text += f" Complete cases: {_in_words(fit.complete[model], 0)}."
    return Verdict.of(notes, text + mapped)


def _in_words(pooled: Pooled, row: int) -> str:
    numbers = Field("", "", [one[row, 0] for one in (pooled.value, *pooled.interval)], digits=3)
    return f"{numbers.text(0)} (95% CI {numbers.text(1)} to {numbers.text(2)})"
