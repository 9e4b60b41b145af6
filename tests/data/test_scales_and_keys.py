"""What a file shows beside its items: totals, subscales, a key, a codebook and codes."""

import numpy as np
import openpyxl
import pytest

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.data.item_sets import item_sets
from preflab.data.reading.options import ReadOptions
from preflab.data.reading.proposal import read_as_proposed
from preflab.data.reading.read import preview_table, read_table
from preflab.data.reading.screening.codes_beside_a_scale import doubtful_ends
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.data.reading.value_labels import with_labels
from preflab.data.steps.replay import prepare
from preflab.data.totals import totals
from preflab.mapping.eq5d.answer_sets import likely_sets
from preflab.rasch.data.answers import read_answers
from preflab.rasch.data.guess import guess_items
from preflab.rasch.spec import RaschSpec
from preflab.segments.lca.analysis import guess as guess_classes
from preflab_ui.models.suitability import suited_analyses

SIZE = 120


def items(names, levels=4, seed=3):
    random = np.random.default_rng(seed)
    trait = random.normal(size=SIZE)
    cuts = np.linspace(-1.5, 1.5, levels + 1)[1:-1]
    return {name: np.digitize(trait + random.normal(size=SIZE), cuts) * 1.0 for name in names}


def numbered(stem, count):
    return [f"{stem}{number}" for number in range(1, count + 1)]


@pytest.mark.parametrize("scored", [lambda s: s, lambda s: (s / 9).round(2), lambda s: 100 - 3 * s])
def test_a_total_shows_which_items_belong_together(scored):
    own = items([*numbered("home", 4), "stairs", "out2a", "out2b", "work7", "work9"])
    own["home2"][:5] = np.nan
    data = Dataset.of(items(["smokes"], seed=1) | own | {"x": scored(sum(own.values()))})
    assert totals(data) == {"x": tuple(own)}
    assert guess_items(data)["items"] == tuple(own)


def test_subscales_between_their_items_are_no_items():
    own = items([*numbered("a", 3), *numbered("b", 3)], levels=3)
    first, second = (dict(list(own.items())[n : n + 3]) for n in (0, 3))
    whole = {"c1": sum(first.values()), **second, "c2": sum(second.values())}
    data = Dataset.of(first | whole | {"c3": sum(own.values())})
    assert totals(data) == {"c1": tuple(first), "c2": tuple(second), "c3": tuple(own)}
    assert set(guess_items(data)["items"]) <= set(own)


@pytest.mark.parametrize("scored", [lambda x: x / 3, lambda x: x + 30, lambda x: x * 100 / 7])
def test_subscale_scores_alone_are_measurements_and_not_items(scored):
    own = items(["calm", "social", "vital", "role", "mind", "body"], levels=9)
    data = Dataset.of({name: scored(values) for name, values in own.items()})
    assert guess_items(data)["items"] == ()
    assert guess_classes(data).continuous == data.names
    assert "rasch" not in suited_analyses(data)


def test_headings_as_platforms_and_r_write_them():
    lime = [f"MOOD[SQ00{n}]. In the last week [I felt this way, number {n}]" for n in range(1, 6)]
    assert item_sets(Dataset.of(items(lime))) == [tuple(lime)]
    marked = ["ï..Q1", *numbered("Q", 6)[1:]]
    assert guess_items(Dataset.of(items(marked)))["items"] == tuple(marked)
    facts = [f"Q{n}. Did this happen to you, part {n}?" for n in range(1, 4)]
    scale = [f"Q{n}. How often do you feel so, part {n}?" for n in range(1, 8)]
    data = Dataset.of(items(facts, levels=2, seed=1) | items(scale, levels=5))
    assert guess_items(data)["items"] == tuple(scale)


def test_negative_codes_are_proposed_together():
    coded = np.array([1.0, 2, 3] * 20 + [-9, -3, -3, -2])
    assert proposed_codes(Dataset.of({"q": coded})) == {"q": {"-9": 1, "-3": 2, "-2": 1}}
    labels = {"1": "Low", "2": "Middle", "3": "High"}
    labelled = with_labels(Column.of("q", coded[coded > -9]), labels, None)
    assert proposed_codes(Dataset.of([labelled])) == {"q": {"-3": 2, "-2": 1}}
    for real in ([-2, -1, 1, 2], [-7, -2, -1, 0, 1, 2]):
        assert "-2" not in proposed_codes(Dataset.of({"q": real * 9})).get("q", {})


