import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.data.reading.read import read_table
from preflab.data.reading.screening.proposed_codes import proposed_codes
from preflab.surveys.joining.merge import MergePeople
from preflab.surveys.joining.qualtrics_sets import BestWorstSets, find_sets
from preflab.surveys.joining.reshape import propose_marking
from preflab.surveys.joining.wide_guess import guess_wide
from preflab.surveys.proposal import propose_step
from tests.surveys.fielding import cells

STYLES = (
    "{name}_{letter}",
    "{letter}.{name}",
    "{name}{number}",
    "alt{number}_{name}",
    "{name} (Option {letter})",
    "{name}{letter}",
)
LEVELS = {"cost": (5, 12.5, 1e6), "waiting_time": (0, 1, 30), "form": ("None", "Pill", "Jab")}


def reshaped(columns, **changes):
    data = Dataset.of(columns)
    return guess_wide(data).step.replace(**changes).apply(data, None)


@st.composite
def studies(draw):
    """Tasks by (person, number), each with its profiles and the pick (None for a skip)."""
    count, opt_out = draw(st.integers(2, 4)), draw(st.booleans())
    profile = st.fixed_dictionaries(
        {name: st.sampled_from(levels) for name, levels in LEVELS.items()}
    )
    task = st.tuples(
        st.lists(profile, min_size=count, max_size=count),
        st.none() | st.integers(0, count - 1 + opt_out),
    )
    keys = draw(
        st.lists(st.text("0a7", min_size=1, max_size=3), min_size=1, max_size=6, unique=True)
    )
    return {(key, draw(st.integers(1, 9))): draw(task) for key in keys}, count, opt_out


@given(
    studies(),
    st.sampled_from(STYLES),
    st.sampled_from(["{letter}", "{number}", "option {letter}"]),
    st.randoms(use_true_random=False),
)
def test_every_cell_reaches_its_own_option(study, style, answer_style, random):
    tasks, count, opt_out = study
    marks = [{"letter": "ABCDE"[j], "number": j + 1} for j in range(count + 1)]
    answers = [*(answer_style.format(**mark) for mark in marks[:count]), "Neither"]
    rows = [
        {
            "id": person,
            "task": number,
            "age": len(person),
            "choice": "" if pick is None else answers[pick],
        }
        | {
            style.format(name=name, **marks[j]): level
            for j, own in enumerate(profiles)
            for name, level in own.items()
        }
        for (person, number), (profiles, pick) in tasks.items()
    ]
    random.shuffle(rows)
    names = random.sample(list(rows[0]), len(rows[0]))
    long = reshaped(
        {name: [row[name] for row in rows] for name in names}, opt_out="Neither" * opt_out
    )

    assert long.size == len(tasks) * (count + opt_out)
    found = {name: cells(long, name) for name in long.names}
    for r in range(long.size):
        person, j = found["respondent"][r], r % (count + opt_out)
        profiles, pick = tasks[person, int(found["task"][r])]
        assert found["chosen"][r] == ("" if pick is None else str(int(pick == j)))
        assert found["age"][r] == str(len(person))
        for name in LEVELS:
            level = profiles[j][name] if j < count else ""
            assert found[name][r] == (level if isinstance(level, str) else f"{level:.15g}")


MODES = {
    "id": [1, 1],
    "car_cost": [5, 9],
    "car_time": [20, 30],
    "bus_cost": [9, 5],
    "bus_time": [30, 20],
    "bus_wait": [3, 4],
    "choice": ["BUS", "car"],
}


def test_named_alternatives_are_told_from_attributes():
    long = reshaped(MODES)
    assert cells(long, "alternative") == ["car", "bus"] * 2
    assert cells(long, "wait") == ["", "3", "", "4"]
    assert (cells(long, "chosen"), cells(long, "task")) == ([*"0110"], [*"1122"])


