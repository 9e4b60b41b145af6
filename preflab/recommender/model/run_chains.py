"""Running the sampler and keeping its draws, with the phenotypes' labels made to agree.

Axes: c chains, b kept draws, k phenotypes, p and q partworths, v covariate columns, t treatments.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preflab.core.progress import Progress
from preflab.core.record import Floats, Ints, Record
from preflab.recommender.model.sampler import Sampler

_MOST_KEPT = 1000  # per chain


class Draws(Record):
    """Each array leads with (b), or with (c, b). All are in the sampler's units."""

    mean_kp: Floats
    precision_kpq: Floats
    gamma_kv: Floats
    satisfaction_kt: Floats
    scatter_k: Floats  # u^2
    count_kt: Floats  # patients with an outcome
    size_k: Floats
    noise: Floats  # s^2
    slope_v: Floats | None = None  # of satisfaction on the constant and covariates, if adjusted

    def each(self, change: Callable[[Floats], Floats]) -> "Draws":
        return Draws(**{name: change(values) for name, values in self if values is not None})

    def shifts(self, z_nv: Floats) -> Floats:
        """What each patient's covariates add to their satisfaction, (b, n)."""
        if self.slope_v is None:
            return np.zeros((len(self.noise), len(z_nv)))
        return self.slope_v @ z_nv.T

    def relabelled(self, order_cbk: Ints) -> "Draws":
        def reorder(values: Floats) -> Floats:
            order = order_cbk.reshape(order_cbk.shape + (1,) * (values.ndim - 3))
            return np.take_along_axis(values, order, axis=2) if values.ndim > 2 else values

        return self.replace(slope_v=None).each(reorder).replace(slope_v=self.slope_v)

    def pooled(self) -> "Draws":
        """The chains as one."""
        return self.each(lambda values: values.reshape(self.noise.size, *values.shape[2:]))

    def thinned(self, most: int) -> "Draws":
        return self.each(lambda values: values[evenly(len(values), most)])


def evenly(count: int, most: int) -> Ints:
    return np.unique(np.linspace(0, count - 1, most).astype(int))


@dataclass(frozen=True)
class Chains:
    draws: Draws
    log_likelihood_cb: Floats
    partworths_np: Floats  # posterior means


def run_chains(sampler: Sampler, sweeps: int, progress: Progress) -> Chains:
    burn_in = sweeps // 5
    for sweep in range(burn_in):
        sampler.sweep()
        if sweep % max(burn_in // 10, 1) == 0:
            sampler.membership.adapt()
        progress.update(sweep / sweeps)
    pivot_nk = sampler.member_ckn[sampler.log_likelihood_c.argmax()].T
    thinning = -(-(sweeps - burn_in) // _MOST_KEPT)
    kept, overlaps, values, total_cpn = [], [], [], np.zeros(sampler.beta_cpn.shape)
    for sweep in range(burn_in, sweeps):
        sampler.sweep()
        progress.update(sweep / sweeps)
        if (sweep - burn_in) % thinning == 0:
            overlaps.append(sampler.member_ckn @ pivot_nk)
            values.append(sampler.log_likelihood_c)
            total_cpn += sampler.beta_cpn
            kept.append(
                {
                    "mean_kp": sampler.mean_ckp,
                    "precision_kpq": sampler.precision_ckpq,
                    "gamma_kv": sampler.membership.gamma_ckv,
                    "satisfaction_kt": sampler.satisfaction_ckt,
                    "scatter_k": sampler.scatter_ck,
                    "count_kt": sampler.count_ckt,
                    "noise": sampler.noise_c,
                    "slope_v": sampler.slope_cv,
                }
            )
    overlap_cbkl = np.stack(overlaps, axis=1)
    stacked = {name: np.stack([one[name] for one in kept], axis=1) for name in kept[0]}
    # The cell means leave the constant no slope, until the covariates return to their own units.
    if (slope_cbv := stacked.pop("slope_v")).size:
        stacked["slope_v"] = np.pad(slope_cbv, [(0, 0), (0, 0), (1, 0)])
    draws = Draws(**stacked, size_k=overlap_cbkl.sum(axis=3)).relabelled(matching(overlap_cbkl))
    by_size_k = np.argsort(-draws.size_k.mean(axis=(0, 1)), kind="stable")
    return Chains(
        draws.relabelled(by_size_k[None, None]),
        np.stack(values, axis=1),
        total_cpn.mean(axis=0).T / len(kept),
    )


def matching(overlap_kl: Floats) -> Ints:
    """For each column, its row in the pairing that shares most in all; over any leading axes."""
    size = overlap_kl.shape[-1]
    overlap_ikl = overlap_kl.reshape(-1, size, size)
    # Where each column's best row is another one, nothing can do better.
    order_il = overlap_ikl.argmax(axis=1)
    for i in np.flatnonzero((np.sort(order_il, axis=1) != np.arange(size)).any(axis=1)):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        order_il[i] = linear_sum_assignment(overlap_ikl[i].T, maximize=True)[1]
    return order_il.reshape(overlap_kl.shape[:-1])
