import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflab.core.dataset import Column, Dataset
from preflab.core.design import Attribute, Task
from preflab.core.problem import InputError
from preflab.data.reading.read import read_table
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem
from preflab.study.recipes.recipe import read_recipe
from preflab.study.recipes.recipe_writing import write_recipe
from preflab.study.running import Request
from preflab.surveys.joining.answer_columns import propose
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.joining.task_preview import Roles, seen_tasks
from preflab.surveys.task_cards import blocks, design_code
from tests.surveys.fielding import cells, make_design, write_rows

# Block 1 is tasks 1 and 3, and block 2 is tasks 2 and 4.
SMALL = make_design(size=2)
NAMED = {
    "id": ["007", "8"],
    "b1t01": ["2", ""],
    "b1t02": ["", ""],
    "b2t01": ["", "3"],
    "b2t02": ["", "1"],
}


def join(columns, design=SMALL, **settings):
    data = columns if isinstance(columns, Dataset) else Dataset.of(columns)
    return JoinDesign(design="d", **settings).apply(data, lambda _: design)


def picks(data, name="chosen"):
    keys = zip(
        *(cells(data, key) for key in ("respondent", "task", "alternative", name)), strict=True
    )
    return {(person, int(task)): int(option) for person, task, option, mark in keys if mark == "1"}


def warned(data):
    return " ".join(note.text for note in data.notes if note.level == "warning")


EXPECTED = {("007", 1): 2, ("8", 2): 3, ("8", 4): 1}


def test_a_blank_is_a_skip_in_ones_own_block_and_not_shown_in_another():
    joined = join(NAMED)
    assert picks(joined) == EXPECTED
    assert cells(joined, "task")[::3] == ["1", "3", "2", "4"]
    assert cells(joined, "chosen")[3:6] == ["", "", ""]
    assert joined.rows.tolist() == [2] * 6 + [3] * 6


@given(
    st.permutations(list(NAMED)), st.booleans(), st.sampled_from([str, str.upper, "g/{}".format])
)
def test_the_order_of_rows_and_columns_changes_nothing(names, backwards, spelled):
    columns = {n if n == "id" else spelled(n): NAMED[n][:: -1 if backwards else 1] for n in names}
    assert picks(join(columns)) == EXPECTED


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"v": ["Block 1", "block 2"], "x": ["b", "neither"], "y": ["", "Treatment A"]}, {}),
        ({"v": [1, 2], "x": [1, 0], "y": [-99, 7]}, {"codes": {"0": 3, "1": 2, "7": 1, "-99": 0}}),
    ],
)
def test_blocks_can_share_columns_with_labels_or_other_codes(columns, settings):
    joined = join({"id": NAMED["id"], **columns}, answers=("x", "y"), block="v", **settings)
    assert picks(joined) == EXPECTED


@pytest.mark.parametrize(("tasks", "block"), [([1, 1, 2], "v"), ([1, 2, 4], "v"), ([1, 2, 4], "")])
def test_a_row_per_task_is_numbered_within_blocks_or_over_the_design(tasks, block):
    columns = {"id": ["007", "8", "8"], "v": [1, 2, 2], "t": tasks, "x": [2, 3, 1]}
    assert picks(join(columns, answers=("x",), task="t", block=block)) == EXPECTED


def test_labels_win_over_the_codes_behind_them():
    column = Column.of("b1t01", ["Treatment B", ""]).replace(values=(1.0,))
    assert picks(join(Dataset.of(NAMED).with_column(column))) == EXPECTED


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"b1t01": ["0", ""]}, {}, r"(?s)no option for the answer '0'.*b1t01', row 2"),
        ({"b1t01": ["maybe", ""]}, {}, "'maybe'"),
        ({}, {"codes": {"1": 2, "2": 1}}, "no option for the answer '3'"),
        ({"id": ["8", "8"]}, {}, r"(?s)More than one row.*rows 2 and 3"),
        ({"id": ["8", ""]}, {}, "identifier is empty"),
        ({"b3t01": ["", ""]}, {}, "no question for 'b3t01'"),
        ({"b1t01": ["", ""], "b2t01": ["", ""], "b2t02": ["", ""]}, {}, "Nobody"),
        ({"designcode": [design_code(SMALL), "123456789"]}, {}, r"(?s)another version.*row 3"),
        ({"v": [1, 3]}, {"answers": ("b1t01", "b2t01"), "block": "v"}, "The block is '3'"),
        ({}, {"answers": ("b1t01", "b2t01")}, "cannot match"),
        ({"v": [1, 2]}, {"answers": ("b2t01", "b2t01"), "block": "v"}, "used twice"),
        ({"t": [1, 2], "x": [1, 1]}, {"answers": ("x",), "task": "t"}, "within blocks"),
        ({"t": [1, 9], "x": [1, 1]}, {"answers": ("x",), "task": "t"}, "does not have"),
    ],
)
def test_doubt_is_refused_with_its_place(changes, settings, message):
    with pytest.raises(InputError, match=message):
        join(NAMED | changes, **settings)


