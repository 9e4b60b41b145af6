"""Convergence measures on chains whose behaviour is known."""

import numpy as np
import pytest
from scipy import signal, stats

from preflab.numerics.mcmc_diagnostics import effective_sample_size, r_hat


def test_autoregressive_chains_have_the_sample_size_of_theory():
    noise = np.random.default_rng(1).normal(size=(4, 20_000))
    rhos = np.array([0.0, 0.5, 0.9])
    draws_cbp = np.stack([signal.lfilter([1], [1, -rho], noise) for rho in rhos], axis=2)
    expected = noise.size * (1 - rhos) / (1 + rhos)
    assert effective_sample_size(np.exp(draws_cbp)) == pytest.approx(expected, rel=0.1)
    assert r_hat(draws_cbp) == pytest.approx(1, abs=0.003)


def test_a_shift_a_drift_and_a_wider_chain_are_each_noticed():
    draws_cbp = np.random.default_rng(2).normal(size=(4, 500, 3))
    draws_cbp[0, :, 0] += 1.5
    draws_cbp[:, :, 1] += np.linspace(0, 3, 500)
    draws_cbp[0, :, 2] *= 4
    assert (r_hat(draws_cbp) > 1.1).all()


def test_ties_equal_longhand_and_a_constant_has_no_value():
    draws_cb = np.random.default_rng(3).integers(3, size=(2, 40)) + np.array([[0], [1]])
    halves = draws_cb.reshape(4, 20)
    scores = stats.norm.ppf((stats.rankdata(halves).reshape(4, 20) - 3 / 8) / (80 + 1 / 4))
    ratio = 19 / 20 + scores.mean(axis=1).var(ddof=1) / scores.var(axis=1, ddof=1).mean()
    draws_cbp = np.stack([draws_cb, 0 * draws_cb], axis=2).astype(float)
    assert r_hat(draws_cbp) == pytest.approx([np.sqrt(ratio), np.nan], nan_ok=True)
    assert np.isnan(effective_sample_size(draws_cbp)[1])
