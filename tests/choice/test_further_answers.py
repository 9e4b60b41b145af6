"""Rankings and dual response, against likelihoods that are written out longhand."""

import numpy as np
import pytest
from openpyxl import load_workbook
from scipy.special import expit, logsumexp, softmax

from preflab.choice.data.guess import propose_roles
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.understanding import understand_choices
from preflab.core.analysis import Inputs
from preflab.core.problem import InputError
from preflab.core.result import View
from preflab.export.excel import workbook_bytes
from preflab.sample.quality.spec import guess
from preflab.simulator.scenario import VIEW_KEY, Scenario, Simulation, Treatment
from preflab.study.comparison import compare
from preflab.study.run import Run
from preflab.workbook.cells import Book
from preflab.workbook.formula_sheet import write_formulas
from preflab_ui.pictures import render
from tests.choice import test_terms
from tests.choice.answer_studies import (
    DUAL,
    RANKED,
    TASKS,
    WEIGHTS,
    answers,
    dual_responses,
    rankings,
    task_log_likelihoods,
)
from tests.choice.longhand import dataset
from tests.choice.test_answer_keys import assert_matches
from tests.pack.test_pack import assert_r_agrees, needs_r, study_with
from tests.simulator.test_simulator import uptake_cells
from tests.support import (
    answer_key,
    column,
    numerical_jacobian,
    recalculated,
    run_analysis,
    shared_table,
    viewed,
    warnings_of,
)

KINDS = [(rankings, RANKED), (dual_responses, DUAL)]


def logit(frame, **settings):
    return run_analysis("conditional-logit", dataset(frame), **settings)


def weights(result):
    return np.array(column(result, "estimates", "estimate"))


def log_likelihood(frame, **settings):
    return column(logit(frame, **settings).result(), "fit", "log_likelihood")[0]


def notes(result):
    return " ".join(note.text for note in result.notes)


def irregular(study):
    """Shuffled, with tasks of several sizes, partial rankings and unanswered follow-ups."""
    frame = study(people=30)
    if "rank" in frame:
        frame = frame[(frame.task > 1) | (frame["rank"] < 4)]
        frame = frame.assign(
            rank=frame["rank"].mask((frame.task > 3) & (frame["rank"] > 6 - frame.task))
        )
    else:
        frame = frame[(frame.task > 1) | (frame.alt > 1) | (frame.chosen == 1)]
        frame = frame.assign(would_take=frame.would_take.mask(frame.task == 2))
    return frame.sample(frac=1, random_state=1).reset_index(drop=True)


@pytest.mark.parametrize(("study", "roles"), KINDS)
def test_the_maximum_and_errors_by_task_are_the_longhand_ones(study, roles):
    frame = irregular(study)
    result = logit(frame, **roles, standard_errors="robust").result()
    beta = weights(result)

    def by_task(point):
        return task_log_likelihoods(frame, point[:, None])[:, 0]

    assert column(result, "fit", "log_likelihood") == pytest.approx([by_task(beta).sum()])
    assert column(result, "fit", "null_log_likelihood") == pytest.approx([by_task(0 * beta).sum()])
    scores = numerical_jacobian(by_task, beta)
    assert scores.sum(axis=0) == pytest.approx(0, abs=1e-3)
    bread = np.linalg.inv(numerical_jacobian(lambda b: numerical_jacobian(by_task, b).sum(0), beta))
    errors = np.sqrt(np.diag(bread @ scores.T @ scores @ bread))
    assert column(result, "estimates", "se") == pytest.approx(errors, rel=1e-3)
    assert column(result, "sample", "tasks")[-1] == 150
    assert f"150 {'rankings' if 'rank' in frame else 'dual-response tasks'} by 30" in result.methods


@pytest.mark.parametrize(("study", "roles"), KINDS)
def test_classes_and_random_weights_keep_a_persons_answers_together(study, roles):
    frame = study(sd=0.15)
    fits = {
        "latent-class-logit": {"classes": [2], "starts": 5},
        "mixed-logit": {
            "random": {"wait": "normal"} | ({} if "rank" in frame else {"opt_out": "fixed"})
        },
    }
    for analysis, settings in fits.items():
        run = run_analysis(analysis, dataset(frame), **roles, **settings)
        population = run.fit.population(View())
        points = population.points(2000)
        logs_nm = task_log_likelihoods(frame, points.beta_mk.T).reshape(60, 5, -1).sum(axis=1)
        longhand = logsumexp(logs_nm, axis=1, b=points.weights_m).sum()
        assert population.log_likelihood == pytest.approx(longhand, abs=0.05)
        assert run.result().table("first_choices")


