"""The Rasch models: the present one, and those of its domains and final set of items."""

import numpy as np

from preflab.core.dataset import Dataset
from preflab.pack.models.description import Description, Fields, Fitted, drawn_rows
from preflab.rasch.data.answers import read_grouping, read_items
from preflab.rasch.data.levels import answer_key
from preflab.rasch.estimate import RaschFit
from preflab.rasch.model.calibration import ItemCalibration
from preflab.rasch.model.scored_items import Part
from preflab.rasch.spec import RaschSpec


def describe(data: Dataset, spec: RaschSpec, fit: RaschFit) -> Description:
    models = [(f"{spec.model.replace('-', ' ').capitalize()} model", fit.current.model)]
    models += [(one.name, one.model) for one in (*fit.domains, fit.final) if one and one.model]
    data = fit.occasions.of(data)
    level_ni = read_items(data, spec.items, spec.levels, spec.missing)[1]
    # The answers in the data that count as answers, by item.
    given = {}
    for name, level_n in zip(spec.items, level_ni.T, strict=True):
        codes_n, texts = data.column(name).levels()
        given[name] = [texts[code] for code in np.unique(codes_n[level_n >= 0])]
    fits = [_fitted(name, model, data, fit, given) for name, model in models]
    return Description("rasch", ("rasch",), drawn_rows(fit.occasions), fits)


def _fitted(
    name: str, model: ItemCalibration, data: Dataset, fit: RaschFit, given: dict[str, list[str]]
) -> Fitted:
    steps = {
        part.family: thresholds_k[: part.top] - location
        for part, thresholds_k, location in zip(
            model.parts, model.thresholds_ik, model.location_i, strict=True
        )
    }

    def scoring(column: str, scores: tuple[int, ...]) -> Fields:
        score_of = dict(zip(map(answer_key, fit.item(column).levels), scores, strict=True))
        return {
            "column": column,
            "answers": tuple(given[column]),
            "scores": tuple(score_of[answer_key(text)] for text in given[column]),
        }

    def item(part: Part) -> Fields:
        members = [scoring(name, fit.plan[name].scores) for name in part.members]
        subtest: Fields = {"members": members, "scores": part.scores}
        return {
            **(subtest if members else scoring(part.item, part.scores)),
            "steps": list(steps).index(part.family) + 1,
            "only": [_group(data, *group) for group in part.only.items()] or None,
        }

    estimates = {"locations": model.location_i, "steps": list(steps.values())}
    return Fitted(name, model.log_likelihood, estimates, {"items": list(map(item, model.parts))})


def _group(data: Dataset, column: str, label: str) -> Fields:
    """A level, or a third of the range of a number."""
    if label in data.categories(column)[1]:
        return {"column": column, "levels": (label,)}
    grouping = read_grouping(data, column)
    values = data.numbers(column)[grouping.group_n == grouping.labels.index(label)]
    return {"column": column, "from": values.min(), "to": values.max()}
