"""The settings of a Rasch analysis, including the steps taken on the workbench."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict

from preflab.core.dataset import Dataset
from preflab.core.problem import listing, quoted
from preflab.core.record import Record
from preflab.core.spec import Flag, Hidden, Number, Option, Role, Spec, Text
from preflab.data.occasions import OneOccasion, draw_occasions, repeating_identifier

MODELS = {
    "partial-credit": "Partial credit",
    "rating-scale": "Rating scale",
    "dichotomous": "Dichotomous",
}
_CODING, _GUIDE, _TESTS = "Coding of the answers", "Guided steps", "Tests of fit"

# The form has a line of text where a recipe may have a list.
Words = Annotated[
    str, BeforeValidator(lambda v: "; ".join(map(str, v)) if isinstance(v, list | tuple) else v)
]


class Step(Record):
    """One change to the questionnaire.

    "drop" removes an item for a fault, and "trim" to shorten the set. "override" lets an item
    into the final set whatever the rules say, and returns it to the model if it had left.
    "subtest" adds the item and its `others` up into one longer item, and "keep" undoes that in
    favour of one of them. A "trim" with `others` is for the item's dependence on them.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    action: Literal["merge", "split", "drop", "trim", "override", "subtest", "keep"]
    item: str
    levels: tuple[str, ...] = ()  # the adjacent levels that become one
    group: str = ""  # the column to split by
    others: tuple[str, ...] = ()  # the items that join it in a subtest, or that it depends on
    reason: str = ""
    guided: bool = False

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        item, group, *others = (names.get(n, n) for n in (self.item, self.group, *self.others))
        return self.replace(item=item, group=group, others=tuple(others))

    @property
    def text(self) -> str:
        return {
            "merge": f"Merge levels {quoted(self.levels, 15)} of {self.item}",
            "split": f"Split {self.item} by {self.group}",
            "subtest": f"Make a subtest of {listing([self.item, *self.others], 12)}",
            "keep": f"Keep {self.item} in place of its subtest",
            "drop": f"Drop {self.item}",
            "trim": f"Set {self.item} aside"
            + f", as it depends on {listing(self.others)}" * bool(self.others),
            "override": f"Override the rules for {self.item}",
        }[self.action]


class ItemSpec(Spec):
    """What both analyses need in order to read a questionnaire."""

    items: Annotated[
        tuple[str, ...],
        Role("Items", "The questions, a column each, with a row for each person.", required=True),
    ] = ()
    respondent: Annotated[
        str, Role("Respondent", "Identifies each person in the table of their results.")
    ] = ""
    levels: Annotated[
        Words,
        Text(
            "Levels, lowest first",
            "The possible answers in order, with semicolons between. Leave it empty for numbers "
            "and for the usual wordings, such as 'never' to 'always'.",
            section=_CODING,
        ),
    ] = ""
    missing: Annotated[
        Words,
        Text(
            "Not answers",
            "Codes to treat as missing, with semicolons between, such as: 9; Don't know",
            section=_CODING,
        ),
    ] = ""
    reverse: Annotated[
        tuple[str, ...],
        Role(
            "Reversed items",
            "Items worded the other way round, whose levels are scored from the top.",
            shared=True,
            section=_CODING,
        ),
    ] = ()
    find_reversed: Annotated[
        bool,
        Flag(
            "Also reverse items that run against the rest",
            "An item that clearly measures the same trait from its other end is reversed, and "
            "named in a warning.",
            section=_CODING,
        ),
    ] = True
    one_occasion: OneOccasion = True
    steps: Annotated[
        tuple[Step, ...], Hidden("Steps", "The steps taken on the workbench, in order.")
    ] = ()

    def patient_column(self, data: Dataset) -> str:
        return draw_occasions(data, self.items, self.respondent, wanted=True)[0].column

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        return () if self.respondent else repeating_identifier(inputs[input_name])

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        steps = tuple(step.with_renamed_columns(names) for step in self.steps)
        return super().with_renamed_columns(names).replace(steps=steps)


