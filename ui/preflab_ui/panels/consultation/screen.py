"""A new patient rates each pair, and the advice follows at once. Nothing of theirs is saved."""

import math
from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QPagedPaintDevice, QPageLayout, QPdfWriter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QLineEdit, QWidget

from preflab.core.questionnaire import Questionnaire
from preflab.data.column_names import in_words
from preflab.export.document import write_bytes
from preflab.recommender import wording
from preflab.recommender.consulting.consultation import Consultation
from preflab.recommender.consulting.pairs import asking
from preflab.recommender.fitted import RecommenderFit
from preflab.recommender.patients import Covariate
from preflab.recommender.simulation_analysis import SimulationFit
from preflab.study.document import Study
from preflab.study.items import DesignItem, QuestionnaireItem
from preflab.study.run import Run
from preflab_ui import dialogs
from preflab_ui.interview.asking import ask_pages
from preflab_ui.panels.consultation.pair_card import PairCard
from preflab_ui.panels.consultation.patient import Patient
from preflab_ui.panels.consultation.printout import answer_pages, explanation_page, print_pages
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

_SAVE_FIRST, _CLEAR = "Save as PDF first…", "Clear"


def _surveys(study: Study) -> list[Questionnaire]:
    """All that could word the pairs, newest first. A questionnaire has more than its design."""
    designs = [item.design for item in study.all(DesignItem)[::-1]]
    simulations = (run.fit for run in study.all(Run)[::-1])
    designs += [fit.design for fit in simulations if isinstance(fit, SimulationFit) and fit.design]
    fielded = [item.questionnaire for item in study.all(QuestionnaireItem)[::-1]]
    return [*fielded, *(asking(design) for design in designs if design.kind == "rating")]


