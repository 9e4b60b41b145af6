"""A fitted mapping, less its data."""

from collections.abc import Mapping

import numpy as np

from preflab.core.portable import Portable
from preflab.core.problem import Note, info, refuse
from preflab.core.record import Record
from preflab.core.result import View
from preflab.mapping.apply.uncertainty import Residuals
from preflab.mapping.data.patients import NAMES_A_PATIENT
from preflab.mapping.estimate import MappingFit
from preflab.mapping.report import methods
from preflab.mapping.report.accuracy import Comparison
from preflab.mapping.report.fit_warnings import sample_notes
from preflab.mapping.saved.record import OpenedFit, SavedMapping, SavedModel, Spread

AnyMapping = MappingFit | OpenedFit


def given_mapping(inputs: Mapping[str, Record]) -> SavedMapping:
    fit = inputs["mapping"]
    if not isinstance(fit, AnyMapping):
        raise refuse("This is not a mapping.", "Mapping", "Choose a fitted or a saved mapping.")
    return fit.mapping if isinstance(fit, OpenedFit) else without_data(fit)


def chosen_model(fit: object, view: View) -> str:
    """The key of the model that is open, unless it is the one that the result opens on."""
    if not (key := view.choices.get("model", "")) or not isinstance(fit, AnyMapping):
        return ""
    own = fit.mapping if isinstance(fit, OpenedFit) else fit
    usual = fit.mapping.best if isinstance(fit, OpenedFit) else Comparison(fit, View()).best.key
    return key if key != usual and key in [model.key for model in own.models] else ""


def why_not_the_best(fit: object, mapping: SavedMapping) -> list[Note]:
    """Says why the model that a fitted mapping opens on is not the one that is applied."""
    if (
        not isinstance(fit, MappingFit)
        or (best := Comparison(fit, View()).best).key == mapping.best
    ):
        return []
    fault = "predicts medians, and QALYs need means" if best.converged else "did not converge"
    return [info(f"{best.name} predicted best in the fitted data, but {fault}.")]


def portable(fit: AnyMapping, view: View, name: str) -> Portable:
    own = fit.mapping if isinstance(fit, OpenedFit) else without_data(fit).replace(name=name)
    if chosen := chosen_model(fit, view):
        own = own.replace(best=chosen, runners_up=())
    cautions = (
        "Some identifiers in its data looked mistyped." if NAMES_A_PATIENT in text else text
        for text in own.cautions
    )
    own = own.replace(cautions=tuple(dict.fromkeys(cautions)))
    return Portable.of("saved-mapping", own.name, own)


def without_data(fit: MappingFit) -> SavedMapping:
    comparison = Comparison(fit, View())
    # What is wrong with all of a mapping's models is wrong with the utilities made from it.
    notes = (*sample_notes(fit, comparison), *fit.notes)
    best, *runners_up = _ranked_for_means(comparison)
    return SavedMapping(
        name="Utility mapping",
        terms=fit.terms,
        scale=fit.scale,
        models=tuple(
            SavedModel(
                key=model.key,
                name=model.name,
                equation=model.equation,
                point_p=model.estimates.point_p,
                covariance_pp=model.estimates.covariance_pp,
                converged=model.converged,
                residuals=Residuals.of(fit, model),
            )
            for model in fit.models
        ),
        best=best,
        runners_up=tuple(runners_up),
        spreads=tuple(
            Spread(
                mean=float(values_n.mean()),
                sd=float(values_n.std()),
                two_valued=bool(np.isin(values_n, (variable.least, variable.most)).all()),
                mostly_above_one=bool(np.mean(values_n > 1) > 0.9),
            )
            for variable, values_n in zip(fit.terms.variables, fit.values_nv.T, strict=True)
        ),
        rows=len(fit.y_n),
        patients=fit.patients,
        references=tuple(methods.references(fit)),
        cautions=tuple(note.text for note in notes if note.level == "warning"),
    )


def _ranked_for_means(comparison: Comparison) -> list[str]:
    """The best, and then the other sound models. CLAD predicts medians, whose average is not the
    mean that QALYs need."""
    r2_q = np.nan_to_num(comparison.ranking[0], nan=-np.inf)
    best, *others = sorted(
        zip(comparison.models, r2_q, strict=True),
        key=lambda pair: (pair[0].converged, pair[0].kind != "clad", pair[1]),
        reverse=True,
    )
    return [best[0].key, *(m.key for m, _ in others if m.converged and m.kind != "clad")]
