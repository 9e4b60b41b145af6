"""Which items, EQ-5D answers and predictors are proposed, and which others are offered."""

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.manuscript.flow_diagram import flow_steps
from preflab.surveys.proposal import propose_step
from tests.data.test_sparing_guesses import guessed, numbered
from tests.mapping.cases import patients
from tests.support import run_analysis

DIMENSIONS = ("mobility", "self_care", "usual_activities", "pain", "anxiety")
SYMPTOMS = ["Cough", "Weight change", "Fever", "Rash", "Sore throat", "Nausea"]


def answers(names, levels=4, seed=1, size=200):
    random = np.random.default_rng(seed)
    trait = random.normal(size=(size, 1)) + random.logistic(size=(size, len(names))) / 2
    cuts = np.linspace(-1.5, 1.5, levels + 1)[1:-1]
    return dict(zip(names, 1 + np.digitize(trait, cuts).T, strict=True))


def offered(key, data, setting="items"):
    question = catalog.analysis(key).alternatives(Inputs(data=data))
    answers = question.answers if question else ()
    return [answer.settings[setting] or answer.settings.get("ordinal") for answer in answers]


@pytest.mark.parametrize("key", ["rasch", "health-states", "latent-class-analysis"])
def test_each_questionnaire_is_offered_alone(key):
    sets = [numbered("job_{}", 8), numbered("job_v{}", 6), numbered("calm{}", 4)]
    own = answers([name for items in sets for name in items])
    own |= {f"Rcalm{n}": 5 - own[f"calm{n}"] for n in (1, 2, 4)} | {"job_cat": own["job_1"] // 2}
    data = Dataset.of(own | answers(SYMPTOMS, 2))
    assert list(guessed(key, data).items) == sets[0]
    assert offered(key, data) == [*map(tuple, sets), tuple(SYMPTOMS), (*sets[0], *sets[1])]
    assert offered(key, data.select(sets[0])) == []


def test_symptoms_at_several_ages_define_the_classes_together():
    names = [f"{symptom}.{age}" for age in (2, 5, 9) for symptom in ("cough", "rash", "wheeze")]
    data = Dataset.of(answers(names, 2))
    assert list(guessed("latent-class-analysis", data).items) == names
    assert {tuple(names), tuple(names[1::3])} <= set(offered("rasch", data))


def test_items_named_after_their_question_numbers_are_told_from_other_questions():
    items = [f"b{20 + n}mood{n}" for n in range(1, 7)]
    others = answers(["b40school"], 3, seed=2) | answers(["b41works", "b45smokes"], 2, seed=3)
    assert list(guessed("rasch", Dataset.of(answers(items) | others)).items) == items


def test_sections_with_the_same_item_names_stay_apart():
    first, second = numbered("s1item{}", 6), numbered("s2item{}", 5)
    assert list(guessed("rasch", Dataset.of(answers([*first, *second]))).items) == first


def test_short_subscales_are_offered_as_one_questionnaire():
    items = [*numbered("qolpain{}", 2), *numbered("qolmood{}", 4), *numbered("qolwork{}", 2)]
    data = Dataset.of(answers(["faith", *items, "trust"]))
    assert tuple(items) in offered("latent-class-analysis", data)


def test_subscales_of_several_lengths_are_no_tasks_to_reshape():
    items = [*numbered("pain{}", 2), *numbered("mood{}", 4), *numbered("work{}", 3)]
    own = answers(items, 5)
    # The clinic goes with the worst of the mood items, as a pick would with an attribute.
    own["clinic"] = 1 + np.argmax([own[name] for name in numbered("mood{}", 4)], axis=0)
    assert propose_step(Dataset.of({"id": np.arange(200)} | own)) is None


def test_a_rating_after_yes_or_no_items_is_not_one_of_them():
    data = Dataset.of(answers(SYMPTOMS, 2) | answers(["Grade"], 5))
    assert list(guessed("rasch", data).items) == SYMPTOMS


def test_an_item_is_taken_once_beside_its_recoded_copies():
    own = answers(numbered("mood{}", 6))
    own |= {"mood2r": own["mood2"], "mood2": 5 - own["mood2"], "mood3_yes": own["mood3"] // 3}
    items = guessed("rasch", Dataset.of(own)).items
    assert sorted(items) == ["mood1", "mood2r", "mood3", "mood4", "mood5", "mood6"]


def test_visits_that_are_run_into_the_names_are_told_apart():
    first, later = numbered("T1FAT{}", 5), numbered("T2FAT{}", 5)
    data = Dataset.of(answers([*later, *first]))
    assert offered("rasch", data) == [tuple(first), tuple(later)]


@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
def test_symptoms_at_several_visits_are_the_items(key):
    person = np.arange(200) // 4
    own = {"patient": person, "sex": 1 + person % 2, "admitted": 1 + person // 25}
    own |= {"age_group": person % 3, "day": np.arange(200) % 40} | answers(SYMPTOMS, 2)
    spec = guessed(key, Dataset.of(own))
    assert (list(spec.items), spec.respondent) == (SYMPTOMS, "")


def five(form, parts=("mo", "sc", "ua", "pd", "ad")):
    return [form.format(part) for part in parts]


@pytest.mark.parametrize(
    ("wanted", "later"),
    [
        (five("{}_baseline"), five("{}_6m")),
        (five("eq{}0"), five("eq{}1")),
        (five("Pre-Op Q {}", DIMENSIONS), five("Post-Op Q {}", DIMENSIONS)),
        (numbered("eq5d5l_q{}_t1", 5), numbered("eq5d5l_q{}_t2", 5)),
        (numbered("V1D{}", 5), numbered("V2D{}", 5)),
        (["Walking", "Washing", "Daily activities", "Pain today", "Anxious"], []),
    ],
)
def test_the_first_eq5d_is_proposed_and_the_others_offered(wanted, later):
    data = Dataset.of(answers([*wanted, *later], 5) | {"arm": np.arange(200) % 2})
    spec = guessed("eq5d", data)
    assert ([getattr(spec, role) for role in DIMENSIONS], spec.group) == (wanted, "arm")
    assert spec.every_visit == bool(later)
    assert offered("eq5d", data, "pain") == ([wanted[3], wanted[3], later[3]] if later else [])
    alone = dict(spec, value_set="5L_England", every_visit=False)
    notes = run_analysis("eq5d", data, **alone).result().notes
    assert any("not scored here" in note.text for note in notes) == bool(later)


def test_five_unnamed_columns_are_only_offered_unless_their_labels_tell():
    own = answers([*numbered("b{}", 5), *numbered("c{}", 6)], 5)
    assert guessed("eq5d", Dataset.of(own)).used_columns() == ()
    assert offered("eq5d", Dataset.of(own), "mobility") == ["b1"]
    columns = (Column.of(n, own[n], label=d) for n, d in zip(own, DIMENSIONS, strict=False))
    assert guessed("eq5d", Dataset.of(columns)).anxiety == "b5"


def test_a_mapping_takes_a_total_or_all_its_items_but_never_both():
    random, index = np.random.default_rng(1), patients().numbers("eq5d")
    noise = random.normal(size=(6, 400)) * np.array([[0.3]] * 5 + [[30]])
    items = dict(zip(numbered("back{}", 6), np.digitize(index + noise, [0, 0.4, 0.8]), strict=True))
    own = {"hui3_utility": (index + noise[0]).clip(max=1), "EQindex": index, **items}
    data = Dataset.of(own | {"back_score": sum(items.values()), "nrs": index + noise[1] * 1.5})
    spec = guessed("mapping", data)
    assert (spec.outcome, spec.predictors) == ("EQindex", ("back_score",))
    assert set(offered("mapping", data, "predictors")) == {("back_score",), tuple(items), ("nrs",)}


def test_unnamed_neighbours_on_scales_of_different_lengths_are_two_questionnaires():
    worries = ["Checking", "Washing", "Counting", "Hoarding", "Doubting"]
    data = Dataset.of(answers(SYMPTOMS, 4) | answers(worries, 5))
    assert list(guessed("rasch", data).items) == SYMPTOMS
    assert offered("rasch", data)[:2] == [tuple(SYMPTOMS), tuple(worries)]


def test_means_filled_in_for_skipped_items_are_named_as_the_doubt():
    own = {name: 1.0 * values for name, values in answers(SYMPTOMS, 5).items()}
    own["Fever"][[3, 7]] = 2.64, 3.18
    with pytest.raises(InputError, match=r"'2.64' and '3.18'"):
        run_analysis("rasch", Dataset.of(own), items=SYMPTOMS)


@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
def test_items_named_like_background_belong_if_they_go_with_the_others(key):
    items = ["age", "time", "address", "name", "year", "month", "monarch", "counting"]
    own, unrelated = answers(items, 2), answers(["age", "time"], 2, seed=2)
    assert list(guessed(key, Dataset.of(own)).items) == items
    assert list(guessed(key, Dataset.of(own | unrelated)).items) == items[2:]


def test_visits_are_not_counted_as_respondents():
    data = Dataset.of(
        {"id": np.arange(200) // 2, "visit": np.arange(200) % 2} | answers(five("{}"))
    )
    for rows, count in ((np.arange(200), 200), (np.arange(0, 200, 2), None)):
        result = run_analysis("eq5d", data.take(rows), value_set="5L_England").result()
        first = flow_steps(result)[0]
        assert (first.respondents, first.unit, first.rows) == (100, "respondent", count)
