"""Checking a choice model's straight lines in one click, and refitting it with them freed."""

from functools import partial

from PySide6.QtWidgets import QFrame, QGridLayout

from preflab import catalog
from preflab.choice.analyses.check_shape import ShapeSpec
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.population import ChoiceFit
from preflab.choice.shape.fit import ShapeFit
from preflab.choice.shape.refit import can_be_checked, check_settings, freed, remedy
from preflab.choice.shape.report import SECTION
from preflab.core.problem import InputError, listing
from preflab.core.spec import Spec
from preflab.study.document import Study
from preflab.study.run import Run
from preflab.study.running import Request
from preflab_ui.panels import Panel
from preflab_ui.panels.flagged import compare_when_done
from preflab_ui.session import Session
from preflab_ui.widgets.basics import Choice, button, label, row, stack, tick_box
from preflab_ui.workers.jobs import Job

KEY = "check-shape"
_FIRST_MODEL = "conditional-logit"


def can_check(run: Run) -> bool:
    spec, fit = run.spec, run.fit
    return isinstance(spec, ChoiceSpec) and isinstance(fit, ChoiceFit) and can_be_checked(spec, fit)


def _check_of(run: Run) -> ShapeSpec:
    assert isinstance(run.spec, ChoiceSpec) and isinstance(run.fit, ChoiceFit)
    return ShapeSpec.parse(check_settings(run.spec, run.fit, run.view))


def is_checked(study: Study, run: Run) -> bool:
    checks = [r.spec for r in study.all(Run) if r.analysis == KEY and r.sources == run.sources]
    return bool(checks) and _check_of(run) in checks


def _start(session: Session, analysis: str, run: Run, spec: Spec, *naming: str) -> Job | None:
    """On the same data as `run`."""
    try:
        request = Request.of(session.study, analysis, run.sources, spec)
    except InputError as error:
        session.report(f"{catalog.entry(analysis).name} could not be started", error.problems)
        return None
    return session.start_fit(request, *naming)


def start_check(session: Session, run: Run) -> None:
    if job := _start(session, KEY, run, _check_of(run)):
        job.succeeded.connect(lambda check: session.item_wanted.emit(check.id))


class RefitPanel(QFrame):
    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self._session, self._run_id = session, run_id
        self.setProperty("role", "card")
        run = session.study.get(run_id, Run)
        assert run is not None and isinstance(run.fit, ShapeFit)
        self._shapes, bent, boxes = run.fit.shapes(), run.fit.bent(), QGridLayout()
        self.ticks = [
            tick_box(f"{shape.factor.title}: {remedy(shape.amount).lower()}")
            for shape in self._shapes
        ]
        for place, (shape, tick) in enumerate(zip(self._shapes, self.ticks, strict=True)):
            tick.setChecked(shape.amount in bent)
            tick.clicked.connect(self._refresh)
            boxes.addWidget(tick, place // 2, place % 2)
        self.model = Choice("Model")
        self.model.setMinimumWidth(240)
        self.refit = button("Refit and compare", self._refit, "primary", "compare")
        heading = label("Refit without the straight line", "strong")
        self.setLayout(stack(heading, boxes, row(self.model, self.refit, None), gap=10, margins=14))
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        study = self._session.study
        if (run := study.get(self._run_id, Run)) is None:
            return
        names = {shape.amount.name for shape in self._shapes}
        rivals = [
            other
            for other in reversed(study.all(Run))
            if other.sources == run.sources
            and can_check(other)
            and names <= set(other.spec.columns("numeric"))
        ]
        rivals.sort(key=lambda other: _check_of(other) != run.spec)  # the one that was checked
        models = {other.id: other.name for other in rivals}
        self.model.offer(models or {"": catalog.entry(_FIRST_MODEL).name}, self.model.currentData())
        self.refit.setEnabled(any(tick.isChecked() for tick in self.ticks))

    def _refit(self) -> None:
        session = self._session
        if (run := session.study.get(self._run_id, Run)) is None:
            return
        shapes = [s for s, tick in zip(self._shapes, self.ticks, strict=True) if tick.isChecked()]
        model = session.study.get(self.model.currentData(), Run)
        key, done = (model.analysis, [model.id]) if model else (_FIRST_MODEL, [])
        shared = run.spec.model_dump(include=set(ChoiceSpec.model_fields))
        spec = model.spec if model else catalog.analysis(key).spec_type.parse(shared)
        assert isinstance(spec, ChoiceSpec)
        suffix = f", {listing([shape.factor.title for shape in shapes], 3)} not straight"
        jobs = [] if model else [_start(session, key, run, spec)]
        better = freed(spec, [shape.amount for shape in shapes], model.fit if model else None)
        jobs.append(_start(session, key, run, better, model.id if model else "", suffix))
        for job in filter(None, jobs):
            job.succeeded.connect(partial(compare_when_done, session, done))


PANELS = (Panel(SECTION, lambda run: isinstance(run.fit, ShapeFit), RefitPanel),)
