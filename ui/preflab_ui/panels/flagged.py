"""Refitting a model without the people that the response-quality checks flagged."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout

from preflab import catalog
from preflab.core.problem import InputError, counted
from preflab.data.steps.registry import ExcludeValues, StartFrom
from preflab.sample.quality.analysis import KINDS, QualityFit
from preflab.study.fieldwork.shared import respondents_of, with_exclusion
from preflab.study.flagged import exclusion
from preflab.study.items import DataItem, new_id
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.surveys.questionnaire.answers.wave import RESPONDENT
from preflab_ui.data.applying import put_data, set_steps
from preflab_ui.panels import Panel
from preflab_ui.session import Session
from preflab_ui.widgets.basics import Choice, button, label, row, stack, tick_box

_FIRST_MODEL = "conditional-logit"


class FlaggedPanel(QFrame):
    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self._session, self._run_id = session, run_id
        self.setProperty("role", "card")
        self.ticks: dict[str, QCheckBox] = {}
        boxes = QGridLayout()
        run, fit = self._quality()
        for place, kind in enumerate(fit.switches(run.view)):
            self.ticks[kind] = tick = tick_box(f"{KINDS[kind]} ({fit.failed(kind).sum():,})")
            tick.clicked.connect(partial(self._count, kind))
            boxes.addWidget(tick, place // 3, place % 3)
        self.model, self.heading = Choice("Model"), label("", "strong")
        self.refit = button("Refit without them and compare", self._refit, "primary", "compare")
        self.show_rows = button("Show their rows", self._show_rows, "link")
        self.keep = button("Make a data set without them", self._show_data_set, "link")
        self.share = button("Leave them out of every exercise", self._leave_out_of_all, "link")
        self.model.setMinimumWidth(240)
        actions = row(self.model, self.refit, None, self.show_rows, self.keep)
        heading = row(self.heading, None, self.share)
        self.setLayout(stack(heading, boxes, actions, gap=10, margins=14))
        session.changed.connect(self._refresh)
        self._refresh()

    def _quality(self) -> tuple[Run, QualityFit]:
        run = self._session.study.get(self._run_id, Run)
        assert run is not None and isinstance(run.fit, QualityFit)
        return run, run.fit

    def _count(self, kind: str, _ticked: bool = False) -> None:
        answer = "yes" if self.ticks[kind].isChecked() else "no"
        self._session.change_view(self._run_id, {f"flag {kind}": answer})

    def _refresh(self) -> None:
        study = self._session.study
        if self._run_id not in study.items:
            return
        run, fit = self._quality()
        for kind, switch in fit.switches(run.view).items():
            self.ticks[kind].setChecked(switch.value == "yes")
        flagged = int(fit.flagged(run.view).sum())
        self.heading.setText(f"{counted(flagged, 'person is', 'people are')} flagged, for any of:")
        models = {
            other.id: other.name
            for other in reversed(study.all(Run))
            if other.sources.get("data") == run.sources["data"]
            and other.analysis != run.analysis
            and not study.is_stale(other)
        }
        if not any(hasattr(study.items[key].spec, "task") for key in models):  # type: ignore[union-attr]
            models = {"": catalog.entry(_FIRST_MODEL).name, **models}
        self.model.offer(models, self.model.currentData())
        for action in (self.refit, self.show_rows, self.keep, self.share):
            action.setEnabled(0 < flagged < len(fit.ids) and not study.is_stale(run))
        self.share.setVisible(respondents_of(study, run.id) is not None)

    def _exclusion(self) -> ExcludeValues:
        kinds = [kind for kind, tick in self.ticks.items() if tick.isChecked()]
        return exclusion(self._quality()[0], kinds)

    def _leave_out_of_all(self) -> None:
        session = self._session
        if people := respondents_of(session.study, self._run_id):
            step = self._exclusion().replace(column=RESPONDENT)
            if set_steps(session, step.description, with_exclusion(people, step)):
                count = counted(len(step.values), "person is", "people are")
                session.announced.emit(f"{count} left out, by a step of '{people.name}'")

    def _show_rows(self) -> None:
        study, data_id = self._session.study, self._quality()[0].sources["data"]
        rows = self._exclusion().apply(study.data(data_id), study.value).removed[-1].data.rows
        self._session.rows_wanted.emit(data_id, rows)

    def _data_set(self) -> str:
        """The id of a data set without them, which follows the full one and the checks."""
        study, data_id = self._session.study, self._quality()[0].sources["data"]
        steps = (StartFrom(input=data_id), self._exclusion())
        for item in study.all(DataItem):
            if [type(step) for step in item.steps] == [
                StartFrom,
                ExcludeValues,
            ] and item.steps == steps:
                return item.id
        name = study.unused_name(f"{study.items[data_id].name} without the flagged")
        item = DataItem(id=new_id(), name=name, steps=steps)
        put_data(self._session, f"Add {name}", item)
        return item.id

    def _show_data_set(self) -> None:
        self._session.item_wanted.emit(self._data_set())

    def _refit(self) -> None:
        session, everyone = self._session, {"data": self._quality()[0].sources["data"]}
        model = session.study.get(self.model.currentData(), Run)
        fewer = {"data": self._data_set()}
        study = session.study
        try:
            if model:
                requests = [
                    Request.of(study, model.analysis, {**model.sources, **fewer}, model.spec)
                ]
            else:
                spec = catalog.analysis(_FIRST_MODEL).guess(study.inputs(everyone))
                requests = [
                    Request.of(study, _FIRST_MODEL, data, spec) for data in (everyone, fewer)
                ]
        except InputError as error:
            session.report("The model could not be refitted", error.problems)
            return
        done = [model.id] if model else []
        for request in requests:
            suffix = " without the flagged" if request is requests[-1] else ""
            job = session.start_fit(request, model.id if model else "", suffix)
            job.succeeded.connect(partial(compare_when_done, session, done))


def compare_when_done(session: Session, done: list[str], run: Run) -> None:
    """Once both runs are there, open them side by side."""
    done.append(run.id)
    if len(done) == 2 and all(key in session.study.items for key in done):
        session.comparison_wanted.emit(done)


PANELS = (Panel("Results", lambda run: isinstance(run.fit, QualityFit), FlaggedPanel),)
