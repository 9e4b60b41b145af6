"""How compared runs differ, in words, since names such as 'Mixed logit (2)' do not say."""

from collections.abc import Mapping, Sequence

from preflab import catalog
from preflab.core.problem import counted
from preflab.core.result import Result
from preflab.study.run import Run


def differences(runs: Sequence[Run], results: Sequence[Result]) -> str:
    """A sentence for each run: its data, and its settings beside others of the same analysis."""
    samples = list(map(_sample, runs, results))
    settings = [dict(run.chosen_settings(defaults=True)) for run in runs]
    said = []
    for run, sample, own in zip(runs, samples, settings, strict=True):
        alike = [
            s for other, s in zip(runs, settings, strict=True) if other.analysis == run.analysis
        ]
        labels = dict.fromkeys(label for each in alike for label in each)
        analysis = catalog.entry(run.analysis).name
        parts = [
            "" if analysis in run.name else analysis,
            sample if len(set(samples)) > 1 else "",
            *(
                f"'{label}' was {_own_part(label, own, alike)}"
                for label in labels
                if len({each.get(label) for each in alike}) > 1
            ),
        ]
        if any(parts):
            said.append(f"{run.name}: {'; '.join(filter(None, parts))}.")
    return " ".join(said)


def _own_part(label: str, own: Mapping[str, str], alike: Sequence[Mapping[str, str]]) -> str:
    """Of a setting with a part for each column, the parts that not every run has."""
    parts = own.get(label, "left empty").split("; ")
    shared = set(parts).intersection(*(each.get(label, "").split("; ") for each in alike))
    return ", ".join([part for part in parts if part not in shared] or parts)


def _sample(run: Run, result: Result) -> str:
    table = next((table for table in result.tables if table.key == "sample"), None)
    people = table.records()[-1].get("respondents") if table else None
    data = f"'{run.source_names['data']}'" if "data" in run.source_names else ""
    size = counted(int(people), "respondent") if people else ""
    return " of ".join(filter(None, (size, data)))
