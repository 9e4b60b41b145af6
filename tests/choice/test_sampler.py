"""Each step of the hierarchical Bayes sampler leaves the joint distribution as it is.

Geweke (2004), J. Am. Stat. Assoc. 99, 799-804. People are drawn from the population and choose by
the model. Steps that start from their true weights must then keep every moment.
"""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from preflab.choice.bayes import half_t
from preflab.choice.bayes.inverse_wishart import InverseWishartSampler, Prior
from preflab.choice.bayes.joint_moves import DEGREES
from preflab.choice.bayes.sampler import normals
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
    sampler = InverseWishartSampler(choices, Prior(5, np.eye(2)), MU, chains=1, seed=1)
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
    sampler = InverseWishartSampler(choices, prior, MU, chains, seed=1)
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


RANGES = np.array([3.0, 6.0, 4.0, 5.0])
SCALES = half_t.SCALE / RANGES[:, None]


def drawn_from_the_prior(chains=4000, people=5, tasks=3):
    """Each chain starts from its own draw of everything, and has its own choices."""
    random, size = np.random.default_rng(5), len(RANGES)
    x_tk, (person_t, task_t) = random.normal(size=(tasks, size)), np.indices((people, tasks))
    offered_dj, unused_t = np.ones((tasks, 1), dtype=bool), np.zeros(people * tasks, dtype=int)
    choices = Choices(x_tk[:, None], offered_dj, person_t.ravel(), task_t.ravel(), unused_t)
    sampler = half_t.HalfTSampler(choices, RANGES, np.zeros(size), chains, seed=1)
    sampler.xi_ck1 = SCALES * random.standard_normal((chains, size, 1))
    sampler.mu_ck1 = half_t.MEAN_SCALES * SCALES * random.standard_normal((chains, size, 1))
    q_ckk = stats.invwishart(DEGREES + size - 1, DEGREES * np.eye(size)).rvs(chains, random)
    sampler.precision_ckk = np.linalg.inv(q_ckk)
    for block in sampler.blocks:
        block.eta_ckn = (np.linalg.cholesky(q_ckk) @ block.eta_ckn).astype(np.float32)
        beta_ckn = sampler.mu_ck1 + sampler.xi_ck1 * block.eta_ckn
        second_ctn = random.logistic(size=(chains, tasks, beta_ckn.shape[2])) < x_tk @ beta_ckn
        block.block = OwnChoices(block.block, (x_tk.T @ second_ctn).T[:, None])
    sampler.start()
    return sampler


def assert_at_the_prior(sampler):
    mu_ck, root_ckk = sampler._population()
    sd_ck = np.linalg.norm(root_ckk, axis=2)
    for k, scale in enumerate(SCALES[:, 0]):
        sd_c = sd_ck[:, k] / scale
        assert stats.kstest(sd_c, lambda x: 2 * stats.t(DEGREES).cdf(x) - 1).pvalue > 0.001
        assert stats.kstest(mu_ck[:, k] / scale / half_t.MEAN_SCALES, "norm").pvalue > 0.001
    correlation_c = np.vecdot(root_ckk[:, 0], root_ckk[:, 3]) / sd_ck[:, 0] / sd_ck[:, 3]
    assert (
        stats.kstest(correlation_c, stats.beta(DEGREES / 2, DEGREES / 2, -1, 2).cdf).pvalue > 0.001
    )
    z_ck = np.linalg.solve(root_ckk, sampler.blocks[0].beta_ckn[:, :, :1] - mu_ck[..., None])
    assert stats.kstest((z_ck**2).sum(axis=(1, 2)), stats.chi2(len(RANGES)).cdf).pvalue > 0.001


def test_half_t_sweeps_keep_the_prior():
    sampler = drawn_from_the_prior()
    first_c = sampler.xi_ck1[:, 0, 0] ** 2
    for _ in range(15):
        sampler._sweep()
    assert stats.spearmanr(first_c, sampler.xi_ck1[:, 0, 0] ** 2).statistic < 0.4
    assert_at_the_prior(sampler)


@pytest.mark.parametrize("number", range(3))
def test_each_joint_move_alone_keeps_the_prior_and_the_fit(number):
    sampler = drawn_from_the_prior()
    move, fit_c = sampler.moves[number], sum(block.logs_cn.sum(axis=1) for block in sampler.blocks)
    move.length_1[:] = 0.9

    def products():
        eta_ckn = np.concatenate([block.eta_ckn for block in sampler.blocks], axis=2, dtype=float)
        rows_ckn = np.pad(eta_ckn, ((0, 0), (0, 1), (0, 0)), constant_values=1)
        return rows_ckn @ rows_ckn.mT

    products_ckk = products()
    for _ in range(20):
        sampler.make(move, products_ckk)
    assert move.rate > 5
    assert np.allclose(products_ckk, products(), rtol=1e-2, atol=1e-2)
    assert_at_the_prior(sampler)
    change_c = sum(block.logs_cn.sum(axis=1) for block in sampler.blocks) - fit_c
    assert stats.ttest_1samp(change_c, 0).pvalue > 0.001


def test_many_normals_at_once_are_independent_and_normal():
    drawn_2i = normals((2, 50_001), np.random.default_rng(0))
    assert stats.kstest(drawn_2i.ravel(), "norm").pvalue > 0.001
    assert np.cov(drawn_2i**2) == approx(2 * np.eye(2), abs=0.08)


class OwnChoices:
    """A block whose people chose otherwise in each chain: the sums of the chosen x differ."""

    def __init__(self, block, chosen_n1kc):
        self.block, self.extra = block, (chosen_n1kc - block.chosen_nk[:, None, :, None])

    def log_likelihood(self, beta_n1kc):
        logs_n1c, working = self.block.log_likelihood(beta_n1kc)
        return logs_n1c + (self.extra * beta_n1kc).sum(axis=2), working

    def scores(self, working):
        return self.block.scores(working) + self.extra
