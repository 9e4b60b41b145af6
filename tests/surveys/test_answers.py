import numpy as np
import pytest

from preflab.core.dataset import Column
from preflab.core.design import Attribute, Design, Task
from preflab.core.problem import InputError
from preflab.surveys.long_table import SurveyAnswers, long_table

ATTRIBUTES = (
    Attribute(name="Cost", levels=("10", "50"), values=(10, 50), unit="£"),
    Attribute(name="Route", levels=("Tablet", "None", "Drip")),
)
PAIRS = (
    Task(levels=((0, 2), (1, 0))),
    Task(levels=((1, 1), (0, 2)), block=2, role="repeat", repeats=1),
)


def cells(data, name):
    return [data.column(name).text(row) for row in range(data.size)]


def answered(kind, answer, worst=None, **details):
    fields = {"attributes": ATTRIBUTES, "alternatives": ("A", "B"), "tasks": PAIRS} | details
    both = np.array([0, 1])
    worst = None if worst is None else np.array(worst)
    answers = SurveyAnswers(["007", "x"], both, both, np.array(answer), worst)
    return long_table(Design(kind=kind, **fields), answers)


def test_choices_have_an_empty_opt_out_row_and_a_skipped_task_is_empty():
    data = answered("choice", [2, np.nan], opt_out="Neither", status_quo=0)
    assert cells(data, "respondent") == ["007"] * 3 + ["x"] * 3
    assert cells(data, "chosen") == ["0", "0", "1", "", "", ""]
    assert cells(data, "Cost") == ["10", "50", "", "50", "10", ""]
    assert cells(data, "Route") == ["Drip", "Tablet", "", "None", "Drip", ""]
    assert cells(data, "opt_out") == list("001001")
    assert cells(data, "status_quo") == list("100100")
    assert cells(data, "repeats")[2:4] == ["", "1"]
    assert cells(data, "task_role")[2:4] == ["main", "repeat"]
    assert data.categories("Route")[1] == ("Tablet", "None", "Drip")


def test_ratings_hold_b_less_a():
    data = answered("rating", [-30, 5])
    assert cells(data, "rating") == ["-30", "5"]
    assert cells(data, "Cost") == ["40", "-40"]
    assert cells(data, "Route: None") == ["0", "-1"]
    assert cells(data, "Route: Drip") == ["-1", "1"]


def test_the_options_of_a_profile_are_its_levels():
    tasks = (Task(levels=((0, 2),)), Task(levels=((1, 1),)))
    data = answered("best-worst-2", [0, 1], [1, 0], tasks=tasks, alternatives=("Profile",))
    assert cells(data, "item") == ["Cost: £10", "Route: Drip", "Cost: £50", "Route: None"]
    assert (cells(data, "best"), cells(data, "worst")) == (list("1001"), list("0110"))


def test_a_short_set_has_fewer_rows():
    tasks = (Task(levels=((2,), (0,), (1,))), Task(levels=((1,), (2,), (-1,))))
    data = answered(
        "best-worst-1",
        [0, 1],
        [2, 0],
        tasks=tasks,
        attributes=ATTRIBUTES[1:],
        alternatives=(*"123",),
    )
    assert cells(data, "item") == ["Drip", "Tablet", "None", "None", "Drip"]
    assert cells(data, "best") == list("10001")


def test_a_table_past_the_limit_is_refused_before_it_is_built():
    design = Design(attributes=ATTRIBUTES, alternatives=("A", "B"), tasks=PAIRS)
    zeros = np.zeros(10_000, dtype=int)
    people = [Column.of(f"q{number}", [1]) for number in range(2500)]
    with pytest.raises(InputError, match="The limit is"):
        long_table(design, SurveyAnswers(["x"], zeros, zeros, zeros), people)
