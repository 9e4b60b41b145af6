"""The settings of a trial analysis."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import field_validator

from preflab.core.dataset import Dataset
from preflab.core.record import Record
from preflab.core.spec import Grid, LevelOf, Number, Option, Role, Spec
from preflab.mapping.apply.predict import AppliedFit
from preflab.trial.data.mapped import predictor_sets

_TIME, _MISSING, _MODEL = "Times", "Missing utilities", "Estimation"
_EACH = "With a row for each patient, give a column for each visit, in the utilities' order."


class VisitTime(Record):
    visit: str
    time: float | None = None  # until it is typed


class QalySpec(Spec):
    patient: Annotated[str, Role("Patient", "Needed if a patient has a row for each visit.")] = ""
    arm: Annotated[str, Role("Arm", "The treatment allocated. Leave it empty for one group.")] = ""
    time: Annotated[
        str,
        Role(
            "Visit or time",
            "When each row was recorded: a number, a name such as 'Month 6', or a date. Leave it "
            "empty if each visit has its own column.",
        ),
    ] = ""
    utility: Annotated[
        tuple[str, ...],
        Role(
            "Utility",
            "One column, or one for each visit. With a mapping it may be left empty, and the "
            "mapping's predictions are used.",
            "numeric",
        ),
    ] = ()
    death: Annotated[
        str, Role("Time of death", "A time since baseline, or a date. Empty for survivors.")
    ] = ""
    died: Annotated[
        str,
        Role(
            "Died (yes or no)",
            "Needed only if survivors have a time there too, such as their last follow-up.",
            "binary",
        ),
    ] = ""
    covariates: Annotated[
        tuple[str, ...],
        Role(
            "Adjust also for",
            "Recorded before randomisation, such as age. Baseline utility is always adjusted for.",
        ),
    ] = ()
    site: Annotated[
        str,
        Role(
            "Sites as clusters",
            "Needed if sites were randomised, and not patients. If patients were randomised "
            "within sites, adjust for the site instead.",
        ),
    ] = ""
    health_state: Annotated[
        tuple[str, ...],
        Role(
            "Health state",
            f"Such as stable or progressed: gives each state's utility, for a model. {_EACH}",
            shared=True,
        ),
    ] = ()
    time_unit: Annotated[
        Literal["", "days", "weeks", "months", "years"],
        Option(
            "Unit of time",
            "Of the times in the data and on this form. A column of actual times or deaths that "
            "is named for another unit, such as 'days_to_death', is read in that.",
            labels={
                "": "As the names say",
                **{unit: unit.capitalize() for unit in ("days", "weeks", "months", "years")},
            },
        ),
    ] = ""
    visit_times: Annotated[
        tuple[VisitTime, ...],
        Grid(
            "Time of each visit",
            "For visits or columns whose names do not tell it, such as 'Visit 2'. Baseline is 0, "
            "and a visit with a negative time is not used.",
        ),
    ] = ()
    reference: Annotated[
        str,
        LevelOf(
            "Control arm",
            "The others are compared with it. With none chosen, it is the first in the alphabet.",
            role="arm",
        ),
    ] = ""
    discount: Annotated[
        float,
        Number(
            "Discount rate",
            "For each year after the first, as a fraction: 0.035 is 3.5%.",
            least=0,
            most=100,
        ),
    ] = 0.0
    actual_time: Annotated[
        tuple[str, ...],
        Role("Actual time or date", f"When a planned visit really took place. {_EACH}"),
    ] = ()
    start: Annotated[
        str,
        Role("Date of randomisation", "Dates count from it; without it, from the baseline visit."),
    ] = ""
    timing: Annotated[
        Literal["actual", "planned"],
        Option(
            "Place visits at",
            "Either way, everyone's area covers the same period.",
            labels={"actual": "Their actual times, where known", "planned": "Their planned times"},
            section=_TIME,
        ),
    ] = "actual"
    planned: Annotated[
        tuple[float, ...],
        Number(
            "Planned visits",
            "Such as 0, 3, 6, 12. If empty, they are found from the data.",
            least=0,
            section=_TIME,
        ),
    ] = ()
    horizon: Annotated[
        float | None,
        Number("Count QALYs up to", "By default, the last planned visit.", least=0, section=_TIME),
    ] = None
    before_death: Annotated[
        Literal["line", "hold"],
        Option(
            "From the last visit to death",
            "Utility is 0 from death onwards.",
            labels={"line": "Utility falls in a straight line", "hold": "Utility stays as it was"},
            section=_TIME,
            needs="death",
        ),
    ] = "line"
    date_order: Annotated[
        Literal["", "day-first", "month-first"],
        Option(
            "Dates such as 03/04/2024",
            "Needed only if no date in the data settles it.",
            labels={
                "": "As the other dates show",
                "day-first": "Day first (3 April)",
                "month-first": "Month first (4 March)",
            },
            section=_TIME,
        ),
    ] = ""
    gaps: Annotated[
        Literal["bridge", "missing"],
        Option(
            "A missed visit between two others",
            "Death counts as a later visit.",
            labels={"bridge": "Bridge it with a straight line", "missing": "Treat it as missing"},
            section=_MISSING,
        ),
    ] = "bridge"
    incomplete: Annotated[
        Literal["impute", "leave-out"],
        Option(
            "Patients with missing utilities",
            "Leaving them out is biased if the sicker drop out. Imputing shows both results.",
            labels={"impute": "Multiple imputation within arm", "leave-out": "Leave them out"},
            section=_MISSING,
        ),
    ] = "impute"
    imputations: Annotated[
        int,
        Number(
            "Imputations",
            "More make the result depend less on the seed.",
            least=5,
            most=2000,
            section=_MISSING,
            when=("incomplete", ("impute",)),
        ),
    ] = 100
    standard_errors: Annotated[
        Literal["automatic", "model", "robust"],
        Option(
            "Standard errors",
            "Automatic errors are model-based for two arms of similar size, where unequal "
            "variances do no harm, and otherwise robust. With sites they are always clustered.",
            labels={"automatic": "Automatic", "model": "Model-based", "robust": "Robust (HC3)"},
            section=_MODEL,
        ),
    ] = "automatic"
    highest: Annotated[
        float, Number("Highest possible utility", "Higher values are refused.", section=_MODEL)
    ] = 1.0
    lowest: Annotated[
        float, Number("Lowest possible utility", "Lower values are refused.", section=_MODEL)
    ] = -2.0

    @field_validator("utility", "health_state", "actual_time", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return tuple(filter(None, [value])) if isinstance(value, str) else value

    @field_validator("visit_times", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        """A recipe may write {before = 0, after = 6}."""
        if isinstance(value, dict):
            return [{"visit": visit, "time": time} for visit, time in value.items()]
        return value

    @property
    def respondent(self) -> str:
        """By this name, the account of who was left out in preparation counts patients."""
        return self.patient

    @property
    def literal_columns(self) -> tuple[str, ...]:
        """Those in which a 99 may be a missing code that nothing else would catch."""
        return (*self.covariates, *self.health_state, *self.columns("arm"), *self.columns("death"))

    def found_columns(self, inputs: Mapping[str, Record], input_name: str) -> tuple[str, ...]:
        data, applied = inputs[input_name], inputs.get("mapping")
        if not (isinstance(data, Dataset) and isinstance(applied, AppliedFit)):
            return ()
        return tuple(name for names in predictor_sets(data, applied) for name in names)

    def with_renamed_columns(self, names: Mapping[str, str]) -> Self:
        """The times of wide data go by their columns' names."""
        times = tuple(
            one.replace(visit=names.get(one.visit, one.visit)) if one.visit in self.utility else one
            for one in self.visit_times
        )
        return super().with_renamed_columns(names).replace(visit_times=times)

    def settings_in_use(self, inputs: Mapping[str, Record]) -> dict[str, bool]:
        return super().settings_in_use(inputs) | {"seed": self.incomplete == "impute"}

    def patient_column(self, _data: Dataset) -> str:
        return self.patient