class RaschSpec(ItemSpec):
    groups: Annotated[
        tuple[str, ...],
        Role(
            "Groups to compare",
            "Sex, age group and the like, to test whether an item works differently for some "
            "people. A number with many values is cut into thirds.",
        ),
    ] = ()
    model: Annotated[
        Literal["partial-credit", "rating-scale", "dichotomous"],
        Option(
            "Model",
            "Partial credit gives each item its own thresholds. Rating scale spaces them alike "
            "for all items. Dichotomous is for items with two levels.",
            labels=MODELS,
        ),
    ] = "partial-credit"
    keep: Annotated[
        int,
        Number(
            "Items to end with", "How many items the guided steps aim to leave.", least=2, most=150
        ),
    ] = 4
    guided: Annotated[
        bool,
        Flag(
            "Take all the guided steps now",
            "Otherwise take them one at a time on the result's Workbench tab.",
        ),
    ] = False
    compromise: Annotated[
        bool,
        Flag(
            "Admit the best of the rest if too few are left",
            "When the strict rules leave too few items, the guided run completes the set, and "
            "the report names each compromise.",
            section=_GUIDE,
        ),
    ] = True
    most_missing: Annotated[
        float,
        Number(
            "Most extra missing answers, %",
            "An item stays out of the final set if its share of missing answers exceeds the "
            "median item's by more than this many percentage points.",
            least=0,
            most=100,
            section=_GUIDE,
        ),
    ] = 10
    least_gap: Annotated[
        float,
        Number(
            "Least gap between thresholds",
            "In logits. A level whose thresholds are closer than this is poorly spread.",
            least=0,
            most=5,
            section=_GUIDE,
        ),
    ] = 0.5
    least_answers: Annotated[
        int,
        Number(
            "Fewest answers at a level",
            "A level chosen by fewer people than this is too rare to keep.",
            least=0,
            most=100_000,
            section=_GUIDE,
        ),
    ] = 10
    least_dif: Annotated[
        float,
        Number(
            "Least DIF that matters",
            "In logits. A smaller difference between groups is not a fault, however significant.",
            least=0,
            most=5,
            section=_TESTS,
            needs="groups",
        ),
    ] = 0.4
    simulations: Annotated[
        int | None,
        Number(
            "Simulated samples",
            "For the test of one dimension and the cut-off for dependent pairs. Automatic is 199, "
            "the least is 99, and 0 skips them.",
            least=0,
            most=1999,
            section=_TESTS,
        ),
    ] = None
    class_intervals: Annotated[
        int | None,
        Number(
            "Class intervals",
            "For the chi-square and the analyses of variance. Automatic is one for every 50 "
            "people, from 2 to 10.",
            least=2,
            most=20,
            section=_TESTS,
        ),
    ] = None
    adjusted_size: Annotated[
        int,
        Number(
            "Adjust chi-squares to N",
            "The chi-square of a larger sample is also shown scaled down to this size.",
            least=50,
            most=2_000_000,
            section=_TESTS,
        ),
    ] = 500
    andersen: Annotated[
        bool,
        Flag(
            "Andersen's test",
            "Refit for low and high scorers and for each group, and test whether they agree.",
            section=_TESTS,
        ),
    ] = True
    score_cut: Annotated[
        float | None,
        Number(
            "Highest low score",
            "Where Andersen's test divides the raw scores. Automatic is the median.",
            least=0,
            section=_TESTS,
            when=("andersen", (True,)),
        ),
    ] = None
    domains: Annotated[
        dict[str, str], Hidden("Domains", "Each item's domain, as set on the workbench.")
    ] = {}  # noqa: RUF012

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        domains = {names.get(item, item): domain for item, domain in self.domains.items()}
        return super().with_renamed_columns(names).replace(domains=domains)
