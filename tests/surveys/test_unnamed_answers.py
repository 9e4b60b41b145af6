"""Exports whose columns are known by their values, and designs that were imported as data."""

import numpy as np
import pandas as pd
import pytest

from preflab.choice.data.guess import propose_roles
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.study.items import DataItem, DesignItem
from preflab.surveys.design_import.files import as_design
from preflab.surveys.joining.answer_columns import propose, recognise
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.proposal import propose_step
from preflab_ui.data.joining.join_dialog import JoinDialog
from preflab_ui.models.suitability import suited_analyses
from tests.choice.longhand import dataset
from tests.files.test_what_the_picks_show import study

PEOPLE, TASKS = 200, 6
NAMES = ("cost", "wait", "risk", "travel")


def choices(blocks=1):
    """The design's table, each person's block, and their picks (person, task) from 0."""
    random = np.random.default_rng(3)
    cost, wait = random.choice([10, 20, 40], (2, blocks * TASKS, 3))
    table = {"Block": np.repeat(np.arange(blocks) + 1, TASKS)} if blocks > 1 else {}
    table["Set"] = np.tile(np.arange(TASKS) + 1, blocks)
    for j, letter in enumerate("abc"):
        table |= {f"cost_{letter}": cost[:, j], f"wait_{letter}": wait[:, j]}
    block = random.integers(blocks, size=PEOPLE)
    utility = (-0.08 * cost - 0.04 * wait).reshape(blocks, TASKS, 3)[block]
    picks = (utility + random.gumbel(size=utility.shape)).argmax(axis=2)
    return dataset(pd.DataFrame(table)), block + 1, picks


def export(answers, **others):
    person = np.arange(PEOPLE)
    about = {"id": person, "sex": person % 2 + 1, "age": 20 + person % 47}
    asked = {f"{t + 2}. Which would you buy?": own for t, own in enumerate(answers)}
    return dataset(pd.DataFrame(about | others | asked))


def lettered(picks, form="{task}{letter}"):
    return [
        [form.format(task=t + 1, letter="ABC"[j]) for j in own] for t, own in enumerate(picks.T)
    ]


def join_as_offered(driver):
    driver.click("Data")
    driver.click("Join to the design")
    driver.click("Import")
    driver.wait(lambda: driver.find_all(JoinDialog))
    driver.click("Join")
    driver.wait(lambda: driver.session.study.all(DataItem)[1].steps)


def picked(joined):
    return joined.numbers("chosen").reshape(PEOPLE, TASKS, 3).argmax(axis=2)


@pytest.mark.parametrize("form", ["{task}{letter}", "{letter}{task}", "{task}_{letter}"])
def test_answers_that_name_their_task_are_joined_in_any_order(form):
    table, _, picks = choices()
    data, design = export(lettered(picks, form)[::-1]), as_design("Design", table)
    assert propose_step(data).shape == "answers"
    assert "conditional-logit" not in suited_analyses(data)
    assert (picked(JoinDesign(design="d").apply(data, lambda _: design)) == picks).all()


def test_an_answer_that_names_another_task_is_refused():
    table, _, picks = choices()
    data, design = export(lettered(picks)), as_design("Design", table)
    with pytest.raises(InputError, match="no option for the answer"):
        JoinDesign(design="d", answers=data.names[:2:-1]).apply(data, lambda _: design)


@pytest.mark.parametrize("plain", [False, True])
def test_a_design_that_was_imported_as_data_is_joined(driver, plain):
    table, _, picks = choices()
    session = driver.session
    session.add_data("Codes", table)
    session.add_data("Answers", export(picks.T + 1 if plain else lettered(picks)))
    join_as_offered(driver)
    assert (picked(session.study.data(session.study.all(DataItem)[1].id)) == picks).all()
    assert len(session.study.all(DesignItem)) == 1


def test_data_can_be_chosen_as_the_design_beside_another(driver):
    table, _, picks = choices()
    session, other = driver.session, as_design("Other", choices(blocks=2)[0])
    session.edit("Design", session.study.put(DesignItem(id="d", name="Other", design=other)))
    session.add_data("Codes", table)
    session.add_data("Answers", export(lettered(picks)))
    driver.click("Data")
    driver.click("Join to the design")
    choice = driver.find(JoinDialog).design_choice
    choice.setCurrentIndex(choice.findData(session.study.all(DataItem)[0].id))
    choice.activated.emit(choice.currentIndex())
    driver.click("Import")
    driver.click("Join")
    driver.wait(lambda: session.study.all(DataItem)[1].steps)
    assert (picked(session.study.data(session.study.all(DataItem)[1].id)) == picks).all()


