"""Comparing the preferences of known groups of respondents."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from preflab.choice.data.guess import guess_roles
from preflab.choice.data.prepare import ChoiceData, prepare
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.example import EXAMPLE_ROLES, simulated_answers
from preflab.choice.logit.heterogeneity_spec import (
    DRAWS,
    MOST_PARAMETERS,
    PAIRS_AS_LEVELS,
    AutomaticErrors,
    Distributions,
    HeterogeneitySpec,
    check_personal_size,
    levels_control,
    pairs_control,
    random_control,
    random_or_all,
)
from preflab.choice.logit.subgroups import Grouped, SubgroupFit, fit_subgroups
from preflab.choice.report.subgroups import report
from preflab.core.analysis import Analysis, Example, Inputs
from preflab.core.dataset import number_text
from preflab.core.problem import InputError, counted, listing, refuse
from preflab.core.progress import Progress
from preflab.core.record import Record
from preflab.core.spec import Flag, Role
from preflab.mixture.membership import Membership

_MOST_GROUPS = 12
_WITHIN = "Variation within groups"


class SubgroupSpec(ChoiceSpec):
    subgroup: Annotated[
        str,
        Role(
            "Subgroups",
            "Choose the respondent variable whose groups you want to compare.",
            required=True,
        ),
    ] = ""
    mixed: Annotated[
        bool,
        Flag(
            "A mixed logit in each group",
            "Lets the people of a group differ too. Every attribute is then normal, unless some "
            "are marked under 'Random coefficients'. Marking any has the same effect as this.",
        ),
    ] = False
    random: Annotated[Distributions, random_control(_WITHIN)] = {}  # noqa: RUF012 (pydantic copies it)
    correlated_levels: Annotated[bool, levels_control(_WITHIN)] = True
    pairs_as_levels: Annotated[bool, pairs_control(_WITHIN)] = False
    scale_covariates: Annotated[
        tuple[str, ...],
        Role(
            "Scale also depends on",
            "Adds a conditional logit with common weights, whose scale depends on the groups and "
            "on these respondent variables together.",
            section=_WITHIN,
        ),
    ] = ()
    draws: Annotated[int | None, DRAWS] = None
    standard_errors: AutomaticErrors = "automatic"

    def settings_in_use(self, inputs: Mapping[str, Record]) -> dict[str, bool]:
        varies = bool(self.mixed or self.random)
        return super().settings_in_use(inputs) | {
            "correlated_levels": varies,
            "pairs_as_levels": varies and self.correlated_levels,
            "draws": varies,
            "scale_covariates": not varies,
        }


def _heterogeneity(data: ChoiceData, spec: SubgroupSpec) -> tuple[ChoiceData, HeterogeneitySpec]:
    if not (spec.mixed or spec.random):
        return data, HeterogeneitySpec()
    data, random = random_or_all(data, spec.random, False, spec.used_columns())
    found = HeterogeneitySpec(random, draws=spec.draws)
    found = (
        found.with_correlated_levels(data.sample, spec.pairs_as_levels)
        if spec.correlated_levels
        else found
    )
    found.check(data, 1)
    if random and spec.scale_covariates:
        raise refuse(
            "The scale can depend on other variables only in the conditional logit.",
            "The setting 'scale_covariates'",
            "Empty 'Scale also depends on', or make no coefficient random.",
        )
    return data, found


def _scale_covariates(data: ChoiceData, spec: SubgroupSpec) -> Membership | None:
    if not spec.scale_covariates:
        return None
    check_personal_size(data)
    persons = data.sample.persons
    variables = {
        name: (persons[name].values_n, persons[name].levels)
        for name in (spec.subgroup, *spec.scale_covariates)
    }
    values_g, group_n = np.unique(variables[spec.subgroup][0], return_inverse=True)
    if not persons[spec.subgroup].levels and values_g.tolist() != [0, 1]:  # codes, not amounts
        variables[spec.subgroup] = group_n.astype(float), tuple(map(number_text, values_g.tolist()))
    try:
        return Membership.of(len(group_n), variables)
    except InputError as error:
        cause = error.problems[0].cause.replace("predict their class", "change the scale")
        raise refuse(cause, "The setting 'scale_covariates'", "Remove such a variable.") from None


def check(inputs: Inputs, spec: SubgroupSpec) -> Grouped:
    place, title = f"Column '{spec.subgroup}'", inputs.data.column(spec.subgroup).title
    if any(spec.subgroup in pair for pair in spec.interactions):
        cause = f"'{title}' defines the subgroups, so it cannot be in an interaction too."
        raise refuse(cause, place, "Remove the interaction.")
    data = prepare(inputs.data, spec, others=[spec.subgroup, *spec.scale_covariates])
    data, heterogeneity = _heterogeneity(data, spec)
    variable, size = data.sample.persons[spec.subgroup], heterogeneity.parameters(data)
    values_g, group_n = np.unique(variable.values_n, return_inverse=True)
    most = min(_MOST_GROUPS, MOST_PARAMETERS // size)
    if not 2 <= len(values_g) <= most:
        raise refuse(
            f"'{title}' has {counted(len(values_g), 'value')}, and 2 to {most} groups are needed.",
            place,
            "Choose another variable, or group its values in the Data workspace.",
        )
    names = list(variable.levels) or [f"{title} = {number_text(value)}" for value in values_g]
    people_g = np.bincount(group_n)
    # People's scores sum to zero, so with no more than this their covariance is singular.
    if small := [f"'{n}' ({c})" for n, c in zip(names, people_g, strict=True) if c <= size]:
        needed = counted(size, "parameter" if heterogeneity.random else "coefficient")
        raise refuse(
            f"Each group needs more respondents than its {needed}, and "
            f"these have too few: {listing(small)}.",
            place,
            "Merge them with another group, or filter them out.",
        )
    return Grouped(data, title, names, group_n, heterogeneity, _scale_covariates(data, spec))


def fit(grouped: Grouped, spec: SubgroupSpec, progress: Progress) -> SubgroupFit:
    return fit_subgroups(grouped, spec.standard_errors, spec.seed, progress)


ANALYSIS = Analysis(
    spec_type=SubgroupSpec,
    fit_type=SubgroupFit,
    check=check,
    fit=fit,
    report=report,
    guess=lambda inputs: SubgroupSpec.parse(guess_roles(inputs.data) | PAIRS_AS_LEVELS),
    example=lambda: Example(
        "Diabetes treatment choices (simulated)",
        {"data": simulated_answers()},
        SubgroupSpec.parse(EXAMPLE_ROLES | {"subgroup": "uses_insulin"}),
    ),
)