PAIRS = {
    "id": [1, 1],
    "x_1": [5, 9],
    "x_2": [9, 5],
    "y_1": [*"ab"],
    "y_2": [*"cb"],
    "choice": [1, 2],
}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (MODES | {"choice": [1, 2]}, "not clear"),
        (PAIRS | {"choice": [0, 1]}, "meant by '0' and '1'"),
        (PAIRS | {"task": [3, 3]}, "same task"),
    ],
)
def test_doubtful_answers_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        reshaped(columns)


def test_confirmed_codes_questionnaire_items_and_ratings():
    long = reshaped(
        PAIRS | {"choice": [0, 1], "q_1": [4, 4], "q_2": [2, 2]}, codes={"0": 1, "1": 2}
    )
    assert cells(long, "chosen") == [*"1001"]
    assert cells(long, "q_1") == [*"4444"]
    rated = reshaped(PAIRS, rating=True)
    assert [cells(rated, n) for n in ("rating", "x", "y: b", "y: c")] == [
        ["1", "2"],
        ["4", "-4"],
        ["0", "0"],
        ["1", "0"],
    ]


def test_a_new_number_is_not_trusted_once_others_were_recoded():
    with pytest.raises(InputError, match="meant by '2'"):
        reshaped(PAIRS, codes={"1": 2})


def test_a_stray_word_among_amounts_is_reported():
    data = Dataset.of(PAIRS).with_column(Column.of("x_2", ["9", "n/a"], kind="numeric"))
    with pytest.raises(InputError, match=r"(?s)'n/a'.*row 3"):
        guess_wide(Dataset.of(PAIRS)).step.apply(data, None)


def test_a_long_table_is_not_taken_for_a_wide_one():
    assert propose_step(Dataset.of(PAIRS))
    assert not propose_step(Dataset.of(PAIRS | {"task": [1, 1]}))


def test_sawtooths_chosen_concept_on_the_first_row():
    columns = {"sys_RespNum": [1] * 6, "Task": [1, 1, 2, 2, 3, 3], "Concept": [1, 2] * 3}
    data = Dataset.of(columns | {"Response": [2, 0, 1, np.nan, 0, 0]})
    step = propose_marking(data)
    assert cells(step.apply(data, None), "chosen") == ["0", "1", "1", "0", "", ""]
    with pytest.raises(InputError, match="one of its own options"):
        step.apply(Dataset.of(columns | {"Response": [2, 1, 1, 1, 1, 1]}), None)


def test_the_real_qualtrics_best_worst_file_becomes_tasks(shared):
    path = shared("formats", "examples", "qualtrics-legacy-best-worst.csv")
    long = BestWorstSets(best="2", worst="1").apply(read_table(path), None)
    labels, _, *rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    expected = [
        (
            row["ResponseID"],
            str(task),
            labels[f"{q}_{item}"].split("?-")[1],
            *(str(int(row[f"{q}_{item}"] == mark)) for mark in "21"),
        )
        for row in rows
        for task, q in enumerate(("Q1", "Q6", "Q5", "Q4", "Q3", "Q2"), start=1)
        for item in row[f"DO-Q-{q}"].split("|")
    ]
    names = ("respondent", "task", "item", "best", "worst")
    assert list(zip(*(cells(long, name) for name in names), strict=True)) == expected
    assert expected[0][2:] == ("Pepperoni", "0", "1")


@pytest.mark.parametrize("name", ["qualtrics-export.csv", "redcap-export.csv"])
def test_the_other_real_exports_open_and_are_not_taken_for_tasks(shared, name):
    data = read_table(shared("formats", "examples", name))
    assert data.size == (1 if name.startswith("q") else 2)
    filled = {column.name for column in data.columns if not column.missing.all()}
    assert not {"email", "dob"} & filled
    assert not find_sets(data)
    assert not propose_step(data)


