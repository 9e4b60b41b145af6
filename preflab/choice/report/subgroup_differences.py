"""Whether known groups differ: the tests that their tasks allow, and what follows from them."""

from preflab.choice.logit.subgroups import SubgroupFit
from preflab.choice.report.logit import NO_ESTIMATES
from preflab.core.problem import Note, warning
from preflab.core.references import LANDIS, RAO_SCOTT, SWAIT_LOUVIERE
from preflab.core.table import Field, Table

SECTION = "Do they differ?"
_QUESTIONS = ("Any difference", "Differences beyond scale", "Differences in scale")
_ADJUSTED = "Allowing for respondents"


def tests_table(fitted: SubgroupFit) -> Table:
    if fitted.tasks_differ:
        title, (fields, note) = "Tests", _across_tasks(fitted)
    else:
        title, (fields, note) = "Likelihood-ratio tests", _likelihood_ratios(fitted)
    title += f" between the groups of {fitted.named_variable}"
    return Table("subgroup_tests", title, fields, note=note, section=SECTION, use="main")


def _statistics(rows: list[tuple[str, float, int]]) -> list[Field]:
    questions, statistics, dfs = zip(*rows, strict=True)
    return [
        Field("test", "Test", questions, "text"),
        Field("statistic", "χ²", statistics, digits=2),
        Field("df", "df", dfs, "integer"),
    ]


def _likelihood_ratios(fitted: SubgroupFit) -> tuple[list[Field], str]:
    tests, plain = fitted.tests, "Answers taken as independent"
    doubt = "each person's answers to be independent, and is too small by the design effect"
    if fitted.mixing:
        plain = "Distributions taken as right"
        doubt = (
            "the random weights to capture all that a person's answers share. Each test concerns "
            "the means and the spreads together, and a group's scale multiplies both"
        )
    effects = [test.design_effect for test in tests]
    fields = [
        *_statistics([(q, t.statistic, t.df) for q, t in zip(_QUESTIONS, tests, strict=True)]),
        Field("p", "p", [test.p for test in tests], "p", span=plain),
        Field("design_effect", "Design effect", effects, digits=2, span=_ADJUSTED),
        Field("adjusted_p", "p", [test.adjusted_p for test in tests], "p", span=_ADJUSTED),
    ]
    return fields, (
        "The last two rows are the Swait–Louviere test: read the third only if the second finds no "
        f"difference. The usual p takes {doubt}. Rely on the last column (Rao–Scott correction)."
    )


def _across_tasks(fitted: SubgroupFit) -> tuple[list[Field], str]:
    """Likelihood ratios rejected up to 9 true nulls in 10 here, so they are given no p."""
    rows = [(q, t.statistic, t.df) for q, t in zip(_QUESTIONS, fitted.tests, strict=True)]
    values: list[float | None] = [None] * len(rows)
    note = (
        "The likelihood ratios have no p, since the groups' mix of tasks differed, and that alone "
        "can make them large."
    )
    if shared := fitted.shared:
        rows.insert(0, ("Any difference in the same tasks", shared.statistic, shared.df))
        values.insert(0, shared.p)
        used = f" It uses the {shared.share:.0%} of choices whose task more than one group saw."
        used = used if shared.share < 0.995 else ""
        note = (
            "The first row compares the groups task by task (Mantel–Haenszel test, allowing for "
            f"respondents).{used} {note}"
        )
    unused = [
        Field(key, key, [None] * len(rows), hidden=True) for key in ("p", "design_effect")
    ]  # so that a script finds the same columns in every study
    return [*_statistics(rows), *unused, Field("adjusted_p", "p", values, "p")], note


def task_warnings(fitted: SubgroupFit) -> list[Note]:
    if not fitted.tasks_differ:
        return []
    text = (
        "The groups saw different tasks, or the same blocks in very different proportions. Where "
        "people vary, weights depend on the tasks, so a gap between the groups' weights or scales "
        "may come from their tasks alone. "
    )
    if fitted.shared:
        return [warning(f"{text}Only the test within the same tasks is free of that.")]
    remedy = (
        "Too few people in some group answered a task that another group also saw, so there is no "
        "fair test. If you can assume that the same kinds of people occur in every group, make "
        "the group a membership covariate in a latent class logit."
    )
    return [warning(text + remedy)]


def conclusion(fitted: SubgroupFit) -> str:
    if not fitted.converged:
        return NO_ESTIMATES
    if shared := fitted.shared:
        if shared.p < 0.05:
            return "The groups chose differently in the same tasks (p < .05)."
        return "In the tasks that they shared, the groups do not differ at the 5% level."
    if fitted.tasks_differ:
        return "The groups saw different tasks, so these data cannot show whether they differ."
    overall, preferences, scale = (
        test.adjusted_p is not None and test.adjusted_p < 0.05 for test in fitted.tests
    )
    # The two parts are asked only after the whole, or they would have two chances of a false alarm.
    if not overall:
        return "The groups do not differ at the 5% level."
    if preferences:
        return "The groups differ in their preferences, and not only in consistency (p < .05)."
    if scale:
        return "The groups differ in consistency (p < .05), with no sign of different trade-offs."
    return "The groups differ (p < .05), but the data do not say if in trade-offs or consistency."


def methods(fitted: SubgroupFit) -> str:
    if fitted.shared:
        return (
            "Since the groups' mix of tasks differed, we compared their choices within the tasks "
            "that they shared, by a generalised Mantel–Haenszel test (Landis et al. 1978) with its "
            "variance clustered by respondent."
        )
    if fitted.tasks_differ:
        return "Since the groups saw different tasks, we did not test for differences between them."
    spreads = " Each test concerned the means and the spreads of the weights together."
    return (
        "We compared the groups by likelihood-ratio tests, separating differences in scale from "
        "those in preference (Swait and Louviere 1993), and corrected the tests for clustering by "
        f"respondent (Rao and Scott 1984).{spreads if fitted.mixing else ''}"
    )


def cited(fitted: SubgroupFit) -> list[str]:
    if fitted.tasks_differ:
        return [LANDIS] if fitted.shared else []
    return [RAO_SCOTT, SWAIT_LOUVIERE]
