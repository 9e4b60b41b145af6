"""Which columns Class profiles proposes, and what it says of those that it cannot use."""

import numpy as np
import pytest

from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.data.steps.add_person_values import values_step
from preflab.segments.profiles.analysis import ANALYSIS
from tests.rasch.cases import sound_answers
from tests.support import run_analysis, warnings_of

RANDOM = np.random.default_rng(3)
AGE, SITE = RANDOM.normal(50, 12, 400), RANDOM.integers(4, size=400)
PEOPLE = Dataset.of(
    {
        "patient": np.arange(400) + 1,
        **{name: RANDOM.normal(size=400) for name in "xy"},
        "age": AGE,
        "dose": RANDOM.normal(0.5, 0.2, 400),
        "town": np.array(["Leeds", "Perth", "York", "Ayr"])[SITE],
        "sex": RANDOM.choice(["F", "M"], 400),
    }
)


@pytest.fixture(scope="module")
def classes():
    return run_analysis(
        "k-means", PEOPLE, variables=["x", "y"], respondent="patient", clusters=[2]
    ).fit


def beside(**columns):
    return Dataset.of([*PEOPLE.columns, *(Column.of(name, v) for name, v in columns.items())])


def proposed(classes, data):
    spec = ANALYSIS.guess(Inputs(classes=classes, data=data))
    return {*spec.numeric, *spec.categorical}


def profile(classes, data, **settings):
    inputs = {"classes": classes, "data": data}
    return run_analysis("class-profiles", inputs, respondent="patient", **settings).result()


def test_of_added_rasch_columns_only_the_measure_is_proposed(classes):
    names = [f"pvs_{word}" for word in ("pain", "sleep", "mood", "fog", "cough", "ache")]
    answers = dict(zip(names, sound_answers().values(), strict=True))
    answers["pvs_pain"][:30] = np.nan
    data = beside(**answers)
    result = run_analysis("rasch", data, items=names, respondent="patient", simulations=0).result()
    data = values_step(result.table("persons"), data, names, "Rasch").apply(data, None)
    assert proposed(classes, data) == {"age", "dose", "town", "sex", "wle"}


def test_a_column_and_its_recoding_are_proposed_once(classes):
    nation = np.array(["England", "Scotland"])[SITE % 2]
    data = beside(nation=nation, older=np.where(AGE > 60, "Yes", "No"), height=AGE[::-1])
    assert proposed(classes, data) == {"older", "dose", "nation", "sex", "height"}


def test_a_variable_that_varies_is_not_called_constant(classes):
    data = beside(pills=np.where(SITE == 0, np.nan, AGE), leeds=(SITE == 0) * 1.0)
    data = data.with_column(data.column("leeds").replace(label="From Leeds"))
    said = warnings_of(profile(classes, data, numeric=["pills", "leeds"]))
    assert f"'From Leeds' does not vary among the {(SITE > 0).sum()} people with every" in said


def test_percentages_have_one_decimal_whatever_the_means_need(classes):
    result = profile(classes, PEOPLE, numeric=["age", "dose"], categorical=["sex"])
    for table, key in (("profiles", "overall"), ("profiles", "se_2"), ("intervals", "value")):
        field = next(field for field in result.table(table).fields if field.key == key)
        assert [len(field.text(row).split(".")[1]) for row in range(4)] == [2, 3, 1, 1]
