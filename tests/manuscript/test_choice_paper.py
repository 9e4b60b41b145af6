"""What the manuscript of a choice study says of its sample, its scenarios and its trade-offs."""

from functools import cache

import numpy as np

from preflab.core.dataset import Column, Removal
from preflab.core.problem import info
from preflab.data.reading.screening.platform_records import (
    DID_NOT_FINISH,
    PREVIEWS,
    UNFINISHED_IMPORTED,
)
from preflab.data.sample_account import Account
from preflab.manuscript import flow_diagram
from preflab.manuscript.draft import Draft
from preflab.manuscript.proposal import proposed
from preflab.simulator.scenario import VIEW_KEY, first_simulation
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run
from tests.choice.varying_studies import ROLES, two_groups
from tests.manuscript.studies import with_run


@cache
def fielded():
    """4 previews, 6 who did not finish and 110 who did, each with one repeated task."""
    data = two_groups(1, 120)
    who_r = data.numbers("id")
    for name, values in {
        "task_role": np.where(data.numbers("task") == 9, "repeat", "main"),
        "Finished": np.where(who_r < 10, "False", "True"),
        "Progress": np.where(who_r < 10, 50, 100),
        "ResponseId": who_r,
    }.items():
        data = data.with_column(Column.of(name, values))
    removed = (
        Removal(reason=PREVIEWS, data=data.take(who_r < 4)),
        Removal(reason="Did not finish", data=data.take((who_r >= 4) & (who_r < 10))),
    )
    notes = (info(f"6 records are {UNFINISHED_IMPORTED}"),)
    data = data.take(who_r >= 10).replace(removed=removed, notes=notes)
    study, sources = Study().put(DataItem(id="d", name="Answers", source=data)), {"data": "d"}
    roles = ROLES | {"task_role": "task_role"}
    study = with_run(study, "logit", "Conditional logit", "conditional-logit", sources, **roles)
    return with_run(study, "arms", "Arms", "subgroup-logit", sources, **roles, subgroup="arm")


def paper_of(study, manuscript=None):
    paper = Draft.of(study, manuscript or proposed(study)).paper()
    return " ".join(p.text for p in paper.main.methods), {
        e.item.key: e.item for e in paper.main.exhibits
    }


def test_the_sample_is_told_once_without_previews_and_with_its_check_tasks():
    text, _ = paper_of(fielded())
    assert (
        "Of 116 respondents, 6 were left out beforehand (Did not finish, 6), as well as 4" in text
    )
    assert text.count("left unfinished by 6") == text.count("(110 repeated tasks)") == 1
    result = fielded().get("logit", Run).result()
    assert not any("imported with the rest" in note.text for note in result.notes)
    assert [step.unit for step in flow_diagram.flow_steps(result)[:3]] == [
        "record",
        "record",
        "respondent",
    ]
    kept = Account(notes=fielded().data("d").notes, unfinished_kept=6).added_to(result)
    assert "imported with the rest" in kept.notes[-1].text


def test_uptake_is_in_the_methods_just_when_it_is_in_the_tables():
    run = fielded().get("logit", Run)
    scenario = first_simulation(run.fit.sample.coding).model_dump_json()
    study = fielded().put(run.replace(view=run.view.changed({VIEW_KEY: scenario})))
    text, items = paper_of(study)
    assert "Uptake was" in text and {"scenarios", "uptake"} <= items.keys()
    text, items = paper_of(study, proposed(fielded()))
    assert "Uptake was" not in text and "uptake" not in items


def test_measures_that_run_in_opposite_directions_leave_no_empty_cells():
    data = two_groups(1, 120)
    route_r = np.array(["Tablet", "Pen", "Drip"])[data.categories("route")[0]]
    data = data.with_column(Column.of("route", route_r, texts=["Drip", "Pen", "Tablet"]))
    study = Study().put(DataItem(id="d", name="Answers", source=data))
    study = with_run(study, "logit", "Logit", "conditional-logit", {"data": "d"}, **ROLES)
    table = paper_of(study)[1]["trade_offs"]
    assert len({row["measure"] for row in table.records()}) == 2
    assert all(row["estimate"] is not None for row in table.records())


def test_drop_outs_whom_the_exclusions_count_are_not_stated_again():
    item = fielded().items["d"]
    previews, unfinished = item.source.removed
    removed = (previews, unfinished.replace(reason=DID_NOT_FINISH))
    study = Study().put(item.replace(source=item.source.replace(removed=removed)))
    spec = fielded().items["logit"].spec.model_dump()
    text, _ = paper_of(
        with_run(study, "logit", "Logit", "conditional-logit", {"data": "d"}, **spec)
    )
    assert "(Did not finish the survey, 6)" in text and "left unfinished" not in text
