"""The consultation: its pairs, what it tells a patient, and its screen."""

import re
from functools import cache

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit
from scipy import stats

from preflab.core.questionnaire import AttributeLook, Exercise, Questionnaire
from preflab.core.result import View
from preflab.manuscript.draft import Draft
from preflab.manuscript.proposal import proposed
from preflab.recommender.consulting.consultation import Consultation
from preflab.recommender.consulting.explanation import how_sure
from preflab.recommender.consulting.pairs import asking, pairs_for
from preflab.recommender.simulation import simulate_study
from preflab.study.items import DesignItem
from preflab.study.run import Run
from preflab_ui.panels.consultation import screen as screen_module
from preflab_ui.panels.consultation.screen import ConsultationScreen
from preflab_ui.widgets.basics import Choice
from tests.questionnaire.interview.handling import Hands
from tests.recommender.own_design import DESIGN
from tests.support import cached_example, run_analysis, viewed

STUDY = simulate_study(300, 0, separation=1.3, design=DESIGN)
ANTICOAGULANTS = simulate_study(15, 0, separation=2)


@cache
def fit(**settings):
    quick = {"clusters": [3], "iterations": 1000, "chains": 2, "folds": 0, "covariates": ()}
    return run_analysis("recommender", STUDY.data, **(STUDY.roles | quick | settings)).fit


def cells(page):
    return {row.label: [cell.text for cell in row.cells] for row in page.grids[0].rows}


def test_the_design_is_found_among_others_and_shown_whole():
    swapped = tuple(task.replace(levels=task.levels[::-1]) for task in DESIGN.tasks)
    others = [
        ANTICOAGULANTS.design,
        DESIGN.replace(title="Other pairs", tasks=swapped),
        DESIGN.replace(title="Other scale", rating_scale=(-100, 100)),
    ]
    assert pairs_for(fit(), list(map(asking, others))).source is None
    pairs = pairs_for(fit(), list(map(asking, [*others, DESIGN])))
    assert (pairs.source, len(pairs.pages)) == ("Pain survey", 12)
    for page, x_p in zip(pairs.pages, pairs.x_tp, strict=True):
        first, second = DESIGN.tasks[page.task].levels
        shown = cells(page)
        assert shown["Route"] == [DESIGN.attributes[1].levels[own[1]] for own in (first, second)]
        assert np.diff([float(text.strip("%")) for text in shown["Relief"]]) == x_p[0]
        assert len(shown) == 4


def test_a_questionnaire_lends_its_wording():
    exercise = Exercise(
        name="pain",
        design=DESIGN,
        shuffle_alternatives=True,
        looks={"Relief": AttributeLook(risk=True)},
    )
    pairs = pairs_for(fit(), [Questionnaire(parts=(exercise,))])
    for page, x_p in zip(pairs.pages, pairs.x_tp, strict=True):
        counts = [int(text.removesuffix(" in 100")) for text in cells(page)["Relief"]]
        assert np.diff(counts) == x_p[0]


def test_without_a_design_both_options_have_every_attribute():
    pairs = pairs_for(fit(), [])
    words = {
        40: ["Less than Option B", "£40 more than Option A"],
        0: ["The same"] * 2,
        -40: ["£40 more than Option B", "Less than Option A"],
    }
    for page, x_p in zip(pairs.pages, pairs.x_tp, strict=True):
        assert cells(page)["Cost"] == words[x_p[3]]
        assert x_p[0] != 20 or cells(page)["Relief"][1] == "20 percentage points more than Option A"
        assert x_p[2] != 1 or cells(page)["Route: Injection"] == ["No", "Yes"]
    assert [feature.name for feature in pairs.features] == ["Relief", "Route", "Cost", "Age"]


