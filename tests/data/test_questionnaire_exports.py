"""Questionnaires as survey platforms and researchers save them, read with no help."""

import csv

import numpy as np
import pytest

from preflab.core.dataset import Column, Dataset, level_key
from preflab.data.ordered_scales import means_no_answer, word_order
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.data.reading.value_labels import with_labels
from preflab.data.steps.spreading import SpreadAnswers
from preflab.data.steps.versions import JoinVersions
from preflab.mapping.eq5d.value_sets import published
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.recipes.recipe import read_recipe
from tests.data.test_item_sets import answers, offered
from tests.data.test_sparing_guesses import guessed, numbered
from tests.support import column, run_analysis, warnings_of

DAYS = np.array(["", "Not at all", "Several days", "More than half the days", "Nearly every day"])
MOOD = [
    "Little interest or pleasure in things",
    "I feel low on most days",
    "I feel tired before I get up",
    "I eat too much or too little",
    "Overall, I think badly of myself",
    "I find it hard to follow the news",
    "Moving slowly, or the opposite - moving too much",
]
WORRY = ["Feeling nervous, anxious or tense", *(f"I worry about my {x} a lot" for x in "abcde")]


@pytest.fixture
def unaided(tmp_path):
    def run(key, columns, settings=""):
        with (tmp_path / "data.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        text = f'analysis = "{key}"\ndata = "data.csv"\nguess = true\n{settings}'
        (tmp_path / "recipe.toml").write_text(text)
        return read_recipe(tmp_path / "recipe.toml").run()

    return run


def thresholds(run):
    return column(run.result(), "thresholds", "estimate")


def by_numbers(own):
    return thresholds(run_analysis("rasch", Dataset.of(own), items=list(own), simulations=0))


@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
@pytest.mark.parametrize(
    "form",
    [
        "{text}",
        "{n}. {text}",
        "{code}{n}. {text}",
        "In the last 2 weeks, how often ({code})? [{text}]",
        "In the last 2 weeks, how often? [{text}]",
        "{code}-9 [{text}]",
        "How often, lately ({code})? - {text}",
    ],
)
def test_whole_questions_as_headings(key, form):
    mood, worry = (
        [form.format(n=n, text=text, code=code) for n, text in enumerate(texts, start=1)]
        for code, texts in (("PHQ", MOOD), ("GAD", WORRY))
    )
    own = answers(mood) | answers(worry, seed=2)
    own[mood[-1]] = own[mood[-1]].clip(max=2)
    about = {"What is your gender?": ["Male", "Female"] * 100}
    about["Have you ever been ill while in another country?"] = ["Yes", "No", "No", "No"] * 50
    data = Dataset.of(about | {name: DAYS[levels] for name, levels in own.items()})
    assert list(guessed(key, data).columns("items" if key == "rasch" else "ordinal")) == mood
    assert tuple(worry) in offered(key, data)
    assert guessed("rasch", data).groups == ("What is your gender?",)


@pytest.mark.parametrize(
    "scale",
    [
        "Not at all; Several days; More than half of the days; Almost every day",
        "Never (0); Now and then (1); A good deal (2)",
        "1 (gar nicht); 2; 3; 4 (völlig)",
        "Did not apply to me at all; Applied to me to some degree, or some of the time; "
        "Applied to me very much, or most of the time",
        "Rarely or none of the time (less than 1 day); Some or a little of the time (1-2 days); "
        "Most or all of the time (5-7 days)",
        "Not at all; No more than usual; Rather more than usual; Much more than usual",
        "Very poor; Poor; Neither poor nor good; Good; Very good",
        "Not at all; A little; Moderately; Mostly; Completely",
        "Not at all; A little; A moderate amount; Very much; An extreme amount",
        "Never; Seldom; Quite often; Very often; Always",
        "At no time; Some of the time; Less than half of the time; More than half of the time; "
        "Most of the time; All of the time",
        "Not true; Somewhat true; Certainly true",
        "Never; A few times a year; Once a month; A few times a month; Once a week; Every day",
        "Disagree strongly; Disagree a little; Neither agree or disagree; Agree a little; "
        "Agree strongly",
        "Strongly disagree; Moderately disagree; Slightly disagree; Slightly agree; Agree",
        "Nunca; Casi nunca; A veces; A menudo; Siempre",
        "Nenhuma vez; Vários dias; Mais da metade dos dias; Quase todos os dias",
        "Pas du tout d’accord; Plutôt pas d’accord; Plutôt d’accord; Tout à fait d’accord",
        "Trifft gar nicht zu; Trifft eher nicht zu; Teils/teils; Trifft eher zu; Trifft voll zu",
        "Tidak pernah; Jarang; Kadang-kadang; Sering; Selalu",
    ],
)
def test_the_order_of_usual_answers(scale):
    keys = [level_key(answer) for answer in scale.split("; ")]
    assert word_order(sorted(keys)) == keys
    assert not any(map(means_no_answer, keys))


def test_answers_that_only_resemble_no_answer():
    assert not any(map(means_no_answer, ["does not apply at all", "na maior parte do tempo"]))
    assert all(map(means_no_answer, ["does not apply", "na", "n/a", "9 - na", "weiss nicht"]))


def test_a_scale_that_is_labelled_at_its_ends(unaided):
    own = answers(numbered("use{}", 5), 5)
    labels = np.array(["", "1 (no)", "2", "3", "4", "5 (fully)"])
    own["use1"][own["use1"] == 1] = [1] + [2] * ((own["use1"] == 1).sum() - 1)
    worded = {name: labels[x] for name, x in own.items()}
    assert thresholds(unaided("rasch", worded, "simulations = 0")) == pytest.approx(by_numbers(own))
    assert len(unaided("latent-class-analysis", worded, "classes = [1]").fit.sample.items) == 5


def test_tick_boxes_do_not_outvote_a_questionnaire():
    boxes = np.random.default_rng(3).integers(2, size=(12, 200))
    data = Dataset.of(dict(zip(numbered("ill___{}", 12), boxes, strict=True)) | answers(MOOD))
    assert list(guessed("rasch", data).items) == MOOD


def test_short_subscales_define_the_classes_together():
    items = [*numbered("qolpain{}", 2), *numbered("qolmood{}", 4), *numbered("qolwork{}", 2)]
    assert list(guessed("latent-class-analysis", Dataset.of(answers(items))).items) == items


def test_two_people_with_one_number_cost_no_items():
    own = {"id": np.arange(200).clip(max=198)} | answers(numbered("mood{}", 8))
    spec = guessed("latent-class-analysis", Dataset.of(own))
    assert (len(spec.items), spec.respondent) == (8, "")


def in_versions(own, form):
    woman = np.arange(200) % 2 == 1
    return {
        form.format(name, mark): np.where(woman == (mark[0] == "f"), x.astype(str), "")
        for mark in (("m", "f") if "_" not in form else ("male", "female"))
        for name, x in own.items()
    }


@pytest.mark.parametrize("form", ["{0}{1}", "{0}_{1}", "{1}_{0}"])
def test_versions_for_men_and_women_are_one_item(unaided, form):
    own = answers(numbered("value{}", 6))
    run = unaided("rasch", in_versions(own, form), "simulations = 0")
    assert list(run.spec.items) == list(own)
    assert thresholds(run) == pytest.approx(by_numbers(own))


def test_versions_that_a_recipe_names_stay_apart(unaided):
    own = in_versions(answers(numbered("value{}", 3)), "{0}{1}")
    run = unaided("latent-class-analysis", own, f"items = {list(own)}\nclasses = [1]")
    assert "2 sets that different people answered" in warnings_of(run.result())


def test_labelled_versions_are_joined_by_their_codes():
    def version(name, codes, labels):
        return with_labels(Column.of(name, codes), dict(zip("123", labels, strict=True)), None)

    men = version("q1m", [1, 3, 3, 1, 1] + [np.nan] * 5, ["Malo", "Justo", "Bueno"])
    women = version("q1f", [np.nan] * 5 + [1, 2, 3, 3, 2], ["Mala", "Justa", "Buena"])
    data = Dataset.of([men, women])
    joined = JoinVersions.proposed(data).apply(data, None)
    assert joined.numbers("q1").tolist() == [1, 3, 3, 1, 1, 1, 2, 3, 3, 2]


def test_answers_about_mother_and_father_are_no_versions():
    assert JoinVersions.proposed(Dataset.of(answers(["warm_m", "warm_f"]))) is None


def test_a_top_level_after_an_unused_one_is_no_code():
    schooling = np.repeat([2, 3, 4, 5, 6, 8], [5, 60, 50, 50, 30, 5])
    assert not proposed_codes(Dataset.of({"schooling": schooling}))
    health = np.repeat([1, 2, 3, 4, 8], 40)
    assert set(proposed_codes(Dataset.of({"schooling": schooling, "health": health}))) == {
        "schooling",
        "health",
    }
    labels = dict(zip("12345678", ["a", "b", "c", "d", "e", "f", "g", "Doctorate"], strict=True))
    assert not proposed_codes(Dataset.of([with_labels(Column.of("x", health), labels, None)]))


def test_codes_that_stand_apart():
    refused = np.repeat([0, 1, 2, 3, 7, 9], [90, 50, 30, 26, 1, 3])
    routed = np.repeat([1, 2, 3, -99], [20, 20, 20, 140])
    labelled = Column.of("z", np.repeat([0, 1, 2, 3], [2, 66, 66, 66]))
    labelled = with_labels(labelled, {"1": "Low", "2": "Middle", "3": "High"}, None)
    found = proposed_codes(Dataset.of({"x": refused, "y": routed}).with_column(labelled))
    assert found == {"x": {"7": 1, "9": 3}, "y": {"-99": 140}, "z": {"0": 2}}


@pytest.mark.parametrize("key", ["rasch", "latent-class-analysis"])
@pytest.mark.parametrize(("code", "items", "people"), [(6, 1, 120), (6, 8, 120), (0, 2, 1)])
def test_a_likely_code_beside_the_scale_does_not_pass_in_silence(key, code, items, people):
    own, random = answers(numbered("q{}", 8), 5, size=600), np.random.default_rng(0)
    more = {"simulations": 0} if key == "rasch" else {"classes": [1]}

    def told():
        result = run_analysis(key, Dataset.of(own), items=list(own), **more).result()
        return "for no answer" in warnings_of(result)

    assert not told()
    for name in list(own)[:items]:
        own[name][random.choice(600, people, replace=False)] = code
    assert told()


SCORED = 'value_set = "5L_England"'


def eq5d(names):
    levels = np.random.default_rng(5).choice(5, (200, 5), p=[0.5, 0.2, 0.15, 0.1, 0.05]) + 1
    return dict(zip(names, levels.T, strict=True)), published()["5L_England"].score(levels)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    "names",
    [
        [f"eq5d_{part}_5l_uk_eng" for part in ("mb", "sc", "ua", "pd", "ad")],
        [f"EQ5D_NL_{part}OPT" for part in ("MOB", "SELF", "ACT", "PAIN", "ANX")],
        ["Mobil17", "SelfCa17", "UsualA17", "Pain17", "Anxiet17"],
        ["Mobility", "Self_Care", "Usual_Activities", "Pain", "Depressed"],
        ["movilidad", "cuidado_personal", "actividades", "dolor", "ansiedad"],
        [f"eq5d_{letter}" for letter in "abcde"],
        numbered("LQ_{}EQL", 5),
        numbered("EQ{}", 5),
    ],
)
def test_an_eq5d_by_any_usual_name_counted_from_0_or_1(unaided, names, start):
    own, index = eq5d(names)
    run = unaided("eq5d", {name: x - 1 + start for name, x in own.items()}, SCORED)
    assert run.fit.index_r == pytest.approx(index)


