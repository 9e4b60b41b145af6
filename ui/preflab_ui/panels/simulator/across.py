"""The uptake table for a pane that is wide and low."""

from dataclasses import replace

import numpy as np

from preflab.core.table import Field, Table


def laid_across(table: Table, options: int) -> Table:
    """One scenario's table, with a cell for each group and option. The fewer of them go across."""
    fields = {field.key: field for field in table.fields}
    group, option, share = fields["group"], fields["option"], fields["uptake"]
    low, high = fields["low"], fields["high"]

    def cell(row: int) -> str:
        limits = "" if low.cell(row) is None else f" ({low.text(row)} to {high.text(row)})"
        return f"{share.text(row)}{limits}"

    def name(field: Field, row: int) -> str:
        remark = fields["prior"].text(row) if field is group and "prior" in fields else ""
        return f"{field.values[row]} ({remark.lower()})" if remark else str(field.values[row])

    rows_ij, down, across = np.arange(table.size).reshape(-1, options), group, option
    if len(rows_ij) < options:
        rows_ij, down, across = rows_ij.T, option, group
    names = Field("name", down.title, [name(down, row) for row in rows_ij[:, 0]], "text")
    columns = (
        Field(str(j), name(across, rows_i[0]), [cell(row) for row in rows_i], "text")
        for j, rows_i in enumerate(rows_ij.T)
    )
    return replace(table, fields=[names, *columns])
