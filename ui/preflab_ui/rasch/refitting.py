"""The workbench's work in the worker process, which knows nothing of Qt."""

import time
from datetime import datetime
from typing import Any

from preflab.core.progress import Progress
from preflab.numerics.parallel import single_threaded_blas
from preflab.rasch.estimate import RaschFit, fit, prepare
from preflab.rasch.spec import RaschSpec
from preflab.study.running import Request

_RENEWED = ("fingerprints", "account", "version", "finished", "fit_seconds")


def refit(request: Request, earlier: RaschFit | None, progress: Progress) -> dict[str, Any]:
    """The fields of the run that change. With no `earlier` fit, every step is refitted."""
    spec = request.spec
    assert isinstance(spec, RaschSpec)
    if earlier:
        started = time.perf_counter()
        with single_threaded_blas():
            fitted = fit(prepare(request.inputs, spec), spec, progress, earlier)
        finished = datetime.now().isoformat(timespec="seconds")
        changes = {"finished": finished, "fit_seconds": time.perf_counter() - started}
    else:
        run = request.run(progress)
        assert isinstance(run.fit, RaschFit)
        fitted, changes = run.fit, {name: getattr(run, name) for name in _RENEWED}
    # Guided steps are written out, so that each can be taken back and the recipe lists them.
    return changes | {"fit": fitted, "spec": spec.replace(steps=fitted.steps, guided=False)}


def warm_up(_progress: Progress) -> None:
    """Has the worker import this module before the first step."""