def test_numbered_answers_in_another_language(unaided):
    own, index = eq5d(["Beweglichkeit", "Selbstversorgung", "Alltag", "Schmerzen", "Angst"])
    texts = np.array(["1. keine", "2. leichte", "3. mäßige", "4. große", "5. extreme Sorgen"])
    run = unaided("eq5d", {name: texts[x - 1] for name, x in own.items()}, SCORED)
    assert run.fit.index_r == pytest.approx(index)


def test_zeros_for_unanswered_questionnaires_are_not_the_best_level(unaided):
    own, _ = eq5d(["mo", "sc", "ua", "pd", "ad"])
    answered = {name: x.clip(max=4)[:60] for name, x in own.items()}
    padded = {name: np.pad(x, (0, 140)) for name, x in answered.items()}
    found, expected = (unaided("eq5d", table, SCORED).result() for table in (padded, answered))
    assert found.table("summary").records() == expected.table("summary").records()


def test_levels_that_run_backwards_are_warned_of(unaided):
    own, _ = eq5d(["mo", "sc", "ua", "pd", "ad"])
    own["sc"][:80] = 1
    assert not warnings_of(unaided("eq5d", own, SCORED).result())
    backwards = unaided("eq5d", {name: 6 - x for name, x in own.items()}, SCORED)
    assert "reverse-score" in warnings_of(backwards.result())


