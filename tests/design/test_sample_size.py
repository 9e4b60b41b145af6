import numpy as np
import pytest
from scipy import special

from preflab.core.design import Attribute
from preflab.design import templates
from preflab.design.information import DesignModel, levels_of
from preflab.design.pilot import pilot_priors
from preflab.design.plan import OPT_OUT, Plan, Power, Prior
from preflab.design.priors import prior_mean
from preflab.design.sample_size import SampleSize
from preflab.design.simulate import logit_settings, simulate_answers
from preflab.design.size import usual_tasks
from tests.design.cases import MIXED, amount, attribute, built, draft
from tests.support import run_analysis

MEANS = {
    OPT_OUT: -0.4,
    ("a", "a2"): 0.2,
    ("a", "a3"): 0.7,
    ("b", "b2"): -0.4,
    ("b", "b3"): -0.8,
    ("c", "c2"): 0.35,
    ("d", ""): -0.015,
}

ALIKE = Power(variety=0)
TWENTY_OF_D = Power(measure="d", difference=20)


def with_priors(design, scale=1, **settings):
    priors = [Prior(term=term, mean=mean * scale) for term, mean in MEANS.items()]
    return built(design, prior="fixed", priors=priors, **settings)


def logit_z(x_tok, counts_rto):
    """Wald statistics of many studies at once, by Newton's method on their counts."""
    beta_rk = np.zeros((len(counts_rto), x_tok.shape[-1]))
    for _ in range(8):
        p_rto = special.softmax(np.einsum("tok,rk->rto", x_tok, beta_rk), axis=2)
        expected_rto = p_rto * counts_rto.sum(axis=2, keepdims=True)
        gap_rtok = x_tok - np.einsum("rto,tok->rtk", p_rto, x_tok)[:, :, None]
        inverse_rkk = np.linalg.inv(
            np.einsum("rto,rtok,rtol->rkl", expected_rto, gap_rtok, gap_rtok)
        )
        beta_rk += np.einsum(
            "rkl,rto,tol->rk", inverse_rkk, counts_rto - expected_rto, x_tok, optimize=True
        )
    return beta_rk / np.sqrt(np.diagonal(inverse_rkk, axis1=1, axis2=2))


@pytest.mark.parametrize(
    ("blocks", "power"), [(1, Power()), (3, Power()), (2, Power(power=0.9, two_sided=False))]
)
def test_power_is_as_stated_when_people_are_alike(blocks, power):
    power = power.replace(variety=0)
    design, plan = with_priors(draft(*MIXED, opt_out="None"), tasks=18, blocks=blocks, power=power)
    people, x_tok = (
        int(SampleSize(design, plan).needed_k[1]),
        DesignModel(design, plan).code(levels_of(design)),
    )
    p_to = special.softmax(x_tok @ list(MEANS.values()), axis=1)
    counts_rto = np.random.default_rng(1).multinomial(people // blocks, p_to, size=(2500, 18))
    significant = logit_z(x_tok, counts_rto)[:, 1] > (1.96 if power.two_sided else 1.645)
    assert significant.mean() == pytest.approx(power.power, abs=0.028)  # 3.5 standard errors


def test_best_worst_errors_match_the_spread_of_the_simulated_scores():
    """The information is the variance of the score, here worked longhand from the answers."""
    design, plan = with_priors(draft(*MIXED, kind="best-worst-3"), tasks=9, power=ALIKE)
    model, data = DesignModel(design, plan), simulate_answers(design, plan, 6000)
    x_tok = model.code(levels_of(design))
    best, worst = (data.numbers(name).reshape(6000, 9, 3) for name in ("best", "worst"))
    odds_to = np.exp(x_tok @ prior_mean(model, plan))
    rest = (1 - best) / odds_to
    surprise = (
        best
        - odds_to / odds_to.sum(axis=1, keepdims=True)
        - worst
        + rest / rest.sum(axis=2, keepdims=True)
    )
    spread_kk = np.cov(np.einsum("nto,tok->kn", surprise, x_tok))
    np.testing.assert_allclose(
        SampleSize(design, plan).sd_k, np.sqrt(np.diag(np.linalg.inv(spread_kk))), rtol=0.04
    )


def test_rating_errors_match_least_squares():
    design, plan = with_priors(
        draft(*MIXED, kind="rating"), scale=10, tasks=24, blocks=2, power=ALIKE
    )
    data = simulate_answers(design, plan, 1000)
    x = np.column_stack([data.numbers(name) for name in data.names[-6:]])
    beta, squares = np.linalg.lstsq(x, data.numbers("rating"))[:2]
    se = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * squares / len(x))
    size = SampleSize(design, plan)
    np.testing.assert_allclose(size.sd_k / np.sqrt(1000), se, rtol=0.03)
    assert (np.abs(beta - size.effects_k) < 4 * se).all()