def a_test(options, keys=1):
    picks = np.random.default_rng(2).integers(0, 4, (40, 5))
    right = [2, 0, 3, 1, 1]
    rows = [["id", "sex", *numbered("q", 5)]]
    rows += [["Answer key", "", *(options[x] for x in right)]] * keys
    rows += [[str(n), "FM"[n % 2], *(options[x] for x in own)] for n, own in enumerate(picks, 1)]
    rows[-1][2] = ""
    marks = (picks == right).astype(float)
    marks[-1, 0] = np.nan
    return [",".join(row) for row in rows], marks


def imported(lines):
    source, steps = read_as_proposed("\n".join(lines), ReadOptions(duplicates="keep"))
    return prepare(source, steps, lambda _: source)


@pytest.mark.parametrize("options", ["ABCD", "1234"])
@pytest.mark.parametrize("last", [False, True])
def test_a_row_with_the_key_marks_the_answers(options, last):
    (names, key, *people), marks = a_test(options)
    lines = [names, *people, key] if last else [names, key, *people]
    data = imported(lines).data
    assert guess_items(data)["items"] == tuple(numbered("q", 5))
    np.testing.assert_array_equal(np.column_stack([data.numbers(n) for n in data.names[2:]]), marks)
    assert not preview_table("\n".join(lines), ReadOptions()).suspects.strays


def test_the_key_outlasts_the_names_that_are_not_imported():
    (names, key, *people), marks = a_test("1234")
    named = [f"pupil{n}@example.org,{row.partition(',')[2]}" for n, row in enumerate(people)]
    data = imported([names.replace("id", "email"), key, *named]).data
    assert data.numbers("q2").tolist() == marks[:, 1].tolist()
    assert "@" not in "".join(data.column("email").texts)


def test_a_test_with_two_keys_or_none_is_not_analysed():
    assert "must be one row" in imported(a_test("1234", keys=2)[0]).problems[0].cause
    with pytest.raises(InputError, match="not yet marked"):
        read_answers(imported(a_test("ABCD", keys=0)[0]).data, RaschSpec(items=numbered("q", 5)))


@pytest.mark.parametrize("sheet", ["", "Wave 1"])
def test_a_codebook_gives_labels_and_is_not_the_data(tmp_path, sheet):
    book = openpyxl.Workbook()
    book.active.title = "Data"  # as in 'data dictionary'
    book.active.append(["No.", "Variable", "Type", "Description", "Coding"])
    for number, name in enumerate(numbered("q", 30)):
        book.active.append([number, name, "integer", f"Wording of {name}", "1 = No, 2 = Yes"])
    answers = book.create_sheet("Wave 1")
    for row in (["id", *numbered("Q", 4)], *([n, 1, 2, n % 2, 2] for n in range(8))):
        answers.append(row)
    book.save(tmp_path / "study.xlsx")
    data = read_table(tmp_path / "study.xlsx", ReadOptions(sheet=sheet))
    assert [c.label for c in data.columns] == ["", *(f"Wording of q{n}" for n in range(1, 5))]
    assert all(note.level == "info" for note in data.notes)


def test_the_analysis_that_a_file_is_for_comes_first():
    scale = items(numbered("mood", 9))
    assert suited_analyses(Dataset.of(scale))[0] == "rasch"
    symptoms = items(["cough", "wheeze", "itch", "rash", "fever"], levels=2)
    assert suited_analyses(Dataset.of(symptoms))[0] == "latent-class-analysis"
    in_order = Dataset.of({name: np.sort(np.tile(own, 20)) for name, own in symptoms.items()})
    assert suited_analyses(in_order)[0] == "latent-class-analysis"
    share = np.random.default_rng(1).random(SIZE)
    others = {"class1": share, "class2": 1 - share, "group": np.arange(SIZE) % 2}
    others |= {"effect_pre": share - 0.5, "effect_post": 0.3 - share}
    assert suited_analyses(Dataset.of(scale | others))[0] == "rasch"
    like_states = items([f"X{n}" for n in (1, 2, 10, 30, 48, 123, 133, 151, 164)])
    assert suited_analyses(Dataset.of(like_states))[0] == "rasch"