@pytest.mark.parametrize(("study", "roles"), KINDS)
def test_hierarchical_bayes_recovers_the_weights(study, roles):
    run = run_analysis("hierarchical-bayes", dataset(study(people=100)), **roles, iterations=1200)
    means = run.fit.population(View()).means
    assert (np.abs(means.values[:2] - WEIGHTS) < 4 * means.se[:2]).all()
    assert len(means.values) == 2 + ("would_take" in roles)
    assert run.result().table("first_choices")


def test_the_first_choice_fit_and_the_scale_of_later_ranks():
    frame = answers(people=150, later_scale=0.4).drop(columns="would_take")
    ranked, first = frame.drop(columns="chosen"), logit(frame, **TASKS, chosen="chosen")
    result = logit(ranked, **RANKED).result()
    assert column(result, "first_choices", "estimate_first") == pytest.approx(
        weights(first.result())
    )
    assert column(result, "first_choices", "estimate_all") == pytest.approx(weights(result))
    (scale,) = result.table("rank_scale").records()
    assert scale["low"] < 0.4 < scale["high"] < 1
    assert "Later ranks are noisier" in warnings_of(result)
    assert logit(rankings(), **RANKED).result().verdict.level == "good"
    assert "seems to hold rankings" in notes(first.result())

    digests = [logit(ranked, **RANKED, top_ranks=k).fit.sample_digest() for k in (1, 2, 3, None)]
    assert first.fit.sample_digest() == digests[0] != digests[1] != digests[2] == digests[3]


def test_the_forced_choices_stand_beside_both_answers_and_are_another_sample():
    frame = dual_responses()
    both, forced = logit(frame, **DUAL), logit(frame, **TASKS, chosen="chosen")
    alone = column(both.result(), "first_choices", "estimate_first")
    assert alone == pytest.approx([*weights(forced.result()), None])
    assert "'would_take' looks like a follow-up" in notes(forced.result())
    graded = frame.assign(would_take=frame.would_take + frame.task % 2)
    assert "looks like a follow-up" in notes(logit(graded, **TASKS, chosen="chosen").result())
    assert "follow-up" in propose_roles(dataset(graded)).left_out["would_take"]
    flipped = logit(frame.assign(would_take=1 - frame.would_take), **DUAL)
    assert len({run.fit.sample_digest() for run in (both, forced, flipped)}) == 3


@pytest.mark.parametrize(("study", "roles"), KINDS)
def test_hold_outs_are_judged_on_the_first_answer(study, roles):
    frame = study()
    frame["task_role"] = np.where(frame.task == 5, "hold-out", "main")
    result, held = logit(frame, **roles).result(), frame[frame.task == 5]
    utility = (held[["cost", "wait"]].to_numpy() @ weights(result)[:2]).reshape(60, -1)
    top = utility >= utility.max(axis=1, keepdims=True) - 1e-9
    picked = held["rank" if "rank" in held else "chosen"].to_numpy().reshape(60, -1) == 1
    hits = (top[picked] / top.sum(axis=1)).mean()
    assert column(result, "fit", "holdout_hit_rate") == pytest.approx([hits])
    main = frame[frame.task < 5].reset_index(drop=True)
    assert column(result, "fit", "log_likelihood") == pytest.approx([log_likelihood(main, **roles)])


@pytest.mark.parametrize(
    ("recoded", "settings", "top"),
    [
        ([1, 2, 3, 3], {}, 2),
        ([1, 2, 0, 0], {}, 2),
        ([1, 2, 99, 99], {}, 2),
        ([1, 2, 4, 5], {}, 3),
        ([4, 3, 2, 1], {"highest_rank_is_best": True}, 3),
        ([1, 2, 2, 4], {"stop_at_ties": True}, 1),
        ([1, np.nan, np.nan, 4], {"stop_at_ties": True}, 1),
    ],
)
def test_ways_of_writing_ranks(recoded, settings, top):
    frame = rankings(people=20)
    other = frame.assign(rank=np.array(recoded)[frame["rank"].astype(int) - 1])
    expected = log_likelihood(frame, **RANKED, top_ranks=top)
    assert log_likelihood(other, **RANKED, **settings) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("recoded", "cause"),
    [
        ([1, 2, 2, 4], "the same rank"),
        ([1, 1, 1, 1], "the same rank"),
        ([1, np.nan, np.nan, 4], "a gap"),
        ([0, 1, 2, 3], "one rank of 0"),
        ([1, 2, -9, -9], "cannot be negative"),
    ],
)
def test_unclear_ranks_are_refused(recoded, cause):
    frame = rankings(people=20)
    with pytest.raises(InputError, match=cause):
        logit(frame.assign(rank=np.array(recoded)[frame["rank"].astype(int) - 1]), **RANKED)


