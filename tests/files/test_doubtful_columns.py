"""Files in which a plain reading would give a wrong number in silence, or no number at all."""

import numpy as np
import pytest

from preflab import catalog
from preflab.choice.data.guess import propose_roles
from preflab.choice.data.layout import in_standard_form
from preflab.choice.data.prepare import prepare
from preflab.choice.data.spec import ChoiceSpec
from preflab.core.analysis import Inputs, View
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.core.progress import Progress
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.data.study_columns import first_visit
from preflab.rasch.data.guess import guess_items
from preflab.surveys.proposal import propose_step
from tests.files.test_what_the_picks_show import PEOPLE, ROW, TASK, TASKS, picks, study

PERSON = TASK // TASKS


def fitted(columns, settings):
    """A conditional logit's estimates and standard errors."""
    analysis, inputs = catalog.analysis("conditional-logit"), Inputs({"data": Dataset.of(columns)})
    spec = analysis.spec_type.parse(settings)
    fit = analysis.fit(analysis.check(inputs, spec), spec, Progress())
    tables = analysis.report(fit, spec, View()).tables
    rows = [row for table in tables for row in table.records() if row.get("se") is not None]
    assert len(rows) > 4
    return [cell for row in rows for cell in row.values() if isinstance(cell, float)]


def without_people(own):
    return {"set": TASK + 1} | {n: v for n, v in own.items() if n not in ("id", "task")}


def warned(columns, settings):
    notes = in_standard_form(Dataset.of(columns), ChoiceSpec.parse(settings))[2]
    return [note.text for note in notes if note.level == "warning"]


