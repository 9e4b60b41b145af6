"""Whether Markov chains have mixed: rank-normalised, split R-hat and effective sample size.

Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16, 667-718.
Axes: c chains, b draws, p parameters. A parameter that never moves, or too few draws, gives NaN.
"""

import numpy as np
from scipy import special

from preflab.core.record import Floats

_FEWEST_DRAWS = 8


def r_hat(draws_cbp: Floats) -> Floats:
    """The larger of that for the draws and that for their distances from the median, (p)."""
    if draws_cbp.shape[1] < _FEWEST_DRAWS:
        return np.full(draws_cbp.shape[2], np.nan)
    folded_cbp = np.abs(draws_cbp - np.median(draws_cbp, axis=(0, 1)))
    ratios = [_variances(_normal_scores(values)) for values in (draws_cbp, folded_cbp)]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(np.fmax(*(total_p / within_p for within_p, total_p in ratios)))


def effective_sample_size(draws_cbp: Floats) -> Floats:
    """The bulk effective sample size, (p), by Geyer's initial monotone sequence."""
    if draws_cbp.shape[1] < _FEWEST_DRAWS:
        return np.full(draws_cbp.shape[2], np.nan)
    scores_pcb = _normal_scores(draws_cbp)
    _, chains, length = scores_pcb.shape
    within_p, total_p = _variances(scores_pcb)
    spectrum = np.fft.rfft(scores_pcb - scores_pcb.mean(axis=2, keepdims=True), 2 * length)
    covariance_pb = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=1))[:, :length] / length
    total_p = np.where(total_p > 0, total_p, np.nan)
    correlation_pb = 1 - (within_p[:, None] - covariance_pb) / total_p[:, None]
    correlation_pb[:, 0] = 1
    pairs_pb = correlation_pb[:, : length - 1 : 2] + correlation_pb[:, 1::2]
    time_p = 2 * np.minimum.accumulate(np.maximum(pairs_pb, 0), axis=1).sum(axis=1) - 1
    return chains * length / np.maximum(time_p, 1 / np.log10(chains * length))


def _variances(values_pcb: Floats) -> tuple[Floats, Floats]:
    """Within the chains, and the estimate of the whole that also counts their disagreement."""
    within_p, length = values_pcb.var(axis=2, ddof=1).mean(axis=1), values_pcb.shape[2]
    return within_p, within_p * (1 - 1 / length) + values_pcb.mean(axis=2).var(axis=1, ddof=1)


def _normal_scores(draws_cbp: Floats) -> Floats:
    """Of the ranks over all chains, ties averaged, with each chain cut in two: (p, 2c, b / 2)."""
    half = draws_cbp.shape[1] // 2
    halves = np.concatenate([draws_cbp[:, :half], draws_cbp[:, -half:]])
    values_pi = np.ascontiguousarray(halves.reshape(-1, halves.shape[2]).T)
    size = values_pi.shape[1]
    order_pi, places_i = np.argsort(values_pi, axis=1), np.arange(size)
    sorted_pi = np.take_along_axis(values_pi, order_pi, axis=1)
    edges_pi = np.pad(sorted_pi[:, 1:] != sorted_pi[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    first_pi = np.maximum.accumulate(np.where(edges_pi[:, :-1], places_i, 0), axis=1)
    last_pi = np.minimum.accumulate(np.where(edges_pi[:, 1:], places_i, size)[:, ::-1], axis=1)
    by_half_rank = special.ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))
    scores_pi = np.empty(values_pi.shape)
    np.put_along_axis(scores_pi, order_pi, by_half_rank[first_pi + last_pi[:, ::-1]], axis=1)
    return scores_pi.reshape(len(scores_pi), len(halves), half)
