"""What is proposed for tables with a row per task, or a row per person."""

import numpy as np
import pytest

from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.surveys.joining.reshape import ReshapeTasks
from preflab.surveys.joining.stack import StackTasks
from preflab.surveys.proposal import propose_step
from tests.surveys.fielding import cells
from tests.surveys.simulated import LEVELS, Choices

PLACES = ("Clinic", "Home visit", "Pharmacy")


def unaided(columns):
    data = Dataset.of(columns)
    proposal = propose_step(data)
    assert proposal.question is None
    return proposal.step.apply(data, None)


def question(columns):
    return propose_step(Dataset.of(columns)).question.cause


def renamed(columns, old, new):
    return {new if name == old else name: values for name, values in columns.items()}


@pytest.mark.parametrize(
    ("style", "names", "answers"),
    [
        ("{name}_{alt}", "ABC", None),
        ("{alt}_{name}", "ABC", ("Option A", "Option B", "Option C")),
        ("alt{alt}.{name}", "123", None),
        ("alt{alt}{name}", "123", None),
        ("{name}{alt}", "123", ("choice1", "choice2", "choice3")),
        ("{name}.{alt}", "123", tuple("ABC")),
        ("drug{alt}_{name}", "123", None),
        ("{name}_{alt}", ("clinic", "home_visit", "pharmacy"), PLACES),
        ("{alt} {name}", PLACES, PLACES),
    ],
)
def test_names_either_way_round(style, names, answers):
    study = Choices(options=3)
    study.check(unaided(study.wide(style, names, answers)))


@pytest.mark.parametrize(
    "style", ["a{alt}_x{k}", "x{k}_a{alt}", "x{k}_{alt}", "p{alt}_q{k}", "q{k}_p{alt}"]
)
@pytest.mark.parametrize(("options", "opt_out"), [(2, False), (2, True), (3, False)])
def test_two_numbers_in_a_name_are_told_apart_by_the_choices(style, options, opt_out):
    study = Choices(80, options=options, opt_out=opt_out)
    long = unaided(study.wide(style, "123"[:options], numbered=True))
    letter = "x" if "x" in style else "q"
    study.check(long, [f"{letter}{k}" for k in "123"], numbered=True)


def test_with_nothing_to_go_by_the_way_round_is_asked():
    columns = Choices(options=3, weight=0).wide("p{alt}_q{k}", "123", numbered=True)
    assert "p1, p2 and p3" in question(columns) and "q1, q2 and q3" in question(columns)


def test_an_opt_out_numbered_first_is_not_taken_for_the_last():
    study = Choices(opt_out=True)
    study.check(unaided(study.wide("{name}_{alt}", "AB")))
    assert "the last number or the first" in question(study.wide("{name}_{alt}", "AB", (2, 3, 1)))


def test_answers_are_found_by_their_values_with_no_respondent_or_task():
    study = Choices(tasks=1, people=90, options=3)
    columns = renamed(study.wide("{name}.{alt}", PLACES, PLACES), "choice", "place")
    del columns["id"], columns["task"], columns["wait.Clinic"]
    long = unaided(columns | {"attitude_risk": np.arange(90), "attitude_price": np.arange(90)})
    assert cells(long, "alternative")[:3] == list(PLACES)
    assert (long.numbers("chosen").reshape(-1, 3).argmax(axis=1) == study.pick_nt[:, 0]).all()
    assert long.column("wait").missing.tolist() == [True, False, False] * 90
    assert len(set(cells(long, "respondent"))) == 90


@pytest.mark.parametrize("missing", ["id", "task", "name of id"])
def test_people_are_recovered(missing):
    study = Choices()
    columns = study.wide("{name}{alt}", "12")
    columns.pop(missing, None)
    long = unaided(renamed(columns, "id", "Teilnehmer") if missing == "name of id" else columns)
    study.check(long)
    assert (long.numbers("respondent") == np.repeat(np.arange(40) + 1, 12)).all()


def test_questionnaire_items_add_no_alternatives():
    study = Choices(tasks=1, people=60)
    items = {f"{scale}{i}": np.arange(60) % 5 for scale in "qr" for i in range(1, 6)}
    long = unaided(study.wide("{name}{alt}", "12") | items | {"wave2": np.arange(60) % 2})
    study.check(long)
    assert {"q1", "wave2"} <= set(long.names)
    assert propose_step(Dataset.of({"id": np.arange(60), "arm": [*"AB"] * 30} | items)) is None


def test_a_long_table_with_dummy_columns_is_left_alone():
    dummies = {f"{name}{level}": [1, 0, 0, 1] for name in ("cost", "wait") for level in (1, 2)}
    assert propose_step(Dataset.of({"id": [1] * 4, "choice": [1, 0, 0, 1]} | dummies)) is None


@pytest.mark.parametrize("mark", ["choice", "BestAlternative", "was_picked"])
def test_a_mark_for_each_alternative(mark):
    study = Choices()
    columns = study.wide("{name}_{alt}", "AB")
    choice = columns.pop("choice")
    study.check(unaided(columns | {f"{mark}_A": choice == 1, f"{mark}_B": choice == 2}))


