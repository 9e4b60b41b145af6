"""Small data sets that between them take every step which fieldwork does not."""

from preflab.core.dataset import Dataset
from preflab.data.steps import registry as steps
from preflab.data.steps.filling import FillRows
from preflab.data.steps.spreading import SpreadAnswers
from preflab.mapping.example import simulated_patients
from preflab.study.added_columns import added_values
from preflab.study.items import DataItem
from preflab.study.result_data import FromResult
from preflab.surveys import steps as survey
from preflab.surveys.task_cards import cards
from tests.study.released.analyses import run_of

IDS = [1, 2, 3, 4]


def with_every_step(study):
    for name, (columns, *own) in _layouts(study).items():
        source = {"source": Dataset.of(columns)} if columns else {}
        study = study.put(DataItem(id=name, name=name.capitalize(), steps=tuple(own), **source))
    return _with_added_columns(_with_patients(study))


def _layouts(study):
    """By name, a table and the steps that it takes."""
    design = study.items["design"].design
    blocks = list(cards(design).values())
    asked = {
        card.name: [pick if n % len(blocks) == b else None for n, pick in enumerate((1, 2, 2, 1))]
        for b, block in enumerate(blocks)
        for card in block
    }
    shown = {f"Q{t}_cost_{a}": [t + a, 5, 2 * a, t] for t in (1, 2, 3) for a in (1, 2)}
    stacked = {"cost": tuple(tuple(f"Q{t}_cost_{a}" for a in (1, 2)) for t in (1, 2, 3))}
    marks = {"Q1_1": [None, 1, 1, 2], "Q1_2": [1, None, 2, None], "Q1_3": [2, 2, None, 1]}
    return {
        "people": ({"id": IDS, "region": ["North", "South"] * 2},),
        "more people": (
            {"id": [5, 6], "region": ["East", "North"]},
            survey.AppendRows(source="people"),
        ),
        "export": (
            {"id": IDS, **asked},
            survey.JoinDesign(design="design"),
            survey.MergePeople(source="people", key="respondent", source_key="id"),
        ),
        "wide": (
            {"id": IDS, "cost_A": [4, 4, 1, 1], "cost_B": [2, 3, 2, 5], "choice": [2, 2, 1, 1]},
            survey.ReshapeTasks(
                respondent="id",
                answer="choice",
                alternatives=("A", "B"),
                attributes={"cost": ("cost_A", "cost_B")},
            ),
        ),
        "wider": (
            {"id": IDS, **shown, **{f"Q{t}": [1, 2, 2, 1] for t in (1, 2, 3)}},
            survey.StackTasks(answers=("Q1", "Q2", "Q3"), attributes=stacked),
        ),
        "long": (
            {"id": [1] * 4, "task": [1, 1, 2, 2], "alt": [1, 2, 1, 2], "pick": [1, 1, 2, 2]},
            survey.MarkChosen(respondent="id", task="task", alternative="alt", answer="pick"),
        ),
        "sets": (
            {"id": IDS, **marks, "Q1_DO": ["2|3|1", "1|2|3", "1|3|2", "3|1|2"]},
            survey.BestWorstSets(best="1", worst="2"),
        ),
        "items": (
            {"id": [1] * 4, "sleep": [1, 0, -1, 0], "pain": [0, 1, 0, -1]},
            survey.ItemsFromColumns(columns=("sleep", "pain")),
        ),
        "profiles": ({"cost": [10, 20, 30], "route": ["Pill", "Drip", "Pill"]},),
        "ratings": (
            {"id": IDS, "r1": [7, 5, 6, 9], "r2": [3, 4, 1, 2], "r3": [5, 5, 2, 6]},
            survey.StackRatings(columns=("r1", "r2", "r3"), profiles="profiles", key=""),
        ),
        "answer rows": (
            {"id": [1, 1, 2, 2], "item": ["sleep", "pain"] * 2, "answer": [1, 2, 3, 1]},
            SpreadAnswers(by=("id",), item="item", answer="answer"),
        ),
        "two versions": (
            {"id": IDS, "walk_a": [1, 2, None, None], "walk_b": [None, None, 2, 1]},
            steps.JoinVersions(items={"walk": ("walk_a", "walk_b")}),
        ),
        "first rows": (
            {"id": [1, 1, 2, 2], "age": [30, None, 40, None]},
            FillRows(respondent="id", columns=("age",)),
        ),
        "branch": ({}, steps.StartFrom(input="people")),
        "rehearsal": (
            {},
            FromResult(input=run_of(study, "simulated-valuations").id, name="values"),
        ),
    }


def _with_patients(study):
    more = {"item1": [1, 2, 99, 4] * 10, "item2": [5, 3, 2, 1, 4] * 8, "site": ["a", "b"] * 20}
    columns = (*simulated_patients(40, seed=1).columns, *Dataset.of(more).columns)
    own = (
        steps.MissingCodes(codes={"item1": ("99",)}),
        steps.SetVariable(column="age", label="Age", unit="years"),
        steps.RenameColumn(column="site", name="clinic"),
        steps.DropColumns(columns=("mood_score",)),
        steps.Recode(column="clinic", changes={"a": "Leeds", "b": "York"}),
        steps.Bin(column="age", into="age_group", cuts=(60,)),
        steps.ReverseScore(columns=("item2",), least=1, most=5),
        steps.ScoreScale(into="total", items=("item1", "item2_r")),
        steps.Compute(into="half", formula="total / 2"),
        steps.FilterRows(keep="age > 40", reason="Too young"),
        steps.ExcludeValues(column="patient", values=("7",), reason="Withdrew"),
        steps.Subsample(size=25, into="drawn"),
    )
    item = DataItem(id="patients", name="Patients", source=Dataset.of(columns), steps=own)
    data = study.put(item).data(item.id)
    by_hand = (steps.EditCells.of(data, {(2, "pain_score"): "61"}), steps.DeleteRows.of(data, [5]))
    return study.put(item.replace(steps=(*own, *by_hand)))


def _with_added_columns(study):
    run = run_of(study, "apply-mapping")
    item = study.items[run.sources["data"]]
    step = added_values(study, run, run.result().table("predictions"))
    return study.put(item.replace(steps=(*item.steps, step)))
