"""Write the self-check's stored values: python -m tests.selfcheck.regenerate [ANALYSIS ...]

Nothing is written for an analysis that disagrees with its independent values.
"""

import json
import sys
from pathlib import Path

import numpy as np

from preflab import catalog
from preflab.selfcheck.analyses import compare, data_total
from preflab.selfcheck.stored import FILE, Expected, Stored
from preflab.study.run import Run, execute
from preflab.study.running import example_study
from preflab_resources import resource
from tests.selfcheck.independent import BY_ANALYSIS, frame_of

# Samplers, annealing and k-means on tied distances: a difference in rounding changes later steps.
FOLLOW_ROUNDING = ("hierarchical-bayes", "choice-design", "k-means", "health-states")
SEEDS = range(101, 121)
# How often a search met its best is no result, and a design is one of many equally good ones.
LEFT_OUT_FIELDS, LEFT_OUT_TABLES = ("reached_best",), ("design",)
MOST_ROWS = 24


def rounded(value):
    return None if value is None else float(f"{value:.10g}")


def numbers_of(result):
    """The main tables' columns of numbers; or, if they hold only text, the other tables'."""
    for use in ("main", "detail", "data"):
        found = {
            (table.key, field.key): [field.cell(row) for row in range(min(table.size, MOST_ROWS))]
            for table in result.tables
            if table.use == use and table.identifier is None and table.key not in LEFT_OUT_TABLES
            for field in table.fields
            if field.style != "text" and field.key not in LEFT_OUT_FIELDS
        }
        if found := {
            place: cells
            for place, cells in found.items()
            if any(c is not None for c in cells) and not any(isinstance(c, str) for c in cells)
        }:
            return found
    raise LookupError(f"'{result.title}' has no numbers")


def chance_rows(table):
    """Models whose best peak only one of many starts reached. Another computer may miss it."""
    rows = enumerate(table.records())
    return {n for n, row in rows if row.get("reached_best") == 1 and row.get("starts", 1) > 1}


def own_values(study, run):
    seeds = SEEDS if run.analysis in FOLLOW_ROUNDING else ()
    inputs = study.inputs(run.sources)
    others = [
        numbers_of(execute(run.analysis, inputs, run.spec.replace(seed=seed)).result())
        for seed in seeds
    ]
    result = run.result()
    for (table, field), cells in numbers_of(result).items():
        rows = sorted(set(range(len(cells))) - chance_rows(result.table(table)))
        repeats = np.array([cells, *(other[table, field] for other in others)], float)[:, rows]
        spread = np.nan_to_num(repeats.std(axis=0, ddof=1)) if others else ()
        yield Expected(
            table=table,
            field=field,
            values=tuple(rounded(cells[row]) for row in rows),
            rows=tuple(rows) if len(rows) < len(cells) else (),
            spread=tuple(float(f"{value:.2g}") for value in spread),
        )


def independent_values(study, run):
    if run.analysis not in BY_ANALYSIS:
        return
    frame = frame_of(study.inputs(run.sources).data)
    for source, table, field, values in BY_ANALYSIS[run.analysis](frame):
        names = list(run.result().table(table).fields[0].values)
        yield Expected(
            table=table,
            field=field,
            rows=tuple(names.index(row) if isinstance(row, str) else row for row in values),
            values=tuple(map(rounded, values.values())),
            source=source,
        )


def main(keys):
    path = Path(str(resource(FILE)))
    known = json.loads(path.read_text()) if path.exists() else {}
    status = 0
    for key in keys or catalog.entries():
        study = example_study(key)
        run, total = study.all(Run)[-1], data_total(study)
        expected = (*independent_values(study, run), *own_values(study, run))
        fresh = Stored(data_total=total, expected=expected)
        outcome = compare(run.result(), total, fresh)
        lines = (f"{key}: {outcome.text}", *(() if outcome.passed else outcome.details))
        print(*lines, sep="\n  ", flush=True)  # noqa: T201
        if outcome.passed:
            known[key] = fresh.model_dump(exclude_defaults=True)
            write(known, path)
        status |= not outcome.passed
    return status


def write(known, path):
    # A column to a line, so that a change can be reviewed.
    text = json.dumps({key: known[key] for key in catalog.entries() if key in known})
    text = text.replace('{"table"', '\n  {"table"').replace("]}]}, ", "]}]},\n")
    path.write_text(text.replace(" \n", "\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
