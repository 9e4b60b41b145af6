"""Sets of items for best-worst case 1: balanced incomplete block designs, or the nearest thing.

Axes: v items, b sets, k places in a set, p classes of pairs, q base sets.
An exact design is sought among those that a cyclic shift of the items maps onto themselves, which
leaves only a few base sets to find (Bose 1939, Annals of Eugenics 9, 353-399).
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Bools, Floats, Ints
from preflab.design.orthogonal.arrays import orthogonal_array
from preflab.design.orthogonal.galois import prime_power

MOST_EXACT_SETS = 30
_LARGEST_EXACT_SET = 7
# (items, set size, sets) that pass the counting conditions but do not exist.
_IMPOSSIBLE = {(15, 5, 21), (21, 6, 28), (22, 7, 22), (29, 8, 29)}


def could_balance(items: int, size: int, sets: int) -> bool:
    whole = sets * size % items == 0 and sets * size * (size - 1) % (items * (items - 1)) == 0
    smaller = min(size, items - size)  # a design exists just if its complement does
    return whole and size < items <= sets and (items, smaller, sets) not in _IMPOSSIBLE


def exact_sizes(items: int, size: int) -> list[int]:
    """The numbers of sets, up to 30, at which an exactly balanced design is built."""
    reached = min(size, items - size) <= _LARGEST_EXACT_SET
    return [n for n in range(MOST_EXACT_SETS + 1) if reached and could_balance(items, size, n)]


def nearest_exact(items: int, size: int, most: int = 3) -> list[tuple[int, int, int]]:
    """Exact designs (items, set size, sets) close to a request, keeping the items if possible."""
    near = [
        (v, k, exact_sizes(v, k)[0])
        for v in range(max(items - 4, 4), items + 5)
        for k in range(3, min(v, _LARGEST_EXACT_SET + 1))
        if exact_sizes(v, k)
    ]
    return sorted(near, key=lambda d: (2 * abs(d[0] - items) + abs(d[1] - size), d[2]))[:most]


def usual_sets(items: int, size: int) -> int:
    """The smallest exact design, or else enough sets to show each item at least three times."""
    least = math.ceil(3 * items / size)
    even = (n for n in range(least, least + 7) if n * size % items == 0)
    return next(iter(exact_sizes(items, size)), 0) or next(even, least)


def item_sets(
    items: int, size: int, sets: int, random: np.random.Generator, progress: Progress = SILENT
) -> Ints:
    """Items (b, k), each taking every place equally often, give or take one."""
    member_bv = _exact(items, size, sets, progress) if could_balance(items, size, sets) else None
    if member_bv is None:
        member_bv = _nearly(items, size, sets, random, progress)
    member_bv = member_bv[random.permutation(sets)][:, random.permutation(items)]
    return _arranged(np.nonzero(member_bv)[1].reshape(sets, size))


def _exact(items: int, size: int, sets: int, progress: Progress) -> Bools | None:
    if 2 * size > items and items - size > 1:
        complement_bv = _exact(items, items - size, sets, progress)
        return None if complement_bv is None else ~complement_bv
    if sets % math.comb(items, size) == 0:
        every = [np.isin(np.arange(items), own) for own in combinations(range(items), size)]
        return np.tile(every, (sets // len(every), 1))
    if (items, sets) == (size**2, size**2 + size) and prime_power(size):  # the affine plane
        array = orthogonal_array([size] * (size + 1))
        assert array is not None
        return (array.T[:, None] == np.arange(size)[:, None]).reshape(sets, items)
    random = np.random.default_rng(0)  # a fixed seed, so that what was tested is what is built
    orders = list(_orders(items, size, sets))
    for attempt in range(120 if sets <= MOST_EXACT_SETS else 20):
        progress.update(attempt / 150, "Looking for an exactly balanced design")
        for order in orders:
            if (member_bv := _cyclic(items, size, sets, order, random)) is not None:
                return member_bv
    return None


def _orders(items: int, size: int, sets: int) -> Iterator[int]:
    """Cycle lengths that leave few items and sets fixed, and few base sets."""
    for order in range(items, 1, -1):
        fixed_items, fixed_sets = items % order, sets % order
        if (
            fixed_items <= 1
            and sets // order <= 14
            and (not fixed_sets or size % order <= fixed_items)
        ):
            yield order


def _cyclic(
    items: int, size: int, sets: int, order: int, random: np.random.Generator
) -> Bools | None:
    """A tabu search for base sets whose shifts, with any fixed sets, cover all pairs equally."""
    cycles, item_v = items // order, np.arange(items)
    shifted = item_v // order * order + (item_v + np.arange(order)[:, None]) % order
    image_sv = np.where(item_v < cycles * order, shifted, item_v)
    codes_vv = (image_sv[:, :, None] * items + image_sv[:, None]).min(axis=0)
    _, class_vv = np.unique(np.minimum(codes_vv, codes_vv.T), return_inverse=True)
    is_class_vvp = np.eye(class_vv.max() + 1)[class_vv] * (1 - np.eye(items))[..., None]
    pairs_p = is_class_vvp.sum(axis=(0, 1)) / 2
    is_class_vvp, pairs_p = is_class_vvp[..., pairs_p > 0], pairs_p[pairs_p > 0]
    fixed_bv = np.zeros((sets % order, items), dtype=bool)
    for fixed_v in fixed_bv:
        fixed_v[:] = np.isin(item_v // order, random.permutation(cycles)[: size // order])
        fixed_v[cycles * order :] = size % order > 0
    base_qk = np.array([random.permutation(items)[:size] for _ in range(sets // order)])
    meetings = sets * size * (size - 1) / (items * (items - 1))
    covered_p = np.einsum("vw,vwp->p", fixed_bv.T * 1.0 @ fixed_bv, is_class_vvp) / 2
    wanted_p = (meetings * pairs_p - covered_p) / order
    if (wanted_p % 1).any() or (wanted_p < 0).any():
        return None
    barred_qv, row_q1 = np.zeros((len(base_qk), items)), np.arange(len(base_qk))[:, None]
    for step in range(1, 60 * len(base_qk)):
        joins_qvp = is_class_vvp[base_qk].sum(axis=1)  # the pairs that an item makes with a set
        own_qkp = joins_qvp[row_q1, base_qk]
        excess_p = own_qkp.sum(axis=(0, 1)) / 2 - wanted_p
        if not excess_p.any():
            moved_bk = image_sv[:, base_qk].reshape(-1, size)
            return np.vstack([(moved_bk[..., None] == item_v).any(axis=1), fixed_bv])
        after_qkvp = (excess_p - own_qkp)[:, :, None] + joins_qvp[:, None] - is_class_vvp[base_qk]
        cost_qkv = np.einsum("qkvp,qkvp->qkv", after_qkvp, after_qkvp)
        _swap_best(base_qk, cost_qkv, barred_qv, step, random)
    return None


def _swap_best(
    sets_qk: Ints, cost_qkv: Floats, barred_qv: Floats, step: int, random: np.random.Generator
) -> None:
    """Put in the item that costs least. One that left a set may not return for a few steps."""
    closed_qv = barred_qv > step
    closed_qv[np.arange(len(sets_qk))[:, None], sets_qk] = True
    noisy_qkv = cost_qkv + random.random(cost_qkv.shape) + 1e6 * closed_qv[:, None]
    own, place, item = np.unravel_index(noisy_qkv.argmin(), noisy_qkv.shape)
    if item not in sets_qk[own]:
        barred_qv[own, sets_qk[own, place]] = step + random.integers(2, 8)
        sets_qk[own, place] = item


def _nearly(
    items: int, size: int, sets: int, random: np.random.Generator, progress: Progress
) -> Bools:
    """Items appear equally often, give or take one, and pairs as evenly as exchanges allow."""
    sets_bk = (np.arange(sets * size) % items).reshape(sets, size)
    spare, each = (
        sets * math.comb(size, 2) % math.comb(items, 2),
        sets * math.comb(size, 2) // math.comb(items, 2),
    )
    ideal = math.comb(items, 2) * each**2 + spare * (2 * each + 1)
    best_cost, best_bv, steps = math.inf, np.zeros((sets, items), dtype=bool), 6000
    for step in range(steps):
        member_bv = np.zeros((sets, items))
        np.put_along_axis(member_bv, sets_bk, 1, axis=1)
        together_vv = member_bv.T @ member_bv
        np.fill_diagonal(together_vv, 0)
        cost = (together_vv**2).sum() / 2
        if cost < best_cost and _connected(together_vv):
            best_cost, best_bv = cost, member_bv > 0
        if best_cost == ideal:
            break
        if step % 100 == 0:
            progress.update(step / steps, "Balancing the pairs of items")
        # The change if an item x of this set trades places with an item y of another.
        own = step % sets
        x_k11, with_bv = sets_bk[own][:, None, None], member_bv @ together_vv
        other_b1 = np.arange(sets)[:, None]
        change_kbk = with_bv[own, sets_bk] - with_bv[own, x_k11] + with_bv[other_b1, x_k11]
        change_kbk -= with_bv[other_b1, sets_bk] + 2 * together_vv[x_k11, sets_bk]
        change_kbk += 2 * (size - 1 - (member_bv @ member_bv[own])[:, None])
        change_kbk += 1e6 * (member_bv[own, sets_bk] + member_bv[other_b1, x_k11])
        noise_kbk = 0.3 * (1 - step / steps) * np.log(random.standard_exponential(change_kbk.shape))
        place, other, there = np.unravel_index((change_kbk + noise_kbk).argmin(), change_kbk.shape)
        if change_kbk[place, other, there] <= 1:
            sets_bk[own, place], sets_bk[other, there] = sets_bk[other, there], sets_bk[own, place]
    return best_bv if best_cost < math.inf else member_bv > 0


def _connected(together_vv: Floats) -> bool:
    return bool(np.linalg.eigvalsh(np.diag(together_vv.sum(axis=1)) - together_vv)[1] > 1e-9)


def _arranged(sets_bk: Ints) -> Ints:
    """Order each set so that every run of k showings of an item uses k different places.

    This colours the edges of a bipartite graph with k colours, which König's theorem allows.
    """
    size = sets_bk.shape[1]
    seen: dict[int, int] = {}
    in_set: list[dict[int, tuple[int, int]]] = [{} for _ in sets_bk]  # place: (item, run)
    in_run: dict[tuple[int, int], dict[int, int]] = {}  # place: set
    for own, items in enumerate(sets_bk.tolist()):
        for item in items:
            seen[item] = seen.get(item, -1) + 1
            run = (item, seen[item] // size)
            place = next(p for p in range(size) if p not in in_set[own])
            spare = next(p for p in range(size) if p not in in_run.setdefault(run, {}))
            # Free `place` for this run by exchanging the two places along their path.
            path, at = [], run
            while (holder := in_run[at].get(place)) is not None:
                path.append((holder, at, place, spare))
                if spare not in in_set[holder]:
                    break
                at = in_set[holder][spare]
                path.append((holder, at, spare, place))
            for holder, at, old, _ in path:
                del in_set[holder][old], in_run[at][old]
            for holder, at, _, new in [*path, (own, run, spare, place)]:
                in_set[holder][new], in_run[at][new] = at, holder
    return np.array([[places[place][0] for place in range(size)] for places in in_set])
