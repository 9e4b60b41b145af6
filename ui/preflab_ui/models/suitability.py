"""Which analyses a data set can feed, judged by the roles that each would guess."""

import re

import numpy as np

from preflab import catalog
from preflab.bestworst.marks import holds_both_marks, holds_marks, naming
from preflab.choice.data.guess import propose_roles
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.core.spec import Spec
from preflab.data.column_names import (
    ANY_CHOSEN,
    PICK_WORDS,
    all_worded,
    find_named,
    looks_like_identifier,
)
from preflab.data.item_sets import same_scale
from preflab.data.ordered_scales import order_is_unknown
from preflab.data.questionnaires import is_numbered
from preflab.mapping.eq5d.answers import names_eq5d
from preflab.ratings.guess import holds_ratings
from preflab.surveys.direct_answers import holds_direct_answers
from preflab.surveys.joining.wide_guess import names_its_options
from preflab.surveys.proposal import lacks_its_design, with_tasks_stacked
from preflab.trial.data.guess import names_a_utility
from preflab.valuation.data.guess import holds_choices, holds_values

_ROWS, _COLUMNS = 400, 150  # enough to recognise a table of people, and quick on any file
_RUNS = 8
_FEWEST_ITEMS = 3
_SHORTEST_SCALE, _SHORTEST_TEST = 5, 8
_CHOICE_MODELS = (
    *("conditional-logit", "latent-class-logit", "mixed-logit", "response-quality"),
    *("subgroup-logit", "scale-adjusted-logit", "random-effects-logit", "hierarchical-bayes"),
    *("nested-logit", "non-attendance", "check-shape"),
)


def suited_analyses(data: Dataset) -> list[str]:
    """Their keys, likeliest first."""
    if not data.size or not data.columns or data.unfinished:
        return []
    first = Dataset(columns=data.columns[:_COLUMNS], rows=data.rows)
    first = first.take(np.arange(min(data.size, _ROWS)))
    thresholds = _guess("thresholds", first)
    ladder = [] if thresholds.missing_roles() else ["thresholds"]
    # A survey with choice tasks often has a question with bids as well.
    bids = "" if names_its_options(first) else "".join(thresholds.columns("offers"))
    offered = re.search("offer|bid|rung", bids, re.I)
    matched = holds_direct_answers(data) and _guess("dirichlet", first).columns("ranks")
    if direct := ["dirichlet"] * bool(matched) + ladder * bool(offered):
        return [*direct, "sample-characteristics"]
    data = with_tasks_stacked(data)
    data = Dataset(columns=data.columns[:_COLUMNS], rows=data.rows)
    head = data.take(np.arange(min(data.size, _ROWS)))
    if holds_values(data):
        return ["valuation", "sample-characteristics"]
    valued = ["valuation"] if holds_choices(data) else []
    for_tasks = [] if lacks_its_design(head) else _for_tasks(data, head)
    suited = for_tasks or [*ladder, *_for_people(_sample(data))]
    return [*valued, *suited, "sample-characteristics"]


