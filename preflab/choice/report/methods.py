"""The parts of the methods paragraph that the logit models share."""

from preflab.choice.data.coding import Coding
from preflab.choice.data.prepare import ChoiceSample
from preflab.choice.logit.mixing.distribution import MixingDistribution
from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.report.check_tasks import check_tasks_sentence
from preflab.core.problem import counted, listing
from preflab.core.references import PAN_WALL

_FORMS = {
    "independent": "independently",
    "by-attribute": "with correlations between the levels of each attribute",
    "correlated": "with a full covariance matrix",
    "one-factor": "through one common factor",
    "two-factor": "through two common factors",
}

ERRORS = {
    "corrected": "Standard errors are clustered by respondent (sandwich, times N/(N − 1)). "
    "Intervals and tests are referred to t and F distributions, with degrees of freedom estimated "
    "for each (after Pan and Wall 2002).",
    "clustered": "Standard errors are clustered by respondent (sandwich, no small-sample factor).",
    "robust": "Standard errors are robust by task (sandwich, no small-sample factor).",
    "hessian": "Standard errors come from the inverse of the observed Hessian.",
}
LARGER_P = (
    "Wald tests of several coefficients took the larger of the p-values from the clustered and the "
    "Hessian covariance."
)


def error_references(errors: str) -> list[str]:
    return [PAN_WALL] if errors == "corrected" else []


def sample_phrase(sample: ChoiceSample) -> str:
    noun = {"choice": "choice", "ranking": "ranking", "dual": "dual-response task"}[sample.answers]
    return f"{counted(sample.tasks, noun)} by {counted(len(sample.ids), 'respondent')}"


def _answer_sentences(sample: ChoiceSample) -> str:
    if sample.answers == "dual":
        rivals = "all the options of the task (Brazell et al. 2006)"
        return (
            " Each forced choice was followed by the question whether the option would really be "
            "taken. The two answers were modelled jointly, with the opt-out competing against "
            f"{'the chosen option alone' if sample.none_against_pick else rivals}."
        )
    if sample.answers == "choice":
        return ""
    if not sample.later_choices:
        return " Only the first choice of each ranking was modelled."
    text = (
        " Each ranking was modelled as successive choices of the best remaining option (Beggs et "
        f"al. 1981), {sample.choices:,} in all."
    )
    if sample.deepest_rank:
        text += (
            f" Up to {sample.deepest_rank} ranks were used, and the other options counted as "
            "worse than those."
        )
    return text


def utility_sentences(coding: Coding, sample: ChoiceSample) -> str:
    used = [coding.factors[term[0]] for term in coding.terms if len(term) == 1]
    attributes = [factor for factor in coding.factors if factor.role == "attribute"]
    mains, parts = coding.main_terms, []
    numeric = [factor for factor in attributes if not factor.levels]
    if linear := [factor.title for factor in numeric if factor.values != (0, 1)]:
        parts.append(
            f"{listing(linear, 99)} as {'linear terms' if linear[1:] else 'a linear term'}"
        )
    if flags := [factor.title for factor in numeric if factor.values == (0, 1)]:
        parts.append(f"{listing(flags, 99)} coded as 0 or 1")
    categorical = [factor for factor in attributes if factor.levels]
    if dummy := [f for f in categorical if not coding.is_effects(f)]:
        names = [f"{f.title} (reference: {f.levels[coding.reference_of(f)]})" for f in dummy]
        parts.append(f"{listing(names, 99)} with dummy coding")
    if effects := [f.title for f in categorical if coding.is_effects(f)]:
        parts.append(f"{listing(effects, 99)} with effects coding")
    own = {
        "Opt-out": "the opt-out",
        "Status quo": "the status quo",
        "Alternative": "each alternative",
    }
    if constants := [own.get(f.title, f.title) for f in used if f.role == "constant"]:
        parts.append(f"a constant for {listing(constants, 99)}")
    if pairs := [coding.term_title(t) for t in range(len(coding.terms)) if t not in mains]:
        parts.append(
            f"the {'interactions' if len(pairs) > 1 else 'interaction'} {listing(pairs, 99)}"
        )
    text = f"{check_tasks_sentence(sample)}Utility included {'; '.join(parts)}."
    for nested in coding.nested:
        within = coding.factors[nested.within]
        groups = "alternative" if within.role == "constant" else f"level of {within.title}"
        text += (
            f" The weight of {coding.factors[nested.attribute].title} was specific to each "
            f"{groups} ({listing(nested.levels, 99)})."
        )
    if lacking := [factor.title for factor in attributes if factor not in mains.values()]:
        text += f" {listing(lacking, 99)} had no main effect."
    if sample.partly_offered:
        text += (
            " Not every option was available in every task, and each answer was modelled among "
            "those that were."
        )
    return text + _answer_sentences(sample)


