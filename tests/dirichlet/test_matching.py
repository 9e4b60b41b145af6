import itertools

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from preflab import catalog
from preflab.core.analysis import Inputs
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.core.progress import SILENT
from preflab.dirichlet.swings import Swing
from preflab.manuscript.proposal import proposed
from preflab.study.paper_examples import benefit_risk
from preflab.study.run import execute
from preflab.surveys.proposal import propose_step
from tests.dirichlet.paper import drawn
from tests.support import column, viewed, warnings_of

ENDS = {"pfs": (50, 90), "mod": (85, 45), "sev": (80, 20)}


def interviewed(weights, steps=0, by="levels"):
    """Each person is asked in turn, as an interviewer would."""
    names, rows = list(ENDS)[: weights.shape[1]], []
    for own in weights:
        order = sorted(range(len(own)), key=lambda k: -own[k])
        row = {f"{names[k]}_rank": order.index(k) + 1 for k in range(len(own))}
        row |= {} if by == "choices" else {f"{name}_match": np.nan for name in names[::-1]}
        for place, (higher, lower) in enumerate(itertools.pairwise(order)):
            low, high = 0, 1
            for step in range(steps):
                takes = (offer := (low + high) / 2) * own[higher] > own[lower]
                low, high = (low, offer) if takes else (offer, high)
                row |= {f"match{place}_{step}": "yes" if takes else "no"} if by == "choices" else {}
            part = (low + high) / 2 if steps else own[lower] / own[higher]
            worst, best = ENDS[names[higher]] if by == "levels" else (0, 100)
            row |= (
                {} if by == "choices" else {f"{names[lower]}_match": worst + part * (best - worst)}
            )
        rows.append(row)
    labels = {f"{n}_rank": f"{n}: from {a} to {b}%" for n, (a, b) in ENDS.items()}
    return Dataset.of(Column.of(c, [r[c] for r in rows], label=labels.get(c, "")) for c in rows[0])


def unaided(data, **changes):
    spec = catalog.analysis("dirichlet").guess(Inputs(data=data))
    return execute("dirichlet", Inputs(data=data), spec.replace(**{"bootstrap": 0, **changes}))


def test_exact_matches_give_back_the_weights():
    fit = unaided(interviewed(drawn())).fit
    assert fit.weights_nk == approx(drawn())
    assert fit.swings[1] == Swing(column="mod_rank", name="mod", worst=85, best=45, unit="%")
    in_percent = unaided(interviewed(drawn(), by="percent"), answers="percentages")
    assert in_percent.fit.weights_nk == approx(drawn())


def test_places_that_name_attributes_and_matches_with_the_first():
    order = np.argsort(-drawn(), axis=1)
    ranked = np.take_along_axis(drawn(), order, axis=1)
    data = {f"rank {j + 1}": np.array(list(ENDS))[order[:, j]] for j in range(2)}
    data |= {f"match {j + 1}": 100 * ranked[:, j] / ranked[:, 0] for j in (1, 2)}
    ranges = [{"column": name} for name in ENDS]
    run = unaided(Dataset.of(data), answers="percentages", matched_with="first", ranges=ranges)
    assert run.fit.weights_nk == approx(drawn())


def test_raw_choices_and_rounded_levels_give_the_same_model():
    levels = interviewed(drawn(), 3)
    rounded = Dataset.of(c.replace(cells=c.cells.round()) for c in levels.columns)
    fits = [unaided(d).fit for d in (levels, rounded, interviewed(drawn(), 3, "choices"))]
    for fit in fits:
        assert fit.matching_steps == 3
        assert fit.alpha_gk == approx(fits[0].alpha_gk, rel=1e-4)
    assert fits[2].weights_nk == approx(fits[0].weights_nk)


def test_interval_likelihood_against_the_beta_distribution():
    weights = drawn((2, 0.9), 300)
    cuts = np.array([0, 1 / 5, 1 / 3, 3 / 7, 1 / 2, 4 / 7, 2 / 3, 4 / 5, 1])
    counts = np.histogram(weights[:, 0], cuts)[0]

    def loss(logs):
        return -counts @ np.log(np.diff(stats.beta(*np.exp(logs)).cdf(cuts)))

    best, fit = optimize.minimize(loss, [0, 0]), unaided(interviewed(weights, 2)).fit
    assert fit.coefficients.values == approx(best.x, abs=1e-3)
    assert fit.log_likelihood == approx(-best.fun, abs=0.01)
    steps = 1e-3 * np.eye(2)
    bends = [
        [
            loss(best.x + a + b)
            - loss(best.x + a - b)
            - loss(best.x - a + b)
            + loss(best.x - a - b)
            for a in steps
        ]
        for b in steps
    ]
    assert fit.coefficients.covariance_pp == approx(np.linalg.inv(np.array(bends) / 4e-6), rel=0.01)


