"""Ranks, worded alternatives and best-worst picks in exports with a row per person."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from preflab.cli import main
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.surveys.proposal import propose_step
from tests.surveys.fielding import cells
from tests.surveys.simulated import LEVELS, Choices
from tests.surveys.test_wide_layouts import by_person, question, unaided

STUDY = Choices(60, 4, options=3)
RANK_NTJ = (-STUDY.utility_ntj).argsort(axis=2).argsort(axis=2) + 1
PLACES = ("GP", "Home visit", "Video")
STYLES = [*map("_".join, permutations(("Q{t}", "{alt}", "{name}"))), "{name}.{alt}.{t}"]
ITEMS = ("Cure", "Safety", "Cost", "Speed", "Travel", "Privacy")


def levels(style, names, study=STUDY, **more):
    own = {name: study.level(name) for name in LEVELS} | more
    return {"id": np.arange(study.people) + 1} | {
        style.format(t=t + 1, alt=alt, name=name): value_ntj[:, t, j]
        for t in range(study.tasks)
        for j, alt in enumerate(names)
        for name, value_ntj in own.items()
    }


def picks(style, pick_nt, names):
    return {style.format(t + 1): np.array(names)[own] for t, own in enumerate(pick_nt.T)}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("names", ["ABC", PLACES])
def test_each_options_rank_beside_its_levels(style, names):
    long = unaided(levels(style, names, rank=RANK_NTJ))
    assert long.names == ("respondent", "task", "alternative", "rank", *LEVELS)
    assert (long.numbers("rank") == RANK_NTJ.ravel()).all()
    assert (long.numbers("cost") == STUDY.level("cost").ravel()).all()


def test_ranks_named_in_another_order_than_the_levels():
    ranks = {f"rank_{'ABC'[j]}_{t + 1}": RANK_NTJ[:, t, j] for t, j in np.ndindex(4, 3)}
    long = unaided(levels(STYLES[0], "ABC") | ranks)
    assert (long.numbers("rank") == RANK_NTJ.ravel()).all()


@pytest.mark.parametrize("names", ["ABC", PLACES])
def test_a_mark_for_each_option(names):
    STUDY.check(unaided(levels(STYLES[0], names, chosen=1 * (RANK_NTJ == 1))))


@pytest.mark.parametrize("style", [*STYLES, "{name}_{alt}{t}"])
def test_alternatives_named_in_words(style):
    long = unaided(levels(style, PLACES) | picks("Q{}_choice", STUDY.pick_nt, PLACES))
    STUDY.check(long)
    assert cells(long, "alternative")[:3] == list(PLACES)


def test_worded_alternatives_with_an_opt_out():
    study = Choices(60, 4, options=3, opt_out=True)
    answers = picks("Q{}", study.pick_nt, (*PLACES, "None of these"))
    study.check(unaided(levels(STYLES[0], PLACES, study) | answers))


def test_numbers_for_worded_alternatives_are_asked_about():
    columns = levels(STYLES[0], PLACES) | picks("Q{}", STUDY.pick_nt, (1, 2, 3))
    assert "meant by '1', '2' and '3'" in question(columns)


def best_worst(style, best, worst, items=ITEMS, by_place=False):
    random = np.random.default_rng(5)
    item_ntj = random.permuted(np.tile(np.arange(6), (50, 5, 1)), axis=2)[..., :4]
    order_ntj = (item_ntj - 1.5 * random.gumbel(size=item_ntj.shape)).argsort(axis=2)
    shown_ntj = np.array(items)[item_ntj]
    said_ntj = order_ntj + 1 if by_place else np.take_along_axis(shown_ntj, order_ntj, axis=2)
    columns = {"id": np.arange(50)}
    for t in range(5):
        columns |= {style.format(t=t + 1, j=j + 1): shown_ntj[:, t, j] for j in range(4)}
        columns |= {best.format(t + 1): said_ntj[:, t, 0], worst.format(t + 1): said_ntj[:, t, 3]}
    return columns, shown_ntj, order_ntj


@pytest.mark.parametrize(
    "names",
    [
        ("Set{t}_item{j}", "Set{}_best", "Set{}_worst"),
        ("item{j}_Q{t}", "most_Q{}", "least_Q{}"),
        ("Q{t}_{j}", "B{}", "W{}"),
    ],
)
@pytest.mark.parametrize(
    ("items", "by_place"),
    [(ITEMS, False), (ITEMS, True), (range(1, 7), False), (range(1, 7), True)],
)
def test_items_with_the_best_and_the_worst(names, items, by_place):
    columns, shown_ntj, order_ntj = best_worst(*names, items, by_place)
    long = unaided(columns)
    assert cells(long, "item") == shown_ntj.astype(str).ravel().tolist()
    for name, place in (("best", 0), ("worst", 3)):
        assert (long.numbers(name) == (order_ntj[..., [place]] == np.arange(4)).ravel()).all()


def test_a_best_item_that_was_not_shown_is_asked_about():
    columns = best_worst("Set{t}_item{j}", "Set{}_best", "Set{}_worst")[0]
    columns["Set2_best"][3] = "Taste"
    assert "their row does not list: 'Taste'" in question(columns)


def test_profiles_keep_their_worst_picks():
    ends = picks("Q{}_best", STUDY.pick_nt, [*"ABC"])
    ends |= picks("Q{}_worst", RANK_NTJ.argmax(axis=2), [*"ABC"])
    data = Dataset.of(levels(STYLES[0], "ABC") | ends)
    step = propose_step(data).step
    assert (step.apply(data, None).numbers("worst") == (RANK_NTJ == 3).ravel()).all()
    with pytest.raises(InputError, match="do not pair up"):
        step.replace(worst=step.worst[1:]).apply(data, None)


def test_repeated_measures_are_no_worded_alternatives():
    random = np.random.default_rng(6)
    sides = [f"{what}_{side}" for what in ("pain", "grip") for side in ("hand", "foot")]
    names = [f"visit{t}_{name}" for t in "1234" for name in (*sides, "better")]
    assert propose_step(Dataset.of({name: random.integers(1, 3, 80) for name in names})) is None


def opt_out_first(study):
    return by_person(study, "{name}_t{t}_{letter}") | picks("Q{}", study.pick_nt, (2, 3, 1))


def test_an_opt_out_numbered_first_is_asked_about_in_either_layout():
    assert "the last number or the first" in question(opt_out_first(Choices(100, opt_out=True)))
    for seed in range(25):
        study = Choices(15, 8, opt_out=True, seed=seed, weight=0.5)
        assert propose_step(Dataset.of(study.wide("{name}_{alt}", "AB", (2, 3, 1)))).question


def health_states():
    """Pairs of lives, whose value is their years times their state's utility."""
    random = np.random.default_rng(8)
    level_ntjk, years_ntj = (
        random.integers(3, size=(80, 6, 2, 2)),
        random.integers(1, 11, (80, 6, 2)),
    )
    utility_ntj = 0.5 * years_ntj * (1 - level_ntjk @ [0.15, 0.25])
    pick_nt = (utility_ntj + random.gumbel(size=utility_ntj.shape)).argmax(axis=2)
    word_ntjk = np.array(["No", "Moderate", "Severe"])[level_ntjk]
    return {"Itch": word_ntjk[..., 0], "Pain": word_ntjk[..., 1], "Years": years_ntj}, pick_nt


def states_by_person():
    own, pick_nt = health_states()
    shown = {
        f"Q{t + 1}_{'AB'[j]}_{name}": value_ntj[:, t, j]
        for t, j in np.ndindex(6, 2)
        for name, value_ntj in own.items()
    }
    return {"id": np.arange(80)} | shown | picks("Q{}_choice", pick_nt, [*"AB"])


def test_a_recipe_stacks_the_choices_of_a_valuation(tmp_path):
    pd.DataFrame(states_by_person()).to_csv(tmp_path / "states.csv", index=False)
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('analysis = "valuation"\nguess = true\n[inputs]\nchoices = "states.csv"\n')
    assert main(None, ["run", str(recipe), "--json", str(tmp_path / "out.json")]) == 0
    assert "Itch" in (tmp_path / "out.json").read_text()


def test_a_pilot_is_known_by_the_names_of_its_answers():
    study = Choices(8, 4, weight=0)
    answers = picks("Q{}_choice", study.pick_nt, [*"AB"])
    found = propose_step(Dataset.of(levels(STYLES[0], "AB", study) | answers))
    assert found.question and found.step.answers == tuple(answers)