def _sample(data: Dataset) -> Dataset:
    """Runs of rows from all over, since a file may be sorted by arm or by its answers."""
    runs = np.array_split(np.arange(data.size), _RUNS)
    return data.take(np.concatenate([rows[: _ROWS // _RUNS] for rows in runs]))


def _guess(key: str, data: Dataset) -> Spec:
    spec: Spec = catalog.analysis(key).guess(Inputs({"data": data}))
    return spec


def _for_tasks(data: Dataset, head: Dataset) -> list[str]:
    """Guessed from all the rows, since a task's options need not be neighbours."""
    marks = _guess("best-worst", head)
    if not marks.missing_roles() and _are_best_and_worst(head, marks):
        by_answers = ["best-worst-classes"] if marks.columns("item") else []
        return ["best-worst", *by_answers, "response-quality"]
    advised = [] if _guess("recommender", head).missing_roles() else ["recommender"]
    if holds_ratings(data):
        return [*advised, "rated-profiles"]
    choices = _guess("conditional-logit", data)
    if not choices.missing_roles() and _are_answers(data, choices):
        people = _for_people(head) if _may_be_people(data, choices) else []
        # Where a column such as age was taken for the respondent, nothing speaks for choices.
        is_named = looks_like_identifier(data.column(choices.columns("respondent")[0]))
        return [*people, *_CHOICE_MODELS[:is_named]] if people else list(_CHOICE_MODELS)
    return advised


def _are_best_and_worst(data: Dataset, marks: Spec) -> bool:
    names, items = (*marks.columns("best"), *marks.columns("worst")), marks.columns("item")
    if len(names) == 1:
        return bool(items) and holds_both_marks(data.column(names[0]))
    return all(
        holds_marks(data.column(name)) or (items and naming(data, name, items[0]) is not None)
        for name in names
    )


def _are_answers(data: Dataset, choices: Spec) -> bool:
    """Any yes/no column may be guessed to be the choice, but a real one varies within a person,
    or is named so where everyone had one offer."""
    names = (
        *choices.columns("respondent"),
        *(choices.columns("chosen") or choices.columns("rank")),
    )
    if len(names) < 2:
        return False
    person_r, chosen_r = (data.column(name).coded()[0] for name in names)
    if person_r.max() + 1 == data.size:
        return data.column(names[1]).is_binary and bool(find_named(names[1:], ("choice", "chosen")))
    last_n = np.zeros(person_r.max() + 2, dtype=chosen_r.dtype)  # with a place for no identifier
    last_n[person_r] = chosen_r
    return bool((chosen_r != last_n[person_r])[person_r >= 0].any())


def _may_be_people(data: Dataset, choices: Spec) -> bool:
    """Rows that form no tasks, with a yes or no that is not named as a pick, may be visits."""
    chosen = choices.columns("chosen")
    if not chosen or find_named(chosen, ANY_CHOSEN) or all_worded(chosen, PICK_WORDS):
        return False
    questions = propose_roles(data).questions
    return any("yes_no" in answer.settings for own in questions for answer in own.answers)


def _scales_for_classes(data: Dataset) -> int:
    """Unlike a questionnaire's items, the indicators of classes need not share one scale."""
    spec = _guess("latent-class-analysis", data)
    columns = list(map(data.column, (*spec.columns("items"), *spec.columns("ordinal"))))
    if len(columns) == len(data.columns) or all(same_scale(columns[0], c) for c in columns):
        return len(columns)
    return sum(len(c.levels()[1]) > 2 and not order_is_unknown(c) for c in columns)


def _for_people(data: Dataset) -> list[str]:
    keys = []
    weights = _guess("dirichlet", data)
    weighed = [] if weights.missing_roles() else ["dirichlet"]
    if _is_a_trial(data, _guess("qalys", data)):
        keys.append("qalys")
    if scored := _guess("eq5d", data).used_columns():
        keys.append("eq5d")
    if (mapping := _guess("mapping", data)).columns("predictors"):
        keys.append("mapping")
    items = [name for name in _guess("rasch", data).columns("items") if name not in scored]
    if len(items) >= _FEWEST_ITEMS:
        both = ["rasch", "latent-class-analysis"]
        keys += [*(both if _is_a_scale(data, items) else both[::-1]), "health-states"]
    elif not scored and _scales_for_classes(data) >= _FEWEST_ITEMS:
        keys.append("latent-class-analysis")
    if not keys and any(map(names_eq5d, mapping.columns("outcome"))):
        keys.append("mapping")  # whose form asks what to map from
    if len(_guess("k-means", data).columns("variables")) >= _FEWEST_ITEMS:
        profiles = _guess("latent-class-analysis", data).columns("continuous")
        is_new = profiles and "latent-class-analysis" not in keys and not scored
        keys += ["k-means", "latent-class-analysis"] if is_new else ["k-means"]
    return [*weighed, *keys] if _are_weights(data, weights) else [*keys, *weighed]


def _is_a_scale(data: Dataset, items: list[str]) -> bool:
    """Graded items or a long test make a scale. A few yes/no or unordered ones make classes."""
    columns = list(map(data.column, items))
    graded = sum(len(c.levels()[1]) > 2 and not order_is_unknown(c) for c in columns)
    if graded > len(items) / 2:
        return len(items) >= _SHORTEST_SCALE or is_numbered(items)
    return len(items) >= _SHORTEST_TEST and is_numbered(items)


def _is_a_trial(data: Dataset, trial: Spec) -> bool:
    """Any column of small numbers may be guessed to be a utility, but real ones are mostly high."""
    names = trial.columns("utility")
    if not (names and trial.columns("arm")) or len(names) + len(trial.columns("time")) < 2:
        return False
    middles = (np.nanmedian(data.column(name).as_floats()[0]) for name in names)
    return names_a_utility(names[0]) or all(0.5 < middle <= 1 for middle in middles)


def _are_weights(data: Dataset, weights: Spec) -> bool:
    """A few columns of a wide file can add up to 1, or reach 100, for other reasons: class
    probabilities do, and the SF-36's scores."""
    names = weights.columns("weights")
    named = any(re.search(r"weight|point|swing|importan|^w[\W_\d]", n, re.I) for n in names)
    numeric = sum(column.kind == "numeric" for column in data.columns)
    return not names or named or len(names) >= numeric / 3
