import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preflab.core.dataset import Dataset
from preflab.core.problem import InputError
from preflab.data.steps.formula_grammar import column_reference, text_literal
from preflab.data.steps.formula_values import evaluate

DATA = Dataset.of(
    {"a": [1, 2, np.nan], "b": [4, 0, 3], "sex": ["Male", "female", ""], "time (s)": [5, 6, 7]}
)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-2^2 + 2^3^2 - 8/4/2", ["507"] * 3),
        ("2^-1 * -b", ["-2", "0", "-1.5"]),
        ("A / b", ["0.25", "", ""]),
        ("a ^ 0", ["1", "1", ""]),
        ("[time (s)] >= 6 and not b = 0", ["0", "0", "1"]),
        ("a > 1 or b = 3", ["0", "1", "1"]),
        ("a > 1 and b = 0", ["0", "1", "0"]),
        ("sex = 'male'", ["1", "0", ""]),
        ('sex in ("x", "FEMALE") | a == 1', ["1", "1", ""]),
        ('if(a >= 2, "old", "young")', ["young", "old", ""]),
        ('if(b = 0, "", b)', ["4", "", "3"]),
        ("if(missing(a), 0, a) + answered(a, sex)", ["3", "4", "0"]),
        ("round(2.5) + round(-0.125; 2) + mean(a, b)", ["5.37", "3.87", ""]),
        ("0.1 + 0.2 = 0.3", ["1"] * 3),
        ("ln(b)", ["1.38629436111989", "", "1.09861228866811"]),
    ],
)
def test_worked_examples(formula, expected):
    column = evaluate(formula, DATA)
    assert [column.text(row) for row in range(3)] == expected


def test_dates_compare_by_the_day():
    data = Dataset.of({"start": ["2024-02-29 23:59:00", "2024-03-01 08:00:00", "2024-03-02", ""]})
    np.testing.assert_array_equal(evaluate('start <= "2024-03-01"', data).cells, [1, 1, 0, np.nan])


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("", "missing"),
        ("a +", "missing"),
        ("(a", r"'\)' is missing"),
        ("a b", "not expected"),
        ("1 < a < 3", "Two comparisons"),
        ("sx = 1", "Did you mean 'sex'"),
        ("sex + 1", "should hold numbers"),
        ('a != "old"', "number is needed"),
        ("log(a)", "ln or log10"),
        ("abs(a, b)", "takes 1 value"),
        ("a and b", "condition"),
        ('"open', "not closed"),
        ("open('notes.txt')", "no function"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("1" + "+1" * 4000, "too many terms"),
    ],
    ids=lambda value: value[:12],
)
def test_mistakes_are_named(formula, words):
    with pytest.raises(InputError, match=words):
        evaluate(formula, DATA)


SIGNS = {"+": (1, operator.add), "-": (1, operator.sub), "*": (2, operator.mul)}


def combined(left, sign, right):
    """Text with only the brackets that precedence needs, its binding, and its value."""
    binding, function = SIGNS[sign]
    first = left[0] if left[1] >= binding else f"({left[0]})"
    second = right[0] if right[1] > binding else f"({right[0]})"
    return f"{first} {sign}{second}", binding, function(left[2], right[2])


TREES = st.recursive(
    st.integers(-9, 9).map(lambda n: (str(n), 3, n)) | st.just(("b", 3, 4)),
    lambda parts: st.builds(combined, parts, st.sampled_from(list(SIGNS)), parts),
    max_leaves=12,
)


@settings(max_examples=150)
@given(TREES)
def test_arithmetic_agrees_with_the_tree_that_was_written_out(tree):
    assert math.isclose(evaluate(tree[0], DATA).cells[0], tree[2])


PIECES = [*"ab()+-*/^<>=,1.'\"[] ", "sex", "if(", "round(", " in ", " and ", "not ", "e9", '""']


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_column_or_a_plain_refusal(formula):
    try:
        column = evaluate(formula, DATA)
    except InputError as error:
        assert error.problems[0].remedy
    else:
        assert len(column.cells) == 3


@given(st.text(min_size=1), st.text("ab\"'[] ,", min_size=1).filter(str.strip))
def test_any_name_and_level_can_be_written(name, level):
    data = Dataset.of({name: [level, "other"]})
    formula = f"{column_reference(name)} = {text_literal(level)}"
    assert evaluate(formula, data).cells.tolist() == [1, 0]
