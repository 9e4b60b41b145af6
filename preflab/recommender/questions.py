"""What a fit keeps of the survey, so that a new patient can be asked the same."""

from collections.abc import Sequence

import numpy as np

from preflab.core.dataset import fold
from preflab.core.design import Design
from preflab.core.problem import Note, info
from preflab.core.record import Floats, Record
from preflab.core.units import span_text
from preflab.numerics.grouping import distinct_rows
from preflab.recommender.patients import Patients
from preflab.recommender.rated_pairs import RatedPairs

MOST_QUESTIONS = 30


class Question(Record):
    x: tuple[float, ...]


class Survey(Record):
    questions: tuple[Question, ...]
    reach: float  # from no preference to the end of the scale
    design: Design | None
    notes: tuple[Note, ...] = ()


def survey(
    patients: Patients, names: Sequence[str], design: Design | None, midpoint: float
) -> Survey:
    """The design's first block; without one, a typical patient's tasks in the file's order."""
    farthest = np.abs(patients.y_r - midpoint).max()
    unit = 10 ** np.floor(np.log10(farthest))
    reach, notes = float(np.ceil(farthest / unit) * unit), []
    if design is None:
        x_tp = _typical_tasks(patients)
    else:
        pairs = RatedPairs.of(design)
        places = pairs.places(names, np.unique(patients.x_rp, axis=0))
        x_tp = pairs.x_tp[pairs.block_t == 0][:, places]
        notes += [
            info(
                f"The column '{name}' was taken for the design's '{pairs.names[place]}', since "
                "their differences agree. The consultation uses the design's wording."
            )
            for name, place in zip(names, places, strict=True)
            if fold(name) != fold(pairs.names[place])
        ]
        if pairs.suits(farthest):
            reach = pairs.reach
        else:  # an imported design has the default scale until the user sets it
            design = design.replace(rating_scale=(midpoint - reach, midpoint + reach))
            notes.append(
                info(
                    f"The ratings do not fit the design's scale of {_ends(pairs.design)}, so the "
                    f"consultation asks for {_ends(design)}. If patients saw another scale, set it "
                    "in the design, at Question."
                )
            )
    questions = tuple(Question(x=x_p) for x_p in x_tp[:MOST_QUESTIONS].tolist())
    return Survey(questions=questions, reach=reach, design=design, notes=tuple(notes))


def _ends(design: Design) -> str:
    return span_text(*design.rating_scale, "")


def _typical_tasks(patients: Patients) -> Floats:
    counts_n = np.bincount(patients.person_r)
    task_r, _ = distinct_rows(patients.x_rp.T)
    common_n = np.bincount(patients.person_r, np.bincount(task_r)[task_r])
    own_t = np.flatnonzero(patients.person_r == np.lexsort([common_n, counts_n])[-1])
    return np.asarray(patients.x_rp[own_t[np.argsort(patients.place_r[own_t])]])
