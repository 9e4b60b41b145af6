"""Each patient's recommendation, as tables."""

from collections.abc import Sequence

import numpy as np

from preflab.core.table import Cell, Field, Table
from preflab.recommender import wording
from preflab.recommender.advice import Advice
from preflab.recommender.prepare import Units

SECTION = "Recommendations"


def _labels(treatments: Sequence[str]) -> Sequence[Cell]:
    """Treatments that are numbered in the data stay numbers."""
    numbered = all(
        name.isascii() and name.isdigit() and str(int(name)) == name for name in treatments
    )
    return list(map(int, treatments)) if numbered else treatments


def advice_tables(
    treatments: Sequence[str],
    units: Units,
    advice: Advice,
    names: Sequence[str],
    ids: Sequence[str],
    identifier: str,
) -> list[Table]:
    labels = np.array([*_labels(treatments), None], dtype=object)
    cluster_n = advice.probability_nk.argmax(axis=1)
    predicted_nt = units.satisfaction_centre + units.satisfaction * advice.satisfaction_nt
    each = Table(
        "recommendations",
        "Each patient's phenotype and recommendation",
        [
            Field("respondent", "Patient", ids, "text"),
            Field("cluster", "Number", cluster_n + 1, "integer", hidden=True),
            Field("class", "Likeliest phenotype", np.array(names, dtype=object)[cluster_n], "text"),
            Field("treatment", "Recommended", labels[advice.treatment_n], "text"),
            Field("confidence", "Confidence", advice.confidence_n, "percent"),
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
        note=f"{wording.RESEARCH_ONLY} {wording.CONFIDENCE} {wording.DECLINED}",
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
