"""Results that rest on one another, and the separate samples that such a chain passes through."""

from collections.abc import Iterator

from preflab import catalog
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab.study.running import column_origins


def rests_on(study: Study, run: Run) -> list[Run]:
    """Every result whose fit or added columns it used, however remotely."""
    found, waiting = {run.id: run}, [run]
    while waiting:
        later = waiting.pop()
        sources = {slot: key for slot, key in later.sources.items() if key in study.items}
        fits = filter(None, (study.get(key, Run) for key in sources.values()))
        for earlier in (*fits, *column_origins(study, sources, later.spec)):
            if earlier.id not in found:
                found[earlier.id] = earlier
                waiting.append(earlier)
    return list(found.values())[1:]


def are_versions(first: Run, second: Run) -> bool:
    """Whether a paper would report one or the other. Each sample has its own description."""
    apart = catalog.entry(first.analysis).paper.describes == "sample"
    return first.analysis == second.analysis and (not apart or first.sources == second.sources)


def sample_name(study: Study, run: Run) -> str:
    """Empty unless a fit to one sample was used on another, and the run describes one of them."""
    own = made_from(study, run.sources.get("data", ""))
    return next(
        (study.items[key].name for key in _samples(study) if own & made_from(study, key)), ""
    )


def _samples(study: Study) -> Iterator[str]:
    for run in study.all(Run):
        later = run.sources.get("data", "")
        for fitted in filter(None, (study.get(key, Run) for key in run.sources.values())):
            earlier = fitted.sources.get("data", "")
            first, second = made_from(study, earlier), made_from(study, later)
            if first and second and first.isdisjoint(second):
                yield from (earlier, later)


def made_from(study: Study, data_id: str) -> set[str]:
    """The data set, and those that it was made from."""
    found, waiting = set[str](), [data_id]
    while waiting:
        if (item := study.get(waiting.pop(), DataItem)) and item.id not in found:
            found.add(item.id)
            waiting += [other for step in item.steps for other in step.uses]
    return found
