"""The dated record of every run, which outlives the runs themselves."""

from collections.abc import Sequence

from preflab.core.record import Record
from preflab.core.table import Field, Table
from preflab.study.run import Run


class LogEntry(Record):
    run_id: str
    finished: str
    name: str
    data: str
    verdict: str
    settings: str

    @staticmethod
    def of(run: Run) -> "LogEntry":
        return LogEntry(
            run_id=run.id,
            finished=run.finished.replace("T", " "),
            name=run.name,
            data=", ".join(run.source_names.values()),
            verdict=run.verdict,
            settings="; ".join(f"{name}: {value}" for name, value in run.chosen_settings()),
        )


def log_table(entries: Sequence[LogEntry], runs: Sequence[Run]) -> Table:
    names = {run.id: run.name for run in runs}
    now = [names.get(entry.run_id, f"{entry.name} (deleted)") for entry in entries]
    return Table(
        "log",
        "Log of runs",
        [
            Field("finished", "Finished", [entry.finished for entry in entries], "text"),
            Field("name", "Result", now, "text"),
            Field("data", "Inputs", [entry.data for entry in entries], "text"),
            Field("verdict", "Verdict", [entry.verdict for entry in entries], "text"),
            Field("settings", "Settings", [entry.settings for entry in entries], "text"),
        ],
        note="Every model that you fitted in this study, including those since deleted. Settings "
        "left at their defaults are not listed.",
    )
