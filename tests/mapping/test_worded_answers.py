"""EQ-5D answers in words. The sentences here are made up, around the usual words for severity."""

import numpy as np
import pytest
from pytest import approx

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.mapping.analysis import ANALYSIS
from preflab.mapping.eq5d.analysis import ANALYSIS as SCORING
from preflab.mapping.eq5d.answers import answer_roles
from preflab.mapping.eq5d.value_sets import published
from preflab.mapping.example import ANSWERS
from tests.mapping.cases import SCORED, changed, mapped, patients
from tests.support import column, run_analysis, warnings_of

NAMES = [f"Q7_{d + 1}" for d in range(5)]
TASKS = ("with walking", "with washing", "with activities (work, etc.)")
WORDS = {
    5: [
        *(
            [*(f"{w} problems {task}" for w in ("No", "Slight", "Moderate", "Severe")), "Unable"]
            for task in TASKS
        ),
        [f"{word} pain" for word in ("No", "Slight", "Moderate", "Severe", "Extreme")],
        [f"{word} anxious" for word in ("Not", "Slightly", "Moderately", "Severely", "Extremely")],
    ],
    3: [
        ["No problems with walking", "Some problems with walking", "Confined to bed"],
        *([f"No problems {task}", f"Some problems {task}", "Unable"] for task in TASKS[1:]),
        ["No pain", "Moderate pain", "Extreme pain"],
        ["Not anxious", "Moderately anxious", "Extremely anxious"],
    ],
}
SETS = {3: "3L_UK", 5: "5L_Denmark"}


def in_words(levels, answers=None, form=str):
    if answers is None:
        answers = np.random.default_rng(1).integers(1, levels + 1, (60, 5))
    texts = (
        [form(words[x - 1]) for x in own]
        for words, own in zip(WORDS[levels], answers.T, strict=True)
    )
    return Dataset.of(dict(zip(NAMES, texts, strict=True))), answers


def scored(data, levels, **roles):
    return run_analysis("eq5d", data, value_set=SETS[levels], **roles)


@pytest.mark.parametrize("levels", [3, 5])
@pytest.mark.parametrize("form", [str, str.upper, "<b>{}.</b> ".format, "0 - {}".format])
def test_words_are_found_and_scored(levels, form):
    data, answers = in_words(levels, form=form)
    run = scored(data, levels)
    assert run.fit.index_r == approx(published()[SETS[levels]].score(answers))
    assert any("read as levels: 1 for" in note.text for note in run.result().notes)
    assert run.result().verdict.level == "good"


@pytest.mark.parametrize(("given", "chosen"), [(3, 5), (5, 3)])
def test_the_other_versions_words_are_refused(given, chosen):
    with pytest.raises(InputError, match=f"choose a {given}L value set"):
        scored(in_words(given)[0], chosen)


@pytest.mark.parametrize(
    "odd", ["Not sure", "A lot of problems", "Moderate or severe", "Very severe"]
)
def test_other_words_are_refused_with_their_row(odd):
    data = changed(in_words(5)[0], Q7_1=["No problems"] * 59 + [odd])
    with pytest.raises(InputError, match=f"cannot tell the EQ-5D level of '{odd}'") as error:
        scored(data, 5, **answer_roles(NAMES))
    assert error.value.problems[0].rows == (61,)


def test_no_answer_is_not_no_problem():
    cells = ["No answer", "Not applicable", "", "9", "2", *["No problems"] * 55]
    run = scored(changed(in_words(5)[0], Q7_1=cells), 5, **answer_roles(NAMES))
    assert run.fit.answers_r5[:6, 0].tolist() == [0, 0, 0, 0, 2, 1]


def test_dimensions_in_the_wrong_roles_are_refused():
    with pytest.raises(InputError, match="about another dimension"):
        scored(in_words(5)[0], 5, **answer_roles([NAMES[3], *NAMES[1:3], NAMES[0], NAMES[4]]))


def test_labels_win_over_codes_unless_they_are_unknown():
    data, answers = in_words(3)
    for texts, values in ((WORDS[3][0], (0, 1, 2)), (("keine", "einige", "große"), (1, 2, 3))):
        cells = (answers[:, 0] - 1).astype(np.int32)
        own = Column(name="Q7_1", kind="categorical", cells=cells, texts=texts, values=values)
        run = scored(data.with_column(own), 3, **answer_roles(NAMES))
        assert (run.fit.answers_r5 == answers).all()