class ConsultationScreen(QWidget):
    def __init__(self, session: Session, run_id: str) -> None:
        super().__init__()
        self._session, self._run_id = session, run_id
        self._shown: Run | None = None
        run = session.study.get(run_id, Run)
        assert run is not None and isinstance(run.fit, RecommenderFit)
        self._fit = fit = run.fit
        patient = session.unsaved.setdefault(run_id, Patient())
        assert isinstance(patient, Patient)
        self._patient = patient
        self._surveys: list[Questionnaire] = []
        self.cards: list[PairCard] = []
        self._card_stack, self.source = stack(), label("", "small", wrap=True)
        self._covariates = [self._covariate_input(covariate) for covariate in fit.covariates]
        self._name = line_edit("Patient's name or number", "Name or number")
        self._name.setFixedWidth(180)
        self._name.setMaxLength(60)
        self._name.setText(patient.name)
        self._name.textEdited.connect(self._remember)
        about = Flow()
        about.addWidget(frame(row(label("Patient"), self._name)))
        for covariate, widget in zip(fit.covariates, self._covariates, strict=True):
            about.addWidget(frame(row(label(in_words(covariate.name)), widget)))
        self._ignored = label("", "fault", wrap=True)
        hand_over = button("Hand over to the patient…", self._hand_over, "primary")
        top = row(hand_over, self.source, gap=12, grow=self.source)
        left = stack(
            top, frame(about), self._ignored, self._card_stack, None, margins=(24, 12, 12, 24)
        )

        self.notice, self._tables = Notice(), stack(gap=12)
        self._outputs = [button("Print…", self._print), button("Save as PDF…", self._save)]
        self._warnings = label("", "fault", wrap=True)
        self.whose = label("", "strong", wrap=True)
        right = stack(
            label(wording.research_only(fit.randomised), "small", wrap=True),
            self.notice,
            self._warnings,
            self._tables,
            None,
            margins=(12, 12, 16, 4),
        )
        heading = stack(self.whose, margins=(12, 8, 16, 0))  # it must not scroll away
        tools = row(
            button("New patient", self._new_patient), None, *self._outputs, margins=(12, 4, 16, 8)
        )
        side = frame(stack(heading, scrolling(frame(right)), tools, gap=0), width=500)
        self.setLayout(row(scrolling(frame(left)), side, gap=0))
        session.changed.connect(self._follow_study)
        self._follow_study()

    def _covariate_input(self, covariate: Covariate) -> Choice | QLineEdit:
        kept = self._patient.covariates.get(covariate.name, "")
        if covariate.levels or covariate.span == (0, 1):
            options = {
                -1: "Not known",
                **dict(enumerate(covariate.levels or ("No (0)", "Yes (1)"))),
            }
            choice = Choice(covariate.name, options)
            choice.setCurrentIndex(max(choice.findText(kept), 0))
            choice.activated.connect(self._advise)
            return choice
        line = line_edit(covariate.name, "Not known")
        line.setFixedWidth(90)
        line.setText(kept)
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
        surveys = _surveys(self._session.study)
        if run is None or (run is self._shown and surveys == self._surveys):
            return
        self._shown, self._surveys = run, surveys
        self._consultation = Consultation(self._fit, run.view, surveys)
        self._warnings.setText(" ".join(self._consultation.warnings))
        self._warnings.setVisible(bool(self._consultation.warnings))
        pairs = self._consultation.pairs
        self.source.setText(
            "No design in this study has these pairs, so each option is described against the "
            "other. Add the design to show their levels."
            if pairs.source is None
            else f"The pairs are worded as in '{pairs.source}'."
        )
        if pairs.pages != tuple(card.page for card in self.cards):
            clear(self._card_stack)
            self.cards = [PairCard(page) for page in pairs.pages]
            for card, question in zip(self.cards, self._questions(), strict=True):
                card.put_lean(self._patient.leans.get(question))
                card.rated.connect(self._advise)
                self._card_stack.addWidget(card)
        self._advise()

    def _questions(self) -> list[object]:
        pairs = zip(self.cards, self._consultation.pairs.x_tp.tolist(), strict=True)
        return [
            (t, *x_p, card.prompt.least, card.prompt.most) for t, (card, x_p) in enumerate(pairs)
        ]

    def _remember(self) -> None:
        patient, leans = self._patient, [card.lean for card in self.cards]
        before = (dict(patient.leans), dict(patient.covariates))
        patient.leans.update(zip(self._questions(), leans, strict=True))
        for covariate, widget in zip(self._fit.covariates, self._covariates, strict=True):
            if isinstance(widget, Choice):
                text = widget.currentText() if widget.currentIndex() else ""
            else:
                text = widget.text()
            patient.covariates[covariate.name] = text
        patient.on_paper &= before == (patient.leans, patient.covariates)
        patient.name = self._name.text().strip()
        if patient.began is None and any(lean is not None for lean in leans):
            patient.began = datetime.now()
        # Otherwise the next patient's name could be put to these answers.
        self._name.setEnabled(patient.began is None)
        self.whose.setText(patient.caption)

    def _hand_over(self) -> None:
        """Whoever takes the screen starts afresh, so nothing of an earlier patient may stay."""
        if self._patient.began is not None:
            told = self._patient.at_stake or f"{self._patient.caption} are on the screen."
            if self._may_clear(f"{told} Clear them and the patient's details, to start afresh?"):
                self._reset()
                self._session.announced.emit("Enter the next patient's details, then hand over.")
            return
        answers = ask_pages(self, [card.page for card in self.cards])
        if answers is not None:
            for card in self.cards:
                card.put(float(answers[card.prompt.name]))
            self._advise()

    def _advise(self) -> None:
        self._remember()
        midpoint = self._fit.units.midpoint
        ratings = [None if card.lean is None else midpoint + card.lean for card in self.cards]
        self.opinion = opinion = self._consultation.opinion(ratings, self._covariate_values())
        declined = opinion.atypical or (opinion.tables and not opinion.recommended)
        level = "caution" if declined else "info"
        self.notice.say(level, opinion.headline, opinion.detail)
        clear(self._tables)
        for table in opinion.tables:
            self._tables.addWidget(TableView(table))
        for part in opinion.explanations:
            self._tables.addWidget(label(part.heading, "heading", wrap=True))
            self._tables.addWidget(label(part.text, wrap=True))
        self._patient.advised = bool(opinion.tables)
        for output in self._outputs:
            output.setEnabled(bool(opinion.tables))

    def _may_clear(self, question: str) -> bool:
        answers = (_SAVE_FIRST, _CLEAR) if self._patient.at_stake else (_CLEAR,)
        answer = dialogs.ask(self, question, *answers)
        return self._save() if answer == _SAVE_FIRST else bool(answer)

    def _new_patient(self) -> None:
        at_stake = self._patient.at_stake
        if not at_stake or self._may_clear(f"{at_stake} Clear them?"):
            self._reset()

    def _reset(self) -> None:
        self._patient = self._session.unsaved[self._run_id] = Patient()
        self._name.clear()
        for card in self.cards:
            card.put(None)
        for widget in self._covariates:
            widget.setCurrentIndex(0) if isinstance(widget, Choice) else widget.clear()
        self._advise()

    def _paint(self, device: QPagedPaintDevice) -> None:
        device.setPageMargins(QMarginsF(18, 18, 18, 18), QPageLayout.Unit.Millimeter)
        answers = [(card.page, card.answer_text) for card in self.cards]
        whose = self._patient.caption
        print_pages([explanation_page(self.opinion, whose), *answer_pages(answers, whose)], device)

    def _print(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if QPrintDialog(printer, self).exec():
            self._paint(printer)
            self._patient.on_paper = True

    def _save(self) -> bool:
        if path := dialogs.choose_target(self, "Save the summary", "Consultation", "PDF", ".pdf"):
            buffer = QBuffer()
            buffer.open(QBuffer.OpenModeFlag.WriteOnly)
            self._paint(QPdfWriter(buffer))
            write_bytes(bytes(buffer.data().data()), path)
            self._session.announced.emit(f"Saved {path}")
            self._patient.on_paper = True
        return bool(path)
