from itertools import product

import numpy as np
import pytest
from scipy.stats.contingency import association, crosstab

from preflab.core.problem import InputError
from preflab.design.build import build
from preflab.design.diagnostics import Diagnostics, filter_tables
from preflab.design.information import levels_of
from preflab.design.plan import Plan
from preflab.design.verify import flaws, refuse_if_unsound, verify
from tests.design.cases import MIXED, MYELOMA, attribute, built, draft, never


def test_tervonens_procedure():
    plan = Plan(method="orthogonal", keep=16)
    result = build(draft(*MYELOMA), plan)
    assert len(result.design.tasks) == 16 and not flaws(result.design, plan)
    cost, dropped = filter_tables(result.design, result.provenance)
    before, after = cost.records()
    assert (before["tasks"], before["imbalance"], before["correlation"]) == (25, 0, 0)
    assert after["d_error"] > before["d_error"] and after["imbalance"] > 0
    assert dropped.size == 9
    assert all("dominates" in r["reason"] or "identical" in r["reason"] for r in dropped.records())


def test_flagged_tasks_stay_and_do_not_bar_export():
    design, plan = built(draft(*MYELOMA), method="orthogonal", drop_flawed=False)
    assert len(design.tasks) == 25 and flaws(design, plan)
    assert verify(design, plan)[0].status == "caution"


@pytest.mark.parametrize("pairing", ["rotation", "mix-and-match"])
def test_each_alternative_is_the_whole_array(pairing):
    three = draft(*(attribute(n, 3) for n in "abcd"), count=3)
    design, plan = built(three, method="orthogonal", pairing=pairing, drop_flawed=False)
    levels_tja = levels_of(design)
    assert len(levels_tja) == 9 and Diagnostics(design, plan).largest_correlation == 0
    assert ((levels_tja[:, 1] - levels_tja[:, 0]) % 3 == 1).all() == (pairing == "rotation")


def test_full_factorial_shows_every_profile():
    design, _ = built(
        draft(*MIXED[:3]), method="orthogonal", array="full", pairing="rotation", drop_flawed=False
    )
    assert sorted(task.levels[0] for task in design.tasks) == [
        *product(range(3), range(3), range(2))
    ]


def test_no_small_array_is_said_and_a_nearly_orthogonal_one_serves():
    awkward = draft(*(attribute(n, size) for n, size in zip("abcd", (2, 3, 4, 5), strict=True)))
    with pytest.raises(InputError, match="nearly orthogonal array or an efficient design"):
        built(awkward, method="orthogonal")
    design, plan = built(awkward, method="orthogonal", array="nearly", tasks=30)
    found = Diagnostics(design, plan)
    # Thirty runs cannot fill a table of 4 by 5 evenly, and the best that they can do is 0.19.
    assert found.rank == 10 and found.largest_correlation < 0.2
    profiles = levels_of(design).reshape(-1, 4)
    assert found.correlation_aa[2, 3] == pytest.approx(association(crosstab(*profiles.T[2:])[1]))


def test_case_2_keeps_to_rules():
    design, plan = built(draft(*MIXED, kind="best-worst-2"), rules=[never(a="a1", b="b3")])
    assert not any(task.levels[0][:2] == (0, 2) for task in design.tasks)
    refuse_if_unsound(design, plan)


def test_a_confounded_design_fails_and_names_the_effects():
    design, plan = built(draft(*MIXED))
    tied = [
        task.replace(levels=[(p[0], p[0], *p[2:]) for p in task.levels]) for task in design.tasks
    ]
    design = design.replace(tasks=tied)
    assert np.isinf(Diagnostics(design, plan).d_error) and Diagnostics(design, plan).rank == 4
    with pytest.raises(InputError, match=r"'a \(a2\)', 'a \(a3\)', 'b \(b2\)' and 'b \(b3\)'\."):
        refuse_if_unsound(design, plan)


def test_a_block_that_lacks_a_level_is_reported():
    design, plan = built(draft(*MIXED), tasks=12)
    apart = [t.replace(block=1 + any(p[0] == 0 for p in t.levels)) for t in design.tasks]
    assert "block 1 lacks a (a1)" in verify(design.replace(tasks=apart), plan)[0].text