def test_unusable_answers_are_counted_or_refused():
    data = interviewed(drawn())
    ranks = data.numbers("pfs_rank").copy()
    ranks[0] = data.numbers("mod_rank")[0]
    result = unaided(data.with_column(data.column("pfs_rank").replace(cells=ranks))).result()
    assert column(result, "sample", "step")[1] == "Left out: a rank is given twice"
    turned = Dataset.of(
        c.replace(cells=4 - c.cells) if "rank" in c.name else c for c in data.columns
    )
    for given, changes, words in (
        (data, {"ranges": ()}, "need the range"),
        (turned, {}, "ranked 1 has a match"),
        (interviewed(drawn(), by="percent"), {}, "outside the higher swing"),
    ):
        with pytest.raises(InputError, match=words):
            unaided(given, **changes)


def test_a_range_may_be_typed_with_its_unit():
    typed = Swing.model_validate({"column": "a", "worst": "40%", "best": "12,5 %"})
    assert typed == Swing(column="a", worst=40, best=12.5, unit="%")


@pytest.mark.slow
def test_the_example_study_proposes_the_papers_items():
    entries = proposed(benefit_risk.study(SILENT)).entries
    main = {entry.key for entry in entries if not entry.in_supplement}
    assert {"population_means", "ternaries", "distance", "p_values"} <= main


def test_a_covariates_effect_is_that_of_the_interval_likelihood():
    group = np.arange(1200) % 2
    first = np.random.default_rng(4).beta(np.where(group, 1.6, 2), np.where(group, 1.2, 0.9))
    cuts = np.array([0, 1 / 3, 1 / 2, 2 / 3, 1])

    def logs_of(own):
        counts = np.histogram(own, cuts)[0]
        return optimize.minimize(
            lambda logs: -counts @ np.log(np.diff(stats.beta(*np.exp(logs)).cdf(cuts))), [0, 0]
        ).x

    data = interviewed(np.column_stack([first, 1 - first]), 1).with_column(Column.of("x", group))
    effects = unaided(data, covariates=("x",)).fit.coefficients.point_p[1::2]
    assert effects == approx(logs_of(first[group == 1]) - logs_of(first[group == 0]), abs=0.03)


@pytest.mark.parametrize(
    "places",
    [
        {"Most important": 0, "Least important": 2, "Second most important": 1},
        {"Most important": 0, "Least important": 2},
        {"rank_3": 2, "rank_1": 0, "rank_2": 1},
    ],
)
def test_places_are_read_from_their_headings(places):
    weights = drawn((3, 1, 1.8), 200)
    ranked, order = interviewed(weights, 2, "choices"), np.argsort(-weights, axis=1)
    named = [Column.of(h, np.array(list(ENDS))[order[:, j]]) for h, j in places.items()]
    data = Dataset.of([*named, *(c for c in ranked.columns if "match" in c.name)])
    assert propose_step(data) is None
    fit = unaided(data).fit
    columns = [[swing.column for swing in fit.swings].index(name) for name in ENDS]
    assert fit.weights_nk[:, columns] == approx(unaided(ranked).fit.weights_nk)


def worded(yes, no):
    data = interviewed(drawn(), 3, "choices")
    words = {("no", "yes"): (no, yes)}
    return data, Dataset.of(c.replace(texts=words.get(c.texts)) for c in data.columns)


def test_answers_that_name_the_swings_are_read_unaided_and_the_reverse_is_warned_of():
    plain, named = worded("Higher swing", "Lower swing")
    result = (run := unaided(named)).result()
    assert run.fit.weights_nk == approx(unaided(plain).fit.weights_nk)
    assert "a series of choices" in result.methods
    assert "wrong way round" not in warnings_of(result)
    assert "wrong way round" in warnings_of(unaided(named, part_answer="Lower swing").result())
    with pytest.raises(InputError, match="not known which one"):
        unaided(worded("A", "B")[1])


def test_a_place_that_is_headed_only_by_its_ordinal_is_found():
    places = {"Most important": ["a", "b"], "Second": ["b", "c"], "Least important": ["c", "a"]}
    others = {"Second language": ["Welsh", "Urdu"], "Match 1": [3, 4], "Match 2": [5, 6]}
    assert catalog.analysis("dirichlet").guess(Inputs(data=Dataset.of(places | others))).ranks == (
        *places,
    )


def test_a_rise_in_risk_of_over_100_points_is_called_impossible():
    weights = np.random.default_rng(1).dirichlet([60, 10, 30], 80)
    run = unaided(interviewed(weights))
    rows = viewed(run, yardstick="mod_rank", measure="risk").table("trade_offs").records()
    marked = [row["caution"] == "More than is possible" for row in rows]
    assert any(marked) and marked == [abs(row["estimate"]) > 100 for row in rows]
