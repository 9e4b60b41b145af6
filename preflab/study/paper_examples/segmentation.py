"""Zhou (2017): classes of choices, with and without random effects, and of best-worst answers."""

from typing import Any

import numpy as np

from preflab import catalog
from preflab.bestworst import example as best_worst
from preflab.choice.data.guess import guess_random
from preflab.choice.example import EXAMPLE_ROLES, simulated_answers, two_varied_classes
from preflab.core.dataset import Column, Dataset
from preflab.core.design import Attribute
from preflab.core.progress import Progress
from preflab.design.information import tasks_of
from preflab.design.plan import DesignProvenance
from preflab.design.templates import blank, headings
from preflab.study.document import Study
from preflab.study.items import DataItem, DesignItem, new_id
from preflab.study.running import Request
from preflab.surveys.joining.step import JoinDesign
from preflab.surveys.task_cards import card

_CHOICES = EXAMPLE_ROLES | {"compare_mixed": False, "starts": 20}
_PICKS = best_worst.ROLES | {"covariates": ("age", "low_income"), "classes": (1, 2, 3, 4)}
_RANDOM = guess_random(_CHOICES) | {"covariates": ("age", "uses_insulin"), "starts": 6}

# The name of each run, its analysis, what it is run on, and its settings.
_RUNS: tuple[tuple[str, str, dict[str, str], dict[str, Any]], ...] = (
    (
        "Sample of the choice survey",
        "sample-characteristics",
        {"data": "choices"},
        {"respondent": "respondent", "numeric": ("age",), "categorical": ("uses_insulin",)},
    ),
    ("Mixed logit", "mixed-logit", {"data": "choices"}, guess_random(EXAMPLE_ROLES)),
    ("Latent class logit", "latent-class-logit", {"data": "choices"}, _CHOICES),
    ("Scale-adjusted", "scale-adjusted-logit", {"data": "choices"}, _CHOICES | {"classes": (4,)}),
    ("Random effects", "random-effects-logit", {"data": "choices"}, _RANDOM | {"classes": (2,)}),
    (
        "Scale-adjusted against random-effects classes",
        "compare-segmentations",
        {"first": "Scale-adjusted", "second": "Random effects"},
        {"first_name": "Scale-adjusted", "second_name": "Random effects"},
    ),
    (
        "Sample of the best-worst survey",
        "sample-characteristics",
        {"data": "picks"},
        {"respondent": "respondent", "numeric": ("age",), "categorical": ("low_income",)},
    ),
    (
        "Best-worst logit",
        "best-worst",
        {"data": "picks"},
        best_worst.ROLES | {"classes": (1, 2, 3, 4, 5), "starts": 20},
    ),
    *(
        (f"Classes of {name}", "best-worst-classes", {"data": "picks"}, _PICKS | settings)
        for name, settings in {
            "best picks": {"indicators": "best"},
            "worst picks": {"indicators": "worst"},
            "scores": {"indicators": "scores"},
        }.items()
    ),
    *(
        (
            f"Scores against {name}",
            "compare-segmentations",
            {"first": "Classes of scores", "second": f"Classes of {name}"},
            {"first_name": "Scores", "second_name": name.capitalize()},
        )
        for name in ("best picks", "worst picks")
    ),
)


def _item_sets() -> DesignItem:
    sets, shown = best_worst.SETS.shape
    design = blank("best-worst-1", (Attribute(name="Item", levels=best_worst.ITEMS),)).replace(
        title="What helps to manage diabetes",
        question="Which of these would help you most to manage your diabetes, and which least?",
        alternatives=headings("best-worst-1", shown),
        tasks=tasks_of(best_worst.SETS[..., None]),
    )
    method = (
        f"The {len(best_worst.ITEMS)} items were shown in a balanced incomplete block design of "
        f"{sets} sets of {shown}."
    )
    return DesignItem(
        id=new_id(),
        name=design.title,
        design=design,
        provenance=DesignProvenance(method=method),
        locked=True,
    )


def _picks(item_sets: DesignItem, people: int = 550) -> DataItem:
    """A row for each person, as a survey platform gives them, joined to the design."""
    answers, design = best_worst.simulated_best_worst(people), item_sets.design
    codes_r, columns = answers.column("item").cells + 1, []
    for task in range(len(design.tasks)):
        for question, end in zip(card(design, task).questions, ("best", "worst"), strict=True):
            picked_r = (answers.numbers("task") == task + 1) & (answers.numbers(end) == 1)
            columns.append(Column.of(question.name, codes_r[picked_r]))
    firsts = answers.take(np.arange(people) * best_worst.SETS.size)
    about = firsts.select(("respondent", "age", "low_income")).columns
    return DataItem(
        id=new_id(),
        name=best_worst.TITLE,
        source=Dataset.of([*about, *columns]),
        steps=(JoinDesign(design=item_sets.id),),
    )


def study(progress: Progress) -> Study:
    choices = DataItem(
        id=new_id(),
        name="Diabetes treatment choices (simulated)",
        source=simulated_answers(weights=two_varied_classes),
    )
    picks = _picks(item_sets := _item_sets())
    built = Study().put(choices).put(item_sets).put(picks)
    ids = {"choices": choices.id, "picks": picks.id}
    for place, (name, analysis, inputs, settings) in enumerate(_RUNS):
        sources = {slot: ids[source] for slot, source in inputs.items()}
        spec = catalog.analysis(analysis).spec_type.parse(settings)
        part = progress.part(place / len(_RUNS), (place + 1) / len(_RUNS), name)
        run = Request.of(built, analysis, sources, spec).run(part).replace(name=name)
        built, ids[name] = built.put(run), run.id
    return built
