"""Ordinary questions as columns of the respondents' table, with screening and comprehension."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.core.dataset import Column, number_text
from preflab.core.questionnaire import Question
from preflab.core.record import Bools, Floats
from preflab.data.column_names import words
from preflab.surveys.long_table import levelled
from preflab.surveys.questionnaire.answers import wave
from preflab.surveys.questionnaire.answers.cells import Answers

_LONGEST_OPTION = 24  # letters of it in a column's name
_SCALE = re.compile(r".* (\(-?\d+( = .*)? to -?\d+( = .*)?\))")


@dataclass(frozen=True)
class Asked:
    question: Question
    value_nc: Floats  # one column of codes or numbers, or one of 1 and 0 for each option
    as_given: Column | None = None  # of a number or a text

    @staticmethod
    def of(question: Question, answers: Answers) -> "Asked":
        name = question.name
        if question.answer == "multiple":
            ticks_nc = answers.multiple(name)
            return Asked(question, np.where(ticks_nc.any(axis=1, keepdims=True), ticks_nc, np.nan))
        if question.answer in ("single", "scale"):
            read = answers.single if question.answer == "single" else answers.scale
            return Asked(question, read(name)[:, None])
        column = answers.column(name) or Column.of(name, answers.nothing_n)
        if question.answer == "text":
            return Asked(question, np.where(column.missing, np.nan, 0.0)[:, None], column)
        if column.texts is None and question.least is not None and question.least > -99:
            column = column.replace(cells=np.where(column.cells == -99, np.nan, column.cells))
        return Asked(question, column.as_floats()[0][:, None], column)

    def without(self, people_n: Bools) -> "Asked":
        return replace(self, value_nc=np.where(people_n[:, None], np.nan, self.value_nc))

    @property
    def label(self) -> str:
        """Drafted comprehension questions differ only in the attribute that they show."""
        text, shows = " ".join(self.question.text.split()), self.question.shows
        return f"{shows.attribute}: {text}" if shows else text

    @property
    def answered_n(self) -> Bools:
        return ~np.isnan(self.value_nc[:, 0])

    @property
    def screened_n(self) -> Bools:
        question, value_n = self.question, self.value_nc[:, 0]
        if question.answer == "multiple":
            ticked_nc = self.value_nc[:, [code - 1 for code in question.screen_out]] == 1
            return np.asarray(ticked_nc.any(axis=1))
        below = -np.inf if question.screen_below is None else question.screen_below
        above = np.inf if question.screen_above is None else question.screen_above
        return np.isin(value_n, question.screen_out) | (value_n < below) | (value_n > above)

    @property
    def right_n(self) -> Floats:
        right = np.array(self.question.right)
        if self.question.answer == "multiple":
            wanted_c = np.isin(np.arange(self.value_nc.shape[1]) + 1, right)
            right_n = (self.value_nc == wanted_c).all(axis=1)
        else:
            right_n = np.isclose(self.value_nc, right).any(axis=1)
        return np.where(self.answered_n, right_n, np.nan)

    def columns(self, complete_n: Bools) -> list[Column]:
        question, value_n = self.question, self.value_nc[:, 0]
        name, label = question.name, self.label
        if self.as_given is not None and question.answer == "text":
            codes_n, texts = self.as_given.coded()
            name += wave.FREE_TEXT
            return [Column(name=name, kind="identifier", cells=codes_n, texts=texts, label=label)]
        if self.as_given is not None:  # a stray word stays, for the Data workspace to point out
            return [self.as_given.replace(name=name, kind="numeric", label=label)]
        if question.answer == "scale":
            return [Column.of(name, value_n, label=f"{label} {_ends(question)}")]
        if question.answer == "single":
            column = levelled(name, np.nan_to_num(value_n).astype(int) - 1, question.options)
            return [column.replace(label=label)]
        # No tick is an answer only from someone who must have passed the question.
        none_n = complete_n & ~self.answered_n & (not question.required)
        return [
            _ticks(f"{name}_{own}", np.where(none_n, 0, tick_n)).replace(label=f"{label} {option}")
            for own, option, tick_n in zip(
                _option_names(question.options), question.options, self.value_nc.T, strict=True
            )
        ]


def _ticks(name: str, tick_n: Floats) -> Column:
    return levelled(name, np.nan_to_num(tick_n, nan=-1).astype(int), ("No", "Yes"))


def _option_names(options: Sequence[str]) -> list[str]:
    """By wording and not by number, which another version may give to another option."""
    short = ["_".join(words(option).split())[:_LONGEST_OPTION].strip("_") for option in options]
    return [
        name if name and name != "right" and short.count(name) == 1 else f"{name}_{n}".strip("_")
        for n, name in enumerate(short, start=1)
    ]


def _ends(question: Question) -> str:
    low, high = (
        number_text(point or 0) + (f" = {label}" if label else "")
        for point, label in zip((question.least, question.most), question.end_labels, strict=True)
    )
    return f"({low} to {high})"


def scale_of(column: Column) -> str:
    """The ends that its label gives, if it is a scale."""
    found = _SCALE.fullmatch(column.label)
    return found[1] if found else ""


def comprehension(asked: Sequence[Asked], complete_n: Bools) -> list[Column]:
    """Someone who stopped before the last of these questions has no score."""
    if not (marked := [own for own in asked if own.question.right and own.answered_n.any()]):
        return []
    right_qn = np.array([own.right_n for own in marked])
    score_n = np.where(complete_n, np.nansum(right_qn, axis=0), right_qn.sum(axis=0))
    all_right_n = np.where(np.isnan(score_n), np.nan, score_n == len(marked))
    return [
        *(
            Column.of(
                own.question.name + wave.RIGHT,
                right_n,
                label=wave.RIGHT_LABEL + own.label,
            )
            for own, right_n in zip(marked, right_qn, strict=True)
        ),
        Column.of(wave.SCORE, score_n, label=f"Comprehension score (0 to {len(marked)})"),
        Column.of(wave.ALL_RIGHT, all_right_n, label="Every comprehension question right"),
    ]