@pytest.mark.parametrize(
    ("phenotype", "most"),
    [(0, "Relief (80% rather than 20%)"), (1, "Route (Tablet rather than Injection)")],
)
def test_what_matters_equals_longhand(phenotype, most):
    consultation, units = Consultation(fit(), View(), [asking(DESIGN)]), fit().units
    x_tp = consultation.pairs.x_tp
    y_t = (x_tp @ STUDY.mean_kp[phenotype]).round()
    _, matters, _ = consultation.opinion((5 + y_t).tolist(), []).explanations
    assert f"most to you: {most}" in matters.text

    draws, weights, means = fit().solutions[0].draws, [], []
    for k in range(3):
        mean_p = draws.mean_kp[:, k].mean(axis=0) * units.partworth_p
        covariance_pq = np.linalg.inv(draws.precision_kpq[:, k]).mean(axis=0)
        covariance_pq *= np.outer(units.partworth_p, units.partworth_p)
        ratings_tt = x_tp @ covariance_pq @ x_tp.T + draws.noise.mean() * units.rating**2 * np.eye(
            12
        )
        density = stats.multivariate_normal.pdf(y_t, x_tp @ mean_p, ratings_tt)
        weights.append(draws.size_k[:, k].mean() * density)
        means.append(
            mean_p + covariance_pq @ x_tp.T @ np.linalg.solve(ratings_tt, y_t - x_tp @ mean_p)
        )
    relief, patch, injection, cost, old = np.average(means, axis=0, weights=weights)
    ranges = np.abs([60 * relief, np.ptp([0, patch, injection]), 40 * cost, old])
    expected = dict(zip(("Relief", "Route", "Cost", "age"), ranges / ranges.sum(), strict=True))
    charted = dict(zip(matters.chart.x.categories, matters.chart.series[0].y, strict=True))
    assert charted == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("confidence", "words"),
    [
        (0.9999, "very sure .* more than 99 in 100"),
        (0.85, "fairly sure"),
        (0.45, "not at all sure"),
    ],
)
def test_sureness_is_worded_by_its_size_and_is_never_certain(confidence, words):
    told = how_sure(["A", "B", "C"], 1, confidence, np.array([0.32, 0.68, np.nan]), [])
    assert re.search(words, told.text)
    assert "roughly 70 would be most satisfied with B, and 30 with another" in told.text
    assert list(told.chart.x.categories) == ["B", "A"]


@pytest.mark.parametrize("randomised", ["yes", "no"])
def test_the_patient_is_told_if_treatment_was_not_randomised(randomised):
    consultation = Consultation(fit(randomised=randomised), View())
    ratings = 5 + consultation.pairs.x_tp @ STUDY.mean_kp[0]
    text = consultation.opinion(ratings.tolist(), []).explanations[-1].text
    assert ("We cannot be sure" in text) == ("very sure" not in text) == (randomised == "no")


def opened(driver, study):
    driver.show_study(study)
    driver.window.workspace("results").page.open_section("Consultation")
    return driver.find(ConsultationScreen)


def test_consultation_through_the_window(driver, tmp_path):
    study = cached_example("recommender")
    screen = opened(driver, study)
    assert screen.opinion.headline == "No recommendation yet"
    questions = study.all(Run)[0].fit.questions
    for mean_p, treatment in zip(ANTICOAGULANTS.mean_kp, ANTICOAGULANTS.treatments, strict=True):
        for card, question in zip(screen.cards, questions, strict=True):
            card.slider.setValue(10 + round(np.dot(question.x, mean_p)))
        assert screen.notice.heading.text() == f"Best on average for similar patients: {treatment}"
    best = screen.opinion.tables[0].records()[2]
    assert best["own"] < best["average"] - 0.1
    driver.type(driver.find(QLineEdit, "age"), "670")
    assert "age is not used" in screen._ignored.text()
    driver.next_file = tmp_path / "summary.pdf"
    driver.click("Save as PDF…")
    saved = (tmp_path / "summary.pdf").read_bytes()
    assert (saved.count(b"/Type /Page\n"), saved.count(b"/Subtype /Image")) == (2, 2)
    assert driver.session.study is study
    driver.click("New patient")
    assert not screen.opinion.tables


def test_the_window_finds_a_design_that_the_fit_was_not_given(driver):
    study = cached_example("recommender")
    run = study.all(Run)[0]
    screen = opened(driver, study.put(run.replace(fit=run.fit.replace(design=None))))
    assert study.all(DesignItem)[0].design.title in screen.source.text()
    assert set(cells(screen.cards[0].page)["Copay"]) <= {"0 USD", "200 USD"}


def test_a_consultation_outlasts_a_look_at_another_result_but_is_not_saved(driver):
    study = cached_example("recommender")
    run = study.all(Run)[0]
    study = study.put(other := run.replace(id="other", name="Other"))

    def go_to(item):
        driver.session.item_wanted.emit(item.id)
        driver.window.workspace("results").page.open_section("Consultation")
        return driver.find(ConsultationScreen)

    driver.show_study(study)
    screen = go_to(run)
    for card, question in zip(screen.cards[:-1], run.fit.questions, strict=False):
        card.slider.setValue(10 + round(np.dot(question.x, ANTICOAGULANTS.mean_kp[0])))
    driver.type(driver.find(QLineEdit, "age"), "67")
    driver.choose(driver.find(Choice, "female"), "Yes (1)")
    leans, advice = [card.lean for card in screen.cards], screen.opinion.tables[0].records()
    assert {card.lean for card in go_to(other).cards} == {None}
    screen = go_to(run)
    assert [card.lean for card in screen.cards] == leans
    assert screen.opinion.tables[0].records() == advice
    assert driver.find(Choice, "female").currentText() == "Yes (1)"
    assert driver.session.study is study
    driver.next_answer = "Clear"
    driver.click("New patient")
    go_to(other)
    assert {card.lean for card in go_to(run).cards} == {None}
    assert not driver.find(QLineEdit, "age").text()
    driver.find(ConsultationScreen).cards[0].slider.setValue(3)
    driver.show_study(study)
    assert go_to(run).cards[0].lean is None


