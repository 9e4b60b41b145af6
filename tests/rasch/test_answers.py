"""Codings, bad data, and what must not change a conclusion."""

import json

import numpy as np
import pytest
from pytest import approx

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.data.ordered_scales import word_order
from preflab.export.json_output import result_fields
from preflab.rasch.analysis import ANALYSIS
from preflab.rasch.example import draw_answers
from tests.rasch.cases import PREFIXES, analyse, reference, sound_answers
from tests.support import column, warnings_of

WORDS = ["None", "Mild", "Moderate", "Severe"]


def estimates(columns, **settings):
    return column(analyse(columns, **settings).result(), "thresholds", "estimate")


def coded(levels):
    return {name: np.array(levels)[x.astype(int)] for name, x in sound_answers().items()}


@pytest.mark.parametrize(
    ("levels", "settings"),
    [
        ([1, 2, 3, 4], {}),
        ([0, 33.3, 66.7, 100], {}),
        ([-3, -1, 1, 3], {}),
        ([0, 1e6, 2e6, 3e6], {}),
        (WORDS, {}),
        (["no difficulty", "some difficulty", "much difficulty", "unable to do"], {}),
        (["1 = zebra", "2 = yak", "3 = wolf", "4 = vole"], {}),
        (["zebra", "yak", "wolf", "vole"], {"levels": "Zebra; yak; wolf; vole"}),
        ([9, 2, 1, 0], {"levels": [9, 2, 1, 0]}),
    ],
)
def test_any_coding_gives_the_same_thresholds(levels, settings):
    assert estimates(coded(levels), **settings) == approx(estimates(sound_answers()))


def test_labelled_and_arranged_columns_keep_their_order():
    texts = ("zebra", "yak", "wolf", "vole")
    arranged = [Column.of(name, values, texts=texts) for name, values in coded(texts).items()]
    labelled = [
        Column.of(name, values).replace(values=(4.0, 3.0, 2.0, 1.0))
        for name, values in coded(texts).items()
    ]
    for columns in (arranged, labelled):
        assert estimates(Dataset.of(columns)) == approx(estimates(sound_answers()))


@pytest.mark.parametrize(
    "order",
    [
        "strongly disagree; disagree; neither agree nor disagree; agree; strongly agree",
        "never; rarely; sometimes; often; always",
        "not at all; several days; more than half the days; nearly every day",
        "not at all; a little bit; somewhat; quite a bit; very much",
        "without any difficulty; with some difficulty; with much difficulty; unable to do",
        "poor; fair; good; very good; excellent",
        "no; yes",
    ],
)
def test_usual_wordings(order):
    assert word_order(sorted(order.split("; "))) == order.split("; ")


def test_unknown_words_are_not_put_in_the_alphabets_order():
    assert word_order(["not often", "sometimes", "always"]) is None
    with pytest.raises(InputError, match="cannot tell the order"):
        analyse(coded(["zebra", "yak", "wolf", "vole"]))


@pytest.mark.parametrize(
    ("levels", "code"),
    [
        ([0, 1, 2, 3], 9),
        ([1, 2, 3, 4], -99),
        ([0, 1, 2, 3], -1),
        ([0, 1, 2, 3], 33),
        (WORDS, "Don't know"),
    ],
)
def test_a_code_for_no_answer_is_never_taken_as_a_level(levels, code):
    columns, blank = coded(levels), sound_answers()
    columns["q2"] = [code, code, *columns["q2"][2:].tolist()]
    blank["q2"][:2] = np.nan
    with pytest.raises(InputError) as caught:
        analyse(columns)
    assert (caught.value.problems[0].place, caught.value.problems[0].rows) == (
        "Column 'q2'",
        (2, 3),
    )
    assert estimates(columns, missing=[code]) == approx(estimates(blank))


def test_items_with_different_scales():
    columns = sound_answers()
    columns["q1"] = (columns["q1"] > 1) * 1.0
    worded = coded(WORDS) | {"q1": np.where(columns["q1"], "Yes", "No")}
    assert estimates(worded) == approx(estimates(columns))


def test_reversed_items_are_scored_from_the_top_and_reported():
    columns = sound_answers()
    turned = columns | {"q1": 3 - columns["q1"], "q4": 3 - columns["q4"]}
    found = analyse(turned).result()
    assert column(found, "thresholds", "estimate") == approx(estimates(columns))
    assert "Scored in reverse, for running against the other items: 'q1' and 'q4'" in warnings_of(
        found
    )
    stated = analyse(turned, reverse=["q1", "Q4"]).result()
    assert column(stated, "thresholds", "estimate") == approx(estimates(columns))
    assert "reverse" not in warnings_of(stated)
    assert "Misfit" in warnings_of(analyse(turned, find_reversed=False).result())


