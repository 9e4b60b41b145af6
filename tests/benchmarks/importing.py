"""Reading large files. Run with `python -m tests.benchmarks.importing`."""

import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from preflab.data.reading.options import ReadOptions
from preflab.data.reading.read import preview_table


def choices(rows):
    random, row = np.random.default_rng(1), np.arange(rows)
    levels = np.array(["None", "Mild", "Severe"])
    return pd.DataFrame(
        {
            "respondent": row // 48 + 1,
            "task": row // 3 % 16 + 1,
            "alternative": row % 3 + 1,
            "chosen": (row % 3 == 0) * 1,
            "cost": random.choice([10, 25.5, 60], rows),
            "wait": random.integers(1, 13, rows),
            "nausea": random.choice(levels, rows),
            "pain": random.choice(levels, rows),
            "age": random.integers(18, 90, rows),
            "seconds": random.lognormal(2, 1, rows).round(3),
        }
    )


def measurements(rows):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(rows, 9)).round(6))
    frame.insert(0, "id", np.arange(rows))
    return frame.rename(columns=lambda name: name if name == "id" else f"x{name}")


def write(frame, path, **how):
    if path.suffix == ".csv":
        frame.to_csv(path, index=False, **how)
        return
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in (list(frame), *frame.itertuples(index=False)):
        sheet.append(row)
    workbook.save(path)


def main(folder):
    for name, table, rows, how, target in (
        ("choices.xlsx", choices, 100_000, {}, 2),
        ("choices.csv", choices, 1_000_000, {}, 3),
        ("semicolons.csv", choices, 1_000_000, {"sep": ";", "decimal": ","}, 3),
        ("measurements.csv", measurements, 1_000_000, {}, 3),
    ):
        if not (path := folder / name).exists():
            write(table(rows), path, **how)
        wall, cpu = time.perf_counter(), time.process_time()
        data = preview_table(path, ReadOptions()).data
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        assert (data.size, len(data.columns)) == (rows, 10)
        print(f"{name}, {rows:,} × 10: {wall:.2f} s ({cpu:.2f} s of CPU), target {target} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
