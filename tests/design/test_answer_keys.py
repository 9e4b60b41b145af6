import json
import runpy
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from preflab.design import bibd
from preflab.design.diagnostics import Diagnostics
from preflab.design.information import tasks_of
from preflab.design.orthogonal.arrays import orthogonal_array
from preflab.design.orthogonal.galois import addition, difference_scheme
from preflab.design.spec import ChoiceDesignSpec
from preflab.design.verify import flaws
from tests.design.cases import reference_recipe
from tests.support import shared_path


def problem_folder(number):
    return next(shared_path("reference", "design").glob(f"0{number}-*"))


def score(folder, path):
    return runpy.run_path(str(folder.parent / "score.py"))["score"](folder, path)


@pytest.mark.parametrize("number", range(1, 9))
@pytest.mark.parametrize("whole", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_search_reaches_the_best_peer(number, whole, command, tmp_path):
    folder = problem_folder(number)
    bar = json.loads((folder / "expected.json").read_text())["d_error"] * (1 + 1e-6)
    status, result, _ = command(**reference_recipe(folder), good_enough=0.0 if whole else bar)
    assert status == 0
    pd.DataFrame(result["tables"]["design"]).to_csv(tmp_path / "design.csv", index=False)
    scored = score(folder, tmp_path / "design.csv")
    assert scored["d_error"] <= bar
    assert scored["d_error"] == pytest.approx(result["tables"]["summary"][0]["d_error"], rel=1e-9)
    assert scored["level_imbalance"] == result["tables"]["summary"][0]["level_imbalance"]
    assert number != 4 or scored["dominated_tasks"] == 0


def test_filter_agrees_with_the_papers_array():
    folder = problem_folder(4)
    keys = reference_recipe(folder)
    model, plan = ChoiceDesignSpec.parse({k: keys[k] for k in keys if k != "analysis"}).request()
    table = pd.read_csv(folder / "lma.csv")
    design = model.design.replace(tasks=tasks_of(table.values[:, 2:5].reshape(25, 2, 3) - 1))
    found = flaws(design, plan)
    assert sorted(flaw.kind for flaw in found) == ["dominated"] * 8 + ["identical"]
    assert {flaw.task + 1 for flaw in found} == set(table.task[table.kept == 0])
    kept = [design.tasks[task - 1] for task in set(table.task[table.kept == 1])]
    assert Diagnostics(design.replace(tasks=kept), plan).d_error == pytest.approx(5.688939e-4)


def assert_orthogonal(array, levels):
    for i, j in combinations(range(len(levels)), 2):
        cells = np.bincount(array[:, i] * levels[j] + array[:, j], minlength=levels[i] * levels[j])
        assert len(cells) == levels[i] * levels[j] and len(set(cells)) == 1


def test_every_listed_array_is_built_at_its_size(shared):
    for case in json.loads(shared("reference", "design", "orthogonal.json").read_text())[
        "patterns"
    ]:
        parts = [map(int, part.split("^")) for part in case["pattern"].split()]
        levels = [size for size, count in parts for _ in range(count)]
        array = orthogonal_array(levels)
        assert len(array) == case["runs"], case["pattern"]
        assert_orthogonal(array, levels)


def test_arrays_for_other_patterns_are_orthogonal():
    random = np.random.default_rng(1)
    patterns = [
        random.choice([2, 2, 3, 3, 4, 5, 6], random.integers(2, 9)).tolist() for _ in range(60)
    ]
    known = {
        (2,) * 27: 28,
        (2,) * 35: 36,
        (5,) * 11: 50,
        (4,) * 12: 48,
        (4,) * 21: 64,
        (7,) * 8: 49,
    }
    known |= {(4, *(2,) * 20): 24, (5, *(2,) * 8): 20, (8,) * 9: 64, (9,) * 10: 81, (6,) * 3: 36}
    for levels in [*patterns, *known]:
        if (array := orthogonal_array(levels)) is not None:
            assert_orthogonal(array, levels)
    assert {levels: len(orthogonal_array(levels)) for levels in known} == known


@pytest.mark.parametrize(("rows", "levels"), [(6, 3), (12, 3), (10, 5), (12, 4), (36, 3), (16, 4)])
def test_difference_schemes(rows, levels):
    scheme, add = difference_scheme(rows, levels), addition(levels)
    assert scheme.shape == (rows, rows)
    for one, two in combinations(scheme.T, 2):
        assert set(np.bincount(add[one, add.argmin(axis=1)[two]])) == {rows // levels}


def counts(items, size, sets):
    """The distinct counts of items and of pairs, and the largest gap between positions."""
    found = bibd.item_sets(items, size, sets, np.random.default_rng(1))
    member = np.eye(items, dtype=int)[found]
    assert found.shape == (sets, size) and member.sum(axis=1).max() == 1
    together = member.sum(axis=1).T @ member.sum(axis=1)
    gap = np.ptp(member.sum(axis=0), axis=0).max()
    return set(np.diag(together)), set(together[np.triu_indices(items, 1)]), gap


def test_every_balanced_design_within_30_sets(shared):
    for case in json.loads(shared("reference", "design", "bibd.json").read_text())["designs"]:
        items, size, sets = case["items"], case["set_size"], case["sets"]
        assert bibd.exact_sizes(items, size)[:1] == [sets] * (sets <= 30)
        if sets <= 30:
            shown, pairs, gap = counts(items, size, sets)
            assert (shown, pairs) == ({case["item_appearances"]}, {case["pair_appearances"]})
            assert gap == (not case["position_balance_possible"])


@pytest.mark.slow
def test_every_size_that_is_offered_as_exact_is():
    for items in range(4, 31):
        for size in range(3, min(items, 11)):
            for sets in bibd.exact_sizes(items, size):
                assert len(counts(items, size, sets)[1]) == 1


@pytest.mark.parametrize(("items", "size"), [(8, 3), (12, 4), (14, 5), (24, 4), (60, 5)])
def test_other_sizes_are_nearly_balanced(items, size):
    shown, pairs, gap = counts(items, size, bibd.usual_sets(items, size))
    assert max(shown) - min(shown) <= 1 and min(shown) >= 3
    assert max(pairs) - min(pairs) == 1 and gap <= 1
