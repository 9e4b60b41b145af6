from collections import Counter

import numpy as np
import pytest
from pytest import approx
from scipy import special

from preflab.core.analysis import Inputs
from preflab.core.problem import InputError
from preflab.dirichlet.batched_logit import fit_logits
from preflab.dirichlet.swings import Swing
from preflab.dirichlet.versus_choices.experiment import read_experiment, standard_design
from tests.dirichlet import paper
from tests.dirichlet.paper import drawn, fit_weights, in_order
from tests.support import answer_key, column, run_analysis, warnings_of


def simulated(design=None, fit=None, **settings):
    inputs = {"weights": fit or paper.dirichlet().fit, "design": design or paper.design()}
    return run_analysis("simulated-choices", inputs, **{"error": "chosen", **settings})


def experiment(design, each=None):
    return read_experiment(Inputs(design=design), paper.dirichlet().fit.swings, each, 5)


def test_batched_logit_meets_the_key_and_knows_when_there_is_no_estimate():
    key, values = answer_key("weights", "dce_mnl")["values"], experiment(paper.design()).values_tjk
    picks = paper.table("dce_simulated").numbers("chosen").reshape(560, 16, 2).sum(axis=0)
    perfect = np.eye(2)[(values @ [0.5, 0.2, 0.31]).argmax(axis=1)]
    beta, covariance = fit_logits(values, np.array([picks, 5 * perfect, 0 * picks]))
    lengths = np.array([40, -40, -60])
    assert beta[0] / lengths == approx(in_order(key["mean"]), abs=1e-6)
    assert np.diag(covariance[0]) ** 0.5 / abs(lengths) == approx(in_order(key["se"]), rel=1e-3)
    assert np.isnan(beta[1:]).all()


def test_calibration_finds_the_papers_scale():
    run = simulated(error="calibrated")
    assert run.fit.simulation.error_scale == 0.3
    assert not warnings_of(run.result())
    edge = simulated(error="calibrated", scales=(1, 2), experiments=50)
    assert "end of the grid" in warnings_of(edge.result())


def test_choices_follow_each_persons_own_weights():
    data = simulated(error_scale=0.3).result().table("choices").dataset()
    weights = paper.table("weights")
    person = data.numbers("respondent").astype(int) - 2  # known by their rows
    pfs, mod, sev = (data.numbers(name) for name in paper.COLUMNS)
    parts = (pfs - 50) / 40, (85 - mod) / 40, (80 - sev) / 60
    value = sum(weights.numbers(n)[person] * p for n, p in zip(paper.COLUMNS, parts, strict=True))
    gap, first = -np.diff(value.reshape(-1, 2))[:, 0], data.numbers("chosen")[::2]
    chance = special.expit(gap / 0.3)
    for band in np.array_split(np.argsort(gap), 6):
        assert first[band].mean() == approx(chance[band].mean(), abs=0.035)


def test_subsets_open_as_data_for_a_choice_model():
    result = simulated(tasks_each=6, people="model", respondents=400).result()
    data = result.table("choices").dataset()
    tasks = data.numbers("task")[::2].reshape(400, 6)
    assert (np.diff(tasks) > 0).all()
    assert len({tuple(own) for own in tasks}) > 350
    roles = {name: name for name in ("respondent", "task", "chosen")}
    logit = run_analysis("conditional-logit", data, **roles, numeric=paper.COLUMNS).result()
    assert column(logit, "importance", "importance") == approx(
        column(result, "recovery", "recovered")
    )


def test_counts_of_tasks_are_distributed_as_if_drawn_person_by_person():
    design = paper.design()
    tasks = [task.replace(block=1 + (t >= 7)) for t, task in enumerate(design.tasks)]
    blocked, random = experiment(design.replace(tasks=tasks), 4), np.random.default_rng(1)
    quick = blocked.times_shown(31, 3000, random)
    slow = np.array([np.bincount(blocked.assign(31, random)[1], minlength=16) for _ in range(3000)])
    assert set(quick[:, :7].sum(axis=1)) == {16 * 4}
    assert quick.mean(axis=0) == approx(slow.mean(axis=0), abs=0.2)
    assert np.cov(quick.T) == approx(np.cov(slow.T), abs=0.45)


def test_row_order_changes_no_simulated_choice():
    found = [
        run_analysis(
            "simulated-choices", {"weights": fit_weights(w, bootstrap=0).fit}, error="chosen"
        )
        for w in (drawn(), drawn()[::-1])
    ]
    assert found[0].fit.recovered_k == approx(found[1].fit.recovered_k)


def test_standard_design_has_the_papers_shape():
    design = standard_design(paper.dirichlet().fit.swings, 5)
    gaps = np.diff(experiment(design).values_tjk, axis=1)[:, 0]
    assert len(gaps) == 16
    assert ((gaps > 0).any(axis=1) & (gaps < 0).any(axis=1)).all()
    larger = standard_design([Swing(column=name) for name in "abcdef"], 3)
    assert max(Counter(task.block for task in larger.tasks).values()) <= 16


def test_a_design_supplies_missing_ranges_or_is_refused():
    data, design = paper.table("weights"), paper.design()
    bare = run_analysis("dirichlet", data, weights=paper.COLUMNS, bootstrap=0).fit
    with pytest.raises(InputError, match="which of its levels is the best"):
        simulated(fit=bare)
    ends = zip(design.attributes, ("last", "first", "first"), strict=True)
    directed = design.replace(attributes=[a.replace(best_level=e) for a, e in ends], opt_out="No")
    run = simulated(directed, bare)
    assert (run.fit.simulation.pick_a == simulated().fit.simulation.pick_a).all()
    assert "opt-out was left out" in warnings_of(run.result())
    renamed = (design.attributes[0].replace(name="cure"), *design.attributes[1:])
    for changes, words in (
        ({"attributes": renamed}, "No attribute is called 'pfs'"),
        ({"tasks": design.tasks[:2]}, "cannot isolate"),
        ({"tasks": ()}, "no choice tasks"),
    ):
        with pytest.raises(InputError, match=words):
            simulated(design.replace(**changes))
