"""What a user adds to results: choices of display, names, scenarios, notes and a manuscript."""

from preflab.core.figure_edits import edit_key
from preflab.dirichlet import treatments
from preflab.dirichlet.effects import Treatment
from preflab.manuscript.checklists import CHECKLISTS, checklist_entry
from preflab.manuscript.editing import entry_for, with_added
from preflab.manuscript.proposal import proposed
from preflab.rasch.states import cards
from preflab.simulator import scenario
from preflab.study.run import Run
from tests.study.released.analyses import run_of

TYPED = {
    "latent-class-logit": {
        "name:2:1": "Efficacy first",
        "range:cost": "20 to 50",
        "amounts:nausea": "0; 1; 3",
    },
    "thresholds": {"levels": "5; 10"},
    "weights-sample-size": {"distance": "0.08"},
    "sample-characteristics": {"group Community": "Primary care"},
}


def with_own_choices(study):
    for run in study.all(Run):
        study = _with_last_options(study, run)
    for analysis, typed in TYPED.items():
        study = study.put(_viewed(run_of(study, analysis), typed))
    for analysis, choices in {
        "latent-class-logit": _scenarios,
        "conditional-logit": _figure_edits,
        "dirichlet": _treatments,
        "health-states": _cards,
    }.items():
        run = run_of(study, analysis)
        study = study.put(_viewed(run, choices(run)))
    return study.put(run_of(study, "latent-class-logit").replace(comment="Main model."))


def _viewed(run, choices):
    return run.replace(view=run.view.changed(choices))


def _with_last_options(study, run):
    """One at a time, since a choice changes what else is offered. None may outdate a result."""
    tried = set()
    while left := [s for s in run.result().switches if s.options and s.key not in tried]:
        tried.add(left[0].key)
        changed = _viewed(run, {left[0].key: list(left[0].options)[-1]})
        if not study.put(changed).freshness.stale:
            run = changed
    return study.put(run)


def _scenarios(run):
    first = scenario.first_simulation(run.fit.sample.coding).scenario
    both = (first.replace(name="Launch"), first.replace(name="No way out", opt_out=False))
    return {scenario.VIEW_KEY: scenario.Simulation(scenarios=both, vary="cost").model_dump_json()}


def _figure_edits(run):
    figure = next(figure for figure in run.result().figures if figure.key == "importance")
    series = figure.series[0].name
    edits = {"title": "What matters", "x": "Across", "y": "Down", f"colour:{series}": "#AA3377"}
    other = next(own for own in run.result().figures if own.key != figure.key)
    hidden = {edit_key(other, f"hide:{other.series[-1].name}"): "yes"}
    return {edit_key(figure, part): text for part, text in edits.items()} | hidden


def _treatments(_run):
    first = Treatment(
        name="Drug A",
        values={"survival": 80, "moderate": 60, "severe": 50},
        intervals={"survival": (74, 85)},
    )
    second = Treatment(
        name="Drug B", values={"survival": 65, "moderate": 55}, events={"severe": (45, 150)}
    )
    return treatments.view_changes([first, second])


def _cards(run):
    deck = cards.Deck(run.fit, run.view)
    (first, *_, last), dimension = deck.states, deck.dimensions[0]
    return {
        f"{first.key} name": "Mild",
        first.level_key(dimension): "1",
        f"{last.key} use": "no",
        f"{last.key} reason": "Too few people",
        cards.wording_key(dimension): "Getting about",
        cards.sentence_key(dimension, 1): "You need a little help.",
    }


def with_manuscript(study):
    run = run_of(study, "latent-class-logit")
    result = run.result()
    uptake = entry_for([run.id], result, result.table("uptake"), run.view)
    paper = with_added(proposed(study), [uptake, checklist_entry(next(iter(CHECKLISTS)))])
    entries = [
        entry.replace(caption="Uptake at launch") if entry.key == uptake.key else entry
        for entry in paper.entries
    ]
    return study.put(paper.replace(title="A study of everything", entries=entries))
