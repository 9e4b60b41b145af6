import pytest

from preflab.core.design import Attribute
from preflab.design import edits
from preflab.design.parse_attributes import clipboard_grid, guessed, pasted_attributes
from preflab.design.plan import OPT_OUT, Prior
from preflab.surveys.task_cards import card
from tests.design.cases import MIXED, built, draft, never


@pytest.mark.parametrize(
    ("levels", "values", "unit"),
    [
        ("5%|10 %|20%", (5, 10, 20), "%"),
        ("$0|$500|$1,000", (0, 500, 1000), "$"),
        ("500 €|1.000 €|2.000 €", (500, 1000, 2000), "€"),
        ("0,5|1,5|10", (0.5, 1.5, 10), ""),
        ("0,125|0,250", (0.125, 0.25), ""),
        ("1 000|10 000", (1000, 10000), ""),
        ("−3 kg|0 kg|+3 kg", (-3, 0, 3), "kg"),
        ("1 day|3 days", (1, 3), "days"),
        ("30 minutes|1 hour", None, ""),
        ("1 in 100|1 in 1000", None, ""),
        ("None|5%", None, ""),
        ("1-2|3-4", None, ""),
        ("<5|10", None, ""),
        ("1|2|3", None, ""),
    ],
)
def test_amounts_are_recognised_only_when_they_are_plain(levels, values, unit):
    found = guessed(Attribute(name="x", levels=levels.split("|")))
    assert (found.values, found.unit) == (values, unit)


@pytest.mark.parametrize(
    "text",
    [
        "Cost\t£10\t£20\t£40\r\nRoute\tPill\tDrip\t\r\n",
        "Cost\tRoute\n£10\tPill\n£20\tDrip\n£40\t\n",
        "Attribute\tLevel\nCost\t£10\n\t£20\n\t£40\nRoute\tPill\nroute\tDrip\n",
        "Table 1\t\t\t\n\nATTRIBUTE\tLevel 1\tLevel 2\tLevel 3\n Cost "
        "\t£10\t£20\t£40\n\nRoute\tPill\tDrip\n",
        "Table 1\t\nAttribute\tLevels\nCost\t£10; £20; £40\nRoute\tPill, Drip\n",
        "Attribute\tUnit\tLevels\nCost\t£\t10; 20; 40\nRoute\t\tPill, Drip\n",
        'Cost\t"£10\n£20\n£40"\nRoute\t"Pill\nDrip"\n',
        "Cost: £10, £20, £40\nRoute: Pill, Drip",
    ],
)
def test_tables_paste_alike_however_they_are_laid_out(text):
    assert pasted_attributes(clipboard_grid(text)) == [
        Attribute(name="Cost", levels=("10", "20", "40"), values=(10, 20, 40), unit="£"),
        Attribute(name="Route", levels=("Pill", "Drip")),
    ]


@pytest.fixture(scope="module")
def planned():
    priors = [Prior(term=term, mean=0.1) for term in (OPT_OUT, ("a", "a2"), ("b", "b2", "c", "c2"))]
    return built(
        draft(*MIXED, opt_out="No"),
        priors=priors,
        rules=[never(a="a2", c="c1")],
        interactions=[("b", "c")],
        tasks=12,
        repeat_tasks=1,
    )


def test_rewording_and_reordering_keep_tasks_priors_and_rules(planned):
    design, plan = planned
    a, b, c, d = design.attributes
    entries = [(3, d), (0, a.replace(name="A", levels=("a1", "a3", "two"))), (1, b), (2, c)]
    edited, replanned = edits.with_attributes(design, plan, entries)
    for task in range(len(design.tasks)):
        old, new = dict(card(design, task).rows), dict(card(edited, task).rows)
        assert new.pop("A") == tuple(text.replace("a2", "two") for text in old.pop("a"))
        assert new == old
    assert [p.term for p in replanned.priors] == [OPT_OUT, ("A", "two"), ("b", "b2", "c", "c2")]
    assert replanned.rules == (never(A="two", c="c1"),)


def test_deleting_drops_what_depended_on_it(planned):
    design, plan = planned
    edited, replanned = edits.with_attributes(design, plan, list(enumerate(design.attributes[:2])))
    assert not (edited.tasks or replanned.rules or replanned.interactions)
    assert [prior.term for prior in replanned.priors] == [OPT_OUT, ("a", "a2")]


def test_a_repeat_follows_its_original(planned):
    design, _ = planned
    original = design.tasks[-1].repeats - 1
    other = (design.tasks[-1].levels[0][0] + 1) % 3
    assert edits.with_level(design, original, 0, 0, other).tasks[-1].levels[0][0] == other
    shorter = edits.without_tasks(design, [0])
    assert shorter.tasks[shorter.tasks[-1].repeats - 1] == design.tasks[original]
    assert len(edits.without_tasks(design, [original]).tasks) == 11
    assert [t.block for t in edits.with_block(design, original, 2).tasks] == [1] * 11 + [2, 2]