def test_ways_of_writing_the_follow_up_are_guessed_and_read_alike():
    frame = dual_responses(people=30)
    taken, expected = frame.would_take, log_likelihood(frame, **DUAL)
    columns = {
        "would_take": taken * frame.chosen,
        "Accept": taken.where(frame.alt == 1),
        "dual response": np.where(taken, "Yes", "No"),
        "opt_out": 1 - taken,
        "none": (1 - taken) * frame.chosen,
    }
    for name, cells in columns.items():
        own = frame.drop(columns="would_take").assign(**{name: cells})
        found = propose_roles(dataset(own))
        assert not found.questions and found.settings["would_take"] == name
        assert log_likelihood(own, **found.settings) == pytest.approx(expected), name

    coded = frame.assign(would_take=2 - taken)
    found = propose_roles(dataset(coded))
    settings = found.questions[0].answers[0].applied_to(found.settings)
    assert log_likelihood(coded, **settings) == pytest.approx(expected)
    assert not propose_roles(dataset(coded), {"would_take": ""}).questions
    about_people = frame.assign(would_take=frame.person % 2)
    assert "would_take" not in propose_roles(dataset(about_people)).settings


def test_follow_ups_that_cannot_be_used_are_refused():
    frame = dual_responses(people=20)
    cases = {
        "these rows disagree": {
            "would_take": frame.would_take.mask(frame.index == 1, 1 - frame.would_take)
        },
        "is the same": {"would_take": 1},
        "which answer means": {"would_take": 1 + frame.would_take},
        "have no forced choice": {"chosen": frame.chosen * frame.would_take},
    }
    for cause, columns in cases.items():
        with pytest.raises(InputError, match=cause):
            logit(frame.assign(**columns), **DUAL)
    with pytest.raises(InputError, match="cannot be combined"):
        logit(answers(people=20), **DUAL, rank="rank")


@pytest.mark.parametrize("name", ["rank", "Preference ranking", "response"])
def test_ranks_are_guessed_and_shown(name):
    frame = rankings(people=20).drop(columns="task").rename(columns={"rank": name})
    found = propose_roles(data := dataset(frame))
    assert (found.settings["rank"], found.settings["chosen"], found.questions) == (name, "", ())
    assert found.settings["numeric"] == ("cost", "wait")
    shown = understand_choices(data, ChoiceSpec.parse(found.settings)).tasks[0]
    assert [option.mark for option in shown.options] == [f"Rank {r:g}" for r in frame[name][:4]]


def test_the_account_of_a_dual_response_shows_no_extra_option():
    frame = dual_responses()
    found = understand_choices(dataset(frame), ChoiceSpec.parse(DUAL | {"alternative": "alt"}))
    assert found.headline.endswith("with 3 options in a task")
    assert f"would take {frame.would_take.mean():.0%}" in " ".join(found.points)
    assert len(found.tasks[0].options) == 3


def test_uptake_and_the_worksheet_are_the_longhand_sum(tmp_path):
    run = logit(dual_responses(), **DUAL)
    beta, x_jk = weights(run.result()), np.array([[20, 3], [30, 9]])
    take = expit(logsumexp(x_jk @ beta[:2]) - beta[2])
    cases = [(run, [{}, {}], [*take * softmax(x_jk @ beta[:2]), 1 - take])]
    run = logit(dual_responses(), **DUAL, none_against_pick=True)
    beta = weights(run.result())
    taken = softmax(x_jk @ beta[:2]) * expit(x_jk @ beta[:2] - beta[2])
    cases.append((run, [{}, {}], [*taken, 1 - taken.sum()]))
    run = logit(test_terms.labelled(), **test_terms.LABELLED, specific=["wait"])
    b = test_terms.weights(run.result())
    utility = x_jk[:, 0] * b["cost"] + [0, b["constant_ward"]]
    utility += x_jk[:, 1] * [b["wait × constant_clinic"], b["wait × constant_ward"]]
    cases.append((run, [{"constant": "clinic"}, {"constant": "ward"}], softmax(utility)))
    book = Book()
    for number, (run, labels, expected) in enumerate(cases):
        offers = tuple(
            Treatment(name=f"T{cost}", settings={"cost": cost, "wait": wait, **label})
            for (cost, wait), label in zip(x_jk.tolist(), labels, strict=True)
        )
        saved = Simulation(scenarios=(Scenario(name="S", treatments=offers),))
        result = viewed(run, **{VIEW_KEY: saved.model_dump_json()})
        assert column(result, "uptake", "uptake") == pytest.approx(expected)
        (sheet,) = [s for s in (build() for build in result.sheets) if s.title == "Simulator"]
        write_formulas(book.page(f"case {number}"), sheet)
    book.workbook.save(tmp_path / "a.xlsx")
    workbook = recalculated(tmp_path / "a.xlsx")
    for number, (*_, expected) in enumerate(cases):
        assert uptake_cells(workbook[f"case {number}"])[0] == pytest.approx(expected)


