"""The pairs that a new patient rates, as whole options.

A fit knows only the differences between the options. Their levels and wording come from the design
that has those differences, or from a questionnaire that holds it.
Axes: t tasks, p columns, l levels.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from preflab.core.design import Design
from preflab.core.problem import InputError
from preflab.core.questionnaire import Exercise, Questionnaire
from preflab.core.record import Floats, Ints
from preflab.core.units import amount_text
from preflab.data.column_names import in_words
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.questions import MOST_QUESTIONS
from preflab.recommender.rated_pairs import RatedPairs
from preflab.surveys.questionnaire.exercise_pages import exercise_pages, level_cell
from preflab.surveys.questionnaire.pages import Cell, Grid, Page, Prompt, Row
from preflab.surveys.questionnaire.phrases import Wording
from preflab.surveys.task_cards import design_code

_OPTIONS = ("Option A", "Option B")
_STEPS = 20  # on each side of no preference


@dataclass(frozen=True)
class Feature:
    """An attribute, as a patient knows it."""

    name: str
    levels_lp: Floats
    levels: tuple[str, ...] = ()  # their wording, if it is known


@dataclass(frozen=True)
class Pairs:
    pages: tuple[Page, ...]  # each has one grid and one slider
    x_tp: Floats
    features: tuple[Feature, ...]
    source: str | None  # the title of the survey; None if only the differences are known


def asking(design: Design) -> Questionnaire:
    exercise = Exercise(name="pairs", design=design, shade_differences=True)
    return Questionnaire(title=design.title, parts=(exercise,))


def pairs_for(fit: RecommenderFit, questionnaires: Sequence[Questionnaire]) -> Pairs:
    """From the first questionnaire that asks what the fit's patients were asked."""
    own = [asking(fit.design)] if fit.design else []
    for questionnaire in (*questionnaires, *own):
        for exercise in questionnaire.exercises:
            with suppress(InputError):  # a design of another kind, or with other attributes
                pairs = RatedPairs.of(exercise.design)
                if (own_t := next(_matching_blocks(fit, pairs), None)) is not None:
                    return _worded(fit, questionnaire, exercise, pairs, own_t[:MOST_QUESTIONS])
    return _relative(fit)


def _asked(fit: RecommenderFit) -> Floats:
    return np.array([question.x for question in fit.questions])


def _matching_blocks(fit: RecommenderFit, pairs: RatedPairs) -> Iterator[Ints]:
    if fit.design is not None:
        if design_code(fit.design) == design_code(pairs.design):
            yield np.flatnonzero(pairs.block_t == 0)
        return
    farthest = np.abs(np.subtract(fit.rating_range, fit.units.midpoint)).max()
    if not pairs.suits(farthest):
        return
    x_tp = pairs.x_tp[:, pairs.places(fit.attributes)]
    asked_qp = _asked(fit)
    for block in range(pairs.block_t.max() + 1):
        own_t = np.flatnonzero(pairs.block_t == block)
        same_tq = np.asarray(np.isclose(x_tp[own_t, None], asked_qp).all(axis=2))
        # The patient may have skipped some pairs, or rated check tasks as well.
        if same_tq.any(axis=0).all() or same_tq.any(axis=1).all():
            yield own_t


def _worded(
    fit: RecommenderFit,
    questionnaire: Questionnaire,
    exercise: Exercise,
    pairs: RatedPairs,
    own_t: Ints,
) -> Pairs:
    wording = Wording(questionnaire, questionnaire.languages[0])
    plain = exercise.replace(practice=False, shuffle_alternatives=False, shuffle_attributes=False)
    by_task = {page.task: page for page in exercise_pages(plain, wording)}
    pages = tuple(
        replace(by_task[task], title=_title(place, len(own_t)))
        for place, task in enumerate(pairs.task_t[own_t].tolist())
    )
    places, features = pairs.places(fit.attributes, _asked(fit)), []
    for coded in pairs.attributes:
        attribute = coded.attribute
        levels_lp = np.zeros((len(coded.levels_lp), len(pairs.names)))
        levels_lp[:, pairs.places(coded.names)] = coded.levels_lp
        if levels_lp[:, places].any():
            cells = (level_cell(exercise, attribute, n, wording) for n in range(len(levels_lp)))
            words = tuple(cell.text for cell in cells)
            features.append(Feature(attribute.name, levels_lp[:, places], words))
    return Pairs(pages, pairs.x_tp[own_t][:, places], tuple(features), questionnaire.title)


def _relative(fit: RecommenderFit) -> Pairs:
    """Each option is described against the other, in every attribute."""
    x_tp, reach = _asked(fit), fit.rating_reach
    units = fit.difference_units or ("",) * len(fit.titles)
    named = zip(fit.titles, fit.attributes, strict=True)
    titles = [in_words(title) if title == column else title for title, column in named]
    widest_p = np.abs(fit.x_range_2p).max(axis=0)
    left, right = (f"Strongly prefer {option}" for option in _OPTIONS)
    pages = []
    for place, x_p in enumerate(x_tp):
        rows = tuple(
            Row(title, tuple(map(Cell, _against(x, title, unit, widest))), bool(x))
            for title, x, unit, widest in zip(titles, x_p, units, widest_p, strict=True)
        )
        question = "Which would you prefer, and how strongly?"
        name = f"pair{place + 1}"
        prompt = Prompt(name, question, "slider", (), -reach, reach, reach / _STEPS, (left, right))
        title = _title(place, len(x_tp))
        pages.append(Page(name, title, grids=(Grid(_OPTIONS, rows),), prompts=(prompt,)))
    # Columns such as 'Route: Injection' are the levels of one attribute.
    owners = [title.partition(": ")[0] for title in titles]
    features = tuple(
        Feature(owner, np.vstack([0 * widest_p, np.diag(widest_p)[np.equal(owners, owner)]]))
        for owner in dict.fromkeys(owners)
    )
    return Pairs(tuple(pages), x_tp, features, None)


def _against(excess: float, title: str, unit: str, widest: float) -> tuple[str, str]:
    """A and B, where B has `excess` more. The gap is given once, or it would read as double."""
    if not excess:
        return "The same", "The same"
    if widest == 1 and not unit:
        lower, higher = ("No", "Yes") if ": " in title else ("Less", "More")
    else:
        if unit.startswith("%"):  # '2% more' could be read as a relative change
            unit = f"percentage point{'s' * int(abs(excess) != 1)}{unit[1:]}"
        with_less, with_more = _OPTIONS if excess > 0 else _OPTIONS[::-1]
        lower = f"Less than {with_more}"
        higher = f"{amount_text(abs(excess), unit)} more than {with_less}"
    return (lower, higher) if excess > 0 else (higher, lower)


def _title(place: int, count: int) -> str:
    return f"Pair {place + 1} of {count}"