@pytest.mark.parametrize("sign", ["variables", "label", "cycle"])
def test_people_are_found_behind_numbered_tasks(sign):
    own, _, random = study(fixed=sign == "cycle")
    bare = without_people(own)
    if sign == "variables":  # some neighbours are alike in both
        bare |= {"age": random.integers(20, 30, PEOPLE)[PERSON], "sex": (PERSON // 2) % 2}
    elif sign == "label":
        bare["set"] = [f"{n} + {t}" for n, t in zip(own["id"], own["task"], strict=True)]
    found = propose_roles(Dataset.of(bare))
    settings = dict(found.settings)
    assert len(found.questions) == (sign == "cycle")
    for question in found.questions:
        settings = question.answers[0].applied_to(settings)
    truth = fitted(own, propose_roles(Dataset.of(own)).settings)
    assert fitted(bare, settings) == pytest.approx(truth, rel=1e-6, nan_ok=True)
    (text,) = warned(bare, settings | {"respondent_is": "unstated"})
    assert "200 people" in text
    assert not warned(bare, settings | {"respondent_is": "person"})


def test_one_choice_each_is_not_doubted():
    own, _, random = study()
    bare = without_people(own) | {
        "age": random.integers(20, 80, len(ROW) // 2)[TASK],
        "site": TASK // 600,
        "smoker": (random.random(len(ROW) // 2) < 0.1)[TASK],
    }
    found = propose_roles(Dataset.of(bare))
    assert not found.questions and "respondent_is" not in found.settings
    assert not warned(bare, found.settings)
    with pytest.raises(InputError, match="does not number single tasks"):
        warned(bare, {**found.settings, "respondent_is": "task"})


@pytest.mark.parametrize("version", ["season ticket", "logarithm"])
def test_two_versions_of_a_cost_are_asked_about(version):
    own, _, random = study()
    own["cost"] = own["cost"] + random.integers(40, size=len(ROW))
    pays = random.random(PEOPLE)[PERSON] > 0.2
    other = own["cost"] / 100 * pays if version == "season ticket" else np.log(own["cost"])
    found = propose_roles(Dataset.of(own | {"cost2": other}))
    (question,) = found.questions
    kept = [
        {"cost", "cost2"} & {*a.applied_to(found.settings)["numeric"]} for a in question.answers
    ]
    assert kept == [{"cost"}, {"cost2"}, {"cost", "cost2"}]


@pytest.mark.parametrize("seed", range(5))
def test_a_weak_rating_under_any_name_is_asked_about(seed):
    own, utility, random = study(seed)
    points = np.clip(np.round(0.25 * utility + random.normal(3.3, 1.2, len(ROW))), 1, 5)
    (question,) = propose_roles(Dataset.of(own | {"v7": points})).questions
    assert question.place == "Column 'v7'"


@pytest.mark.parametrize("seed", range(5))
def test_a_feature_that_comes_with_low_prices_and_short_waits_is_no_answer(seed):
    own, utility, random = study(seed)
    shown = random.random(len(ROW)) < 0.1 + 0.5 * (own["cost"] == 10) + 0.3 * (own["wait"] == 2)
    own |= {"display": shown, "chosen": picks(utility + 0.5 * shown, random)}
    found = propose_roles(Dataset.of(own))
    assert not found.questions and "display" in found.settings["numeric"]


@pytest.mark.parametrize("numbered", [False, True])
def test_empty_cells_can_be_read_as_a_level(numbered):
    own = study()[0]
    level = np.select([own["route"] == "Drip", own["route"] == "Jab"], [1, 2], 0)
    level[(level == 1) & (ROW // 7 % 2 == 0)] = 3
    words = np.array(["", "A", "B", "C"])[level]
    gaps = own | {"route": np.where(level, level, np.nan) if numbered else words}
    found = propose_roles(Dataset.of(gaps))
    (question,) = found.questions
    (answer,) = question.answers
    with pytest.raises(InputError, match="empty_is_level"):
        prepare(Dataset.of(gaps), ChoiceSpec.parse(found.settings))
    truth = fitted(own | {"route": np.where(level, words, "Z")}, found.settings)
    assert fitted(gaps, answer.applied_to(found.settings)) == pytest.approx(truth, nan_ok=True)


def tied_levels(seed, rows, longer, share):
    """Fifteen attributes whose levels go together. Some have a sixth, drawn independently."""
    random = np.random.default_rng(seed)
    drawn = random.normal(size=rows) + random.normal(size=(15, rows)) / 2
    levels = drawn.argsort().argsort() * 5 // rows + 1
    levels[:longer] = np.where(random.random((longer, rows)) < share, 6, levels[:longer])
    return {f"x{k + 1}": own for k, own in enumerate(levels)}


@pytest.mark.parametrize("seed", range(3))
def test_the_top_level_of_a_design_is_no_missing_code(seed):
    layout = {name: study()[0][name] for name in ("id", "task", "alt", "chosen")}
    assert not proposed_codes(Dataset.of(layout | tied_levels(seed, len(ROW), 8, 0.09)))
    assert not proposed_codes(Dataset.of(tied_levels(seed, 400, 5, 0.12)))


@pytest.mark.parametrize("style", ["{name}_{letter}", "{name}{number}", "alt{number}.{name}"])
def test_a_rare_top_level_in_a_wide_file_is_no_missing_code(style):
    random, task = np.random.default_rng(0), np.arange(800)
    wide = {"id": task // 8, "choice": random.integers(1, 3, 800)}
    for number, letter in enumerate("AB", start=1):
        name = style.format(name="wait", number=number, letter=letter)
        wide[name] = random.choice([1, 2, 3, 4, 9], 800, p=[0.24, 0.24, 0.24, 0.24, 0.04])
    answers = {f"mood{k}": random.choice([1, 2, 3, 4, 9], 100)[task // 8] for k in (1, 2)}
    assert list(proposed_codes(Dataset.of(wide | answers))) == ["mood1", "mood2"]


def questionnaire(stems, items, seed=0, people=400):
    random = np.random.default_rng(seed)
    trait = random.normal(size=people)
    return {"id": np.arange(people) + 1} | {
        f"{stem}{item}": np.clip(np.round(2.5 + trait + random.normal(size=people)), 1, 4)
        for stem in stems
        for item in items
    }


@pytest.mark.parametrize("seed", range(4))
def test_scales_of_equal_length_are_not_reshaped(seed):
    own = questionnaire(("pss", "sest", "mast"), range(1, 11), seed)
    own |= {f"Rsest{item}": 5 - own[f"sest{item}"] for item in (3, 5, 7, 9, 10)}
    assert propose_step(Dataset.of(own)) is None


def test_numbered_groups_do_not_choose_between_numbered_items():
    own = questionnaire(("op",), range(1, 7)) | questionnaire(("mast",), range(1, 9))
    own |= questionnaire(("lifsat",), range(1, 5))
    own["band"] = np.digitize(own["op1"] + own["mast1"], (4, 6)) + 1
    own["id"][1] = 1
    assert propose_step(Dataset.of(own)) is None


def test_the_order_in_which_questions_were_shown_is_no_ranking():
    random, own = np.random.default_rng(0), questionnaire(("mood",), range(1, 7))
    for grid in range(1, 7):
        places = random.random((400, 4)).argsort(axis=1).T + 1
        own |= {f"ORDER_Q{grid}_{row}": place for row, place in zip("ABCD", places, strict=True)}
    assert propose_step(Dataset.of(own)) is None


def test_lettered_groups_do_not_choose_between_lettered_items():
    own = questionnaire(("T1UCLAS", "T2UCLAS"), "ABC")
    own["COHORT"] = np.array(list("ABC"))[own["id"] % 3]
    assert propose_step(Dataset.of(own)) is None


@pytest.mark.parametrize("years", [("98", "03", "08"), ("2016", "2017"), ("04", "06", "08")])
def test_waves_named_by_year_are_not_one_questionnaire(years):
    stems = ("smoke_", "drink_", "binge_", "drugs_", "fight_", "steal_")
    own = questionnaire(stems, years)
    data = Dataset.of(own).select(["id", *(stem + year for year in years for stem in stems)])
    for key in ("rasch", "latent-class-analysis"):
        guessed = catalog.analysis(key).guess(Inputs({"data": data}))
        assert guessed.columns("items") == tuple(stem + years[0] for stem in stems)


@pytest.mark.parametrize("ends", [("01", "02", "03"), ("11", "12", "21", "22"), ("05", "50", "95")])
def test_the_numbers_of_items_and_options_are_no_years(ends):
    names = [f"{stem}_{end}" for stem in ("pain", "mood", "sleep") for end in ends]
    assert first_visit(names) == names


def test_a_file_without_a_questionnaire_gets_no_items():
    random = np.random.default_rng(0)
    trait = random.normal(size=500)
    scores = {
        name: np.clip(np.round(20 + 2 * trait + random.normal(0, 2, 500)), 12, 25)
        for name in ("Honesty", "Kindness", "Bravery", "Humour")
    }
    assert not guess_items(Dataset.of(scores))["items"]
    columns = [
        Column.of(name, random.normal(size=500) if k % 2 else random.integers(1, 4, 500))
        for k, name in enumerate(("ward", "weight", "insurer", "height", "transport"))
    ]
    assert not guess_items(Dataset.of(columns))["items"]


def test_a_tag_on_each_persons_first_row_is_no_attribute():
    found = propose_roles(Dataset.of(study()[0] | {"tag": ROW % (2 * TASKS) == 0}))
    assert "tag" in found.left_out and not found.questions
    found = propose_roles(Dataset.of(study()[0] | {"free": ROW % (2 * TASKS) == 0}))
    assert "free" in found.settings["numeric"]


@pytest.mark.parametrize("gap", [0, 30])
def test_numbered_alternatives_get_constants_if_their_amounts_plainly_differ(gap):
    own, _, random = study()
    own["travel"] = np.round(random.normal(60 + gap * (ROW % 2), 15), 1)
    assert propose_roles(Dataset.of(own)).settings.get("constants", False) == bool(gap)
    own["travel"] = own["travel"][ROW % 40]
    assert "constants" not in propose_roles(Dataset.of(own)).settings


def test_a_price_that_decides_nearly_every_pick_is_not_doubted():
    own, _, random = study()
    own["chosen"] = picks(-0.2 * own["cost"], random)
    found = propose_roles(Dataset.of(own))
    assert not found.questions and "cost" in found.settings["numeric"]


def test_a_large_file_sorted_by_option_is_read_without_a_named_respondent():
    own = study()[0]
    large = {name: np.tile(values, 12) for name, values in own.items()}
    large = {"interview": large.pop("id") + PEOPLE * np.repeat(np.arange(12), len(ROW))} | large
    order = np.argsort(large["alt"], kind="stable")
    large["shown"] = np.array(["", "Package A", "Package B"])[large.pop("alt")]
    data = Dataset.of({name: values[order] for name, values in large.items()})
    found = propose_roles(data)
    assert (found.settings["respondent"], found.settings["task"]) == ("interview", "task")
    assert not found.questions


def test_changes_from_a_baseline_of_zeros_have_one_constant():
    own, _, random = study()
    new = ROW % 2
    changes = {"cost": own["cost"] * new, "wait": -own["wait"] * new, "risk": own["risk"] * new}
    utility = 1.5 * new - 0.03 * changes["cost"] - 0.1 * changes["wait"] - 0.1 * changes["risk"]
    layout = {name: own[name] for name in ("id", "task", "alt")}
    data = Dataset.of(layout | changes | {"chosen": picks(utility, random)})
    spec = ChoiceSpec.parse(propose_roles(data).settings)
    assert len([c for c in prepare(data, spec).sample.coding.columns() if c.free]) == 4


def test_amounts_that_mostly_stay_with_their_alternative_bring_no_constants():
    own, _, random = study()
    own["travel"] = 30 + 30 * (ROW % 2) + random.normal(size=len(ROW)) * (ROW % 7 == 0)
    assert "constants" not in propose_roles(Dataset.of(own)).settings


def test_a_mark_of_what_was_offered_is_asked_about_if_a_slip_spoils_it():
    own, _, random = study()
    own["viable"] = np.where(random.random(len(ROW)) < 0.2, own["chosen"], 1)
    assert propose_roles(Dataset.of(own)).settings["available"] == "viable"
    own["viable"][own["chosen"].argmax()] = 0
    data = Dataset.of(own)
    (question,) = propose_roles(data).questions
    yes, no = (propose_roles(data, answer.settings) for answer in question.answers)
    assert not yes.questions and question not in no.questions and "viable" in no.settings["numeric"]
    with pytest.raises(InputError, match="marked as not offered"):
        fitted(own, yes.settings)


def test_a_trait_that_differs_between_places_but_never_between_tasks_is_asked_about():
    own, _, random = study()
    own["insured"] = random.choice(["No", "Yes"], (PEOPLE, 2))[PERSON, ROW % 2]
    found = propose_roles(Dataset.of(own))
    (question,) = found.questions
    assert question.answers[0].applied_to(found.settings)["categorical"] == ("route",)
    labelled = own | {"alt": np.array(["Clinic", "Pharmacy"])[ROW % 2]}
    assert not propose_roles(Dataset.of(labelled)).questions


def test_an_interaction_with_a_mark_in_words_is_no_attribute():
    own, _, random = study()
    income, second = random.integers(20, 70, PEOPLE)[PERSON], ROW % 2
    own |= {"alt": np.array(["Clinic", "Home"])[second], "income": income}
    own |= {"at_home": np.array(["FALSE", "TRUE"])[second], "inc_home": income * second}
    found = propose_roles(Dataset.of(own))
    assert found.settings["numeric"] == ("cost", "wait", "risk")
    assert "interaction" in found.left_out["inc_home"]
