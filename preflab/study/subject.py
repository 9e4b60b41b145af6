"""What a results page shows or an export holds: one run, or the comparison of several."""

from dataclasses import dataclass, replace

from preflab.core.result import Result
from preflab.study.comparison import compare
from preflab.study.document import Study
from preflab.study.run import Run


@dataclass(frozen=True, eq=False)
class Subject:
    """Small enough to hand to a worker, which makes the Result again."""

    runs: tuple[Run, ...]
    stale: tuple[bool, ...]

    @staticmethod
    def of(study: Study, *runs: Run) -> "Subject":
        return Subject(runs, tuple(map(study.is_stale, runs)))

    def result(self) -> Result:
        results = [
            replace(run.result(stale=stale), title=run.name)
            for run, stale in zip(self.runs, self.stale, strict=True)
        ]
        return results[0] if len(results) == 1 else compare(self.runs, results, self.stale)
