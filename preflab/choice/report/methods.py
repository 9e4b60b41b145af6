"""The parts of the methods paragraph that the logit models share."""

from preflab.choice.data.coding import Coding
from preflab.choice.data.prepare import ChoiceSample
from preflab.choice.logit.mixing.fitted import Tastes
from preflab.core.problem import counted, listing

MCFADDEN = (
    "McFadden D. Conditional logit analysis of qualitative choice behavior. In: Zarembka P, ed. "
    "Frontiers in Econometrics. New York: Academic Press; 1974:105–142."
)
HAUBER = (
    "Hauber AB, González JM, Groothuis-Oudshoorn CGM, et al. Statistical methods for the analysis "
    "of discrete choice experiments: a report of the ISPOR Conjoint Analysis Good Research "
    "Practices Task Force. Value Health. 2016;19(4):300–315."
)
GREENE_HENSHER = (
    "Greene WH, Hensher DA. A latent class model for discrete choice analysis: contrasts with "
    "mixed logit. Transp Res B. 2003;37(8):681–698."
)
REVELT_TRAIN = (
    "Revelt D, Train K. Mixed logit with repeated choices: households' choices of appliance "
    "efficiency level. Rev Econ Stat. 1998;80(4):647–657."
)
GREENE_HENSHER_RANDOM = (
    "Greene WH, Hensher DA. Revealing additional dimensions of preference heterogeneity in a "
    "latent class mixed multinomial logit model. Appl Econ. 2013;45(14):1897–1902."
)
MAGIDSON_VERMUNT = (
    "Magidson J, Vermunt JK. Removing the scale factor confound in multinomial logit choice "
    "models to obtain better estimates of preference. In: Proceedings of the Sawtooth Software "
    "Conference; 2007:139–154."
)
VERMUNT_MAGIDSON = (
    "Vermunt JK, Magidson J. Technical Guide for Latent GOLD Choice 4.0: Basic and Advanced. "
    "Belmont, MA: Statistical Innovations; 2005."
)

_FORMS = {
    "independent": "independently",
    "correlated": "with a full covariance matrix",
    "one-factor": "through one common factor",
    "two-factor": "through two common factors",
}

ERRORS = {
    "clustered": "Standard errors are clustered by respondent (sandwich, no small-sample factor).",
    "robust": "Standard errors are robust by task (sandwich, no small-sample factor).",
    "hessian": "Standard errors come from the inverse of the observed Hessian.",
}


def sample_phrase(sample: ChoiceSample) -> str:
    return f"{counted(sample.tasks, 'choice')} by {counted(len(sample.ids), 'respondent')}"


def utility_sentences(coding: Coding) -> str:
    used = [coding.factors[term[0]] for term in coding.terms if len(term) == 1]
    attributes = [factor for factor in used if factor.role == "attribute"]
    parts = []
    if linear := [factor.title for factor in attributes if not factor.levels]:
        parts.append(f"{listing(linear, 99)} as linear terms")
    if categorical := [factor for factor in attributes if factor.levels]:
        names = [
            f.title
            if coding.scheme == "effects"
            else f"{f.title} (reference: {f.levels[coding.reference_of(f)]})"
            for f in categorical
        ]
        parts.append(f"{listing(names, 99)} with {coding.scheme} coding")
    own = {
        "Opt-out": "the opt-out",
        "Status quo": "the status quo",
        "Alternative": "each alternative",
    }
    if constants := [own.get(f.title, f.title) for f in used if f.role == "constant"]:
        parts.append(f"a constant for {listing(constants, 99)}")
    if pairs := [coding.term_title(t) for t, term in enumerate(coding.terms) if len(term) > 1]:
        parts.append(f"the interaction{'s' * (len(pairs) > 1)} {listing(pairs, 99)}")
    return f"Utility included {'; '.join(parts)}."


def random_sentences(coding: Coding, tastes: Tastes, seed: int) -> str:
    if not tastes.integration:
        return "No coefficient was random."
    spread, step = tastes.spread, tastes.integration.steps[-1]
    titles = [column.title for column in coding.columns() if column.free]
    kinds = {0: "normal", 1: "positive log-normal", -1: "negative log-normal"}
    parts = []
    for sign, kind in kinds.items():
        if own := [titles[k] for k in spread.random if spread.multipliers_k[k] == sign]:
            parts.append(f"{listing(list(dict.fromkeys(own)), 99)} ({kind})")
    if tastes.integration.on_grid:
        how = f"adaptive quadrature with {step.nodes:,} nodes"
    else:
        how = f"importance sampling with {step.nodes:,} scrambled Sobol draws (seed {seed})"
    return (
        f"These weights varied between respondents, {_FORMS[spread.form]}: {'; '.join(parts)}. "
        f"Each respondent's likelihood was integrated by {how}; the log-likelihood reported is "
        f"from a recheck with {step.recheck_nodes:,}, which changed it by "
        f"{abs(step.rechecked - step.log_likelihood):.{3 if tastes.integration.on_grid else 2}f}."
    )


def closing_sentences(coding: Coding, errors: str, weights: str) -> str:
    text = ERRORS[errors].replace(" are ", " were ").replace(" come ", " came ")
    if weights:
        text = f"Respondents were weighted by {weights}, rescaled to a mean of 1. {text}"
    if len(coding.attributes) > 1:
        text += (
            " Relative importance was each attribute's utility range divided by the sum of the "
            "ranges (Hauber et al. 2016), with intervals by the delta method."
        )
    return text
