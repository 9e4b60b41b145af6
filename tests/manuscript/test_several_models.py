"""What a manuscript and a comparison say when a study holds related choice models."""

from functools import cache

import numpy as np

from preflab.core.dataset import Column
from preflab.data.steps.registry import FilterRows, StartFrom
from preflab.manuscript.draft import Draft
from preflab.manuscript.editing import with_added
from preflab.manuscript.proposal import own_or_proposed, proposed
from preflab.study.comparison import compare
from preflab.study.document import Study
from preflab.study.items import DataItem, ManuscriptEntry
from preflab.study.run import Run
from preflab.study.term_labels import term_labels
from tests.choice.varying_studies import ROLES, answers, normal_weights
from tests.manuscript.studies import small_study, with_run
from tests.support import column


@cache
def with_bent_risk():
    data = answers(normal_weights(0, 2, 120), 2)
    risk = data.numbers("risk")
    data = data.with_column(Column.of("risk", np.where(risk == 5, 1, risk)))
    study, sources = Study().put(DataItem(id="d", name="Answers", source=data)), {"data": "d"}
    freed = ROLES | {"numeric": ["cost"], "categorical": ["route", "risk"]}
    study = with_run(study, "shape", "Check the shape", "check-shape", sources, **ROLES)
    study = with_run(study, "straight", "Straight", "conditional-logit", sources, **ROLES)
    return with_run(study, "freed", "Freed", "conditional-logit", sources, **freed)


def cautions(main):
    entries = (
        ManuscriptEntry(kind="table", sources=(main,), key="weights"),
        ManuscriptEntry(kind="table", sources=("shape",), key="shape", in_supplement=True),
    )
    manuscript = with_bent_risk().manuscript.replace(entries=entries)
    return " ".join(p.text for p in Draft.of(with_bent_risk(), manuscript).paper().cautions)


def test_a_refit_is_advised_only_until_the_main_model_is_that_refit():
    assert "does not fit risk. Refit" in cautions("straight")
    assert "Refit" not in cautions("freed")


def test_a_comparison_names_its_models_terms_and_units():
    study, sources, name = with_bent_risk(), {"data": "d"}, "Attribute non-attendance"
    study = with_run(study, "ana", name, "non-attendance", sources, **ROLES, starts=2)
    priced = {"space": "wtp", "random": {"risk": "normal"}}
    study = with_run(study, "wtp", "Priced", "mixed-logit", sources, **ROLES, **priced)
    runs = [study.get(key, Run) for key in ("ana", "wtp")]
    result = compare(runs, [run.result() for run in runs], [False, False])
    assert column(result, "fit", "model") == [name, "Priced"]
    assert [series.name for series in result.figures[0].series] == [name, "Priced"]
    headings = [(field.span, field.title) for field in result.table("estimates").shown[1::2]]
    assert headings == [(name, "Estimate"), ("Priced", "Willingness to pay, in cost")]
    labels = column(result, "estimates", "label")
    assert {"route (B)", "SD of risk"} <= set(labels)
    assert term_labels(["logit_attends.risk"], [runs[0].result()]) == [
        "Log odds of attending to risk"
    ]
    assert not any("_" in label for label in labels)


def test_the_supplement_tells_its_comparisons_and_their_models_apart():
    steps = (StartFrom(input="d"), FilterRows(keep=f"{ROLES['respondent']} > 20"))
    study = with_bent_risk().remove("shape").put(DataItem(id="few", name="Later", steps=steps))
    spec = study.items["freed"].spec.model_dump()
    study = with_run(study, "again", "Again", "conditional-logit", {"data": "few"}, **spec)
    part = Draft.of(study, proposed(study)).paper().supplement
    assert [p.heading for p in part.methods] == ["Model comparison", "Comparison of samples"]
    notes = {exhibit.item.title: exhibit.item.note for exhibit in part.exhibits}
    assert "was route, risk" in notes["Fit of the models"].partition("Straight:")[0]
    people = len(set(study.data("few").numbers(ROLES["respondent"])))
    sizes = notes["Relative importance side by side"]
    assert "120 respondents of 'Answers'" in sizes and f"{people} respondents of 'Later'" in sizes


def test_the_methods_describe_trade_offs_only_if_the_paper_shows_them():
    def described(key):
        entries = tuple(
            ManuscriptEntry(kind=kind, sources=("logit",), key=key) for kind in ("methods", "table")
        )
        paper = Draft.of(small_study(), small_study().manuscript.replace(entries=entries)).paper()
        return "that offset" in " ".join(passage.text for passage in paper.main.methods)

    assert described("trade_offs") and not described("weights")


def test_a_table_says_which_distribution_sets_two_mixed_logits_apart():
    study = with_bent_risk()
    for name, cost in (("A", "lognormal"), ("B", "normal")):
        random = {"cost": cost, "risk": "normal"}
        study = with_run(study, name, name, "mixed-logit", {"data": "d"}, **ROLES, random=random)
    entries = (ManuscriptEntry(kind="table", sources=("A", "B"), key="fit"),)
    note = Draft.of(study, study.manuscript.replace(entries=entries)).paper().exhibits[0].item.note
    assert "A: Mixed logit; 'Random coefficients' was cost: Log-normal" in note
    assert "B: Mixed logit; 'Random coefficients' was cost: Normal." in note and "risk" not in note


@cache
def pilot_then_main():
    study, steps = Study(), []
    for key, people, models in (("pilot", 30, 2), ("main", 120, 1)):
        data = answers(normal_weights(0, 2, people), 2)
        study = study.put(DataItem(id=key, name=key.title(), source=data))
        for n in range(models):
            name = f"{key}{n}"
            study = with_run(study, name, name, "conditional-logit", {"data": key}, **ROLES)
        steps.append(study)
    return steps


def reported(manuscript):
    return {key for e in manuscript.entries for key in e.sources if not e.in_supplement}


def test_a_pilot_never_leads_the_paper_however_often_it_was_fitted():
    assert reported(proposed(pilot_then_main()[1])) == {"main0"}


def test_a_table_added_during_the_pilot_does_not_fix_the_contents():
    study = pilot_then_main()[1]
    own = ManuscriptEntry(kind="table", sources=("pilot0",), key="weights", in_supplement=True)
    manuscript = own_or_proposed(
        study.put(with_added(study.manuscript.replace(unopened=True), [own]))
    )
    assert {e.sources for e in manuscript.entries if not e.in_supplement} == {("main0",)}
    assert own.replace(chosen=True) in manuscript.entries
    assert not Draft.of(study, manuscript).paper().alerts


def test_contents_proposed_from_the_pilot_say_that_the_study_has_moved_on():
    early, late = pilot_then_main()
    assert not Draft.of(early, proposed(early)).paper().alerts
    (alert,) = Draft.of(late, proposed(early)).paper().alerts
    assert "describe 'Pilot', but 'Main' has since been analysed" in alert.text


def test_a_model_without_a_bic_is_not_said_to_be_ranked_by_it():
    study = with_run(
        with_bent_risk(),
        "hb",
        "Bayes",
        "hierarchical-bayes",
        {"data": "d"},
        **ROLES,
        iterations=200,
    )
    runs = [study.get(key, Run) for key in ("straight", "freed", "hb")]
    result = compare(runs, [run.result() for run in runs], [False] * 3)
    assert "all but Bayes were ranked by BIC" in result.methods
