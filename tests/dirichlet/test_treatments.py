import numpy as np
from pytest import approx
from scipy import stats

from preflab.dirichlet.treatments import Treatment, rank_shares, view_changes
from tests.dirichlet import paper
from tests.dirichlet.paper import drawn, fit_weights
from tests.support import column, viewed


def compared(run, **levels):
    columns = [swing.column for swing in run.fit.swings]
    given = [
        Treatment(name=n, values=dict(zip(columns, v, strict=True))) for n, v in levels.items()
    ]
    return viewed(run, **view_changes(given))


def notes_of(result):
    return " ".join(note.text for note in result.section_notes["Treatments"])


def test_share_and_its_error_against_the_beta_distribution():
    run = paper.dirichlet()
    result = compared(run, New=(80, 60, 65), Old=(60, 60, 20))
    # New gains 1/2 on pfs and loses 3/4 on sev, so it wins where pfs / (pfs + sev) > 0.6.
    exact = run.fit.coefficients.apply(lambda t: stats.beta(*np.exp(t[[0, 2]])).sf([0.6]))
    row = result.table("treatments").records()[0]
    assert row["share"] == approx(exact.values[0], abs=0.007)
    assert row["high"] - row["low"] == approx(3.92 * exact.se[0], rel=0.05)
    pfs, _, sev = run.fit.weights_nk.T
    assert row["sample_share"] == approx(np.mean(pfs / (pfs + sev) > 0.6), abs=0.002)
    assert "New and Old" in result.methods


def test_ranks_against_sorting():
    values = np.random.default_rng(1).normal(size=(500, 4))
    first, ranks, wins = rank_shares(values)
    places = (-values).argsort(axis=1).argsort(axis=1)
    assert ranks == approx((places[:, :, None] == np.arange(4)).mean(axis=0))
    assert (first == (places == 0)).all()
    assert wins[0, 1] == approx((values[:, 0] > values[:, 1]).mean())


def test_equal_treatments_share_and_a_dominated_one_gets_nothing():
    result = compared(paper.dirichlet(), A=(80, 60, 30), B=(80, 60, 30), C=(60, 70, 50))
    assert column(result, "treatments", "share") == approx([0.5, 0.5, 0])
    assert column(result, "rank_acceptability", "rank_3") == approx([0, 0, 1])


def test_incomplete_extrapolated_and_unreadable_treatments_are_named():
    run = paper.dirichlet()
    result = compared(run, A=(99, 60, 30), B=(60, 50, 20), C=(60, None, 50))
    assert column(result, "treatments", "treatment") == ["A", "B"]
    assert "C is left out: it has no value for mod" in notes_of(result)
    assert "weighed: pfs of A" in notes_of(result)
    broken = viewed(run, treatments="[{")
    assert "could not be read" in notes_of(broken)
    assert "made-up" in notes_of(broken)
    assert "rank acceptabilities" not in broken.methods


def test_covariates_mix_the_groups_in_their_proportions():
    weights = np.vstack([drawn((40, 10), 300), drawn((10, 40), 100)])
    run = fit_weights(weights, {"x": np.arange(400) < 300}, covariates=("x",), bootstrap=0)
    row = compared(run, A=(100, 0), B=(0, 100)).table("treatments").records()[0]
    assert row["share"] == approx(0.75, abs=0.002)
    assert row["high"] - row["low"] == approx(3.92 * (0.75 * 0.25 / 400) ** 0.5, rel=0.05)
