"""Each patient's recommendation, as tables."""

from collections.abc import Sequence

import numpy as np

from preflab.core.problem import Note, counted, info, warning
from preflab.core.table import Cell, Field, Table
from preflab.recommender import wording
from preflab.recommender.advice import Advice
from preflab.recommender.prepare import Units
from preflab.recommender.resemblance import more_than_chance

SECTION = "Recommendations"


def _labels(treatments: Sequence[str]) -> Sequence[Cell]:
    """Treatments that are numbered in the data stay numbers."""
    numbered = all(
        name.isascii() and name.isdigit() and str(int(name)) == name for name in treatments
    )
    return list(map(int, treatments)) if numbered else treatments


def declined_notes(advice: Advice, gross: float = np.inf) -> list[Note]:
    """A few ordinary patients are declined by chance. A misfit beyond `gross` is not that."""
    notes, atypical_n = [], advice.atypical_n
    if advice.misfit_n is not None and atypical_n.any():
        text = (
            f"The answers of {counted(int(atypical_n.sum()), 'patient')} resemble no phenotype, so "
            "they get no recommendation. Check that the pairs and the scale were understood."
        )
        serious = more_than_chance(atypical_n) or advice.misfit_n.max() > gross
        notes.append(warning(text) if serious else info(text))
    if ((advice.treatment_n < 0) & ~atypical_n).mean() > 0.5:
        notes.append(
            warning("Most patients get no recommendation: too few like them had outcomes.")
        )
    return notes


def advice_tables(
    treatments: Sequence[str],
    units: Units,
    advice: Advice,
    names: Sequence[str],
    ids: Sequence[str],
    identifier: str,
    randomised: bool,
) -> list[Table]:
    labels = np.array([*_labels(treatments), None], dtype=object)
    cluster_n = advice.probability_nk.argmax(axis=1)
    predicted_nt = units.satisfaction_centre + units.satisfaction * advice.satisfaction_nt
    thin_n = np.where(advice.treatment_n < 0, "Too few similar patients", "")
    reasons = np.where(advice.atypical_n, "Answers resemble no phenotype", thin_n).tolist()
    class_n = np.array([*names, None], dtype=object)[np.where(advice.atypical_n, -1, cluster_n)]
    each = Table(
        "recommendations",
        "Each patient's phenotype and recommendation",
        [
            Field("respondent", "Patient", ids, "text"),
            Field("cluster", "Number", cluster_n + 1, "integer", hidden=True),
            Field("class", "Likeliest phenotype", class_n, "text"),
            Field("treatment", "Recommended", labels[advice.treatment_n], "text"),
            Field("confidence", "Confidence", advice.confidence_n, "percent"),
            Field("declined", "Why none", reasons, "text", hidden=not any(reasons)),
            *(
                Field(f"probability_{k + 1}", name, advice.probability_nk[:, k], span="Probability")
                for k, name in enumerate(names)
            ),
            *(
                Field(
                    f"satisfaction_{t + 1}",
                    name,
                    predicted_nt[:, t],
                    digits=2,
                    span="Predicted satisfaction",
                )
                for t, name in enumerate(treatments)
            ),
        ],
        note=f"{wording.research_only(randomised)} {wording.CONFIDENCE} {wording.DECLINED}",
        section=SECTION,
        identifier=identifier,
    )
    options = [*range(len(treatments)), -1]
    counts = np.array([(advice.treatment_n == t).sum() for t in options])
    totals = np.array(
        [np.nansum(advice.confidence_n[advice.treatment_n == t]) for t in options[:-1]] + [np.nan]
    )
    overall = Table(
        "recommended",
        "Treatments recommended",
        [
            Field("treatment", "Treatment", [*treatments, "No recommendation"], "text"),
            Field("patients", "Patients", counts, "integer"),
            Field("share", "Share", counts / counts.sum(), "percent"),
            Field(
                "confidence",
                "Mean confidence",
                totals / np.where(counts, counts, np.nan),
                "percent",
            ),
        ],
        note=wording.CONFIDENCE,
        section=SECTION,
        use="main",
    )
    return [overall, each]