def test_many_numbered_attributes_in_a_row_per_task_are_not_a_persons_tasks():
    study, random = Choices(people=80, options=4), np.random.default_rng(0)
    extras = {
        f"{name}{j}": random.integers(0, 4, 480)
        for j in "1234"
        for name in ("CC", "GN", "NS", "NV")
    }
    study.check(unaided(study.wide("{name}{alt}", "1234") | extras))


def with_offers(style, offered_ntj, answers):
    study = Choices(options=3)
    study.pick_nt = np.where(offered_ntj, study.utility_ntj, -np.inf).argmax(axis=2)
    names = ("clinic", "home", "pharmacy")
    offers = {style.format(name): offered_ntj[:, :, j].ravel() for j, name in enumerate(names)}
    return study, study.wide("{name}_{alt}", names, answers) | offers


OFFERED = np.arange(3) != np.random.default_rng(2).integers(0, 5, (40, 6, 1))


@pytest.mark.parametrize("style", ["av_{}", "{}_AV", "avail.{}"])
@pytest.mark.parametrize("answers", [("clinic", "home", "pharmacy"), (3, 1, 2)])
def test_availability_becomes_one_column_and_reveals_the_codes(style, answers):
    study, columns = with_offers(style, OFFERED, answers)
    long = unaided(columns)
    study.check(long)
    assert (long.numbers("available") == OFFERED.ravel()).all()
    assert len(long.names) == 8


def test_codes_that_availability_leaves_open_are_asked():
    _, columns = with_offers("av_{}", OFFERED | [True, True, False], (3, 1, 2))
    assert "meant by '1' and '3'" in question(columns)


def test_a_recipe_that_does_not_mention_availability_still_carries_it():
    names = ("clinic", "home", "pharmacy")
    _, columns = with_offers("av_{}", OFFERED, names)
    costs = {"cost": tuple(f"cost_{name}" for name in names)}
    step = ReshapeTasks(respondent="id", answer="choice", alternatives=names, attributes=costs)
    assert (step.apply(Dataset.of(columns), None).numbers("available") == OFFERED.ravel()).all()


def test_an_attribute_called_availability_stays_an_attribute():
    columns = Choices(options=3).wide("{name}_{alt}", "ABC")
    long = unaided(
        columns | {f"availability_{a}": OFFERED[..., j].ravel() for j, a in enumerate("ABC")}
    )
    assert "availability" in long.names and "available" not in long.names


def by_person(study, style, answer="Q{t}", wording="{j}"):
    columns = {"ResponseId": [f"R_{n:03}" for n in range(study.people)]}
    for t in range(study.tasks):
        columns[answer.format(t=t + 1)] = [wording.format(j=j + 1) for j in study.pick_nt[:, t]]
        for j in range(study.options):
            for name in LEVELS:
                column = style.format(name=name, t=t + 1, j=j + 1, letter="ABC"[j])
                columns[column] = study.level(name)[:, t, j]
    return columns


@pytest.mark.parametrize(
    "style",
    [
        "{name}.{t}.{j}_CBCONJOINT",
        "{name}_t{t}_{letter}",
        "task{t}_alt{j}_{name}",
        "choice{t}_{name}{j}",
        "{name}_{j}_{t}",
    ],
)
@pytest.mark.parametrize(("tasks", "opt_out"), [(11, False), (3, False), (4, True)])
def test_a_row_per_person(style, tasks, opt_out):
    study = Choices(100, tasks, opt_out=opt_out)
    columns = by_person(study, style, wording="Candidate {j}")
    noise = {f"yes{t}": np.random.default_rng(t).integers(1, 3, 100) for t in range(tasks)}
    study.check(unaided(dict(sorted((columns | noise).items()))))


@pytest.mark.parametrize(
    ("level", "title"),
    [
        ("F-{t}-{j}-{row}", "F-{t}-{row}"),
        ("feature{row}.{t}.{j}_CBCONJOINT", "feature{row}.DISPLAY_NAME"),
    ],
)
def test_attributes_shown_in_another_order_to_each_person(level, title):
    study = Choices()
    order_ns = np.random.default_rng(3).permuted(np.tile(np.arange(3), (40, 1)), axis=1)
    shown_kntj = np.array([study.level(name).astype(str) for name in LEVELS])
    columns = {f"Q2.{3 * t + 4}": study.pick_nt[:, t] + 1 for t in range(6)}
    for t, j, row in np.ndindex(6, 2, 3):
        place = {"t": t + 1, "j": j + 1, "row": row + 1}
        columns[title.format(**place)] = np.array(list(LEVELS))[order_ns[:, row]]
        columns[level.format(**place)] = shown_kntj[order_ns[:, row], np.arange(40), t, j]
    long = unaided(columns)
    study.check(long)
    assert [long.column(name).kind for name in LEVELS] == ["numeric", "numeric", "categorical"]
    columns[title.format(t=1, row=1)] = columns[title.format(t=1, row=2)]
    with pytest.raises(InputError, match="twice"):
        StackTasks(answers=list(columns)[:6]).apply(Dataset.of(columns), None)


