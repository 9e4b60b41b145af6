"""The methods paragraph of a mapping, from what was really run."""

from preflab.core.problem import counted, listing
from preflab.core.references import (
    FERRARI_CRIBARI_NETO,
    GRAY,
    HERNANDEZ_ALAVA,
    HUANG,
    PAN_WALL,
    POWELL,
)
from preflab.mapping.data.index_limits import IndexScale
from preflab.mapping.data.spec import MODELS, MappingSpec
from preflab.mapping.data.terms import Terms
from preflab.mapping.estimate import MappingFit
from preflab.mapping.report.coefficients import ERRORS, errors_sentence

_OWN_ERRORS = ("clad", "latent-class")
_REFERENCES = {
    "clad": POWELL,
    "aldvmm": HERNANDEZ_ALAVA,
    "beta": FERRARI_CRIBARI_NETO,
    "response": GRAY,
}
_DESCRIPTIONS = {
    "ols": "ordinary least squares",
    "tobit": "a Tobit model censored at the ceiling, predicting the censored mean",
    "clad": "censored least absolute deviations (Powell 1984)",
    "two-part": "a two-part model (a logit for the ceiling, and a linear model below it)",
    "two-part-log": "a two-part model of the log shortfall from the ceiling, with log-normal "
    "retransformation",
    "latent-class": "a latent class model of the five EQ-5D answers with a regression in each "
    "class ({sizes} classes)",
    "aldvmm": "an adjusted limited dependent variable mixture model (Hernández Alava et al. 2012; "
    "components: {sizes})",
    "beta": "a ceiling-inflated beta regression (Ferrari and Cribari-Neto 2004)",
    "response": "response mapping (Gray et al. 2006) by {form} logits, averaged over all states",
}


def references(fit: MappingFit) -> list[str]:
    kinds = {model.kind for model in fit.models}
    value_set = [fit.scale.value_set.citation] if fit.scale.value_set else []
    return [
        HUANG,
        *(text for k, text in _REFERENCES.items() if k in kinds),
        *([PAN_WALL] if any(m.estimates.influence_pn is not None for m in fit.models) else []),
        *filter(None, value_set),
    ]


def _predictor(terms: Terms, k: int) -> str:
    """By its variables, whichever of their levels the term stands for."""
    names = [terms.variables[variable].name for variable, _ in terms.terms[k].factors]
    return f"{names[0]}²" if names[1:] == names[:1] else " × ".join(names)


def _limits(scale: IndexScale) -> str:
    limits = zip(("ceiling", "gap", "floor"), scale.proposed, strict=True)
    if not (proposed := [name for name, is_proposed in limits if is_proposed]):
        return f"The index had {scale.text}."
    return (
        f"We took the index to have {scale.text}, judging the {listing(proposed)} from the values "
        "in this sample."
    )


def paragraph(fit: MappingFit, spec: MappingSpec) -> str:
    scale, terms, size = fit.scale, fit.terms, len(fit.y_n)
    sample = counted(fit.patients, "patient")
    sample = sample if fit.patients == size else f"{size:,} observations of {sample}"
    index = f"the {scale.value_set.name} index" if scale.value_set else f"'{spec.outcome}'"
    index = scale.description if scale.target else index
    names = list(dict.fromkeys(_predictor(terms, k) for k in terms.mean[1:]))
    sizes: dict[str, list[int]] = {}
    for model in fit.models:
        sizes.setdefault(model.kind, []).append(model.size)
    described = [
        _DESCRIPTIONS[kind].format(sizes=listing(own), form=spec.response_model)
        for kind, own in sizes.items()
    ]
    sentences = [
        f"We mapped {listing(names, 40)} onto {index} in {sample} with complete data.",
        _limits(scale),
        f"We fitted {'; '.join(described[:-1])}{'; and ' * (len(described) > 1)}{described[-1]}.",
    ]
    if spec.membership and max(sizes.get("aldvmm", [0])) > 1:
        sentences.append(f"Component membership was a logit in {listing(spec.membership, 40)}.")
    if starts := sorted({m.search.starts for m in fit.models if m.search and m.size > 1}):
        rejected = ", rejecting components with an SD of 0.01 or less" if "aldvmm" in sizes else ""
        sentences.append(f"Mixtures were fitted from {listing(starts)} random starts{rejected}.")
    own_errors = {m.kind: errors_sentence(fit, m) for m in fit.models if m.kind in _OWN_ERRORS}
    errors = [ERRORS[fit.errors]] if sizes.keys() - own_errors.keys() else []
    errors += [f"{MODELS[kind]}: s{text[1:]}" for kind, text in own_errors.items()]
    sentences += [
        text.replace(" are ", " were ").replace(" allow ", " allowed ") for text in errors
    ]
    if any(model.estimates.influence_pn is not None for model in fit.models):
        sentences.append(
            "Intervals and tests from robust errors used t, with degrees of freedom estimated for "
            "each coefficient (after Pan and Wall 2002)."
        )
    sentences.append(
        "Predictions used the predictors alone and were capped at the ceiling. Accuracy was "
        "measured by R¹, R² (Huang et al. 2008), MAE, RMSE and mean error."
    )
    return " ".join([*sentences, *_validation(fit, spec), f"The random seed was {spec.seed}."])


def _validation(fit: MappingFit, spec: MappingSpec) -> list[str]:
    tried, sentences = sorted({m.crossed.tried for m in fit.models if m.crossed}), []
    if tried and fit.pooled:
        sentences.append(f"We cross-validated in {tried[-1]} folds of whole patients.")
    elif tried:
        kind = "given splits" if spec.held_out else "random 90/10 splits"
        fewer = f" ({tried[0]:,} for the mixtures)" if len(tried) > 1 else ""
        sentences.append(f"We cross-validated in {tried[-1]:,} {kind} of whole patients{fewer}.")
    mixtures = [model for model in fit.models if model.crossed and model.size > 1]
    if followed := [model.short_name for model in mixtures if model.followed_peaks]:
        which = "mixtures" if len(followed) == len(mixtures) else listing(followed)
        sentences.append(
            f"In each split, we refitted {which} from the distinct maxima of the whole sample, "
            "and kept the fit with the highest likelihood in the training rows."
        )
    if any(model.crossed and model.crossed.limits_2m is not None for model in fit.models):
        sentences.append(
            "Accuracy was computed from the pooled held-out predictions, with 95% intervals by "
            "the jackknife over patients, widened for the number of fitted terms."
        )
    if any(model.gains_v is not None for model in fit.models):
        unit = "folds" if fit.pooled else "splits"
        count = tried[-1] if fit.pooled else min(tried[-1], spec.gain_repeats)
        sentences.append(f"Each predictor's R² gain came from {count:,} of the {unit}.")
    if fit.external_rows:
        sentences.append(f"We also validated in {fit.external_rows:,} external observations.")
    return sentences