def test_a_missing_column_is_accepted_only_if_the_code_vouches_for_the_design():
    fewer = {name: values for name, values in NAMED.items() if name != "b1t02"}
    with pytest.raises(InputError, match="no column for 'b1t02'"):
        join(fewer)
    joined = join(fewer | {"designcode": [design_code(SMALL)] * 2})
    assert picks(joined) == EXPECTED
    assert "no column for 1 question" in warned(joined)


def test_people_who_are_left_out_are_accounted_for():
    columns = {name: [*values, values[0], ""] for name, values in NAMED.items() if name != "id"}
    columns |= {
        "ResponseId": ["007", "8", "me", "quit"],
        "Status": [0, 0, 1, 0],
        "Finished": [1, 1, 1, 0],
    }
    joined = join(columns)
    assert picks(joined) == EXPECTED
    assert [cells(removal.data, "ResponseId") for removal in joined.removed] == [["me"], ["quit"]]
    assert ("me", 1) in picks(join(columns, keep_previews=True))
    assert "preview" in warned(join(columns | {"Status": [1] * 4}))


def test_everybody_getting_every_block_is_noticed():
    assert "more than one block" in warned(join(NAMED | {"b2t01": ["1", "3"]}))
    assert "'block' differs" in warned(
        join(NAMED | {"block": [2, 2], "designcode": [design_code(SMALL)] * 2})
    )


def test_a_code_for_no_answer_is_like_a_blank():
    filled = {name: [text or "-99" for text in texts] for name, texts in NAMED.items()}
    assert join(filled, codes={"-99": 0}).digest_of_fields() == join(NAMED).digest_of_fields()


def test_versions_that_sawtooth_drew_itself_are_refused():
    columns = {"sys_RespNum": [1, 2], "sys_CBCVersion_X": [1, 2], "X_Random1": [1, 2]}
    with pytest.raises(InputError, match="The block is '2'"):
        join(columns, make_design(blocks=1, size=1))


def test_qualtrics_timings_become_seconds():
    timers = {"b2t02time_Page Submit": [np.nan, 7.5], "b2t02time_First Click": [np.nan, 1.0]}
    joined = join(NAMED | timers)
    assert cells(joined, "seconds")[::3] == ["", "", "", "7.5"]
    assert not [name for name in joined.names if name.startswith("b2")]


def one_set(items, order):
    attribute = Attribute(name="Item", levels=items)
    task = Task(levels=[[item] for item in order])
    return make_design(
        "best-worst-1", attributes=(attribute,), tasks=(task,), alternatives=(*"ABC",)
    )


def test_best_worst_numbers_are_items_unless_said_to_be_places():
    design, columns = one_set((*"wxyz",), (3, 0, 1)), {"b1t01b": [1, 2], "b1t01w": [2, 2]}
    joined = join(columns, design)
    assert cells(joined, "item")[:3] == [*"zwx"]
    assert cells(joined, "best") == ["0", "1", "0", "", "", ""]
    assert "same option" in warned(joined)
    assert cells(join(columns, design, coding="position"), "best")[:3] == [*"100"]
    with pytest.raises(InputError, match="no option for the answer '3'"):
        join({"b1t01b": [3], "b1t01w": [1]}, design)


def test_items_that_are_numbers_are_not_taken_for_codes():
    design = one_set(("2", "10", "1"), (0, 1, 2))
    assert cells(join({"b1t01b": [2], "b1t01w": [10]}, design), "best") == [*"100"]
    assert cells(join({"b1t01b": [2], "b1t01w": [3]}, design), "best") == [*"010"]
    with pytest.raises(InputError, match="number or another's wording"):
        join({"b1t01b": [2], "b1t01w": [1]}, design)


def test_ratings_are_checked_against_the_scale():
    design = make_design("rating", blocks=1, size=1, rating_scale=(-10, 10))
    with pytest.raises(InputError, match="from -10 to 10, not '75'"):
        join({"b1t01": [75, 5]}, design)
    assert cells(join({"b1t01": [75, 0]}, design, scale=(0, 100)), "rating") == ["5", "-10"]


def test_sawtooths_fixed_tasks_are_the_hold_outs():
    tasks = [task.replace(role="hold-out") if t > 1 else task for t, task in enumerate(SMALL.tasks)]
    columns = {"sys_RespNum": [5], "sys_CBCVersion_X": [2], "X_Fixed1": [3], "X_Random1": [1]}
    assert picks(join(columns, SMALL.replace(tasks=tasks))) == {("5", 2): 1, ("5", 4): 3}
    with pytest.raises(InputError, match="do not say"):
        join(columns)


def test_a_respondents_tasks_are_shown_as_they_saw_them():
    joined = join(NAMED)
    first, second = seen_tasks(joined, np.arange(6, 12), Roles(), SMALL)
    assert (first.card.name, first.marks, second.marks) == ("b2t01", {2: "Chosen"}, {0: "Chosen"})
    plain = seen_tasks(joined, np.arange(6, 12), Roles(attributes=["Cost"]), None)[0]
    assert plain.card.rows[0][1][:2] == first.card.rows[0][1]


