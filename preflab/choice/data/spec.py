"""The settings that every model of choices shares."""

from collections.abc import Mapping
from typing import Annotated, Literal

from preflab.choice.data.coding import Scheme
from preflab.core.dataset import Dataset, fold
from preflab.core.record import Record
from preflab.core.spec import (
    Flag,
    LevelOf,
    NamePerColumn,
    Number,
    Option,
    Pairs,
    PerColumn,
    Role,
)
from preflab.data.counted_rows import found_counts
from preflab.mixture.spec import Counts, FindCounts, Weights
from preflab.sample.numbered_tasks import FindsPeople, RespondentIs

_CONSTANTS = "Opt-out, status quo and constants"
# The names of constants that come from no column; the last is each alternative's own.
ALTERNATIVES = "constant"
BUILT_IN = ("opt_out", "status_quo", ALTERNATIVES)
_CODING = "Coding and interactions"
_ANSWERS = "Rankings and dual response"
_LAYOUT = "Layout of the file"

TASK_ROLE = "task_role"  # a column of this name has the role without being given it
AVAILABLE = "available"  # likewise, unless the choices contradict it
CHECK_TASKS = {"repeat": "Repeated tasks", "dominance": "Dominance tests", "hold-out": "Hold-outs"}

ERROR_LABELS = {
    "corrected": "Clustered, with small-sample correction",
    "clustered": "Clustered by respondent",
    "robust": "Robust (tasks independent)",
    "hessian": "Inverse Hessian",
}
ERROR_HELP = (
    "Clustered errors allow for each person giving several answers, and the correction for an "
    "estimate resting on few people. The others are for comparing with other software."
)
PANEL_ERRORS = Option(
    "Standard errors",
    ERROR_HELP,
    labels={key: ERROR_LABELS[key] for key in ("corrected", "clustered", "hessian")},
    section="Estimation",
)


