"""A result that scores new data follows a column that is renamed on either side."""

import numpy as np
import pytest

from preflab.data.steps.variables import RenameColumn
from preflab.rasch.spec import Step
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.updating import update
from tests.support import cached_example


def renamed(study, run, column, name):
    item = study.items[run.sources["data"]]
    step = RenameColumn(column=column, name=name)
    study = study.put(item.replace(steps=(*item.steps, step)))
    done = update(study)
    assert not done.failures and not done.applied_to(study).freshness.stale
    return done.applied_to(study), done.changes


@pytest.mark.parametrize("side", [0, 1])
def test_anchored_measures(side):
    study = cached_example("rasch-anchored")
    first = study.all(Run)[0]
    item = first.spec.items[0]
    spec = first.spec.replace(steps=(Step(action="split", item=item, group="sex"),))
    study = study.put(Request.of(study, "rasch", first.sources, spec).run().replace(id=first.id))
    study = update(study).applied_to(study)
    runs = study.all(Run)
    for column, name in ((item, "First"), ("sex", "Gender"), ("First", "Again")):
        study, _ = renamed(study, runs[side], column, name)
        assert len(study.items[first.id].fit.steps) == 1
        np.testing.assert_allclose(study.items[runs[1].id].fit.persons.wle, runs[1].fit.persons.wle)


@pytest.mark.parametrize("side", [0, 1])
def test_new_patients(side):
    study = cached_example("recommender-new-patients")
    first = study.all(Run)[0]
    # A design names its attributes, so a fit that is given one refuses a renamed difference.
    request = Request.of(study, first.analysis, {"data": first.sources["data"]}, first.spec)
    study = study.put(request.run().replace(id=first.id))
    study = update(study).applied_to(study)
    runs = study.all(Run)
    for column, name in (("Copay", "Price"), ("age", "Years")):
        study, _ = renamed(study, runs[side], column, name)
    old, new = (run.fit.advice for run in (runs[1], study.items[runs[1].id]))
    np.testing.assert_allclose(new.probability_nk, old.probability_nk)


def test_a_new_name_moves_no_figure():
    study = cached_example("rasch")
    run = study.all(Run)[0]
    _, changes = renamed(study, run, "sex", "Gender")
    assert changes.records()[0]["what"] == "Only the wording changed"
    assert [field.key for field in changes.shown] == ["result", "what"]
