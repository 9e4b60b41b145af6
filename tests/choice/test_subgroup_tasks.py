"""Groups that saw different tasks, and classes that follow no attribute."""

import numpy as np
import pytest
from scipy import stats

from preflab.choice.logit.likelihood import Choices
from preflab.choice.logit.subgroup_tasks import on_shared_tasks
from preflab.core.dataset import Column, Dataset
from tests.choice.varying_studies import MEANS, ROLES, answers, two_groups
from tests.support import column, run_analysis, warnings_of

PEOPLE, TASKS = 300, 8
GROUP_N = np.arange(PEOPLE) % 2
NAMES = ["x0", "x1", "x2", "x3"]


def compared(block_n, beta_nk, seed=0, ranked=False):
    random = np.random.default_rng(seed)
    x_ntjk = random.integers(3, size=(block_n.max() + 1, TASKS, 3, 4))[block_n]
    utility_ntj = np.einsum("ntjk,nk->ntj", x_ntjk, beta_nk)
    rank_r = (-utility_ntj - random.gumbel(size=utility_ntj.shape)).argsort().argsort().ravel() + 1
    person, task, _ = np.indices(utility_ntj.shape).reshape(3, -1)
    answer = {"rank": rank_r} if ranked else {"chosen": rank_r == 1}
    columns = {"id": person, "task": task, "group": GROUP_N[person], **answer}
    data = Dataset.of(columns | dict(zip(NAMES, x_ntjk.reshape(-1, 4).T, strict=True)))
    roles = {"respondent": "id", "task": "task", "numeric": NAMES} | {key: key for key in answer}
    return run_analysis("subgroup-logit", data, **roles, subgroup="group").result()


def two_tastes(class_n):
    return np.array([[1.5, -0.2, 0.8, 0], [0, -1.5, -0.5, 1]])[class_n]


def one_population(seed):
    return two_tastes(np.random.default_rng([seed, 1]).integers(2, size=PEOPLE))


def mostly_own_block(seed, crossing=0.2):
    return GROUP_N ^ (np.random.default_rng([seed, 2]).random(PEOPLE) < crossing)


def test_groups_with_no_task_in_common_are_given_no_test():
    result = compared(GROUP_N, one_population(0))
    assert result.verdict.level == "caution" and "cannot show" in result.verdict.text
    assert column(result, "subgroup_tests", "statistic")[0] > stats.chi2.isf(0.001, 4)
    for key in ("p", "adjusted_p"):
        assert np.isnan(np.array(column(result, "subgroup_tests", key), dtype=float)).all()
    assert "equal_p" not in [field.key for field in result.table("tests").fields]
    assert "did not test" in result.methods and "Swait" not in " ".join(result.references)


def test_unevenly_dealt_blocks_are_compared_task_by_task():
    alike = [compared(mostly_own_block(seed), one_population(seed), seed) for seed in range(8)]
    assert sum("chose differently" in result.verdict.text for result in alike) <= 1
    assert all("Mantel–Haenszel" in result.methods for result in alike)
    unlike = compared(mostly_own_block(0), two_tastes(GROUP_N) / 3)
    assert "chose differently in the same tasks" in unlike.verdict.text


def test_one_answer_each_to_matched_pairs_is_mcnemars_test():
    first_n, second_n = np.random.default_rng(0).random((2, 60)) < [[0.6], [0.4]]
    chosen_t = np.column_stack([first_n, second_n]).ravel().astype(int)
    person_t = np.arange(120)
    choices = Choices(
        np.ones((60, 1, 1)), np.ones((60, 1), bool), person_t, person_t // 2, chosen_t
    )
    found = on_shared_tasks(choices, person_t % 2, np.ones(120))
    only_first, only_second = (first_n & ~second_n).sum(), (second_n & ~first_n).sum()
    expected = (only_first - only_second) ** 2 / (only_first + only_second)
    assert (found.statistic, found.df) == (pytest.approx(expected), 1)


@pytest.mark.parametrize("ranked", [False, True])
@pytest.mark.parametrize("blocks", ["one", "balanced", "dealt at random", "each their own"])
def test_groups_with_like_tasks_keep_their_verdict(blocks, ranked):
    block_n = {
        "one": np.zeros(PEOPLE, dtype=int),
        "balanced": np.arange(PEOPLE) // 2 % 2,
        "dealt at random": np.random.default_rng(5).integers(4, size=PEOPLE),
        "each their own": np.arange(PEOPLE),
    }[blocks]
    verdict = compared(block_n, two_tastes(GROUP_N) / 2, ranked=ranked).verdict
    assert verdict.level == "good" and "differ in their preferences" in verdict.text


def test_own_tasks_from_other_ranges_are_different_tasks():
    data = two_groups(1)
    wider = Column.of("cost", data.numbers("cost") * (1 + data.numbers("arm")))
    assert run_analysis(
        "subgroup-logit", data.with_column(wider), **ROLES, subgroup="arm"
    ).fit.tasks_differ


def test_tables_and_methods_name_the_question_that_made_the_groups():
    data = two_groups(1)
    said = Column.of("arm", np.where(data.numbers("arm"), "Yes", "No")).replace(label="Any pain?")
    result = run_analysis(
        "subgroup-logit", data.with_column(said), **ROLES, subgroup="arm"
    ).result()
    for key in ("subgroups", "importance", "weights_by_class", "tests", "trade_offs"):
        assert result.table(key).title.endswith(", by 'Any pain?'")
    assert "defined by 'Any pain?'. " in result.methods


def with_a_second_class(beta_k):
    beta_nk = np.tile(2 * MEANS, (300, 1))
    beta_nk[:60] = beta_k
    return answers(beta_nk, 3, 12)


def two_classes(data):
    return run_analysis("latent-class-logit", data, **ROLES, classes=[2], starts=10).result()


def test_people_who_answer_at_random_are_not_a_class_with_preferences():
    result = two_classes(with_a_second_class(0))
    assert result.verdict.level == "caution" and list(result.class_remarks) == ["Class 2"]
    assert "Class 2 shows no clear preferences" in warnings_of(result)
    assert "response-quality" in result.follow_up
    assert "Class 2 cannot be told from noise" in result.table("importance").note


def test_a_class_that_cares_mildly_for_one_attribute_has_preferences():
    result = two_classes(with_a_second_class([0, -0.12, 0, 0]))
    assert result.verdict.level == "good" and not result.class_remarks


def with_random_effects(data):
    return run_analysis("random-effects-logit", data, **ROLES, classes=[2], starts=6).result()


def test_random_answers_are_also_noticed_among_random_effects_classes():
    assert "Class 2 shows no clear preferences" in warnings_of(
        with_random_effects(with_a_second_class(0))
    )


def test_strong_tastes_that_average_zero_are_preferences():
    own_n1 = np.tile([[1.0], [-1.0]], (30, 1)) * np.random.default_rng(0).normal(size=(60, 1))
    result = with_random_effects(with_a_second_class(2 * own_n1 * np.abs(MEANS)))
    assert "no clear preferences" not in warnings_of(result)