def test_noise_is_not_reversed():
    for seed in range(5):
        columns = sound_answers(150) | {"q7": np.random.default_rng(seed).integers(4, size=150)}
        assert not any(item.reversed for item in analyse(columns).fit.items)


def test_constant_and_empty_items_and_rows_change_nothing_else():
    columns = sound_answers()
    more = columns | {"q7": np.full(400, 2.0), "q8": np.full(400, np.nan)}
    more = {name: np.append(values, [np.nan] * 3) for name, values in more.items()}
    result = analyse(more).result()
    assert column(result, "thresholds", "estimate") == approx(estimates(columns))
    assert "'q7' and 'q8'" in warnings_of(result)
    assert column(result, "sample", "respondents")[:2] == [403, -3]


def test_a_level_chosen_only_with_an_extreme_score_is_closed():
    columns = sound_answers()
    columns["q6"] = np.minimum(columns["q6"], 2)
    columns = {name: np.append(values, 3) for name, values in columns.items()}
    result = analyse(columns).result()
    assert "q6 (2 + 3)" in warnings_of(result)
    assert max(column(result, "thresholds", "se")) < 1


def test_the_rating_scale_reports_an_item_with_unused_levels():
    columns = sound_answers()
    columns["q2"] = np.minimum(columns["q2"], 1)
    assert "some level of 'q2'" in warnings_of(analyse(columns, model="rating-scale").result())


def test_a_nearly_duplicated_item_is_named():
    columns = sound_answers(600, 9)
    near = np.where(np.arange(600) < 6, columns["q2"], columns["q3"])
    assert "q3 with q10" in warnings_of(analyse(columns | {"q10": near}).result())


def test_a_misspelt_group_is_pointed_out():
    columns = sound_answers() | {"sex": ["mael", *["male", "female"] * 199, "male"]}
    assert "people stand for 'mael'" in warnings_of(analyse(columns, groups=["sex"]).result())


def test_data_without_finite_estimates_are_refused():
    perfect = np.tile(np.tril(np.ones((5, 4)), -1), (20, 1))
    apart = np.array(list(sound_answers().values())).T
    apart[:200, :3] = apart[200:, 3:] = np.nan
    ordered = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 0], [1, 1, 0, 1]] * 20)
    for x in (perfect, apart, ordered, perfect[2:3]):
        with pytest.raises(InputError, match=r"do not determine|needs two items"):
            analyse({f"q{i}": values for i, values in enumerate(x.T)})


