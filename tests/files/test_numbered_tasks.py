"""People who are found behind numbered tasks count as people wherever the result is used."""

import numpy as np
import pytest

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.study.added_columns import added_values
from preflab.study.document import Study
from preflab.study.flagged import exclusion
from preflab.study.items import DataItem
from preflab.study.recipes.proposals import propose
from preflab.study.running import Request
from tests.files.test_doubtful_columns import PERSON, without_people
from tests.files.test_what_the_picks_show import PEOPLE, ROW, study


def described(own, random):
    ages = random.integers(20, 80, PEOPLE)
    return without_people(own) | {"age": ages[PERSON], "sex": PERSON % 2}


def as_proposed(key, columns, **more):
    data = Dataset.of(columns)
    found = propose(key, Inputs({"data": data}), {})
    assert not found.questions
    spec = catalog.analysis(key).spec_type.parse({**found.settings, **more})
    own = Study().put(DataItem(id="data", name="File", source=data))
    run = Request.of(own, key, {"data": "data"}, spec).run()
    return own.put(run), run


def test_added_values_reach_all_of_a_persons_tasks():
    own, _, random = study()
    whole, run = as_proposed("latent-class-logit", described(own, random), classes=[2], starts=2)
    table = next(table for table in run.result().tables if table.identifier)
    step = added_values(whole, run, table)
    whole = whole.put(whole.items["data"].replace(steps=(step,)))
    values = table.dataset().columns[-1]
    assert np.array_equal(whole.data("data").column(values.name).cells, values.cells[PERSON])
    assert not whole.is_stale(run)


def test_a_flagged_person_is_left_out_with_all_their_tasks():
    own, _, random = study()
    own["chosen"] = np.where(PERSON == 7, ROW % 2, own["chosen"])
    kept = []
    for columns in (own, described(own, random)):
        whole, run = as_proposed("response-quality", columns)
        kept.append(exclusion(run, ["position"]).apply(whole.data("data"), None).rows)
    assert np.array_equal(*kept) and len(kept[0]) <= (PERSON != 7).sum()


def test_best_worst_answers_are_clustered_by_the_people_found():
    random, task = np.random.default_rng(1), np.arange(40 * 6 * 4) // 4
    item_tj = random.random((240, 7)).argsort()[:, :4]
    liking = item_tj * random.normal(0.3, 0.4, 40).repeat(6)[:, None] + random.gumbel(size=(240, 4))
    marks = {"best": liking.max(axis=1), "worst": liking.min(axis=1)}
    shown = {name: (liking == end[:, None]).ravel() for name, end in marks.items()}
    shown |= {"item": np.array(list("ABCDEFG"))[item_tj.ravel()]}
    named = {"id": task // 6, "task": task % 6} | shown
    bare = {"set": task + 1, "age": 20 + task // 6 % 17, "sex": task // 6 % 2} | shown
    runs = [as_proposed("best-worst", columns)[1] for columns in (named, bare)]
    runs.append(as_proposed("best-worst", bare, respondent_is="unstated")[1])
    truth, found, unstated = (
        [row["se"] for row in run.result().table("estimates").records() if row["se"]]
        for run in runs
    )
    assert found == pytest.approx(truth) and unstated != pytest.approx(truth, rel=0.01)
    assert any("40 people" in n.text for n in runs[2].result().notes if n.level == "warning")