def test_three_levels_that_pass_for_five_are_pointed_out():
    words = np.random.default_rng(1).choice(["None", "Moderate", "Severe"], (5, 60))
    run = scored(Dataset.of(dict(zip(NAMES, words, strict=True))), 5, **answer_roles(NAMES))
    assert "No answer is at level 2" in warnings_of(run.result())


def test_a_mapping_reads_words_as_it_does_numbers():
    data = patients()
    worded = in_words(3, np.column_stack([data.numbers(name) for name in ANSWERS]).astype(int))[0]
    other = Dataset.of([*data.select(["pain_score", "function_score"]).columns, *worded.columns])
    spec = ANALYSIS.guess(Inputs(data=other))
    assert (spec.dimensions, spec.predictors) == ((*NAMES,), ("pain_score", "function_score"))
    settings = {"predictors": spec.predictors, "models": ["ols", "response"]}
    results = mapped(other, **settings, value_set="3L_UK"), mapped(data, **settings, **SCORED)
    first, second = (column(run.result(), "estimates", "estimate") for run in results)
    assert first == approx(second)


def in_a_language(names, scales):
    answers = np.random.default_rng(1).integers(1, len(scales[0]) + 1, (60, 5))
    texts = (np.array(own)[levels - 1] for own, levels in zip(scales, answers.T, strict=True))
    return Dataset.of(dict(zip(names, texts, strict=True))), answers


@pytest.mark.parametrize(
    ("names", "tasks", "pain", "mood"),
    [
        (
            "Beweglichkeit, Selbstversorgung, Alltag, Schmerzen, Angst",
            "keine Mühe, leichte Mühe, mäßige Mühe, große Mühe, nicht in der Lage",
            "keine, leichte, mäßige, starke, extreme",
            "nicht ängstlich, ein wenig ängstlich, mäßig ängstlich, sehr ängstlich, extrem",
        ),
        (
            "Movilidad, Cuidado, Actividades, Dolor, Ansiedad",
            "Sin problemas, Problemas leves, Problemas moderados, Problemas graves, No puedo",
            "No tengo dolor, Dolor leve, Dolor moderado, Dolor fuerte, Dolor extremo",
            "No estoy ansiosa, Levemente, Moderadamente, Muy ansiosa, Extremadamente",
        ),
        (
            "Movilidad, Cuidado, Actividades, Dolor, Ansiedad",
            "Sin problemas, Algunos problemas, Incapaz",
            "No tengo dolor, Dolor moderado, Mucho dolor",
            "No estoy ansiosa, Moderadamente, Muy ansiosa",
        ),
        ("行动, 自理, 日常, 疼痛, 焦虑", *["没有, 有一点, 中度, 严重, 非常严重"] * 3),
    ],
)
def test_words_in_other_languages_are_found_and_scored(names, tasks, pain, mood):
    scales = [own.split(", ") for own in (tasks, tasks, tasks, pain, mood)]
    data, answers = in_a_language(names.split(", "), scales)
    settings = SCORING.guess(Inputs(data=data)).model_dump(exclude_defaults=True)
    assert (scored(data, len(scales[0]), **settings).fit.answers_r5 == answers).all()


def test_unknown_words_are_asked_about_once():
    words = ["ei lainkaan", "lieviä", "kohtalaisia", "suuria", "en pysty"]
    data, answers = in_a_language([f"eq5d_{n}" for n in range(1, 6)], [words] * 5)
    settings = SCORING.guess(Inputs(data=data)).model_dump(exclude_defaults=True)
    assert sorted(row["answer"] for row in settings["given_levels"]) == sorted(words)
    with pytest.raises(InputError, match="Levels of answers in words"):
        scored(data, 5, **settings)
    given = [{"answer": word, "level": level} for level, word in enumerate(words, start=1)]
    run = scored(data, 5, **settings | {"given_levels": given})
    assert run.fit.index_r == approx(published()[SETS[5]].score(answers))
