"""Willingness-to-pay space: utility = scale (w'x - price) (Train and Weeks 2005).

The search is in the weights b = w times the median scale. That is the same model, but a small scale
does not send b to infinity, and with a fixed scale it is the ordinary mixed logit. A maximum is one
in any parameters, and its covariance carries over exactly by the Jacobian.

Axes: k coefficients, p parameters (see `distribution`), n respondents.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from preflab.choice.data.coding import Coding, Factor
from preflab.choice.data.prepare import ChoiceData
from preflab.choice.logit.estimate import LogitFit
from preflab.choice.logit.heterogeneity_spec import HeterogeneitySpec, own_terms
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.logit.mixing.following_fit import integrator_of
from preflab.choice.logit.mixing.moments import MixingMoments
from preflab.choice.logit.model import LogitModel
from preflab.choice.population import Population, Priced
from preflab.core.dataset import fold
from preflab.core.problem import Note, info, refuse
from preflab.core.progress import Progress
from preflab.core.record import Floats, Record
from preflab.core.result import View
from preflab.data.burdens import named_burden
from preflab.numerics.inference import Estimates
from preflab.numerics.optimise import newton

_PLACE = "The setting 'price'"


class WtpSpace(Record):
    price: int  # which coefficient
    # With a random scale: each person's expected w, which is no ratio of their expected weights.
    conditional_nk: Floats | None = None


class MixedFit(LogitFit):
    wtp: WtpSpace | None = None  # none in preference space

    def population(self, view: View) -> Population:
        population = super().population(view)
        if self.wtp is None:
            return population
        distribution, typical = self.mixing[0].distribution, population.means
        if distribution.scale_from is not None:
            own = self.mixing[0].of_class(0)
            plain = distribution.unscaled
            typical = own.apply(lambda p: plain.moments(distribution.at_median_scale(p))[0])
        return replace(population, priced=Priced(self.wtp.price, typical))


def price_factor(coding: Coding, price: int) -> Factor:
    column = [column for column in coding.columns() if column.free][price]
    return coding.factors[coding.terms[column.term][0]]


def find_price(coding: Coding, name: str) -> tuple[int, list[Note]]:
    """Its coefficient. If none is named, it is the only cost, or else the only risk or wait."""
    amounts = [f for f in coding.factors if f.role == "attribute" and not f.levels]
    notes = []
    if not name:
        kinds = {f.name: named_burden(f"{f.name} {f.title} {f.unit}") for f in amounts}
        names = [n for n in kinds if kinds[n] == "pay"] or [n for n in kinds if kinds[n]]
        if len(names) != 1:
            raise refuse(
                "Willingness-to-pay space needs to know which attribute is the price.",
                _PLACE,
                "Give the role 'Price' to a numeric attribute, such as a cost or a risk.",
            )
        name = names[0]
        notes.append(info(f"No column had the role 'Price', so '{name}' was taken as the price."))
    if (factor := next((f for f in amounts if f.name == name), None)) is None:
        raise refuse(
            f"'{name}' is not a numeric attribute of the model, so it cannot be the price.",
            _PLACE,
            "Make it a numeric attribute, with its levels as amounts, or choose another.",
        )
    index = coding.factors.index(factor)
    terms = [number for number, term in enumerate(coding.terms) if index in term]
    if [coding.terms[number] for number in terms] != [(index,)]:
        raise refuse(
            f"'{factor.title}' is the price, so it needs one weight, with no interactions.",
            _PLACE,
            "Interact the other attributes instead, or use preference space.",
        )
    return [column.term for column in coding.columns() if column.free].index(terms[0]), notes


def marked_in_wtp_space(
    coding: Coding, price: int, wanted: Mapping[str, str], constants: bool
) -> tuple[dict[str, str], list[Note]]:
    """The distributions by attribute. A scale is positive, so if it varies it is log-normal."""
    factor = price_factor(coding, price)
    if not wanted and not constants:
        text = (
            "No coefficient was marked as random, so the scale is fixed, and every other attribute "
            "and constant is normal."
        )
        marked = {own.name: "normal" for own, _ in own_terms(coding)}
        return marked | {factor.name: "fixed"}, [info(text)]
    kind = next((kind for name, kind in wanted.items() if fold(name) == fold(factor.name)), "")
    text = f"'{factor.title}' is marked as normal. As the price, that makes the scale log-normal."
    return dict(wanted), [info(text)] if kind == "normal" else []


def with_scale(heterogeneity: HeterogeneitySpec, price: int) -> HeterogeneitySpec:
    if price not in heterogeneity.random:
        return heterogeneity
    random = {**heterogeneity.random, price: "negative-lognormal"}
    return replace(heterogeneity, random=random, scale_from=price)


def require_disliked(coding: Coding, price: int, weight: float) -> None:
    if not weight < 0:
        title = price_factor(coding, price).title
        raise refuse(
            f"People did not avoid '{title}': its weight is {weight:+.3g}, and a price's must be "
            "negative. There is then no amount of it that they would bear for anything else.",
            _PLACE,
            "Choose an attribute that people dislike, or use preference space. If they should "
            "dislike this one, check its coding and that the answers met the right tasks.",
        )


def pooled_weights(data: ChoiceData, progress: Progress) -> Floats:
    """The conditional logit's (k), in the user's units."""
    size = len(data.to_natural_kk)
    model = LogitModel.of(data, MixingDistribution.none(size), progress)
    return data.to_natural_kk @ newton(model.pooled, np.zeros(size)).theta_p


def conditional_wtp(
    data: ChoiceData, mixing: FittedMixing, price: int, seed: int, progress: Progress
) -> Floats:
    """(n, k), under a random scale."""
    assert mixing.integration is not None
    data, natural = data.on_own_axes(), mixing.distribution
    units_k = np.diag(data.to_natural_kk)
    distribution = natural.replace(multipliers_k=natural.multipliers_k / units_k)
    theta_p = mixing.of_class(0).point_p / distribution.units(units_k)
    integrator = integrator_of(LogitModel.of(data, distribution, progress), seed)
    ratios_nk = integrator.conditional_ratios(theta_p, mixing.integration.steps[-1].nodes, price)
    return -ratios_nk * units_k / units_k[price]


def in_wtp_space(mixing: FittedMixing, own: Estimates, price: int) -> FittedMixing:
    """The distribution of w, with the scale in the price's place. `own` are the parameters of b."""
    distribution, theta_p = mixing.distribution.unscaled, own.point_p
    is_random = bool(distribution.multipliers_k[price])
    scale = np.exp(theta_p[price]) if is_random else -theta_p[price]
    others_p = distribution.owners != price
    shifted_p, scaled_p = (kind_p & others_p for kind_p in distribution.response_to_scale)
    slopes_p = np.where(scaled_p, 1 / scale, 1.0)
    slopes_p[price] = 1 if is_random else -1
    values_p = slopes_p * theta_p - shifted_p * np.log(scale)
    jacobian_pp = np.diag(slopes_p)
    log_scale_slope = 1 if is_random else 1 / theta_p[price]
    jacobian_pp[:, price] -= np.where(scaled_p, values_p, shifted_p) * log_scale_slope
    multipliers_k = distribution.multipliers_k.copy()
    multipliers_k[price] = is_random
    distribution = distribution.replace(multipliers_k=multipliers_k)
    own = own.derive(values_p, jacobian_pp)
    summaries = [MixingMoments.by_delta_method(distribution, own)] if mixing.integration else []
    return mixing.replace(distribution=distribution, joint=own, summaries=summaries)