def _structure(coding: Coding, distribution: MixingDistribution) -> str:
    text = _FORMS[distribution.form]
    if distribution.form != "by-attribute":
        return text
    columns = [column for column in coding.columns() if column.free]
    cells = zip(distribution.rows, distribution.random[distribution.columns], strict=True)
    constants = {n for n, factor in coding.main_terms.items() if factor.role == "constant"}
    pairs = [(columns[k], columns[other]) for k, other in cells if k != other]
    parts = [text] if any(one.term == other.term for one, other in pairs) else []
    apart = [own for pair in pairs if pair[0].term != pair[1].term for own in pair]
    if names := list(dict.fromkeys(own.title for own in apart if own.term in constants)):
        others = list(dict.fromkeys(own.title for own in apart if own.term not in constants))
        partners = f"each weight of {listing(others, 99)}" if others else "the other constants"
        start = "and" if parts else "with correlations only"
        parts.append(f"{start} between the constant for {listing(names, 99)} and {partners}")
    return ", ".join(parts)


def random_sentences(coding: Coding, mixing: FittedMixing, seed: int) -> str:
    if not mixing.integration:
        return "No coefficient was random."
    distribution, step = mixing.distribution, mixing.integration.steps[-1]
    titles = [column.title for column in coding.columns() if column.free]
    kinds = {0: "normal", 1: "positive log-normal", -1: "negative log-normal"}
    parts = []
    for sign, kind in kinds.items():
        if own := [titles[k] for k in distribution.random if distribution.multipliers_k[k] == sign]:
            parts.append(f"{listing(list(dict.fromkeys(own)), 99)} ({kind})")
    if mixing.integration.on_grid:
        how = f"adaptive quadrature with {step.nodes:,} nodes"
    else:
        how = f"importance sampling with {step.nodes:,} scrambled Sobol draws (seed {seed})"
    return (
        f"These weights varied between respondents: {'; '.join(parts)}. "
        f"They varied {_structure(coding, distribution)}. "
        f"Each respondent's likelihood was integrated by {how}; the log-likelihood reported is "
        f"from a recheck with {step.recheck_nodes:,}, which changed it by "
        f"{abs(step.rechecked - step.log_likelihood):.{3 if mixing.integration.on_grid else 2}f}."
    )


def closing_sentences(coding: Coding, errors: str, weights: str) -> str:
    text = ERRORS[errors].replace(" are ", " were ").replace(" come ", " came ")
    if errors == "corrected":
        text += " Simulated intervals were widened to match."
    if weights:
        text = f"Respondents were weighted by {weights}, rescaled to a mean of 1. {text}"
    if len(coding.attributes) > 1:
        text += (
            " Relative importance was each attribute's utility range divided by the sum of the "
            "ranges (Hauber et al. 2016), with intervals by the delta method, widened where "
            "a Wald test could not tell an attribute's range from zero."
        )
        if coding.differing_alternatives is not None:
            text += f" {coding.averaging_note().replace(' are ', ' were ')}"
    return text
