"""Each step of the hierarchical Bayes sampler leaves the joint distribution as it is.

Geweke (2004), J. Am. Stat. Assoc. 99, 799-804. People are drawn from the population and choose by
the model. Steps that start from their true weights must then keep every moment.
"""

import numpy as np
from pytest import approx
from scipy import special, stats

from preflab.choice.bayes.sampler import Prior, Sampler
from preflab.choice.logit.likelihood import Choices

MU, ROOT = np.array([0.8, -0.5]), np.array([[1.0, 0.0], [0.6, 0.8]])


def population(people, tasks=4):
    random = np.random.default_rng(3)
    beta_nk = MU + random.standard_normal((people, 2)) @ ROOT.T
    x_djk = random.normal(size=(tasks, 1, 2))
    second_nd = random.random((people, tasks)) < special.expit(beta_nk @ x_djk[:, 0].T)
    person_t, task_t = np.indices((people, tasks)).reshape(2, -1)
    offered_dj = np.ones((tasks, 1), dtype=bool)
    choices = Choices(x_djk, offered_dj, person_t, task_t, second_nd.ravel().astype(int))
    return choices, beta_nk


def test_metropolis_steps_keep_people_distributed_as_the_population():
    choices, beta_nk = population(20_000)
    sampler = Sampler(choices, Prior(5, np.eye(2)), MU, chains=1, seed=1)
    whitener = np.linalg.inv(ROOT)
    theta_p = np.append(MU, ROOT[sampler.distribution.rows, sampler.distribution.columns])
    moved, before, after = np.empty_like(beta_nk), [], []
    for block in sampler.blocks:
        block.move_to(beta_nk[block.block.people].T[None])
        block.aim_at_modes(sampler.distribution, theta_p)
        before.append(block.logs_cn[0].copy())
        for _ in range(40):
            block.step(MU[None, :, None].astype(np.float32), whitener[None].astype(np.float32))
        moved[block.block.people] = block.beta_ckn[0].T
        after.append(block.logs_cn[0])
    z_nk = (moved - MU) @ whitener.T
    assert np.corrcoef(moved[:, 0], beta_nk[:, 0])[0, 1] < 0.7  # they have moved
    assert z_nk.mean(axis=0) == approx(0, abs=0.025)
    assert np.cov(z_nk.T) == approx(np.eye(2), abs=0.035)
    assert stats.kstest((z_nk**2).sum(axis=1), stats.chi2(2).cdf).pvalue > 0.001
    assert np.hstack(after).mean() == approx(np.hstack(before).mean(), abs=0.03)


def test_the_population_is_drawn_from_its_normal_inverse_wishart():
    choices, beta_nk = population(12)
    prior, chains = Prior(5, np.array([[2.0, 0.5], [0.5, 1.0]])), 20_000
    sampler = Sampler(choices, prior, MU, chains, seed=1)
    total_k, weight = beta_nk.sum(axis=0), 12 + 1 / 100
    products_kk = beta_nk.T @ beta_nk
    sampler._draw_population(np.tile(total_k, (chains, 1)), np.tile(products_kk, (chains, 1, 1)))
    truth = stats.invwishart(
        5 + 12, prior.scale_kk + products_kk - np.outer(total_k, total_k) / weight
    )
    sigma_ckk = sampler.root_ckk @ sampler.root_ckk.swapaxes(1, 2)
    assert sigma_ckk.mean(axis=0) == approx(truth.mean(), rel=0.02)
    assert sigma_ckk.var(axis=0) == approx(truth.var(), rel=0.15)
    assert sampler.mu_ck1[:, :, 0].mean(axis=0) == approx(total_k / weight, abs=0.01)
    assert np.cov(sampler.mu_ck1[:, :, 0].T) == approx(truth.mean() / weight, abs=0.003)