def test_the_block_of_choices_is_the_column_that_the_answers_bear_out():
    table, block, picks = choices(blocks=2)
    design = as_design("Design", table)
    assert propose(export(picks.T + 1, arm=block), design, "id").block == "arm"
    without = propose(export(picks.T + 1), design, "id")
    assert (without.block, len(without.answers)) == ("", TASKS)


@pytest.mark.parametrize("name", ["sys_MXDVersion_MXD", "lot"])
def test_the_version_of_best_worst_sets_is_found(name):
    random = np.random.default_rng(4)
    sets = random.random((20, TASKS, 12)).argsort(axis=2)[..., :4] + 1
    table = pd.DataFrame(sets.reshape(-1, 4), columns=[f"Item{j}" for j in "1234"])
    table.insert(0, "Set", np.tile(np.arange(TASKS) + 1, 20))
    table.insert(0, "Version", np.repeat(np.arange(20) + 1, TASKS))
    version, region = random.integers(1, 21, (2, PEOPLE))
    columns = {"sys_RespNum": np.arange(PEOPLE), "region": region, name: version}
    for t in range(TASKS):
        columns |= {f"MXD_{t + 1}_{e}": sets[version - 1, t, j] for j, e in enumerate("bw")}
    data, design = dataset(pd.DataFrame(columns)), as_design("Design", dataset(table))
    layout = recognise(data, design) or propose(data, design, "sys_RespNum")
    assert (layout.block, layout.answers[0], layout.worst[-1]) == (name, "MXD_1_b", "MXD_6_w")


def test_the_totals_of_a_test_are_not_picks_among_its_items():
    random, columns = np.random.default_rng(5), {}
    for part in (201, 301, 305):
        for kind in ("Q", "QS"):
            solved = random.random((PEOPLE, 5)) < [0.9, 0.6, 0.4, 0.2, 0.1]
            columns |= {f"M{part}_{kind}{q + 1}": solved[:, q].astype(int) for q in range(5)}
        columns[f"M{part}-k"] = solved.sum(axis=1)
    assert propose_step(dataset(pd.DataFrame(columns))) is None


def varied_picks(seed, tasks=12, options=2):
    """A design, and the picks (person, task) of people whose tastes differ a good deal."""
    random = np.random.default_rng(seed)
    level_tjk = random.choice([10, 20, 40], (tasks, options, 4))
    table = {"Set": np.arange(tasks) + 1}
    for j, letter in enumerate("abc"[:options]):
        table |= {f"{n}_{letter}": level_tjk[:, j, k] for k, n in enumerate(NAMES)}
    taste_nk = -0.04 + 0.04 * random.normal(size=(PEOPLE, 4))
    utility_ntj = np.einsum("tjk,nk->ntj", level_tjk, taste_nk)
    picks = (utility_ntj + random.gumbel(size=utility_ntj.shape)).argmax(axis=2)
    return as_design("Design", dataset(pd.DataFrame(table))), picks


def join_warnings(design, picks):
    data = export(picks.T + 1)
    joined = JoinDesign(design="d", answers=data.names[3:]).apply(data, lambda _: design)
    return [note.text for note in joined.notes if note.level == "warning"]


@pytest.mark.parametrize("seed", range(3))
def test_columns_of_answers_in_another_order_are_noticed(seed):
    design, picks = varied_picks(seed, options=3)
    assert not join_warnings(design, picks)
    assert "reverse order" in join_warnings(design, picks[:, ::-1])[0]
    assert "the task before" in join_warnings(design, np.roll(picks, 1, axis=1))[0]
    first, last = sorted(np.argsort((picks == 0).mean(axis=0))[[0, -1]])
    picks[:, [first, last]] = picks[:, [last, first]]
    assert f"tasks {first + 1} and {last + 1} exchanged" in join_warnings(design, picks)[0]