@pytest.mark.parametrize(
    "order",
    [
        {"Q1_DO": ["Non-stop|Rest|Work"]},
        {"Q1_DO": ["4|1|2"]},
        {"Q1_DO_1": [2], "Q1_DO_2": [3], "Q1_DO_3": [np.nan], "Q1_DO_4": [1]},
    ],
)
def test_current_display_orders(order):
    items = {"Rest": "Least", "Work": "", "Play": "", "Non-stop": "Most"}
    columns = [
        Column.of(f"Q1_{n}", [mark], label=f"Pick - {item}")
        for n, (item, mark) in enumerate(items.items(), start=1)
    ]
    data = Dataset.of([*columns, *Dataset.of(order).columns])
    step = BestWorstSets(best="Most", worst="Least")
    long = step.apply(data, None)
    assert (cells(long, "item"), cells(long, "best")) == (["Non-stop", "Rest", "Work"], [*"100"])
    with pytest.raises(InputError, match="not displayed"):
        step.apply(Dataset.of([*columns, Column.of("Q1_DO", ["1|2|3"])]), None)


def merged(ids, people):
    return MergePeople(source="p", key="id").apply(
        Dataset.of({"id": ids}), lambda _: Dataset.of(people)
    )


@given(st.lists(st.integers(0, 9), min_size=1), st.permutations(range(0, 12, 2)))
def test_characteristics_follow_the_identifier_not_the_row(ids, others):
    result = merged([0, *ids], {"id": list(others), "age": [n + 20 for n in others]})
    assert cells(result, "age") == ["" if n % 2 else str(n + 20) for n in (0, *ids)]


def test_case_and_leading_zeros_are_forgiven_only_where_nobody_is_confused():
    people = {"id": ["7", "r_A", "r_B", "r_b", "1"], "n": [*"vwxyz"]}
    assert cells(merged(["007", "R_a", "r_b", "R_B", "01", "001"], people), "n") == [
        "v",
        "w",
        "y",
        "",
        "",
        "",
    ]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({"id": [1, 1], "age": [30, 31]}, "more than one value of 'age'"),
        ({"id": [5], "age": [30]}, "No identifier"),
    ],
)
def test_merges_that_cannot_be_right_are_refused(people, message):
    with pytest.raises(InputError, match=message):
        merged([1, 2], people)


def test_labels_say_which_option_was_chosen_whatever_their_codes():
    labels = ("Neither", "Option A", "Option B")
    choice = Column.of("choice", labels, texts=labels).replace(values=(1.0, 2.0, 3.0))
    data = reshaped([Column.of("cost_A", [1, 2, 3]), Column.of("cost_B", [2, 3, 1]), choice])
    assert cells(data, "chosen") == [*"001", *"100", *"010"]


@pytest.mark.parametrize(("dash", "sign"), [("%-%", ""), ("-", "£"), (" - ", "£")])
def test_items_are_named_without_the_question_or_its_dash(dash, sign):
    marks = {"5": [1, 2], "10": [2, np.nan], "20": [np.nan, 1]}
    columns = [
        Column.of(f"Q1_{n}", own).replace(label=f"Which?{dash}{sign}{item}")
        for n, (item, own) in enumerate(marks.items(), start=1)
    ]
    data = Dataset.of({"DO-Q-Q1": ["1|2|3", "3|2|1"]})
    for own in columns:
        data = data.with_column(own)
    assert find_sets(data)[0].items == tuple(sign + item for item in marks)


def best_worst_rows(data):
    long = propose_step(data).step.apply(data, None)
    return list(zip(*(cells(long, n) for n in ("task", "item", "best", "worst")), strict=True))


def test_qualtrics_maxdiff_module_needs_no_question_when_its_marks_are_words():
    sets = [("Rest", "Work", "Play"), ("Sleep", "Play", "Rest")]
    marks = [("Least", "", "Most"), ("Most", "Least", "")]
    columns = {"ResponseId": ["a"]}
    for t, j in np.ndindex(2, 3):
        columns |= {f"C{t + 1}_{j + 1}": [marks[t][j]], f"{t + 1}.{j + 1}_MAXDIFF": [sets[t][j]]}
    assert best_worst_rows(Dataset.of(columns)) == [
        *(("1", "Rest", "0", "1"), ("1", "Work", "0", "0"), ("1", "Play", "1", "0")),
        *(("2", "Sleep", "1", "0"), ("2", "Play", "0", "1"), ("2", "Rest", "0", "0")),
    ]