@pytest.mark.parametrize(
    ("extra", "settings", "message"),
    [
        ({"q7": np.arange(400)}, {}, "may have 15 levels"),
        ({}, {"items": ["q1"]}, "from 2 to 150 items"),
        ({}, {"model": "dichotomous"}, "two levels"),
        ({"g": ["a"] * 400}, {"groups": ["g"]}, "from 2 to 12 groups"),
        ({"id": np.arange(400) // 2}, {"respondent": "id", "one_occasion": False}, "200 people"),
        ({}, {"levels": "0; 1; 2"}, "lacks the answer '3'"),
    ],
)
def test_plain_refusals(extra, settings, message):
    with pytest.raises(InputError, match=message):
        analyse(sound_answers() | extra, **settings)


@pytest.mark.parametrize("seed", range(30))
def test_scant_data_give_a_result_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    persons = int(random.choice([2, 5, 12, 30, 80]))
    columns = sound_answers(persons, int(random.integers(2, 7)), seed, (-1, 0, 1)[: 1 + seed % 3])
    for values in columns.values():
        values[random.random(persons) < 0.2 * (seed % 2)] = np.nan
    columns |= {"g": np.arange(persons) % 2, "age": random.normal(size=persons)}
    model = ("partial-credit", "rating-scale")[seed // 2 % 2]
    for analysis, settings in (
        ("rasch", {"groups": ["g"], "guided": seed % 5 > 0, "model": model, "keep": 2}),
        ("health-states", {"compare": ["age"], "added": ["g"], "clusters": [1, 3], "resamples": 3}),
        ("health-states", {"scale": "rasch", "clusters": [2], "resamples": 3}),
    ):
        try:
            run = analyse(columns, analysis, **settings)
        except InputError as error:
            assert error.problems[0].remedy
        else:
            assert json.dumps(result_fields(run.result(), {}), allow_nan=False).encode()


def test_row_order_changes_nothing():
    columns = sound_answers() | {"age": np.arange(400) % 60}
    columns["q3"][::7] = np.nan
    order = np.random.default_rng(0).permutation(400)
    first, second = (
        analyse(own, groups=["age"], guided=True, keep=3)
        for own in (columns, {name: values[order] for name, values in columns.items()})
    )
    assert first.fit.steps == second.fit.steps
    assert first.fit.current.groups[0].labels == ("0 to 19", "20 to 38", "39 to 59")
    for table in ("conditional_fit", "interval_fit", "dif_age"):
        rows = zip(*(run.result().table(table).records() for run in (first, second)), strict=True)
        assert all(a == approx(b, abs=1e-6) for a, b in rows)


@pytest.mark.parametrize("name", PREFIXES)
def test_items_are_guessed(name):
    data, items = reference(name)
    assert list(ANALYSIS.guess(Inputs(data=data)).items) == items


def with_short_items():
    """Five levels from 0, except that q1 has three and q2 two. All fit the model."""
    random = np.random.default_rng(1)
    thresholds = np.linspace(-0.5, 0.5, 6)[:, None] + [-1.8, -0.6, 0.6, 1.8]
    thresholds[:2] = [[-0.8, 0.8, np.nan, np.nan], [0, np.nan, np.nan, np.nan]]
    x = draw_answers(thresholds, random.normal(0, 1.5, 500), random)
    return {f"q{i + 1}": x[:, i] for i in range(6)}


@pytest.mark.parametrize(
    "recode",
    [
        lambda x: x,
        lambda x: x + (x.max() > 1),  # 0 and 1 beside scales from 1
        lambda x: 100 * x / x.max(),
        lambda x: np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])[x * 4 // x.max()],
    ],
)
def test_items_with_fewer_levels_have_no_empty_ones(recode):
    columns = with_short_items()
    run = analyse({name: recode(x) for name, x in columns.items()})
    result = run.result()
    assert result.verdict.level == "good"
    assert any("fewer levels" in note.text and "q1 (" in note.text for note in result.notes)
    assert len(run.fit.advice.candidates) == 6
    assert column(result, "thresholds", "estimate") == approx(estimates(columns))
    for end, pick in (("floor", np.min), ("ceiling", np.max)):
        shares = [(x == pick(x)).mean() for x in columns.values()]
        assert column(result, "classical", end) == approx(shares)


def test_a_short_item_is_reversed_and_described_within_its_own_levels():
    columns = with_short_items()
    result = analyse(columns | {"q1": 2 - columns["q1"]}, reverse=["q1"]).result()
    assert column(result, "thresholds", "levels")[:2] == ["2 → 1", "1 → 0"]
    best = {name: np.append(x, [x.max()] * 200) for name, x in columns.items()}
    states = analyse(best, "health-states", best_level="highest", clusters=[4], resamples=0)
    assert column(states.result(), "shares", "class")[0] == "Full health"


def test_a_level_that_was_offered_is_still_reported_as_empty():
    columns = with_short_items()
    gap = columns | {"q3": np.where(columns["q3"] == 2, 1, columns["q3"])}
    assert "neighbour: q3 (1 + 2)." in warnings_of(analyse(gap).result())
    assert "q1 (2 + 3 + 4)" in warnings_of(analyse(columns, levels=[0, 1, 2, 3, 4]).result())
    thin = columns | {"q3": np.where(np.arange(500) < 4, 3, np.minimum(columns["q3"], 2))}
    assert "neighbour: q3 (3 + 4)." in warnings_of(analyse(thin).result())


def test_one_list_of_levels_can_order_two_scales():
    columns = sound_answers()
    other = np.array(["ash", "oak", "elm", "yew"])[columns["q1"].astype(int)]
    levels = "zebra; yak; wolf; vole; ash; oak; elm; yew"
    run = analyse(coded(["zebra", "yak", "wolf", "vole"]) | {"q1": other}, levels=levels)
    assert "Empty" not in warnings_of(run.result())
    assert column(run.result(), "thresholds", "estimate") == approx(estimates(columns))


def test_people_who_answered_nothing_have_no_missing_answers():
    own = {name: np.append(x, [np.nan] * 50) for name, x in sound_answers().items()}
    first = next(iter(own.values()))
    first[:3] = np.nan
    result = analyse(own).result()
    assert any(note.text.startswith("3 answers are missing") for note in result.notes)
    assert column(result, "classical", "missing")[:2] == approx([3 / (len(first) - 50), 0])
