import numpy as np

from preflab.core.dataset import Column, Dataset
from preflab.surveys.joining.stack_guess import guess_stack
from preflab.surveys.proposal import propose_step

PEOPLE, TASKS = 300, 6
WORDINGS = {"party": ("Left", "Right"), "job": ("Nurse", "Clerk"), "town": ("Near", "Far")}


def export(before=None, agreed=0):
    """With a column made by `before` ahead of each answer. All pick option 1 in task `agreed`."""
    random, columns, answers = np.random.default_rng(1), {"id": np.arange(PEOPLE) + 1}, []
    for task in range(1, TASKS + 1):
        level_ajn = random.integers(2, size=(3, 2, PEOPLE))
        for row, (name, levels) in enumerate(WORDINGS.items(), 1):
            columns[f"F-{task}-{row}"] = [name] * PEOPLE
            for option, level_n in enumerate(level_ajn[row - 1], 1):
                columns[f"F-{task}-{option}-{row}"] = np.array(levels)[level_n]
        if before:
            columns[f"Q2.{3 * task}"] = before(random)
        pick_n = (level_ajn.sum(axis=0) + random.gumbel(size=(2, PEOPLE))).argmax(axis=0)
        answers.append(f"Q2.{3 * task + 1}")
        columns[answers[-1]] = 1 + pick_n * (task != agreed)
    return Dataset.of([Column.of(*pair) for pair in columns.items()]), tuple(answers)


def test_the_mark_that_a_page_was_shown_is_no_answer():
    data, answers = export(lambda _: np.ones(PEOPLE))
    guess = guess_stack(data)
    assert (guess.step.answers, guess.doubt) == (answers, None)


def test_a_run_that_is_right_for_one_task_only_is_asked_about():
    data, _ = export(lambda random: random.integers(1, 3, PEOPLE))
    guess = guess_stack(data)
    assert guess.doubt
    assert not guess.paired


def test_a_task_on_which_all_agree_keeps_its_answer():
    data, answers = export(agreed=3)
    guess = guess_stack(data)
    assert (guess.step.answers, guess.doubt) == (answers, None)


def test_where_a_person_lives_is_not_the_answer_to_a_task():
    random = np.random.default_rng(2)
    columns = {"id": np.arange(600) + 1, "res": random.choice(["flat", "house", "other"], 600)}
    columns |= {f"q{task}": random.integers(1, 4, 600) for task in range(1, 7)}
    columns |= {f"page{task}": random.integers(5, 90, 600) for task in range(1, 7)}
    found = propose_step(Dataset.of([Column.of(*pair) for pair in columns.items()]))
    assert found is None or found.shape == "answers"
