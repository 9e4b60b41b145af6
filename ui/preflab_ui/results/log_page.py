"""The dated log of every run."""

from PySide6.QtWidgets import QWidget

from preflab.study.document import Study
from preflab.study.log import log_table
from preflab.study.run import Run
from preflab_ui.widgets.basics import frame, label, row, rule, scrolling, stack

_MOST_SHOWN = 200


def log_page(study: Study) -> QWidget:
    table = log_table(study.log, study.all(Run))
    page = stack(label(table.note, "muted", wrap=True), gap=10, margins=(24, 8, 24, 24))
    for entry in table.records()[::-1][:_MOST_SHOWN]:
        when = label(str(entry["finished"]), "muted")
        when.setFixedWidth(150)
        details = stack(
            label(f"{entry['name']} · {entry['verdict']}", "strong", wrap=True),
            label(f"{entry['data']} · {entry['settings']}", "small", wrap=True, select=True),
            gap=2,
        )
        page.addWidget(rule())
        page.addLayout(row(stack(when, None), details, grow=details))
    if table.size > _MOST_SHOWN:
        page.addWidget(label("Earlier runs are in the workbook of the whole study.", "muted"))
    page.addStretch(1)
    return scrolling(frame(page))
