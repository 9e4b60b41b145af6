from functools import cache

from preflab.bestworst.example import ITEMS, SETS, simulated_best_worst
from preflab.manuscript.draft import Draft
from preflab.manuscript.proposal import proposed
from preflab.study.items import DataItem
from preflab.study.paper_examples import PAPER_EXAMPLES


@cache
def study_of(key):
    return PAPER_EXAMPLES[key].study()


def paper_of(key):
    study = study_of(key)
    return Draft.of(study, proposed(study)).paper()


def titles(paper):
    return [
        own.item.title.casefold()
        for part in (paper.main, paper.supplement)
        for own in part.exhibits
    ]


def test_zhous_two_surveys_are_told_in_turn_each_with_its_flow():
    paper = paper_of("segmentation")
    said = {
        own.heading: own.text for part in (paper.main, paper.supplement) for own in part.methods
    }
    assert list(said).index("Mixed logit") < list(said).index("Best-worst logit")
    assert "Latent class logit" in said["Model comparison"]
    for heading in said:
        if any(f"For standard errors, see '{heading}'" in text for text in said.values()):
            assert "Standard errors" in said[heading]
    shown = titles(paper)
    for words, count in (
        ("flow of participants", 2),
        ("each pair of classes", 3),
        ("fit of the models", 1),
        ("attributes and levels", 1),
        ("diabetes: items", 1),
        ("an example task", 2),
    ):
        assert sum(words in title for title in shown) == count
    design = list(said).index("Design: What helps to manage diabetes")
    assert list(said)[design + 1] == "Best-worst logit"
    task = [own.item for own in paper.main.exhibits if own.item.key == "example_task"][1]
    assert [field.title for field in task.fields] == ["", "Most", "Least"]
    assert list(task.fields[0].values) == [ITEMS[i] for i in SETS[0]]


def test_zhous_best_worst_answers_are_those_simulated_for_its_design():
    study = study_of("segmentation")
    joined, simulated = study.data(study.all(DataItem)[1].id), simulated_best_worst(550)
    for name in ("item", "best", "worst", "age", "low_income"):
        assert joined.column(name).cells.tolist() == simulated.column(name).cells.tolist()


def test_huangs_tables_and_figure_are_proposed():
    shown = " ".join(titles(paper_of("utility_mapping")))
    for words in ("its predictors", "distribution of the index", "side by side", "split by split"):
        assert words in shown


def test_the_sound_item_among_the_faulty_is_one_that_stayed_and_is_shown_in_its_words():
    shown = {own.item.key: own.item for own in paper_of("health_states").main.exhibits}
    outcomes = {
        f"Ordered: {question}": outcome
        for question, outcome in zip(
            *(shown["item_fates"].shown[place].values for place in (1, -1)), strict=True
        )
    }
    assert outcomes[shown["curve_examples"].series[-1].labels[0]] in ("Chosen", "Set aside")
