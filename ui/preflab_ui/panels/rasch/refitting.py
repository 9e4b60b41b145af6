"""The workbench's work in the worker process, which knows nothing of Qt."""

from preflab.core.progress import Progress
from preflab.rasch.estimate import RaschFit
from preflab.study.run import Run
from preflab.study.running import Request


def refit(request: Request, progress: Progress) -> Run:
    """Guided steps are written out, so that each can be taken back and the recipe lists them."""
    run = request.run(progress)
    assert isinstance(run.fit, RaschFit)
    return run.replace(spec=run.spec.replace(steps=run.fit.steps, guided=False))


def warm_up(_progress: Progress) -> None:
    """Has the worker import this module before the first step."""