def simulated(design, people, seed):
    """Rows of choices from a logit: −0.04 per pound, −0.6 per point of risk."""
    random = np.random.default_rng(seed)
    rows = [["id", "block", *(f"t{place}" for place in range(len(blocks(design)[1])))]]
    for person in range(people):
        block = person % len(blocks(design)) + 1
        levels = np.array([design.tasks[t].levels for t in blocks(design)[block]])
        utility = (
            -0.04 * np.array([10, 25, 50])[levels[..., 0]]
            - 0.6 * np.array([0.5, 2])[levels[..., 1]]
        )
        rows.append(
            [person, block, *((utility + random.gumbel(size=utility.shape)).argmax(axis=1) + 1)]
        )
    return rows


def test_wrong_tasks_and_reversed_codes_are_noticed():
    found = []
    for seed in range(20):
        design, other = (make_design(size=10, opt_out="", seed=s) for s in (seed, seed + 100))
        header, *rows = simulated(design, 100, seed)
        columns, by_hand = (
            dict(zip(header, np.array(rows).T, strict=True)),
            {"answers": header[2:], "block": "block"},
        )
        assert not warned(join(columns, design, **by_hand))
        assert "reversed" in warned(join(columns, design, codes={"1": 2, "2": 1}, **by_hand))
        found.append("no better than chance" in warned(join(columns, other, **by_hand)))
    assert sum(found) >= 12  # 80% are expected


def test_the_join_is_saved_in_a_recipe_and_replayed_on_a_newer_export(tmp_path):
    from preflab.choice.analyses.conditional_logit import ANALYSIS

    design = make_design(size=10, opt_out="")
    rows = simulated(design, 400, 0)
    file = write_rows(tmp_path / "answers.csv", rows[:101])
    step = JoinDesign(design="d", answers=rows[0][2:], block="block", codes={"1": 1, "2": 2})
    study = Study().put(DesignItem(id="d", name="Design", design=design))
    study = study.put(
        DataItem(id="a", name="A", source=read_table(file), file=str(file), steps=(step,))
    )
    roles = {
        "respondent": "respondent",
        "task": "task",
        "chosen": "chosen",
        "numeric": ["Cost", "Risk"],
    }
    run = Request.of(
        study, "conditional-logit", {"data": "a"}, ANALYSIS.spec_type.parse(roles)
    ).run()
    write_recipe(study.put(run), run, tmp_path / "recipe.toml")

    write_rows(file, [row[::-1] for row in rows], ";")
    cost, risk = read_recipe(tmp_path / "recipe.toml").run().result().table("estimates").records()
    assert abs(cost["estimate"] + 0.04) < 3 * cost["se"]
    assert abs(risk["estimate"] + 0.6) < 3 * risk["se"]
    assert cost["se"] < 0.6 * run.result().table("estimates").records()[0]["se"]


def labelled(*labels):
    """As SPSS holds them, coded 1, 2, 3 in this order, with a respondent for each."""
    column = Column.of("b1t01", labels, texts=labels).replace(values=(1.0, 2.0, 3.0))
    return Dataset.of([Column.of("id", [*"xyz"]), column])


def test_codes_that_the_labels_contradict_are_not_trusted():
    design = make_design(blocks=1, size=1)
    shifted = labelled("No treatment", "A", "Treatment B")
    with pytest.raises(InputError, match="no option for the answer 'No treatment'"):
        join(shifted, design)
    meant = picks(join(shifted, design, codes={"No treatment": 3}))
    assert meant == {("x", 1): 3, ("y", 1): 1, ("z", 1): 2}
    in_order = picks(join(labelled("A", "Treatment B", "No treatment"), design))
    assert in_order == {("x", 1): 1, ("y", 1): 2, ("z", 1): 3}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("CBC_Random1 CBC_Random3 CBC_Random4 CBC_Random2", (0, 3, 1, 2)),
        ("Q2.10 Q2.11 Q2.8 Q2.9", (2, 3, 0, 1)),
        ("T1_B1 T2_B1 T1_B2 T2_B2", (0, 1, 2, 3)),
        ("Q7 Q31 Q12 Q8", (0, 1, 2, 3)),  # a platform's numbers, in the order of the survey
    ],
)
def test_answer_columns_are_paired_by_the_numbers_in_their_names(names, expected):
    names = names.split()
    data = Dataset.of({name: [1] for name in names})
    layout = propose(data, make_design(blocks=1, size=4), "")
    assert layout.answers == tuple(names[index] for index in expected)


def test_ratings_from_a_shorter_scale_are_questioned_until_its_ends_are_given():
    def doubted(ratings, ends=(-100, 100), **settings):
        design = make_design("rating", blocks=1, size=1, rating_scale=ends)
        notes = join({"b1t01": ratings}, design, **settings).notes
        return any("another scale" in note.text for note in notes if note.level == "warning")

    one_to_nine = [*range(1, 10)] * 6
    assert doubted(one_to_nine) and doubted(one_to_nine, (-10, 10))
    assert doubted([*range(101)])
    assert not doubted(one_to_nine, scale=(1, 9)) and not doubted([*range(-40, 60)])
