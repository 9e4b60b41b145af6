"""One analysis's page: its inputs, its form, what the checks say, and Run."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QWidget

from preflab import catalog
from preflab.core.analysis import Inputs, Slot
from preflab.core.dataset import Dataset
from preflab.core.problem import InputError, Problem, counted, listing
from preflab.core.proposal import Question
from preflab.core.spec import Spec
from preflab.study.graph import ancestors
from preflab.study.items import DataItem
from preflab.study.recipes.proposals import reads_choices
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.surveys.proposal import with_tasks_stacked
from preflab_ui.models.alternatives import Alternatives
from preflab_ui.models.choice_reading import ChoiceReading
from preflab_ui.models.form import SpecForm
from preflab_ui.models.guessing import guessed
from preflab_ui.models.understood import UnderstoodPanel
from preflab_ui.session import Session
from preflab_ui.widgets.basics import Choice, button, frame, label, row, stack, tip
from preflab_ui.widgets.double_click import ignore_second_click
from preflab_ui.widgets.focus import tab_in_reading_order
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.overrides import called_by_qt
from preflab_ui.workers import tasks
from preflab_ui.workers.jobs import Job

_CHECK_DELAY_MS = 300
_UNSTACKED = Problem(
    "Each row holds all of a person's tasks.", "", "Go to Data, and press Reshape."
)


@called_by_qt
class AnalysisPage(QWidget):
    back = Signal()

    def __init__(self, session: Session, key: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self.key = session, key
        self._analysis, entry = catalog.analysis(key), catalog.entry(key)
        self._data: dict[str, Dataset] = {}
        self._check: Job | None = None
        self._like = ""  # the run whose names, notes and scenarios the new one takes over
        slots = self._analysis.slots
        labels = {slot.name: slot.label for slot in slots}
        panel = UnderstoodPanel() if reads_choices(self._analysis.spec_type) else None
        self.form = SpecForm(self._analysis.spec_type(), labels, self, panel)
        self.reading = None if panel is None else ChoiceReading(session, key, self.form, panel)
        self.form.changed.connect(self._review)
        self.form.tabs.currentChanged.connect(self._name_missing_roles)
        self.offer = Alternatives(session, key, self.form)
        self.pickers = {slot.name: Choice(slot.label) for slot in slots}
        inputs = row()
        for slot in slots:
            picker = self.pickers[slot.name]
            picker.setMinimumWidth(220 if len(slots) < 3 else 140)
            picker.activated.connect(partial(self._input_changed, slot))
            inputs.addLayout(stack(label(slot.label, "caption"), picker, gap=2))
        self.notice = Notice()
        self.run_button = button("Run", self.run, "primary", "run")
        ignore_second_click(self.run_button)
        self.run_button.setShortcut(QKeySequence("Ctrl+Return"))
        self.run_button.setToolTip(tip("Run (Ctrl+Enter)"))
        self.run_button.setMinimumSize(130, 36)
        self._timer = QTimer(self, singleShot=True, interval=_CHECK_DELAY_MS)
        self._timer.timeout.connect(self._start_check)

        back = button("", self.back.emit, "quiet", "left", name="All analyses")
        titles = stack(label(entry.name, "title"), label(entry.question, "muted"), gap=0)
        header = frame(row(back, titles, None, inputs, margins=(8, 8, 16, 8)), "bar")
        again = button("Guess again", self._guess, "quiet")
        again.setToolTip(tip("Reset every setting, and guess the roles from the data."))
        example = button("Example", partial(session.example_wanted.emit, key), "quiet")
        example.setToolTip(tip("Add simulated data to the study, with this analysis run on them."))
        footer = row(
            self.notice,
            example,
            again,
            self.run_button,
            gap=12,
            margins=(16, 8, 16, 8),
            grow=self.notice,
        )
        self.setLayout(
            stack(header, self.offer, self.form, frame(footer, "footer"), gap=0, grow=self.form)
        )
        for signal in (self.form.completed, self.form.changed):  # an edit may add widgets
            signal.connect(lambda: tab_in_reading_order(self))
        session.changed.connect(self._follow_study)

    @property
    def sources(self) -> dict[str, str]:
        return {name: p.currentData() for name, p in self.pickers.items() if p.currentData()}

    def open(self, sources: Mapping[str, str], spec: Spec | None, like: str = "") -> None:
        """With no Spec, the user's settings stay unless the data are other data."""
        self._like = like
        before = self.sources
        if spec is None:
            sources = {**self._recognised(sources.get("data", "")), **sources}
        self._offer_inputs({**before, **sources} if spec is None else sources)
        if spec is not None:
            self._show(spec)
            self.form.tabs.setCurrentIndex(1)
        elif self._find_origins(sources) != before or not before:
            self._guess()

    def _recognised(self, current: str) -> dict[str, str]:
        """For each input that knows its kind of data: the current data, or else the newest such."""
        study, found = self._session.study, dict[str, str]()
        slots = [slot for slot in self._analysis.slots if slot.suits]
        items = study.all(DataItem)[::-1] if slots else []
        for item in sorted(items, key=lambda item: item.id != current):
            data = study.data(item.id)
            for slot in slots:
                if slot.name not in found and slot.suits and not data.unfinished:
                    is_suited = guessed(Inputs(data=data), partial(slot.suits, data))
                    found |= {slot.name: item.id} if is_suited else {}
        if items and not found:
            item = next((item for item in items if item.id == current), items[0])
            data = study.data(item.id)
            slot = guessed(Inputs(data=data), partial(self._likeliest_slot, slots, data))
            found[slot.name] = item.id
        return found

    def _likeliest_slot(self, slots: Sequence[Slot], data: Dataset) -> Slot:
        """For data that no input recognises: the one in which most columns find a role."""
        data = with_tasks_stacked(data)

        def roles(slot: Slot) -> int:
            return len(self._analysis.guess(Inputs({slot.name: data})).used_columns(slot.name))

        return max(slots, key=roles)

    def _find_origins(self, given: Collection[str] = ()) -> dict[str, str]:
        """The sources, once each input that goes with the data's added columns is set to theirs."""
        for slot in self._analysis.slots:
            if slot.made_columns and slot.name not in given:
                earlier = ancestors(self._session.study, self.sources.get("data", ""))
                runs = [r.id for r in earlier if isinstance(r, Run) and r.analysis in slot.analyses]
                picker = self.pickers[slot.name]
                picker.setCurrentIndex(picker.findData(runs[-1] if runs else ""))
        return self.sources

    def _offer_inputs(self, wanted: Mapping[str, str]) -> None:
        taken: set[str | None] = set(wanted.values())
        for slot in self._analysis.slots:
            items = [
                item
                for item in self._session.study.items.values()
                if (
                    slot.kind == "fit" and (not slot.analyses or item.analysis in slot.analyses)
                    if isinstance(item, Run)
                    else item.kind == slot.kind
                )
            ]
            options = {item.id: item.name for item in reversed(items)}
            if not (slot.required and options):
                options = {"": "None", **options}
            # Two inputs of one kind start on different items.
            unused = next((item_id for item_id in options if item_id not in taken), None)
            self.pickers[slot.name].offer(options, wanted.get(slot.name, unused))
            taken.add(self.pickers[slot.name].currentData() or None)

    def _read_data(self) -> dict[str, Dataset]:
        values = self._session.study.inputs(self.sources)
        return {name: value for name, value in values.items() if isinstance(value, Dataset)}

    def _show(self, spec: Spec) -> None:
        self._data = self._read_data()
        if self.reading:
            self.reading.forget()
        self.form.show_spec(spec, self._session.study.inputs(self.sources))
        self._offer_others()

    def _offer_others(self) -> None:
        if self._analysis.alternatives is not None:
            self.offer.look_in(Inputs(self._data))

    def _missing_inputs(self) -> list[str]:
        slots, given = self._analysis.slots, self.sources
        missing = [slot.label for slot in slots if slot.required and slot.name not in given]
        either = [slot for slot in slots if slot.suits]
        if either and not any(slot.name in given for slot in either):
            missing.append(" or ".join(slot.label for slot in either))
        return missing

    def _is_unstacked(self) -> bool:
        """Whether an input of answers still has all of a person's tasks in one row."""
        own = (self._data.get(slot.name) for slot in self._analysis.slots if slot.suits)
        return any(
            guessed(Inputs(data=data), partial(with_tasks_stacked, data)) is not data
            for data in own
            if data is not None
        )

    def _take_joined_design(self) -> None:
        """An optional design starts as the one that the answers were joined to, if any."""
        item = self._session.study.get(self.sources.get("data", ""), DataItem)
        used = [other for step in item.steps for other in step.uses] if item else []
        for slot in self._analysis.slots:
            picker = self.pickers[slot.name]
            place = max(map(picker.findData, used), default=-1)
            if slot.kind == "design" and not slot.required and place >= 0:
                picker.setCurrentIndex(place)

    def _guess(self) -> None:
        self._take_joined_design()
        inputs = self._session.study.inputs(self.sources)
        if self.reading and not self._missing_inputs():
            self._data = self._read_data()
            self.form.tabs.setCurrentIndex(0)
            self.reading.start(inputs)
            return
        self._show(
            self._analysis.spec_type()
            if self._missing_inputs()
            else guessed(inputs, partial(self._analysis.guess, inputs))
        )

    def _input_changed(self, slot: Slot, _index: int) -> None:
        """Settings carry over to data that have the same columns."""
        if slot.kind == "data":
            self._find_origins()
        spec, data = self.form.spec, self._read_data()
        used = spec.used_columns(slot.name) if spec else ()
        fits = bool(used) and slot.name in data and set(used) <= set(data[slot.name].names)
        if slot.hands_over and slot.name in self.sources:
            self._guess()
        elif spec and slot.suits and not fits:
            self._show(self._with_roles_guessed(spec, slot))
        elif spec and not self._questions() and (fits or not slot.required):
            self._show(spec)
        else:
            self._guess()

    def _with_roles_guessed(self, spec: Spec, slot: Slot) -> Spec:
        """Those of one input. The other settings stay."""
        inputs = self._session.study.inputs(self.sources)
        fresh = guessed(inputs, partial(self._analysis.guess, inputs))
        roles = (k for k, c in spec.controls().items() if getattr(c, "input", "") == slot.name)
        return spec.replace(**{role: getattr(fresh, role) for role in roles})

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_study()

    def _follow_study(self) -> None:
        if not self.isVisible():
            return
        before = self.sources
        self._offer_inputs(before)
        data = self._read_data()
        edited = any(data[name] is not self._data.get(name) for name in data)
        if self.sources != before or (edited and self._is_unsettled(data)):
            self._guess()
        elif edited:
            self._data = data
            self.form.show_data(self._session.study.inputs(self.sources))
            self._offer_others()

    def _is_unsettled(self, data: Mapping[str, Dataset]) -> bool:
        """Whether edited data need a new guess, as they do after reshaping."""
        if self.reading:
            return self.reading.is_unsettled
        spec = self.form.lenient_spec()
        used = {s.name: spec.used_columns(s.name) for s in self._analysis.slots if s.suits}
        return any(not own or {*own} - {*data[n].names} for n, own in used.items() if n in data)

    @property
    def _is_on_summary(self) -> bool:
        return self.form.tabs.currentIndex() == 0

    def _questions(self) -> list[Question]:
        return self.reading.questions if self.reading else []

    def _request(self) -> Request | None:
        spec = self.form.spec
        if spec is None or spec.missing_roles() or self._missing_inputs():
            return None
        return Request.of(self._session.study, self.key, self.sources, spec)

    def _review(self) -> None:
        """Say what is still missing, without calling it an error; or else check the data."""
        if self._check is not None:
            self._check.cancel()
        self._timer.stop()
        spec = self.form.spec
        self.run_button.setEnabled(self._request() is not None and not self._questions())
        if self.reading:
            self.reading.show_form()
        if missing := self._missing_inputs():
            self.notice.say(
                "info", f"This analysis needs: {listing(missing)}. {catalog.entry(self.key).needs}"
            )
            self.notice.buttons.addWidget(
                button("Import data", lambda: self._session.import_wanted.emit(None))
            )
        elif spec is None:
            self.notice.say("info", "Correct the setting that is marked in red.")
        elif questions := self._questions():
            asked = counted(len(questions), "question")
            self.notice.say("info", f"To continue, answer {asked} under 'What was understood'.")
            self._timer.start()
        elif roles := spec.missing_roles():
            in_view = self.reading.panel.captions if self.reading and self._is_on_summary else {}
            names = listing([in_view.get(role) or spec.controls()[role].label for role in roles])
            self.notice.say("info", f"To continue, choose a column for {names}.")
        else:
            self.notice.say("info", "Checking the data…")
            self._timer.start()

    def _name_missing_roles(self, _tab: int) -> None:
        """The two tabs have their own words for a role."""
        if self.form.lenient_spec().missing_roles():
            self._review()

    def _start_check(self) -> None:
        try:
            request = self._request()
        except InputError as error:
            self._show_problems(error.problems)
            return
        if request is not None and self.reading:
            self.reading.describe(request)
        if request is not None and not self._questions():
            self._check = self._session.quick.submit(
                "", partial(tasks.check_request, request), "check"
            )
            self._check.succeeded.connect(self._show_ready)
            self._check.failed.connect(self._show_problems)

    def _show_ready(self) -> None:
        checked = "The data pass the checks. " if self._data else ""
        self.notice.say("good", f"{checked}Confirm the settings, then Run.")

    def _show_problems(self, problems: Sequence[Problem]) -> None:
        # Among several data sets, a problem's place begins with the name of its input.
        places = [problem.place for problem in problems if problem.rows][:1]
        named = (s.name for s in self._analysis.slots if any(p.startswith(s.label) for p in places))
        data_id = self.sources.get("data") or self.sources.get(next(named, ""), "")
        show_rows = partial(self._session.rows_wanted.emit, data_id) if data_id else None
        if self._is_unstacked():
            problems = [_UNSTACKED]
        labelled = [self._analysis.spec_type.as_on_the_form(problem) for problem in problems]
        self.notice.show_problems("This cannot be fitted yet", labelled, show_rows)
        self.run_button.setEnabled(False)

    def run(self) -> None:
        if (request := self._request()) is not None and not self._questions():
            self._session.start_fit(request, self._like).succeeded.connect(self._finished)

    def _finished(self, run: Run) -> None:
        """Go to the result, unless the user has moved on to something else."""
        if self.isVisible() and len(self._session.fits.jobs) == 1:
            self._session.item_wanted.emit(run.id)
