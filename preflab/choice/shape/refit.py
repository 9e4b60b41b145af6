"""From a choice model to the check of its shape, and from that check to a better model."""

from collections.abc import Sequence
from typing import Any, TypeVar

from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.logit.estimate import LogitFit
from preflab.choice.logit.mixing.wtp_space import MixedFit, price_factor
from preflab.choice.non_attendance.estimate import AttendanceFit
from preflab.choice.population import ChoiceFit
from preflab.choice.shape.amounts import Amount, can_bend
from preflab.core.analysis import Fit
from preflab.core.result import View

S = TypeVar("S", bound=ChoiceSpec)


def can_be_checked(spec: ChoiceSpec, fit: ChoiceFit) -> bool:
    return not spec.differences and any(map(can_bend, fit.sample.coding.factors))


def check_settings(spec: ChoiceSpec, fit: ChoiceFit, view: View) -> dict[str, Any]:
    """With people differing as they do in this result: averaging straight lines can bend them."""
    population, coding = fit.population(view), fit.sample.coding
    term_k = [column.term for column in coding.columns() if column.free]
    kinds = dict(zip(term_k, population.distributions, strict=True))
    if isinstance(fit, AttendanceFit):
        kinds = dict.fromkeys(kinds, "normal")
    random = {
        factor.name: "lognormal" if kinds[term] == "lognormal" else "normal"
        for term, factor in coding.main_terms.items()
        if kinds[term] != "fixed"
    }
    classes = len(population.names) if isinstance(fit, LogitFit) else 1
    shared = {name: getattr(spec, name) for name in ChoiceSpec.model_fields}
    return shared | {"split_by": (), "random": random, "classes": classes}


def remedy(amount: Amount) -> str:
    return "A weight for each level" if amount.by_level else "Add its square"


def freed(spec: S, amounts: Sequence[Amount], fit: Fit | None = None) -> S:
    """Each amount becomes categorical, or gains its square if it has too many levels for that.

    So does one that a model needs as an amount: the multiplier of terms with no main effect.
    """
    multipliers = {
        name for pair in spec.interactions if set(pair) & set(spec.no_main_effect) for name in pair
    }
    own = [amount for amount in amounts if amount.name in spec.numeric]
    levelled = [a.name for a in own if a.by_level and a.name not in multipliers]
    squares = [(a.name, a.name) for a in own if a.name not in levelled]
    pairs = [(a, b) for a, b in (*spec.interactions, *squares) if a != b or a not in levelled]
    price = getattr(spec, "price", "")
    if isinstance(fit, MixedFit) and fit.wtp:  # where it was found by its name
        price = price_factor(fit.sample.coding, fit.wtp.price).name
    if price in {amount.name for amount in own}:
        spec = spec.replace(space="preference", price="")  # the other needs a straight price
    return spec.replace(
        numeric=tuple(name for name in spec.numeric if name not in levelled),
        categorical=(*spec.categorical, *levelled),
        interactions=tuple(dict.fromkeys(pairs)),
    )