def test_fixed_best_worst_sets_need_no_display_order():
    columns = [
        Column.of(f"Q{t}_{j + 1}", [mark], label=f"Pick - {items[j]}")
        for t, items in enumerate(("ABC", "BCD", "DAB"), start=1)
        for j, mark in enumerate(("Best", "", "Worst"))
    ]
    rows = best_worst_rows(Dataset.of(columns))
    assert ["".join(row[1] for row in rows if row[k] == "1") for k in (2, 3)] == ["ABD", "CDB"]


def test_a_wide_file_takes_its_one_numbered_answer_and_its_attributes_labels():
    random = np.random.default_rng(1)
    columns = [
        Column.of(f"a{j}_x{k}", random.integers(1, 4, 40), label=label.format(letter))
        for j, letter in enumerate("AB", start=1)
        for k, label in enumerate(("Cost of option {}", "Option {}: Waiting time"), start=1)
    ]
    data = Dataset.of([Column.of("pref1", random.integers(1, 3, 40)), *columns])
    found = propose_step(data)
    assert (found.step.answer, found.question) == ("pref1", None)
    long = found.step.apply(data, None)
    assert [long.column(name).title for name in ("x1", "x2")] == ["Cost", "Waiting time"]


@pytest.mark.parametrize("again", ["{}_2", "{}.1", "{} (2)"])
def test_the_first_alternatives_columns_may_have_no_number(again):
    random, names = np.random.default_rng(2), ("cost", "wait", "risk")
    columns = {n: random.integers(1, 4, 40) for n in (*names, *map(again.format, names))}
    found = propose_step(Dataset.of(columns | {"choice": random.integers(1, 3, 40)}))
    assert found.step.attributes == {name: (name, again.format(name)) for name in names}
    assert found.question is None


def test_a_cards_number_is_no_answer_and_a_repeated_heading_no_attribute():
    random, card = np.random.default_rng(3), np.tile(np.arange(4), 100)
    cost, wait = random.integers(1, 9, (2, 3, 4))[:, :, card]
    pick = (random.gumbel(size=cost.shape) - 0.5 * cost).argmax(axis=0) + 1
    columns = {"id": np.arange(400) // 4, "choice.no": card + 1, "Sum": card, "Sum.1": card}
    for j in range(3):
        columns |= {f"cost.{j + 1}": cost[j], f"wait.{j + 1}": wait[j]}
    step = propose_step(Dataset.of(columns | {"Q12.choice": pick})).step
    assert (step.answer, list(step.attributes)) == ("Q12.choice", ["cost", "wait"])


def test_numbered_dummies_in_a_row_per_person_raise_no_doubt_about_the_answers():
    random, columns = np.random.default_rng(4), {}
    for t in range(1, 5):
        cost, wait, brand = random.integers(1, 4, (3, 3, 150))
        for j in range(3):
            own = {"cost": cost[j], "wait": wait[j], **{f"brand{b}": brand[j] == b for b in (2, 3)}}
            columns |= {f"T{t}_C{j + 1}_{name}": values for name, values in own.items()}
        columns[f"T{t}_select"] = (random.gumbel(size=cost.shape) - cost - wait).argmax(axis=0) + 1
    found = propose_step(Dataset.of(columns))
    assert found.question is None
    assert list(found.step.attributes) == ["cost", "wait", "brand2", "brand3"]


@pytest.mark.parametrize(("even", "proposed"), [(True, 0), (False, 5)])
def test_the_top_of_a_few_columns_equally_common_levels_is_no_missing_code(even, proposed):
    random = np.random.default_rng(0)
    drawn = random.normal(size=400) + random.normal(size=(15, 400)) / 2
    sizes = drawn.argsort().argsort() * 9 // 400 + 1 if even else np.round(5 + 2 * drawn).clip(1, 9)
    sizes = np.where(random.random(sizes.shape) < 0.09, 10, sizes)
    values = [*sizes[:5], *np.round(3 + drawn[5:]).clip(1, 5)]
    data = Dataset.of({f"x{k + 1}": own for k, own in enumerate(values)})
    assert sum("10" in codes for codes in proposed_codes(data).values()) == proposed