class ChoiceSpec(FindsPeople):
    respondent: Annotated[
        str, Role("Respondent", "Choose the column that identifies each person.", required=True)
    ] = ""
    task: Annotated[
        str,
        Role(
            "Task",
            "The column that numbers each person's tasks. Without one, they are numbered from the "
            "order of the rows.",
        ),
    ] = ""
    chosen: Annotated[
        str,
        Role(
            "Chosen",
            "Choose the column that is 1 (or yes) for the option picked and 0 for the others, or "
            "that holds the picked option's number or name. For rankings, give Rank instead.",
            required=True,
        ),
    ] = ""
    numeric: Annotated[
        tuple[str, ...],
        Role(
            "Numeric attributes",
            "Amounts and 0/1 attributes. Each has one coefficient, per unit.",
            accepts="numeric",
        ),
    ] = ()
    categorical: Annotated[
        tuple[str, ...],
        Role("Categorical attributes", "Attributes with a weight for each level."),
    ] = ()
    opt_out: Annotated[
        str,
        Role(
            "Opt-out rows",
            "A column that is 1 on the rows for 'neither' or 'no treatment'. They get a constant "
            "and no attributes.",
            accepts="binary",
        ),
    ] = ""
    available: Annotated[
        str,
        Role(
            "Available",
            "A column that is 1 for the options offered and 0 for those that were not, which "
            "leave the task. A column called available is used unless you choose another.",
            accepts="binary",
        ),
    ] = ""
    rank: Annotated[
        str,
        Role(
            "Rank",
            "In place of Chosen: each option's rank, where 1 is best. Leave it empty for options "
            "that were not ranked.",
            accepts="numeric",
            section=_ANSWERS,
        ),
    ] = ""
    top_ranks: Annotated[
        int | None,
        Number(
            "Ranks to use",
            "Automatic uses them all. 1 uses only first choices, and 3 the top three.",
            least=1,
            most=100,
            section=_ANSWERS,
            needs="rank",
        ),
    ] = None
    highest_rank_is_best: Annotated[
        bool,
        Flag("The highest rank is best", "Otherwise 1 is best.", section=_ANSWERS, needs="rank"),
    ] = False
    stop_at_ties: Annotated[
        bool,
        Flag(
            "Use the ranks above a tie or gap",
            "Such a task then counts as a partial ranking. Otherwise it is refused.",
            section=_ANSWERS,
            needs="rank",
        ),
    ] = False
    would_take: Annotated[
        str,
        Role(
            "Would take it",
            "For dual response: 1 (or yes) if the person would really take the option that they "
            "were made to pick, and 0 if not. It gives the opt-out a constant.",
            section=_ANSWERS,
        ),
    ] = ""
    would_take_level: Annotated[
        str,
        LevelOf(
            "Value for would take it",
            "What that column holds if they would, where that is not 1 or yes.",
            role="would_take",
            default="1 or yes",
            section=_ANSWERS,
        ),
    ] = ""
    none_against_pick: Annotated[
        bool,
        Flag(
            "Set the opt-out against the pick alone",
            "As some programs do. Otherwise it competes with all the options of the task, which "
            "is what follows if people take the best that is on offer.",
            section=_ANSWERS,
            needs="would_take",
        ),
    ] = False
    yes_no: Annotated[
        bool,
        Flag(
            "Yes/no tasks",
            "Each task is one row: an offer, with Chosen 1 if it was accepted. Saying no is the "
            "opt-out.",
            section=_CONSTANTS,
        ),
    ] = False
    alternative: Annotated[
        str,
        Role(
            "Alternative",
            "The column that names or numbers the options within a task.",
            section=_CONSTANTS,
            shared=True,
        ),
    ] = ""
    opt_out_alternative: Annotated[
        str,
        LevelOf(
            "Opt-out alternative",
            "Which alternative is the opt-out, if no column marks it.",
            role="alternative",
            section=_CONSTANTS,
        ),
    ] = ""
    status_quo: Annotated[
        str,
        Role(
            "Status quo rows",
            "A column that is 1 on the rows for current care. They keep their attributes and get "
            "a constant.",
            accepts="binary",
            section=_CONSTANTS,
        ),
    ] = ""
    status_quo_alternative: Annotated[
        str,
        LevelOf(
            "Status quo alternative",
            "Which alternative is the status quo, if no column marks it.",
            role="alternative",
            section=_CONSTANTS,
        ),
    ] = ""
    find_opt_out: Annotated[
        bool,
        Flag(
            "Recognise an unmarked opt-out",
            "Take an option with no attributes (all empty, or all zero once in every task) to be "
            "an opt-out.",
            section=_CONSTANTS,
        ),
    ] = True
    constants: Annotated[
        bool,
        Flag(
            "A constant for each alternative",
            "For labelled alternatives, or to test for a liking for the left or right option.",
            section=_CONSTANTS,
        ),
    ] = False
    coding: Annotated[
        Scheme,
        Option(
            "Coding",
            "Dummy coding compares each level with a reference; effects coding, with the mean.",
            labels={"dummy": "Dummy", "effects": "Effects"},
            section=_CODING,
        ),
    ] = "dummy"
    reference: Annotated[
        dict[str, str],
        PerColumn(
            "Reference levels",
            "The level that the others are compared with, or that effects coding omits.",
            roles=("categorical",),
            default="First level",
            section=_CODING,
        ),
    ] = {}  # noqa: RUF012 (pydantic copies it)
    interactions: Annotated[
        tuple[tuple[str, str], ...],
        Pairs(
            "Interactions",
            "An attribute or constant with another attribute, or with a respondent variable. "
            "With 'constant', a weight differs from that of the reference alternative.",
            roles=("numeric", "categorical", "opt_out", "status_quo"),
            built_in=BUILT_IN,
            section=_CODING,
        ),
    ] = ()
    no_main_effect: Annotated[
        tuple[str, ...],
        Role(
            "No main effect",
            "Attributes that enter only through their interactions, as a health state's "
            "dimensions do with its duration.",
            shared=True,
            section=_CODING,
        ),
    ] = ()
    specific: Annotated[
        tuple[str, ...],
        Role(
            "A weight for each alternative",
            "An attribute gets its own weight in each alternative that has it. A respondent "
            "variable gets one in each but the reference alternative.",
            shared=True,
            section=_CODING,
        ),
    ] = ()
    belongs_to: Annotated[
        dict[str, str],
        NamePerColumn(
            "Shown for one alternative",
            "For an attribute that is repeated on all of a task's rows: the alternative that has "
            "it, or several with semicolons between. Its values on the other rows are ignored.",
            roles=("numeric", "categorical"),
            default="All",
            section=_LAYOUT,
        ),
    ] = {}  # noqa: RUF012
    set_aside: Annotated[
        tuple[str, ...],
        Role(
            "Left out on purpose",
            "Columns that change from task to task as a design's levels do, but that the model "
            "is not meant to use.",
            shared=True,
            section=_LAYOUT,
        ),
    ] = ()
    attribute_of: Annotated[
        dict[str, str],
        NamePerColumn(
            "Columns that code one attribute",
            "Give the dummy or effects columns of one attribute the same name. Those left empty "
            "are gathered where the data are clear; a name of its own keeps a column apart.",
            roles=("numeric",),
            default="Automatic",
            section=_LAYOUT,
        ),
    ] = {}  # noqa: RUF012
    chosen_level: Annotated[
        str,
        LevelOf(
            "Value for picked",
            "What Chosen holds for the option picked, if that is not 1 or yes.",
            role="chosen",
            section=_LAYOUT,
        ),
    ] = ""
    differences: Annotated[
        bool,
        Flag(
            "Pairs given as differences",
            "Each task is one row: the first option's amounts less the second's, with Chosen 1 "
            "if the first was picked.",
            section=_LAYOUT,
        ),
    ] = False
    tasks_restart: Annotated[
        bool,
        Flag(
            "Task numbers start again",
            "A person has the same task number twice, as in a second block. Each run of rows is "
            "then a task.",
            section=_LAYOUT,
        ),
    ] = False
    weights: Weights = ""
    counts: Counts = ""
    find_counts: FindCounts = True
    task_role: Annotated[
        str,
        Role(
            "Task role",
            "A column that says main, repeat, dominance or hold-out. Only main tasks are "
            "estimated on, and hold-outs give a hit rate. A column called task_role is used "
            "unless you choose another.",
            default_column=TASK_ROLE,
            section="Sample",
        ),
    ] = ""
    split_by: Annotated[
        tuple[str, ...],
        Role(
            "Split uptake by",
            "Respondent variables by which the simulator can show uptake. They do not enter the "
            "model, and can also be picked there afterwards.",
            shared=True,
            section="Sample",
        ),
    ] = ()
    include_tasks: Annotated[
        tuple[Literal["repeat", "dominance", "hold-out"], ...],
        Option(
            "Also estimate on",
            "Check tasks to treat as main tasks.",
            labels=CHECK_TASKS,
            section="Sample",
            needs="task_role",
        ),
    ] = ()
    skip_unanswered: Annotated[
        bool,
        Flag(
            "Leave out tasks with no choice",
            "Treat a task whose options are all 0 as skipped. One whose Chosen cells are all "
            "empty always is.",
            section="Sample",
        ),
    ] = False

    unmarked_is_opt_out: Annotated[
        bool,
        Flag(
            "No choice means 'neither'",
            "The file has no row for the opt-out. Every task gets one, which is the pick wherever "
            "all the other options are 0.",
            section=_CONSTANTS,
        ),
    ] = False
    skip_incomplete: Annotated[
        bool,
        Flag(
            "Leave out tasks with a missing level",
            "Those in which an attribute is empty for one option but not for the others.",
            section="Sample",
        ),
    ] = False

    empty_is_level: Annotated[
        bool,
        Flag(
            "An empty cell is a level",
            "Where an attribute with levels is empty for some options of a task, people were "
            "given no information on it.",
            section="Sample",
        ),
    ] = False
    respondent_is: RespondentIs = "unstated"

    def missing_roles(self) -> list[str]:
        return [name for name in super().missing_roles() if not (name == "chosen" and self.rank)]

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data, found = inputs[input_name], super().found_columns(inputs, input_name)
        found += found_counts(self, data)
        if self.available or not isinstance(data, Dataset):
            return found
        return (*found, *(name for name in data.names if fold(name) == AVAILABLE))