def test_what_describes_the_person_does_not_join_unnumbered_items():
    own = items(["obey", "rights", "local", "vote", "news", "protest"], levels=2)
    random = np.random.default_rng(5)
    after = {"female": 2, "books": 4, "schooling": 3, "born_abroad": 2}
    data = Dataset.of(own | {name: random.integers(0, top, SIZE) for name, top in after.items()})
    assert guess_items(data)["items"] == tuple(own)


def test_sums_of_two_answers_are_scores():
    own = items(numbered("x", 10))
    names = ("venting", "humour", "denial", "planning", "blame")
    sums = {name: own[f"x{n + 1}"] + own[f"x{n + 6}"] + 2 for n, name in enumerate(names)}
    assert guess_items(Dataset.of(sums))["items"] == ()


def test_scores_that_go_together_outweigh_a_few_facts_about_people():
    scores = items(["burden", "trapped", "lonely", "upset"], levels=40)
    random = np.random.default_rng(5)
    facts = {
        name: random.integers(0, n, SIZE) for name, n in (("kin", 5), ("home", 2), ("trips", 8))
    }
    assert guess_classes(Dataset.of(scores | facts)).continuous == tuple(scores)


def test_occasions_and_grids_are_told_by_their_numbers():
    days = [[f"CalmD{day}_{word}" for word in ("easy", "still", "safe")] for day in (1, 2)]
    assert item_sets(Dataset.of(items([*days[0], *days[1]]))) == list(map(tuple, days))
    shuffled = [f"{s}_{i}_{i + 9}_{wave}" for wave in (1, 2) for i in range(1, 6) for s in "ab"]
    assert guess_items(Dataset.of(items(shuffled)))["items"] == tuple(shuffled[:10:2])
    grids = [f"G{n // 3}[MOOD0{n + 1}]" for n in range(9)]
    assert item_sets(Dataset.of(items(grids))) == [tuple(grids)]


def test_ticked_boxes_have_an_order_and_a_slip_is_named():
    boxes = {n: np.where(x, "Checked", "Unchecked") for n, x in items(numbered("q", 4), 2).items()}
    read = read_answers(Dataset.of(boxes), RaschSpec(items=tuple(boxes)))
    assert read.items[0].levels == ("Unchecked", "Checked")
    own = items(numbered("q", 5))
    own["q2"][7] = 10
    (note,) = doubtful_ends(Dataset.of(own), list(own))
    assert "'q2', 10 was counted" in note.text
    own["q2"][7] = 1.46
    (note,) = doubtful_ends(Dataset.of(own), list(own))
    assert "'q2', a fraction" in note.text


def test_a_yes_or_no_among_long_scales_is_pointed_out():
    data = Dataset.of(items(numbered("Q", 9), levels=5) | {"Q10": np.arange(SIZE) % 2})
    notes = read_answers(data, RaschSpec(items=data.names)).notes
    (text,) = (note.text for note in notes if note.level == "warning")
    assert "only two are used in 'Q10'" in text


def test_items_whose_ends_are_worded_apart_are_read_by_their_numbers():
    own = items(numbered("q", 4), levels=5)
    ends = [("1: Not at all", "5: Very much"), ("1: Never", "5: Very often")] * 2
    worded = {
        name: np.array([low, "2", "3", "4", high])[levels.astype(int)]
        for (name, levels), (low, high) in zip(own.items(), ends, strict=True)
    }
    read = read_answers(Dataset.of(worded), RaschSpec(items=tuple(own)))
    assert (read.level_ni == np.column_stack(list(own.values()))).all()


def test_an_eq5d_as_trial_databases_name_it():
    castor = [f"EQ5D_NL_{name}OPT" for name in ("MOB", "SC", "ACT", "PAIN", "ANX")]
    levels_n5 = np.column_stack(list(items(castor, levels=5).values())).astype(int) + 1
    assert likely_sets(Dataset.of(dict(zip(castor, levels_n5.T, strict=True)))) == [tuple(castor)]
    names = [f"eq5d_{name}_5l" for name in ("mb", "sc", "ua", "pd", "ad")]
    lines = [",".join(f"{name}_{code}" for code in ("swi_ger", "uk_eng") for name in names)]
    answers = (",".join(map(str, own)) for own in levels_n5)
    lines += [f"{own},,,,," if n % 3 == 0 else f",,,,,{own}" for n, own in enumerate(answers)]
    data = imported(lines).data
    assert likely_sets(data) == [tuple(names)]
    assert (np.column_stack([data.numbers(name) for name in names]) == levels_n5).all()
