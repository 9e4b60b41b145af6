"""The methods paragraph of a trial analysis, and its references."""

from collections.abc import Iterator

from preflab.core.problem import counted, listing
from preflab.trial.data.observations import in_unit
from preflab.trial.estimate import QalyFit
from preflab.trial.model.imputation import CYCLES, DONORS
from preflab.trial.spec import QalySpec

_MANCA = (
    "Manca A, Hawkins N, Sculpher MJ. Estimating mean QALYs in trial-based cost-effectiveness "
    "analysis: the importance of controlling for baseline utility. Health Econ. 2005;14(5):487–496."
)
_FARIA = (
    "Faria R, Gomes M, Epstein D, White IR. A guide to handling missing data in cost-effectiveness "
    "analysis conducted within randomised controlled trials. Pharmacoeconomics. "
    "2014;32(12):1157–1170."
)
_BARNARD_RUBIN = (
    "Barnard J, Rubin DB. Small-sample degrees of freedom with multiple imputation. Biometrika. "
    "1999;86(4):948–955."
)
_BELL_MCCAFFREY = (
    "Bell RM, McCaffrey DF. Bias reduction in standard errors for linear regression with "
    "multi-stage samples. Surv Methodol. 2002;28(2):169–181."
)


def errors_sentence(fit: QalyFit) -> str:
    kinds = {
        "model": "model-based",
        "robust": "robust to unequal variances (HC3)",
        "clustered": f"clustered by site ({fit.sites} sites; Bell and McCaffrey 2002)",
    }
    mapped = ", and include the mapping's uncertainty" if fit.mapping else ""
    return f"Standard errors are {kinds[fit.errors]}{mapped}."


def paragraph(fit: QalyFit, spec: QalySpec) -> str:
    return " ".join((*_areas(fit, spec), *_missing(fit, spec), *_estimates(fit, spec)))


def references(fit: QalyFit) -> list[str]:
    return [
        *([_MANCA] if fit.models else []),
        *([_FARIA, _BARNARD_RUBIN] if fit.imputed else []),
        *([_BELL_MCCAFFREY] if fit.sites or fit.states else []),
    ]


def _areas(fit: QalyFit, spec: QalySpec) -> Iterator[str]:
    times = listing([in_unit(time, fit.unit) for time in fit.planned_v], 20)
    yield (
        f"We calculated QALYs over {fit.period} as the area under each patient's utility curve, "
        f"joining with straight lines the utilities from visits planned at {times} {fit.unit}."
    )
    if fit.timed:
        yield (
            "Visits were placed at their actual times; the curve was cut at the end of that "
            "period, or held level up to it."
        )
    if deaths := int(fit.died_n.sum()):
        path = "fell in a straight line to" if spec.before_death == "line" else "was held until"
        yield (
            f"For the {counted(deaths, 'patient')} who died, the last utility {path} "
            f"{'0 at death' if spec.before_death == 'line' else 'death, and was 0 afterwards'}."
        )
    if spec.discount and fit.horizon > 1:
        yield f"Each year after the first was discounted at {100 * spec.discount:g}%."
    else:
        yield "QALYs were not discounted."


def _missing(fit: QalyFit, spec: QalySpec) -> Iterator[str]:
    if bridged := int(fit.bridged_nv.any(axis=1).sum()):
        text = f"For {counted(bridged, 'patient')}, missed visits between known points were bridged"
        if both := fit.bridged_and_incomplete:
            text += f", which completed the curves of {bridged - both:,}"
        yield f"{text}."
    if fit.complete_n.all():
        return
    which = "A first or last utility" if spec.gaps == "bridge" else "A utility"
    lacking = f"{which} was missing for {(~fit.complete_n).sum():,} of {len(fit.ids):,} patients"
    if not fit.imputed:
        yield f"{lacking}, who were left out."
        return
    predictors = [
        "baseline utility",
        "utilities at the nearest other visits",
        *(["death"] if fit.died_n.any() else []),
        *spec.covariates,
        *(["a random effect of site"] if fit.sites else []),
    ]
    yield (
        f"{lacking}. Assuming that they were missing at random, we imputed these {fit.imputations} "
        f"times within each arm (Faria et al. 2014), by chained equations (up to {CYCLES} cycles) "
        f"with predictive mean matching ({DONORS} donors), from {listing(predictors, 20)}, with at "
        "most one predictor for every five observed utilities. Results were pooled by Rubin's "
        "rules, with the degrees of freedom of Barnard and Rubin (1999)."
    )
    if fit.models:
        yield "Complete cases were analysed for comparison."


def _estimates(fit: QalyFit, spec: QalySpec) -> Iterator[str]:
    if fit.models:
        adjusted = listing(["baseline utility", *spec.covariates], 20)
        yield f"Arms were compared by least squares, adjusting for {adjusted} (Manca et al. 2005)."
        if spec.covariates:
            yield "Any missing covariate took the mean of all arms."
        yield errors_sentence(fit).replace(" are ", " were ").replace(" include ", " included ")
    if fit.states:
        yield (
            f"Each health state's utility was the mean of those {fit.origin.lower()} in it, with "
            f"standard errors clustered by {'site' if fit.sites else 'patient'} (Bell and "
            "McCaffrey 2002)."
        )
    if fit.mapping:
        yield (
            f"Utilities were predicted by a mapping ({fit.mapping}), whose coefficients' "
            "covariance, by the delta method, and mean error were added to every variance."
        )
