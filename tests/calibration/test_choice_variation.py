"""The mixed logit and hierarchical Bayes: weights that vary continuously between people."""

import numpy as np
import pytest
from scipy import special

from preflab.core.dataset import Column
from tests.calibration.choice_rates import Tally, holds, is_small, rows, uptake_holds
from tests.calibration.rates import Simulation
from tests.choice.varying_studies import (
    MEANS,
    ROLES,
    SCALE,
    WTP,
    WTP_SDS,
    answers,
    log_normal_cost,
    ordinary_study,
    two_groups,
    wtp_answers,
)
from tests.support import run_analysis

pytestmark = pytest.mark.slow

# Routes B and C vary together, as two levels compared with one reference do.
ROOT = np.array([[0.015, 0, 0, 0], [0, 0.08, 0, 0], [0, 0, 0.9, 0], [0, 0, 0.7, 1.0]])
SDS, RANGES = np.linalg.norm(ROOT, axis=1), np.array([60, 10, 1, 1])
FIRST, SECOND = {"cost": 30.0, "risk": 0.0, "route": "C"}, {"cost": 0.0, "risk": 5.0, "route": "A"}


def simulate(analysis, people, size, studies):
    """`size` multiplies every standard deviation."""
    tally, gap_k = Tally(), np.array([30, -5, 0, 1])
    z_r, weights_r = np.polynomial.hermite_e.hermegauss(40)
    gaps_r = gap_k @ MEANS + size * np.linalg.norm(gap_k @ ROOT) * z_r
    uptake = np.average(special.expit(gaps_r), weights=weights_r)
    for seed in range(studies):
        z_nk = np.random.default_rng([seed, people, 1]).standard_normal((people, 4))
        run = run_analysis(analysis, answers(MEANS + size * z_nk @ ROOT.T, seed), **ROLES)
        result, covered = run.result(), tally.covered
        covered["Means"].append(holds(rows(result, "estimates")[:4], MEANS))
        limits = [{"low": r["sd_low"], "high": r["sd_high"]} for r in rows(result, "variation")]
        if size:
            covered["Standard deviations"].append(holds(limits, size * SDS))
        else:
            near_zero = [row["low"] for row in limits] * RANGES < 0.1
            tally.at_boundary["Standard deviations of zero, to 0.1 per range"].append(near_zero)
        pay = rows(result, "trade_offs", term=["route_B", "route_C"])
        covered["Willingness to pay, simulated"].append(
            holds(pay, MEANS[2:] / -MEANS[0], "simulated_")
        )
        covered["Uptake"].append(uptake_holds(run, FIRST, SECOND, uptake))
        tally.clean.append(result.verdict.level == "good")
    return tally


def described(people, size):
    return f"{people} people who {'differ' if size else 'are alike'}"


@pytest.mark.parametrize(("people", "size", "studies"), [(60, 1, 150), (300, 1, 80), (200, 0, 80)])
def test_mixed_logit(people, size, studies):
    tally = simulate("mixed-logit", people, size, studies)
    tally.judge(Simulation("Mixed logit", described(people, size)))


@pytest.mark.parametrize(("people", "studies"), [(150, 50), (400, 40)])
def test_mixed_logit_of_levels_and_an_opt_out(people, studies):
    tally = Tally()
    for seed in range(studies):
        data, roles, means, sds = ordinary_study(seed, people)
        result = run_analysis("mixed-logit", data, **roles).result()
        limits = [{"low": r["sd_low"], "high": r["sd_high"]} for r in rows(result, "variation")]
        tally.covered["Means"].append(holds(rows(result, "estimates")[: len(means)], means))
        tally.covered["Standard deviations"].append(holds(limits, sds))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Mixed logit", f"{people} people, 16 levels and an opt-out"))


@pytest.mark.parametrize(("people", "size", "studies"), [(60, 1, 36), (300, 1, 80), (200, 0, 24)])
def test_hierarchical_bayes(people, size, studies):
    tally = simulate("hierarchical-bayes", people, size, studies)
    tally.judge(Simulation("Hierarchical Bayes", described(people, size)))


@pytest.mark.parametrize("people", [80, 300])
def test_willingness_to_pay_with_a_log_normal_cost(people):
    tally, settings = Tally(), ROLES | {"random": {"cost": "lognormal"}}
    for seed in range(200):
        result = run_analysis("mixed-logit", log_normal_cost(seed, people), **settings).result()
        pay = rows(result, "trade_offs", term=["route_C"])
        tally.covered["Median willingness to pay"].append(holds(pay, 1 / 0.03, "simulated_"))
        tally.covered["Mean willingness to pay"].append(holds(pay, np.exp(0.32) / 0.03, "mean_"))
    tally.judge(Simulation("Mixed logit", f"{people} people, log-normal cost"))


