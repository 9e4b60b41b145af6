"""The self-check's steps, and the report that a researcher can file."""

import platform
import sys
import textwrap
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from preflab import __version__, catalog
from preflab.export.pictures import Renderer
from preflab.selfcheck import files
from preflab.selfcheck.analyses import RULE, check_analysis
from preflab.selfcheck.samples import WRITERS
from preflab.selfcheck.step import Outcome, Step

_WIDTH = 96
_MEANING = (
    "Each analysis was run on its simulated example, in the kind of background process that runs "
    "your own. Independent values were worked out beforehand from the same data by the package or "
    "longhand calculation that is named; they show that those numbers are right. PrefLab's own "
    "earlier values show only that this computer gives the answers that the developers' did.",
    RULE,
    "Not checked: SAS data sets (.sas7bdat), and options that the examples do not use. None of "
    "your own data was read.",
)


def engine_steps(render: Renderer) -> list[Step]:
    return [
        *(
            Step("Analyses", entry.name, partial(check_analysis, key))
            for key, entry in catalog.entries().items()
        ),
        *(Step("Importing", kind, partial(files.check_import, kind)) for kind in WRITERS),
        Step("Writing", "Study file", files.check_study),
        Step("Writing", "Excel workbook", partial(files.check_workbook, render)),
        Step("Writing", "Word report", partial(files.check_report, render)),
        Step("Writing", "Survey files", files.check_surveys),
    ]


def verdict(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> str:
    if failed := sum(not outcome.passed for outcome in outcomes):
        return f"FAILED: {failed} of {len(steps)} checks did not pass"
    if len(outcomes) < len(steps):
        return f"INCOMPLETE: stopped after {len(outcomes)} of {len(steps)} checks"
    return f"PASSED: all {len(steps)} checks"


def step_text(step: Step, outcome: Outcome, *, details: bool) -> str:
    lines = [*textwrap.wrap(outcome.text, _WIDTH - 8), *(outcome.details if details else ())]
    heading = f"{'pass' if outcome.passed else 'FAIL':8}{step.name}"
    return "\n".join([heading, textwrap.indent("\n".join(lines), " " * 8)])


def report_text(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> str:
    import numpy
    import scipy

    facts = {
        "Result": verdict(steps, outcomes),
        "PrefLab": __version__ + ("" if getattr(sys, "frozen", False) else ", run from source"),
        "Date": datetime.now().astimezone().isoformat(" ", "seconds"),
        "Computer": platform.node(),
        "System": f"{platform.platform()}, {platform.machine()}",
        "Libraries": f"Python {platform.python_version()}, NumPy {numpy.__version__}, "
        f"SciPy {scipy.__version__}",
    }
    parts = [
        "PREFLAB INSTALLATION CHECK",
        "\n".join(f"{name:12}{value}" for name, value in facts.items()),
        *(textwrap.fill(paragraph, _WIDTH) for paragraph in _MEANING),
    ]
    group = ""
    for step, outcome in zip(steps, outcomes, strict=False):
        parts += [step.group.upper()] if step.group != group else []
        parts.append(step_text(step, outcome, details=True))
        group = step.group
    return "\n\n".join(parts) + "\n"