def test_a_slider_goes_where_it_is_clicked(driver):
    card = opened(driver, cached_example("recommender")).cards[0]
    for part, lean in ((0.5, 0), (0.69, 4), (0.26, -5), (0.995, 10)):
        place = QPoint(round(part * card.slider.width()), card.slider.height() // 2)
        driver.qtbot.mouseClick(card.slider, Qt.MouseButton.LeftButton, pos=place)
        assert card.lean == lean


def advised(driver, name):
    study = cached_example("recommender")
    screen = opened(driver, study)
    driver.type(driver.find(QLineEdit, "Patient's name or number"), name)
    driver.type(driver.find(QLineEdit, "age"), "67")
    for card, question in zip(screen.cards, study.all(Run)[0].fit.questions, strict=True):
        card.slider.setValue(10 + round(np.dot(question.x, ANTICOAGULANTS.mean_kp[0])))
    assert screen.opinion.recommended
    return screen


def test_a_patient_who_stops_early_is_not_shown_the_last_ones_advice(driver):
    screen = advised(driver, "Ann")
    driver.click("Hand over to the patient…")  # and Cancel
    assert re.match("Answers of Ann on .* have not been printed or saved", driver.questions[-1])
    assert screen.opinion.recommended
    driver.next_answer = "Clear"
    driver.click("Hand over to the patient…")

    def stop_early(hands):
        hands.press("Start")
        hands.window.leave()

    with Hands(stop_early):
        driver.click("Hand over to the patient…")
    assert {card.lean for card in screen.cards} == {None}
    assert not (
        screen.opinion.tables or screen.whose.text() or driver.find(QLineEdit, "age").text()
    )
    assert not driver.find(name="Print…").isEnabled()


def test_advice_is_not_lost_unasked_and_every_page_says_whose_it_is(driver, tmp_path, monkeypatch):
    screen, pages = advised(driver, "Ann <b>"), []
    assert not driver.find(QLineEdit, "Patient's name or number").isEnabled()
    assert not driver.window.files.may_discard() and "Ann" in driver.questions[-1]
    driver.next_answer = "Save as PDF first…"
    driver.click("New patient")  # and no file is chosen
    assert screen.opinion.recommended
    monkeypatch.setattr(screen_module, "print_pages", lambda own, _: pages.extend(own))
    driver.next_file = tmp_path / "Ann.pdf"
    driver.click("New patient")
    assert [page.toPlainText().count("Answers of Ann <b> on") for page in pages] == [1, 1]
    assert not screen.opinion.tables and driver.window.files.may_discard()


def test_without_a_design_the_pairs_keep_their_order_and_columns_are_put_in_words():
    data = STUDY.data.with_column(STUDY.data.column("Relief").replace(name="pain_relief", label=""))
    names = ("pain_relief", *STUDY.differences[1:])
    quick = {"clusters": [2], "iterations": 200, "chains": 2, "folds": 0, "differences": names}
    pairs = pairs_for(run_analysis("recommender", data, **(STUDY.roles | quick)).fit, [])
    assert pairs.x_tp.tolist() == np.column_stack([data.numbers(n)[-12:] for n in names]).tolist()
    assert pairs.features[0].name == pairs.pages[0].grids[0].rows[0].label == "Pain relief"


def test_the_examples_manuscript_has_no_caution():
    study = cached_example("recommender")
    assert not Draft.of(study, proposed(study)).paper().cautions


@pytest.mark.parametrize("randomised", ["yes", "no"])
def test_only_a_study_that_was_not_randomised_is_doubted_for_it(randomised):
    quick = {"clusters": [2, 3], "iterations": 500, "chains": 2, "folds": 0}
    run = run_analysis(
        "recommender", STUDY.data, **(STUDY.roles | quick | {"randomised": randomised})
    )
    result = run.result()
    said = " ".join([*(n.text for n in result.notes), *(table.note for table in result.tables)])
    assert ("unless treatment was randomised" in said) == (randomised == "no")
    best = run.fit.suggested.clusters
    assert f"{best} phenotypes, which had the lowest widely" in result.methods
    assert f"although that with {best} had" in viewed(run, solution=str(5 - best)).methods
