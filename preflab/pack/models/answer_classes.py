"""Latent class analysis, of items and of best-worst answers."""

from ast import literal_eval

import numpy as np

from preflab.bestworst.answer_classes import CATEGORIES, BestWorstClassesSpec
from preflab.core.dataset import Dataset
from preflab.pack.models.description import (
    Description,
    Fields,
    Fitted,
    covariate_terms,
    drawn_rows,
    weighting,
    why_no_maximum,
)
from preflab.pack.models.tasks import best_worst_tasks
from preflab.segments.lca.analysis import LatentClassAnalysisSpec
from preflab.segments.lca.estimate import AnswerClassesFit
from preflab.segments.lca.indicators import Item, Layout


def describe_items(
    data: Dataset, spec: LatentClassAnalysisSpec, fit: AnswerClassesFit
) -> Description:
    model = {
        "respondent": spec.respondent or None,
        **weighting(spec.weights, fit.sample.counted_by),
        **drawn_rows(fit.sample.occasions),
        "covariates": covariate_terms(fit.covariates),
        "items": list(map(_item, fit.sample.items)),
        "measurements": [own.name for own in fit.sample.measurements] or None,
    }
    return Description("latent_class_analysis", ("answer_classes",), model, _fits(fit))


def describe_best_worst(
    data: Dataset, spec: BestWorstClassesSpec, fit: AnswerClassesFit
) -> Description:
    scores, counts = spec.indicators == "scores", spec.counts
    model = best_worst_tasks(data, spec, spec.item, spec.attribute, spec.covariates, counts) | {
        "covariates": covariate_terms(fit.covariates),
        "indicators": spec.indicators,
        "cut_points": spec.cut_points if scores else None,
        "score_names": CATEGORIES if scores else None,
        "items": list(map(_item if scores else _set_of_items, fit.sample.items)),
    }
    scripts = ("tasks", "answer_classes", "best_worst_classes")
    return Description("best_worst_classes", scripts, model, _fits(fit))


def _item(item: Item) -> Fields:
    return {"name": item.name, "categories": item.categories}


def _set_of_items(item: Item) -> Fields:
    """Its name is the items shown, then how often the person had seen them before."""
    shown, _, before = item.name.rpartition(" ")
    return {"shown": literal_eval(shown), "showing": int(before) + 1, "categories": item.categories}


def _fits(fit: AnswerClassesFit) -> list[Fitted]:
    ordinal = any(item.ordinal for item in fit.sample.items)
    tied = "the probabilities of an ordinal item cannot move one by one" if ordinal else ""
    return [
        Fitted(
            one.name,
            one.log_likelihood,
            _estimates(fit, place),
            maximum_untested=why_no_maximum(one) or tied,
        )
        for place, one in enumerate(fit.solutions)
    ]


def _estimates(fit: AnswerClassesFit, place: int) -> Fields:
    one = fit.solutions[place]
    found: dict[str, object] = {"membership": one.membership.point_p.reshape(one.classes, -1)}
    if fit.sample.items:
        chance_qc = one.coefficients.point_p.reshape(one.classes, -1)
        found["probabilities"] = np.hsplit(chance_qc, Layout.of(fit.sample.items).first_i[1:])
    if fit.measured:
        mean_qv, sd_qv = np.hsplit(fit.measured[place].point_p.reshape(one.classes, -1), 2)
        found |= {"means": mean_qv, "sds": sd_qv[:1] if fit.sample.equal_variances else sd_qv}
    return found
