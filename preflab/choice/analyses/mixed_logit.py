"""The panel mixed logit: weights that vary continuously between people."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import scipy.stats.qmc  # noqa: F401 (loaded with the analysis, so that a fit does not wait for it)

from preflab.choice.data.guess import guess_random, guess_roles
from preflab.choice.data.prepare import prepare
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.example import EXAMPLE_ROLES, continuous_weights, simulated_answers
from preflab.choice.logit.estimate import fit_logit
from preflab.choice.logit.heterogeneity_spec import (
    DRAWS,
    PAIRS_AS_LEVELS,
    AutomaticErrors,
    Checked,
    Distributions,
    HeterogeneitySpec,
    constants_control,
    levels_control,
    pairs_control,
    random_control,
    random_or_all,
    usual_errors,
)
from preflab.choice.logit.mixing import wtp_space
from preflab.choice.logit.mixing.wtp_space import MixedFit, WtpSpace
from preflab.choice.logit.search import SearchSettings
from preflab.choice.report import methods
from preflab.choice.report.logit import LogitReport
from preflab.choice.report.wtp_space import WtpReport
from preflab.core.analysis import Analysis, Example, Inputs
from preflab.core.progress import Progress
from preflab.core.record import Record
from preflab.core.references import HAUBER, REVELT_TRAIN, TRAIN_WEEKS
from preflab.core.result import Result, View
from preflab.core.spec import Flag, Option, Role

NAME = "Mixed logit"


class MixedLogitSpec(ChoiceSpec):
    space: Annotated[
        Literal["preference", "wtp"],
        Option(
            "Space",
            "In willingness-to-pay space, every weight is an amount of one attribute, the price, "
            "and the distributions are those of these amounts. The price is the cost, unless you "
            "choose another under 'Columns and roles'.",
            labels={"preference": "Preference", "wtp": "Willingness to pay, or acceptable risk"},
        ),
    ] = "preference"
    price: Annotated[
        str,
        Role(
            "Price",
            "A numeric attribute that people dislike, such as a cost, a risk or a wait. If it is "
            "marked as random, the scale is log-normal. Left empty, it is the only cost.",
            accepts="numeric",
            shared=True,
            when=("space", ("wtp",)),
        ),
    ] = ""
    random: Annotated[Distributions, random_control()] = {}  # noqa: RUF012 (pydantic copies it)
    correlated: Annotated[
        bool,
        Flag(
            "Correlated coefficients",
            "Lets people who mind one thing more also mind another more, or less. It needs many "
            "more parameters. Without it, only an attribute's own levels and a random opt-out are "
            "correlated (see Estimation).",
        ),
    ] = False
    correlated_levels: Annotated[bool, levels_control("Estimation")] = True
    pairs_as_levels: Annotated[bool, pairs_control("Estimation")] = False
    random_constants: Annotated[bool, constants_control("Estimation")] = False
    draws: Annotated[int | None, DRAWS] = None
    standard_errors: AutomaticErrors = "automatic"

    def with_price_listed(self) -> Self:
        """The price is an attribute, whether or not it is named as one too."""
        if self.space != "wtp" or self.price in ("", *self.numeric, *self.categorical):
            return self
        return self.replace(numeric=(*self.numeric, self.price))

    def settings_in_use(self, inputs: Mapping[str, Record]) -> dict[str, bool]:
        return super().settings_in_use(inputs) | {
            "correlated_levels": not self.correlated,
            "pairs_as_levels": not self.correlated and self.correlated_levels,
        }


@dataclass(frozen=True)
class CheckedMixed(Checked):
    price: int | None = None  # its coefficient, in willingness-to-pay space


def check(inputs: Inputs, spec: MixedLogitSpec) -> CheckedMixed:
    data, marked, price = prepare(inputs.data, spec.with_price_listed()), spec.random, None
    coding = data.sample.coding
    if spec.space == "wtp":
        price, found = wtp_space.find_price(coding, spec.price)
        marked, read = wtp_space.marked_in_wtp_space(coding, price, marked, spec.random_constants)
        data = replace(data, notes=(*data.notes, *found, *read))
    data, random = random_or_all(data, marked, spec.random_constants, spec.used_columns())
    heterogeneity = HeterogeneitySpec(
        random, "correlated" if spec.correlated else "independent", spec.draws
    )
    if spec.correlated_levels:
        heterogeneity = heterogeneity.with_correlated_levels(data.sample, spec.pairs_as_levels)
        data = replace(data, notes=(*data.notes, *heterogeneity.reference_notes(data.sample)))
    if price is not None:
        heterogeneity = wtp_space.with_scale(heterogeneity, price)
    heterogeneity.check(data, 1)
    return CheckedMixed(data, heterogeneity, price)


def fit(checked: CheckedMixed, spec: MixedLogitSpec, progress: Progress) -> MixedFit:
    data, heterogeneity, price = checked.data, checked.heterogeneity, checked.price
    errors: str = spec.standard_errors
    if errors == "automatic":
        errors = usual_errors(data, heterogeneity)
    settings, coding = SearchSettings(spec.seed, errors), data.sample.coding
    if price is not None:
        wtp_space.require_disliked(coding, price, wtp_space.pooled_weights(data, progress)[price])
    fitted = fit_logit(data, [1], settings, progress, heterogeneity)
    if price is None:
        return MixedFit(**dict(fitted))
    mixing, conditional_nk = fitted.mixing[0], None
    if heterogeneity.scale_from is None:
        wtp_space.require_disliked(coding, price, mixing.means.point_p[price])
    else:
        conditional_nk = wtp_space.conditional_wtp(data, mixing, price, spec.seed, progress)
    return MixedFit(**dict(fitted), wtp=WtpSpace(price=price, conditional_nk=conditional_nk))


def report(fitted: MixedFit, spec: MixedLogitSpec, view: View) -> Result:
    parts, references = LogitReport(fitted, view, NAME), [HAUBER, REVELT_TRAIN]
    coding = parts.coded.coding
    variation = methods.random_sentences(coding, parts.mixing, spec.seed)
    if fitted.wtp:
        parts = WtpReport(fitted, view, NAME)
        variation, references = parts.space_sentences(spec.seed), [*references, TRAIN_WEEKS]
    return parts.without_classes(
        spec.respondent,
        "a panel mixed logit model (Revelt and Train 1998), fitted by maximum likelihood. "
        f"{methods.utility_sentences(coding, fitted.sample)} {variation} "
        f"{methods.closing_sentences(coding, fitted.errors, spec.weights)}",
        references,
    )


ANALYSIS: Analysis[MixedLogitSpec, CheckedMixed, Any] = Analysis(
    spec_type=MixedLogitSpec,
    fit_type=MixedFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda inputs: MixedLogitSpec.parse(
        guess_random(guess_roles(inputs.data)) | PAIRS_AS_LEVELS
    ),
    example=lambda: Example(
        "Diabetes treatment choices, varying weights (simulated)",
        {"data": simulated_answers(weights=continuous_weights)},
        MixedLogitSpec.parse(
            EXAMPLE_ROLES
            | {
                "random": {
                    "hba1c_fall": "normal",
                    "cost": "negative-lognormal",
                    "taken_as": "normal",
                    "neither": "normal",
                }
            }
        ),
    ),
)