@pytest.mark.parametrize(("people", "scale_sd", "studies"), [(100, 0, 60), (200, 0.6, 120)])
def test_willingness_to_pay_space(people, scale_sd, studies):
    tally, names = Tally(), ["risk", "route_B", "route_C"]
    random = {"cost": "lognormal" if scale_sd else "fixed", "risk": "normal", "route": "normal"}
    settings = ROLES | {"space": "wtp", "price": "cost", "random": random}
    z_r, weights_r = np.polynomial.hermite_e.hermegauss(40)
    gaps_r = -30 + WTP @ [-5, 0, 1] + np.linalg.norm(WTP_SDS * [-5, 0, 1]) * z_r
    chances_rr = special.expit(np.outer(SCALE * np.exp(scale_sd * z_r), gaps_r))
    uptake = np.average(chances_rr, weights=np.outer(weights_r, weights_r))
    scale = [np.log(SCALE), scale_sd] if scale_sd else SCALE
    for seed in range(studies):
        run = run_analysis("mixed-logit", wtp_answers(seed, people, scale_sd), **settings)
        result, covered = run.result(), tally.covered
        covered["Means"].append(holds(rows(result, "estimates", term=names), WTP))
        spreads = rows(result, "variation", term=names)
        covered["Standard deviations"].append(holds(spreads, WTP_SDS, "sd_"))
        own = rows(result, "estimates", term=["scale", "ln_scale", "sd.ln_scale"])
        covered["Scale"].append(holds(own, scale))
        pay = rows(result, "trade_offs", term=names)
        covered["Willingness to pay, simulated"].append(holds(pay, WTP, "simulated_"))
        covered["Uptake"].append(uptake_holds(run, FIRST, SECOND, uptake))
        tally.clean.append(result.verdict.level == "good")
    kind = "log-normal" if scale_sd else "fixed"
    tally.judge(
        Simulation("Mixed logit", f"{people} people, willingness-to-pay space, {kind} scale")
    )


@pytest.mark.parametrize(
    ("described", "scale", "random"),
    [
        ("alike, with two spreads of zero", 1, ["cost", "risk", "route"]),
        ("differing in scale, with a spread left out", 0.6, ["cost"]),
    ],
)
def test_subgroups_under_a_mixed_logit(described, scale, random):
    tally, settings = Tally(), ROLES | {"subgroup": "arm", "random": random}
    sds = (0.02, 0.12, 0, 0) if scale == 1 else (0.02, 0.06, 0, 0)
    for seed in range(60 if scale == 1 else 120):
        data = two_groups(seed, 160, scale, sds=sds)
        result = run_analysis("subgroup-logit", data, **settings).result()
        for row in result.table("subgroup_tests").records():
            if scale == 1 or row["test"] == "Differences beyond scale":
                tally.rejected[row["test"]].append(is_small(row["adjusted_p"]))
        tally.covered["Relative scale"].append(holds(rows(result, "subgroups")[1:], scale))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Subgroup comparison", f"Mixed logit, two groups of 80 {described}"))


def test_subgroups_of_levels_and_an_opt_out():
    tally = Tally()
    for seed in range(80):
        data, roles, *_ = ordinary_study(seed, 240, (3, 3, 3))
        data = data.with_column(Column.of("arm", data.numbers("id") % 2))
        result = run_analysis("subgroup-logit", data, **roles, subgroup="arm", mixed=True).result()
        for row in result.table("subgroup_tests").records():
            tally.rejected[row["test"]].append(is_small(row["adjusted_p"]))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(
        Simulation(
            "Subgroup comparison",
            "Mixed logit, two groups of 120 alike, with levels and an opt-out",
        )
    )


def test_mixed_logit_beside_an_opt_out_when_the_reference_level_varies_too():
    tally = Tally()
    for seed in range(80):
        random = np.random.default_rng([seed, 2])
        route_nl = random.normal(size=(200, 3)) * [1.2, 0.3, 0.6]
        beta_nk = MEANS + np.pad(route_nl[:, 1:] - route_nl[:, :1], ((0, 0), (2, 0)))
        opt_out_n = random.normal(-1, 0.5, 200) - route_nl[:, 0]
        result = run_analysis(
            "mixed-logit", answers(beta_nk, seed, 10, opt_out_n), **ROLES
        ).result()
        tally.covered["Means"].append(holds(rows(result, "estimates")[:5], [*MEANS, -1]))
        spreads = rows(result, "variation")[2:]
        limits = [{"low": row["sd_low"], "high": row["sd_high"]} for row in spreads]
        tally.covered["Standard deviations"].append(holds(limits, np.hypot(1.2, [0.3, 0.6, 0.5])))
        tally.clean.append(result.verdict.level == "good")
    tally.judge(Simulation("Mixed logit", "200 people, an opt-out, the reference level varies"))