@pytest.mark.parametrize("sign", ["name", "wording", "block", "runs"])
def test_answers_are_known_without_their_design(sign):
    _, block, picks = choices(blocks=2)
    about = {"id": np.arange(PEOPLE), "age": 20 + np.arange(PEOPLE) % 47, "res": block}
    answers = {f"q{t + 1}": own + 1 for t, own in enumerate(picks.T)}
    assert propose_step(dataset(pd.DataFrame(about | answers))) is None
    if sign == "name":
        answers = {f"cbc_{name}": own for name, own in answers.items()}
    elif sign == "wording":
        words = np.array(["", "Train A", "Train B", "I would stay at home"])
        answers = {name: words[own] for name, own in answers.items()}
    elif sign == "block":
        answers["BLOCK"] = block
    else:
        pairs = ((b, name, own) for b in (1, 2) for name, own in answers.items())
        answers = {f"v{b}{name}": np.where(block == b, own, np.nan) for b, name, own in pairs}
    data = dataset(pd.DataFrame(about | answers))
    assert propose_step(data).shape == "answers"
    assert not {"numeric", "categorical"} & propose_roles(data).settings.keys()


def test_a_design_for_each_respondent_is_joined_to_sessions_that_share_its_numbers(driver):
    random, row = np.random.default_rng(0), np.arange(60 * TASKS * 3)
    cost_ntj = random.choice([10, 20, 40], (60, TASKS, 3))
    table = {"respID": row // (3 * TASKS) + 1, "qID": row // 3 % TASKS + 1, "altID": row % 3 + 1}
    table |= {"cost": cost_ntj.ravel(), "wait": random.choice([2, 6], len(row))}
    drawn, picks = random.integers(60, size=PEOPLE), random.integers(3, size=(PEOPLE, TASKS))
    answers = {"session_id": [f"s{n:03}" for n in range(PEOPLE)], "respID": drawn + 1}
    answers |= {f"cbc_q{t + 1}": [f"option_{j + 1}" for j in own] for t, own in enumerate(picks.T)}
    session = driver.session
    session.add_data("Questions", dataset(pd.DataFrame(table)))
    session.add_data("Answers", dataset(pd.DataFrame(answers)))
    join_as_offered(driver)
    joined = session.study.data(session.study.all(DataItem)[1].id)
    assert (picked(joined) == picks).all()
    assert (joined.numbers("cost") == cost_ntj[drawn].ravel()).all()


def test_choices_come_first_beside_numbered_profiles_or_a_question_with_bids():
    own, _, random = study()
    own |= {"profileID": random.integers(11, 99, len(own["id"])), "Q6Bid": 10 * (own["id"] % 5 + 1)}
    own |= {
        "Q6Response": own["id"] % 2,
        "Q7Bid": 2 * own["Q6Bid"],
        "Q7Response": own["id"] // 2 % 2,
    }
    assert suited_analyses(Dataset.of(own))[0] == "conditional-logit"


def test_exports_that_name_or_describe_only_the_picks_ask_for_their_design():
    picks, person = choices()[2], np.arange(PEOPLE)
    rounds = {f"dce.{t + 1}.player.selected": picks[:, t] + 1 for t in range(TASKS)}
    by_task = {
        "participant.code": np.tile(person, TASKS),
        "player.selected": picks.T.ravel() + 1,
        "player.set": np.repeat(np.arange(TASKS) + 1, PEOPLE),
    }
    profiles = np.array(
        [
            f"{route}, {time}, {cost} euro"
            for cost in (10, 20, 40)
            for route in ("Pill", "Drip", "Jab")
            for time in ("daily", "weekly")
        ]
    ).reshape(TASKS, 3)
    described = export([profiles[t, picks[:, t]] for t in range(TASKS)])
    for data in (export([], **rounds), Dataset.of(by_task), described):
        assert "not the tasks that were shown" in propose_step(data).question.cause
        assert not propose_roles(data).settings["chosen"]
    offers = Dataset.of(by_task | {"cost": picks.ravel()})
    facts = np.array([f"It is {a}{b} or {b}{a}" for a in "abcdef" for b in "xyz"]).reshape(TASKS, 3)
    quiz = export([facts[t, picks[:, t]] for t in range(TASKS)])
    assert all(getattr(propose_step(d), "shape", "") != "answers" for d in (offers, quiz))


def test_a_yes_or_no_beside_a_series_of_answers_is_not_taken_for_the_pick():
    series = {f"Q{t + 1}": own + 1 for t, own in enumerate(choices()[2].T)}
    data = export([], **series, homeowner=np.arange(PEOPLE) % 2)
    assert not propose_roles(data).settings["chosen"]


def test_one_offer_to_each_person_suits_a_choice_model():
    own = {name: values[::2] for name, values in study()[0].items() if name in NAMES}
    own |= {"id": np.arange(len(own["cost"])), "choice": study()[0]["chosen"][::2]}
    assert suited_analyses(Dataset.of(own))[0] == "conditional-logit"