def test_two_tasks_of_two_options_go_by_the_words_in_the_names():
    study = Choices(100, 2)
    study.check(unaided(by_person(study, "{name}_t{t}_{letter}")))


def test_answers_that_the_levels_do_not_explain_are_asked_about():
    columns = by_person(Choices(100, weight=0), "{name}.{t}.{j}_CBCONJOINT")
    assert "no better than chance" in question(columns)


def test_a_questionnaires_grids_are_not_tasks():
    random = np.random.default_rng(4)
    names = [
        f"{scale}_{visit}_{item}"
        for scale in ("pain", "mood", "sleep", "work")
        for visit in "123"
        for item in "12"
    ]
    columns = {name: random.integers(1, 3, 30) for name in (*names, "q1", "q2", "q3")}
    assert propose_step(Dataset.of(columns)) is None


def test_people_with_no_answer_and_answers_with_no_levels_are_counted():
    columns = by_person(Choices(5, 2), "{name}.{t}.{j}_CBCONJOINT")
    columns["Q1"][0] = columns["Q2"][0] = columns["Q2"][1] = ""
    data = Dataset.of(columns)
    for column in data.columns:
        if ".1." in column.name:
            blank = -1 if column.texts else np.nan
            data = data.with_column(
                column.replace(cells=np.where(data.rows == 6, blank, column.cells))
            )
    long = StackTasks(answers=("Q1", "Q2")).apply(data, None)
    assert long.size == 2 * 7
    assert long.column("chosen").missing.sum() == 2
    assert [removal.data.size for removal in long.removed] == [1]
    assert "1 answer" in long.notes[-1].text


def test_labels_units_and_numbers_behind_labels_survive():
    details = {"texts": ("£250", "£1,500"), "label": "Cost", "unit": "£"}
    first = Column.of("cost_A", ["£1,500", "£250"], **details).replace(values=(250, 1500))
    second = Column.of("cost_B", ["£250", "£1,500"], **details).replace(values=(250, 1500))
    long = unaided([first, second, Column.of("choice", [*"AB"])])
    assert long.numbers("cost").tolist() == [1500, 250, 250, 1500]
    assert (long.column("cost").label, long.column("cost").unit) == ("Cost", "£")


def test_several_questionnaires_are_no_tasks():
    random = np.random.default_rng(1)
    trait = random.normal(size=300)
    columns = {
        f"{stem}{item}": 1 + np.digitize(trait + 0.5 * random.normal(size=300), [-1, -0.3, 0.3, 1])
        for stem, items in (("joy", range(1, 9)), ("fear", range(1, 9)), ("N", (12, 24, 36)))
        for item in items
    }
    assert propose_step(Dataset.of({"id": np.arange(300), **columns})) is None


def test_rated_profiles_with_dummy_columns_are_no_tasks():
    random = np.random.default_rng(0)
    names = ("tube_1", "cap_1", "material_1", "color_1", "color_2")
    columns = {name: random.integers(0, 2, 200) for name in names}
    assert (
        propose_step(Dataset.of(columns | {"rating": random.choice([3, 4, 5, 9, 10], 200)})) is None
    )


def test_an_attribute_that_is_named_with_another_separator_is_kept():
    study = Choices()
    columns = study.wide("{name}{alt}", "AB")
    study.check(unaided(renamed(renamed(columns, "costA", "cost_A"), "costB", "cost_B")))


def test_dummies_that_describe_people_are_no_alternatives():
    study = Choices()
    columns = study.wide("{name}_{alt}", "AB")
    pick = columns.pop("choice")
    columns |= {"choice_A": 1 * (pick == 1), "choice_B": 1 * (pick == 2)}
    for k, mode in enumerate(("bus", "car", "tram", "bike", "taxi", "train")):
        for j, often in enumerate(("never", "sometimes", "often")):
            columns[f"{mode}_{often}"] = 1 * ((columns["id"] // (k + 1)) % 3 == j)
    study.check(unaided(columns))


def test_options_numbered_from_zero_with_dummies_that_never_change():
    study = Choices(options=3)
    columns = study.wide("{name}_{alt}", "012", answers=[0, 1, 2])
    columns = {name: v for name, v in columns.items() if not name.startswith(("wait", "route"))}
    for brand, own in (("north", 1), ("south", 2)):
        columns |= {f"{brand}_{j}": np.full(240, int(j == own)) for j in range(3)}
    long = unaided(columns | {"altID": np.zeros(240)})
    assert (long.numbers("chosen").reshape(-1, 3).argmax(axis=1) == study.pick_nt.ravel()).all()
    assert (long.numbers("north") == np.tile([0, 1, 0], 240)).all()


def test_a_long_table_is_known_by_one_mark_in_each_group_of_rows():
    study, row = Choices(options=3), np.arange(720)
    columns = {"depvar": row % 3 == study.pick_nt.ravel()[row // 3], "idx": row // 3}
    for stem, name in (("inc", "cost"), ("modes", "wait")):
        columns[f"{stem}.room"] = study.level(name).ravel() * (row % 3 == 0)
        columns[f"{stem}.cooling"] = study.level(name).ravel() * (row % 3 == 1)
    assert propose_step(Dataset.of(columns)) is None