def test_visits_under_an_unusual_name():
    own, rows = eq5d(["mo", "sc", "ua", "pd", "ad"])[0], np.arange(200)
    spec = guessed("eq5d", Dataset.of({"id": rows // 2, "survey_round": rows % 2} | own))
    assert spec.group == "survey_round"


def test_no_more_classes_are_proposed_than_can_be_fitted():
    spec = guessed("latent-class-analysis", Dataset.of(answers(numbered("value{}", 60), 6)))
    assert (len(spec.items), spec.classes) == (60, (1, 2, 3, 4))


def test_the_phq9_ends_before_its_question_on_daily_life():
    data = Dataset.of(answers(numbered("phq9_{}", 10)))
    for key in ("rasch", "latent-class-analysis"):
        assert list(guessed(key, data).items) == numbered("phq9_{}", 9)


def test_short_lists_that_stand_together_are_one():
    names = ["report_a", "report_b", "report_c", "nurse_fte", "coach_fte", "guard_fte"]
    for key in ("rasch", "latent-class-analysis"):
        assert list(guessed(key, Dataset.of(answers(names, 2))).items) == names


def test_each_wave_is_offered():
    waves = [[f"{x}_{year}" for x in ("beer", "wine", "gin", "rum")] for year in (98, 13, 18)]
    data = Dataset.of(answers([name for own in waves for name in own], 2))
    assert set(map(tuple, waves)) <= set(offered("latent-class-analysis", data))


def test_items_that_run_somewhat_against_the_rest_are_named():
    random = np.random.default_rng(2)
    traits = random.multivariate_normal([0, 0], [[1, -0.4], [-0.4, 1]], 2000)
    levels = np.digitize(traits.repeat([5, 4], axis=1) + random.normal(size=(2000, 9)), [-1, 0, 1])
    own = dict(zip(numbered("q{}", 9), levels.T, strict=True))
    run = run_analysis("rasch", Dataset.of(own), items=list(own), simulations=0)
    assert "were not reversed: 'q6', 'q7', 'q8' and 'q9'" in warnings_of(run.result())


def a_row_for_each_answer(own):
    order = np.random.default_rng(1).permutation(200 * len(own))[5:]
    long = {"id": np.tile(np.arange(200), len(own)), "item": np.repeat(list(own), 200)}
    long["resp"] = np.concatenate(list(own.values()))
    wide = np.full(200 * len(own), np.nan)
    wide[order] = long["resp"][order]
    left = dict(zip(own, wide.reshape(len(own), 200), strict=True))
    return {name: cells[order] for name, cells in long.items()}, left


def test_a_row_for_each_answer(unaided):
    long, wide = a_row_for_each_answer(answers(numbered("mood{}", 6)))
    assert thresholds(unaided("rasch", long, "simulations = 0")) == pytest.approx(by_numbers(wide))


def test_the_window_offers_to_give_each_item_a_column(driver):
    long, wide = a_row_for_each_answer(answers(numbered("mood{}", 6)))
    driver.show_study(Study().put(DataItem(id="data", name="Data", source=Dataset.of(long))))
    driver.session.item_wanted.emit("data")
    driver.click("Give each a column")
    data = driver.session.study.data("data")
    np.testing.assert_array_equal(
        data.numbers("mood3")[np.argsort(data.numbers("id"))], wide["mood3"]
    )


def test_an_arm_that_is_given_at_baseline_holds_at_every_visit(unaided):
    own, index = eq5d(["mo", "sc", "ua", "pd", "ad"])
    about = {"record_id": np.arange(200) // 2, "redcap_event_name": ["baseline", "month_6"] * 100}
    run = unaided("eq5d", about | {"arm": ["A", "", "B", ""] * 50} | own, SCORED)
    means = [index.mean(), *(index[start::4].mean() for start in range(4))]
    assert column(run.result(), "summary", "mean") == pytest.approx(means)


def test_coded_categories_get_no_mean():
    codes = np.arange(200) % 7 + 1
    spec = guessed("sample-characteristics", Dataset.of({"ethnicity": codes, "children": codes}))
    assert (spec.categorical, spec.numeric) == (("ethnicity",), ("children",))


def test_tasks_that_are_answered_yes_or_no_are_not_spread():
    tasks = {"id": np.arange(200) // 4, "question": np.arange(200) % 4}
    tasks |= answers(["response", "cost", "risk", "wait"], 2)
    assert SpreadAnswers.proposed(Dataset.of(tasks)) is None
