"""What a stored study is held to in every later version."""

import numpy as np

from preflab.study.items import DataItem
from preflab.study.run import Run


def summary(study):
    """Each item's name, and the sum of each column of its data or of its tables."""
    found = {item.id: {"name": item.name} for item in study.items.values()}
    for item in study.all(DataItem):
        data = study.data(item.id)
        found[item.id] |= {f"column.{c.name}": float(np.nansum(c.cells)) for c in data.columns}
        found[item.id]["rows"] = data.size
    for run in study.all(Run):
        found[run.id]["out_of_date"] = study.is_stale(run)
        for table in run.result().tables:
            for field in (field for field in table.fields if field.style != "text"):
                total = float(np.nansum(np.array(field.values, dtype=float)))
                found[run.id][f"{table.key}.{field.key}"] = total
    return found