def test_the_form_against_the_pick_exports_and_is_not_compared_by_r_squared(tmp_path, qapp):
    fits = [("conditional-logit", DUAL | {"none_against_pick": own}) for own in (False, True)]
    study = study_with(dataset(dual_responses()), *fits)
    runs = study.all(Run)
    results = [run.result() for run in runs]
    assert "mcfadden_r2" not in compare(runs, results, [False, False]).table("fit").records()[0]
    (tmp_path / "a.xlsx").write_bytes(workbook_bytes(results[1:], render))
    stored = load_workbook(tmp_path / "a.xlsx", data_only=True)["Simulator"]
    again = recalculated(tmp_path / "a.xlsx")["Simulator"]
    assert uptake_cells(stored)[0] == pytest.approx(uptake_cells(again)[0])


@needs_r
def test_r_agrees(tmp_path):
    ranked, dual = irregular(rankings), irregular(dual_responses)
    tied = rankings(people=30)
    tied["rank"] = (5 - tied["rank"]).mask((tied.task == 1) & (tied["rank"] == 3), 3)
    marked = dual_responses(people=30)
    fits = [
        (ranked, "conditional-logit", RANKED | {"alternative": "alt", "constants": True}),
        (ranked, "latent-class-logit", RANKED | {"classes": [2], "starts": 3, "top_ranks": 2}),
        (tied, "conditional-logit", RANKED | {"highest_rank_is_best": True, "stop_at_ties": True}),
        (dual, "conditional-logit", DUAL | {"none_against_pick": True}),
        (dual, "mixed-logit", DUAL | {"random": {"opt_out": "normal"}}),
        (
            marked.assign(would_take=(1 - marked.would_take) * marked.chosen),
            "conditional-logit",
            DUAL | {"would_take_level": "0", "alternative": "alt", "status_quo_alternative": "1"},
        ),
        (
            marked.assign(chosen=marked.chosen * marked.would_take),
            "conditional-logit",
            TASKS | {"chosen": "chosen", "unmarked_is_opt_out": True},
        ),
    ]
    study = None
    for frame, analysis, settings in fits:
        study = study_with(dataset(frame), (analysis, settings), study=study)
    assert_r_agrees(study, tmp_path / "pack", 8)  # with the mixed logit's comparison


def test_response_quality_checks_first_ranks():
    frame = answers().drop(columns="would_take")
    results = []
    for dropped in ("chosen", "rank"):
        data = dataset(frame.drop(columns=dropped))
        results.append(
            run_analysis("response-quality", data, **dict(guess(Inputs(data=data)))).result()
        )
    assert results[0].tables[0].records() == results[1].tables[0].records()


def assert_key(result, values, tolerance, errors):
    allowed = tolerance["log_likelihood_abs"]
    fitted = column(result, "fit", "log_likelihood")
    assert fitted == pytest.approx([values["log_likelihood"]], abs=allowed)
    rows = {}
    for row in result.table("estimates").records():
        term = row["term"].replace(" × constant_", ".").replace("constant_", "constant.")
        rows["none" if term == "opt_out" else term] = row
    kind = "standard_errors" if errors == "hessian" else "clustered_standard_errors"
    assert_matches(rows, values["estimates"], values[kind], tolerance)


@pytest.mark.parametrize("errors", ["hessian", "clustered"])
def test_the_dual_response_key(errors):
    key = answer_key("more-choice", "dual_response")
    data = shared_table("more-choice", key["data"])
    settings = dict(propose_roles(data).settings) | {"standard_errors": errors}
    for own, values in (
        ({}, key["values"]),
        ({"would_take": ""}, key["values"]["forced_only"]),
        ({"none_against_pick": True}, key["values"]["chosen_against_none"]),
    ):
        result = run_analysis("conditional-logit", data, **settings | own).result()
        assert_key(result, values, key["tolerance"], errors)


def test_the_ranked_games_key():
    key = answer_key("more-choice", "ranked_games")
    data, values = shared_table("more-choice", key["data"]), key["values"]
    settings = {"respondent": "respondent", "task": "task", "rank": "rank", "numeric": ["own"]}
    settings |= {"alternative": "platform", "constants": True, "reference": {"platform": "PC"}}
    cases = [({"specific": ["hours", "age"]}, values, e) for e in ("hessian", "clustered")]
    for name, top in (("first_choice_only", 1), ("top_3", 3), ("all_ranks", None)):
        cases.append(({"top_ranks": top}, values["without_covariates"][name], "hessian"))
    for own, expected, errors in cases:
        run = run_analysis("conditional-logit", data, **settings, **own, standard_errors=errors)
        assert_key(run.result(), expected, key["tolerance"], errors)
