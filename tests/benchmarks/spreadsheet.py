"""The longest that the window stops answering while it works on a million rows.

Run with `python -m tests.benchmarks.spreadsheet`.
"""

import os
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog

from preflab.data.steps import registry as steps
from preflab_ui import theme
from preflab_ui.shell.window import MainWindow
from tests.benchmarks.importing import choices, write


def main(folder):
    os.environ["PREFLAB_HOME"] = str(folder / "home")
    if not (path := folder / "choices.csv").exists():
        write(choices(1_000_000), path)
    application = QApplication([])
    theme.apply(theme.LIGHT)
    window = MainWindow()
    window.show()
    space, session, beats = window.workspace("data"), window.session, []
    sheet, table = space.sheet, space.table
    timer = QTimer(interval=2)
    timer.timeout.connect(lambda: beats.append((time.perf_counter(), time.thread_time())))
    timer.start()

    def measure(name, action):
        beats[:] = [(started := time.perf_counter(), time.thread_time())]
        action()
        while session.quick.jobs:
            application.processEvents()
            time.sleep(0.002)
        seconds = time.perf_counter() - started
        for _ in range(20):
            application.processEvents()
            time.sleep(0.003)
        wall, cpu = (max(b[i] - a[i] for a, b in pairwise(beats)) * 1000 for i in (0, 1))
        print(f"{name}: {seconds:.2f} s, longest stall {wall:.0f} ms ({cpu:.0f} ms of CPU)")

    def find():
        sheet.search.setText("severe")
        sheet.search.returnPressed.emit()

    measure("Import", lambda: window.files.open_path(path))
    measure("Scroll to the end", table.scrollToBottom)
    for name, place in (("categorical", 6), ("numeric", 9)):
        measure(
            f"Select a {name} column", partial(table.horizontalHeader().sectionPressed.emit, place)
        )
    measure("Sort", sheet.commands["Sort from the highest"].trigger)
    measure("Find", find)
    measure("Select all", table.selectAll)
    measure(
        "Edit a cell",
        lambda: (
            table.model().setData(table.model().index(5, 4), "7"),
            application.processEvents(),
        ),
    )
    measure("Open a dialog", partial(space._set_up, steps.Subsample))
    window.findChild(QDialog).reject()
    measure("Compute", partial(space._add_step, steps.Compute(into="x", formula="cost/wait")))
    measure("Filter", partial(space._add_step, steps.FilterRows(keep="age > 30")))
    measure("Undo", session.history.undo)
    session.history.setClean()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
