"""The steps that need Qt, and the running of all steps in a worker process."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pkgutil import walk_packages

from PySide6.QtCore import QCoreApplication

import preflab_ui
from preflab import catalog
from preflab.core.problem import Problem
from preflab.core.progress import Progress
from preflab.selfcheck.files import example_result
from preflab.selfcheck.report import engine_steps
from preflab.selfcheck.step import Outcome, Step
from preflab_ui.pictures import Picture, render
from preflab_ui.shell.help_pages import page_titles
from preflab_ui.workers.jobs import Job, Lane


def all_steps() -> list[Step]:
    return [
        *engine_steps(render),
        Step("Writing", "Figure", check_figure),
        Step("The window", "Screens and help", check_window),
    ]


def check_figure(progress: Progress) -> Outcome:
    from PIL import Image

    figure = example_result(progress).figures[0]
    image = Image.open(io.BytesIO(render(figure, Picture(width_mm=127)))).convert("L")
    ink = sum(image.histogram()[:200]) / (image.width * image.height)
    sound = {
        "PNG": image.width == 1500 and 0.002 < ink < 0.5,
        "SVG": b"</text>" in render(figure, Picture("svg")),
        "PDF": b"/FontFile" in render(figure, Picture("pdf")),
    }
    if wrong := [kind for kind, good in sound.items() if not good]:
        return Outcome(False, f"The figure is blank or lacks its text as {', '.join(wrong)}.")
    return Outcome(True, "Drawn as PNG at 300 dots per inch, and as SVG and PDF with their text.")


def check_window(progress: Progress) -> Outcome:
    for module in walk_packages(preflab_ui.__path__, "preflab_ui."):
        progress.check()
        import_module(module.name)
    if missing := [key for key in catalog.entries() if key not in page_titles()]:
        return Outcome(False, "Some help pages are missing.", missing)
    return Outcome(True, f"The code of every screen loads, and {len(page_titles())} help pages.")


def submit(lane: Lane, step: Step, receive: Callable[[Outcome], None]) -> Job:
    def failed(problems: Sequence[Problem]) -> None:
        details = [f"{problem.cause} ({problem.where})" for problem in problems]
        receive(Outcome(False, "It could not be carried out.", details))

    job = lane.submit(step.name, step.task)
    job.succeeded.connect(receive)
    job.failed.connect(failed)
    return job


def run_in_worker(steps: Sequence[Step]) -> Iterator[Outcome]:
    """For the command, which has no event loop of its own."""
    application = QCoreApplication.instance() or QCoreApplication([])
    lane = Lane()
    try:
        for step in steps:
            outcomes: list[Outcome] = []
            submit(lane, step, outcomes.append)
            while not outcomes:
                application.processEvents()
                time.sleep(0.02)  # here, unlike in Qt's own loop, Ctrl+C is heard
            yield outcomes[0]
    finally:
        lane.close()