def test_rule_of_thumb_counts_one_block():
    design, plan = built(draft(*MIXED), tasks=24, blocks=2)
    assert [r["respondents"] for r in SampleSize(design, plan).rules_of_thumb().records()] == [
        84,
        40,
        100,
    ]


@pytest.mark.parametrize(
    "coding", [{}, {"coding": "effects"}, {"reference": {"a": "a3", "b": "b2"}}]
)
@pytest.mark.parametrize("labelled", [False, True])
def test_pilot_gives_the_priors_back_under_any_coding(coding, labelled):
    shape = draft(
        *MIXED, count=3, opt_out="None", labelled=labelled, status_quo=None if labelled else 2
    )
    design, plan = with_priors(shape, tasks=24, interactions=[("b", "c"), *[("", "c")] * labelled])
    plan = plan.replace(
        priors=[
            *plan.priors,
            Prior(term=("b", "b3", "c", "c2"), mean=0.5),
            Prior(term=("", "Option C"), mean=0.4),
        ]
    )
    run = run_analysis(
        "conditional-logit",
        simulate_answers(design, plan, 2000),
        **logit_settings(design, plan),
        **coding,
    )
    wider = design.replace(attributes=(*design.attributes, attribute("new", 2)), tasks=())
    taken, missing = pilot_priors(wider, plan.replace(priors=()), run.fit, "Pilot")
    assert missing == ["new (new2)"] and taken.prior == "bayesian"
    truth = {prior.term: prior.mean for prior in plan.priors}
    assert all(abs(p.mean - truth.get(p.term, 0)) < 4 * p.sd < 0.5 for p in taken.priors)


def test_without_priors_people_follow_the_better_ends_or_else_the_first_level():
    shape = draft(*MIXED, amount("cost", (10, 20, 50)), amount("wait", (9, 3, 1), "last"))
    design, plan = built(shape, tasks=24)
    data = simulate_answers(design, plan, 2000)
    result = run_analysis("conditional-logit", data, **logit_settings(design, plan)).result()
    rows = {row["term"]: row for row in result.table("estimates").records()}
    # As the manual says: 0.8 from the worst level to the best, in equal steps.
    truth = {"a_a2": 0.4, "a_a3": 0.8, "b_b2": -0.4, "b_b3": -0.8, "d": -0.016, "wait": -0.1}
    for term, value in (truth | {"c_c2": -0.8, "cost": -0.02}).items():
        assert abs(rows[term]["estimate"] - value) < 3.5 * rows[term]["se"]
    assert "For 'c' and 'cost', with none stated" in data.notes[0].text


def test_the_size_does_not_depend_on_where_an_amount_starts():
    design, plan = built(draft(MIXED[0], amount("x", (0, 5, 10)), opt_out="None"), tasks=8)
    plan = plan.replace(power=Power(share=0.57))
    shifted = design.replace(attributes=(MIXED[0], amount("x", (90, 95, 100))))
    needs = SampleSize(design, plan).attribute_needs
    assert len(needs) == 3 and SampleSize(shifted, plan).attribute_needs == needs


def test_an_opt_out_does_not_shrink_the_suggested_design():
    attributes = [Attribute(name=name, levels=("a", "b", "c")) for name in "ABCD"]
    plain = templates.blank("choice").replace(attributes=attributes, opt_out="")
    sizes = [
        usual_tasks(DesignModel(design, Plan()), Plan())
        for design in (plain, plain.replace(opt_out="Neither"))
    ]
    assert sizes[0] == sizes[1] >= 2 * 8  # twice the coefficients, at one contrast a task
