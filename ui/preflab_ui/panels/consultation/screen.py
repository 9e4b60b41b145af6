"""A new patient rates each pair, and the advice follows at once. Nothing of theirs is saved."""

import math
from contextlib import suppress

from PySide6.QtCore import QBuffer, QMarginsF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPagedPaintDevice, QPageLayout, QPdfWriter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from preflab.export.document import write_bytes
from preflab.recommender import wording
from preflab.recommender.consultation import Consultation
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.patients import Covariate
from preflab.recommender.questions import Question
from preflab.study.run import Run
from preflab_ui import dialogs
from preflab_ui.panels.consultation.summary import print_on_one_page, summary
from preflab_ui.results.table_view import TableView
from preflab_ui.session import Session
from preflab_ui.widgets.basics import (
    Choice,
    button,
    clear,
    frame,
    label,
    line_edit,
    row,
    scrolling,
    stack,
)
from preflab_ui.widgets.flow import Flow
from preflab_ui.widgets.notices import Notice
from preflab_ui.widgets.numbers import typed_number
from preflab_ui.widgets.slider import Slider

_STEPS = 20  # on each side of no preference


class PairCard(QFrame):
    rated = Signal()

    def __init__(self, number: int, question: Question, midpoint: float, reach: float) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._midpoint, self._reach = midpoint, reach
        self.rating: float | None = None
        self.slider = Slider(f"Pair {number}: left for A, right for B", -_STEPS, _STEPS)
        self.slider.valueChanged.connect(self._rate)
        self.slider.sliderPressed.connect(self._rate)  # a click in the middle is an answer too
        self._state = label("", "small")
        self._state.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sides = row(gap=16)
        for letter, lines in (("A", question.first), ("B", question.second)):
            words = label("\n".join(lines) or "Nothing more than the other", wrap=True)
            sides.addLayout(
                stack(label(f"Pair {number}, option {letter}", "caption"), words, None, gap=2), 1
            )
        scale = row(
            label("Prefer A", "small"), self.slider, label("Prefer B", "small"), grow=self.slider
        )
        self.setLayout(stack(sides, scale, self._state, gap=4, margins=(12, 10, 12, 6)))
        self.reset()

    def reset(self) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(0)
        self.rating = None
        self._state.setText("Not rated yet")

    def _rate(self) -> None:
        lean = self._reach * self.slider.value() / _STEPS
        self.rating = self._midpoint + lean
        self._state.setText(
            f"Prefers {'AB'[lean > 0]} by {abs(lean):.3g}" if lean else "No preference"
        )
        self.rated.emit()


class ConsultationScreen(QWidget):
    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self._session, self._run_id = session, run_id
        self._shown: Run | None = None
        run = session.study.get(run_id, Run)
        assert run is not None and isinstance(run.fit, RecommenderFit)
        self._fit = fit = run.fit
        self.cards = [
            PairCard(number, question, fit.units.midpoint, fit.rating_reach)
            for number, question in enumerate(fit.questions, start=1)
        ]
        for card in self.cards:
            card.rated.connect(self._advise)
        self._covariates = [self._covariate_input(covariate) for covariate in fit.covariates]
        about = Flow()
        for covariate, widget in zip(fit.covariates, self._covariates, strict=True):
            about.addWidget(frame(row(label(covariate.name), widget)))
        self._ignored = label("", "fault", wrap=True)
        left = stack(frame(about), self._ignored, *self.cards, None, margins=(24, 12, 12, 24))

        self.notice, self._tables = Notice(), stack(gap=12)
        self._outputs = [button("Print…", self._print), button("Save as PDF…", self._save)]
        right = stack(
            label(wording.RESEARCH_ONLY, "small", wrap=True),
            self.notice,
            self._tables,
            None,
            margins=(12, 12, 16, 4),
        )
        tools = row(
            button("New patient", self._reset), None, *self._outputs, margins=(12, 4, 16, 8)
        )
        side = frame(stack(scrolling(frame(right)), tools, gap=0), width=500)
        self.setLayout(row(scrolling(frame(left)), side, gap=0))
        session.changed.connect(self._follow_study)
        self._follow_study()

    def _covariate_input(self, covariate: Covariate) -> Choice | QLineEdit:
        if covariate.levels or covariate.span == (0, 1):
            options = {
                -1: "Not known",
                **dict(enumerate(covariate.levels or ("No (0)", "Yes (1)"))),
            }
            choice = Choice(covariate.name, options)
            choice.activated.connect(self._advise)
            return choice
        line = line_edit(covariate.name, "Not known")
        line.setFixedWidth(90)
        line.textEdited.connect(self._advise)
        return line

    def _covariate_values(self) -> list[float]:
        """A value far outside the study's is left out: it may be half typed, or in other units."""
        values, ignored = [], []
        for covariate, widget in zip(self._fit.covariates, self._covariates, strict=True):
            value, (least, most) = math.nan, covariate.span
            if isinstance(widget, Choice):
                value = widget.currentData() if widget.currentData() >= 0 else math.nan
            elif widget.text().strip():
                with suppress(ValueError):
                    value = typed_number(widget.text())
                if math.isnan(value) or covariate.is_far(value):
                    value = math.nan
                    ignored.append(
                        f"{covariate.name} is not used: it ran from {least:g} to {most:g}."
                    )
            values.append(value)
        self._ignored.setText(" ".join(ignored))
        self._ignored.setVisible(bool(ignored))
        return values

    def _follow_study(self) -> None:
        run = self._session.study.get(self._run_id, Run)
        if run is not None and run is not self._shown:
            self._shown, self._consultation = run, Consultation(self._fit, run.view)
            self._advise()

    def _advise(self) -> None:
        self._ratings = [card.rating for card in self.cards]
        self.opinion = opinion = self._consultation.opinion(self._ratings, self._covariate_values())
        declined = opinion.atypical or (opinion.tables and not opinion.recommended)
        level = "caution" if declined else "info"
        self.notice.say(level, opinion.headline, opinion.detail)
        clear(self._tables)
        for table in opinion.tables:
            self._tables.addWidget(TableView(table))
        for output in self._outputs:
            output.setEnabled(bool(opinion.tables))

    def _reset(self) -> None:
        for card in self.cards:
            card.reset()
        for widget in self._covariates:
            widget.setCurrentIndex(0) if isinstance(widget, Choice) else widget.clear()
        self._advise()

    def _paint(self, device: QPagedPaintDevice) -> None:
        device.setPageMargins(QMarginsF(18, 18, 18, 18), QPageLayout.Unit.Millimeter)
        print_on_one_page(
            summary(self.opinion, self._fit.questions, self._ratings, self._fit.units.midpoint),
            device,
        )

    def _print(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if QPrintDialog(printer, self).exec():
            self._paint(printer)

    def _save(self) -> None:
        if path := dialogs.choose_target(self, "Save the summary", "Consultation", "PDF", ".pdf"):
            buffer = QBuffer()
            buffer.open(QBuffer.OpenModeFlag.WriteOnly)
            self._paint(QPdfWriter(buffer))
            write_bytes(bytes(buffer.data().data()), path)
            self._session.announced.emit(f"Saved {path}")
