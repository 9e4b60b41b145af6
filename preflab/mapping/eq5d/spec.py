"""The settings of EQ-5D scoring."""

from collections.abc import Mapping
from typing import Annotated

from preflab.core.dataset import Dataset
from preflab.core.record import Record
from preflab.core.spec import LevelOf, NoSeed, Number, Option, Role, Spec, Text
from preflab.data.column_names import guess_respondent
from preflab.mapping.apply.wide import EVERY_VISIT, columns_of_visits
from preflab.mapping.eq5d import answers
from preflab.mapping.eq5d.answers import dimension_role
from preflab.mapping.eq5d.crosswalks import CROSSWALKS
from preflab.mapping.eq5d.given_levels import GIVEN_LEVELS, GivenLevel
from preflab.mapping.eq5d.own_value_set import Coefficient

TABLE = "table"
_WITH_TABLE = ("crosswalk", (TABLE,))


class ScoringSpec(Spec):
    mobility: Annotated[str, dimension_role(0)] = ""
    self_care: Annotated[str, dimension_role(1)] = ""
    usual_activities: Annotated[str, dimension_role(2)] = ""
    pain: Annotated[str, dimension_role(3)] = ""
    anxiety: Annotated[str, dimension_role(4)] = ""
    state: Annotated[str, answers.state_role()] = ""
    every_visit: Annotated[bool, EVERY_VISIT] = False
    respondent: Annotated[
        str,
        Role(
            "Respondent",
            "Rows that repeat a respondent's answers, as in data joined to choice tasks, count "
            "once. Without it, a column with a name such as respondent or id is used.",
        ),
    ] = ""
    group: Annotated[str, Role("Summarise by", "Such as the trial's arm. Optional.")] = ""
    visit: Annotated[
        str, Role("Visit", "Gives the levels at each visit, and the change from the first.")
    ] = ""
    value_set: Annotated[
        str,
        answers.value_set_option(
            "Choose…",
            "Without a crosswalk, the version must be that of your questionnaire, and the country "
            "that of your decision maker. Levels given as numbers tell neither.",
        ),
    ] = ""
    coefficients: Annotated[tuple[Coefficient, ...], answers.OWN_COEFFICIENTS] = ()
    source: Annotated[str, answers.OWN_SOURCE] = ""
    crosswalk: Annotated[
        str,
        Option(
            "Crosswalk",
            "To score one version's answers on the other's value set. Your decision maker's "
            "guidance says which method, if any.",
            labels={
                "": "None",
                **{key: crosswalk.label for key, crosswalk in CROSSWALKS.items()},
                TABLE: "A look-up table by state, age and sex",
            },
        ),
    ] = ""
    age: Annotated[str, Role("Age", "In years.", "numeric", True, when=_WITH_TABLE)] = ""
    sex: Annotated[
        str, Role("Sex", "As the table has it.", required=True, shared=True, when=_WITH_TABLE)
    ] = ""
    female: Annotated[
        str, LevelOf("Code for women", "Needed if sex is a number.", role="sex", when=_WITH_TABLE)
    ] = ""
    table_source: Annotated[
        str,
        Text(
            "Source of the table",
            "Its authors, year and value set, for the report.",
            when=_WITH_TABLE,
        ),
    ] = ""
    table_index: Annotated[
        str,
        Role(
            "The table's index",
            "Needed only if the table has several to choose from, such as one for each country.",
            "numeric",
            input=TABLE,
            when=_WITH_TABLE,
        ),
    ] = ""
    index: Annotated[
        str,
        Role(
            "Or an index",
            "If the answers are lost. The value set must then be the one that gave this index.",
            "numeric",
            when=_WITH_TABLE,
        ),
    ] = ""
    bandwidth: Annotated[
        float,
        Number(
            "Bandwidth for an index",
            "With 0, the states that have exactly that index are averaged. For a rounded index or "
            "a mean, those within this distance are, with more weight on the nearer.",
            least=0,
            most=1,
            when=_WITH_TABLE,
        ),
    ] = 0.0
    given_levels: Annotated[tuple[GivenLevel, ...], GIVEN_LEVELS] = ()
    seed: NoSeed = 1

    @property
    def named_answers(self) -> tuple[str, ...]:
        return tuple(c for role in ("state", *answers.DIMENSION_ROLES) for c in self.columns(role))

    @property
    def literal_columns(self) -> tuple[str, ...]:
        """Those in which a 9 would count as a value, as it does not in an EQ-5D answer."""
        return (*self.columns("group"), *self.columns("age"))

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data = inputs[input_name]
        assert isinstance(data, Dataset)
        if input_name == TABLE:
            return data.names
        found = () if self.state or self.mobility else answers.find_answers(data)
        if self.every_visit:
            found = columns_of_visits(data, found or self.named_answers)
        return tuple(filter(None, (*found, guess_respondent(data))))

    def patient_column(self, data: Dataset) -> str:
        return self.respondent or guess_respondent(data)
