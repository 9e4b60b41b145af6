"""Tables and figures of preference weights, for one class or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np

from preflab.choice.data.coding import Coding, Factor
from preflab.choice.data.terms import duration_terms
from preflab.core.figure import Axis, Figure, Series
from preflab.core.problem import listing
from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.core.units import amount_text
from preflab.numerics.estimate_columns import estimate_fields, joint_test_fields, joint_test_note
from preflab.numerics.inference import Estimates

SECTION = "Estimates"


def level_names(factor: Factor) -> list[str]:
    return list(factor.levels) or [amount_text(value, factor.unit) for value in factor.values]


@dataclass(frozen=True)
class Weights:
    """Axes: q classes, k coefficients, f full columns (see `coding`)."""

    coding: Coding
    coefficients: Estimates  # (q * k)
    names: Sequence[str]  # of the classes; a single empty name where there are none
    suffix: str = ""  # for titles, such as ", 3 classes"
    noun: Literal["class", "group"] = "class"
    non_traders: frozenset[int] = frozenset()

    @property
    def trading(self) -> list[int]:
        return [q for q in range(len(self.names)) if q not in self.non_traders]

    def left_out_note(self) -> str:
        names = [self.names[q] or "Everyone" for q in sorted(self.non_traders)]
        return f"Left out, as they did not trade: {listing(names)}." if names else ""

    @property
    def nouns(self) -> str:
        return "classes" if self.noun == "class" else "groups"

    @cached_property
    def by_class(self) -> list[Estimates]:
        size = len(self.coefficients.point_p) // len(self.names)
        return [
            self.coefficients.pick(slice(q * size, q * size + size)) for q in range(len(self.names))
        ]

    @cached_property
    def every_level(self) -> list[Estimates]:
        contrasts_fk = self.coding.contrasts()
        return [part.linear(contrasts_fk) for part in self.by_class]

    @cached_property
    def rows(self) -> list[int]:
        """The full columns to list: an interaction's reference cells would only be clutter."""
        return [
            f
            for f, column in enumerate(self.coding.columns())
            if not (column.zero and len(self.coding.terms[column.term]) > 1)
        ]

    def labels(self, copies: int = 1) -> list[Field]:
        columns = self.coding.columns()
        shown = [columns[f] for f in self.rows] * copies
        levels = [f"{c.level} (reference)" if c.zero else c.level for c in shown]
        return [
            Field("attribute", "Attribute", [c.title for c in shown], "text", grouping=True),
            Field("level", "Level", levels, "text"),
            Field("term", "Term", [column.name for column in shown], "text", hidden=True),
        ]

    def coding_note(self) -> str:
        factors = self.coding.factors
        parts = []
        levelled = (f for f in factors if f.levels and f.role == "attribute")
        for effects in sorted(set(map(self.coding.is_effects, levelled))):
            parts.append(
                "Effects coding: an attribute's weights sum to zero, and each p compares a level "
                "with that mean."
                if effects
                else "Dummy coding: each weight and p compares a level with its reference."
            )
        if any(factor.title == "Opt-out" for factor in factors):
            parts.append("The opt-out's constant compares it with an option coded zero throughout.")
        if len(self.coding.main_terms) < len(self.coding.terms):
            parts.append(
                "A main effect holds where the variables it interacts with are coded zero."
            )
        unfit = "These weights are unanchored, and so unfit for QALYs"
        if duration_terms(self.coding):
            unfit += ": for health states with a duration, use Valuation of health states"
        parts.append(f"{unfit}.")
        return " ".join(parts)

    def interval_table(self, note: str) -> Table:
        many = len(self.names) > 1
        groups = [name for name in self.names for _ in self.rows]
        return Table(
            "weights",
            f"Preference weights{' with intervals' if many else ''}{self.suffix}",
            [
                Field("group", self.noun.title(), groups, "text", grouping=True, hidden=not many),
                *self.labels(len(self.names)),
                *estimate_fields([part.pick(self.rows) for part in self.every_level]),
            ],
            note=f"{note} {self.coding_note()}".strip(),
            section=SECTION,
            use="detail" if many else "main",
        )

    def side_by_side_table(self, shares_q: Floats, note: str) -> Table:
        fields = self.labels()
        for q, (name, part) in enumerate(zip(self.names, self.every_level, strict=True), start=1):
            span = f"{name} ({shares_q[q - 1]:.1%})"
            fields.append(Field(f"estimate_{q}", "Estimate", part.values[self.rows], span=span))
            fields.append(Field(f"se_{q}", "SE", part.se[self.rows], span=span))
            if part.on_prior.any():
                marks = np.where(part.on_prior[self.rows], "†", "").tolist()
                fields.append(Field(f"prior_{q}", "†", marks, "text", span=span))
        caution = (
            f"A {self.noun} that answers more consistently has larger weights throughout, so "
            f"compare {self.nouns} on importance, not on size."
        )
        if self.coefficients.on_prior.any():
            caution += " † Rests on the weak prior: the answers do not give its size."
        return Table(
            "weights_by_class",
            f"Preference weights{self.suffix}",
            fields,
            note=" ".join(filter(None, (note, self.coding_note(), caution))),
            section=SECTION,
            use="main",
        )

    def tests_table(self, *, comparable: bool = True) -> Table:
        term_k = np.array([column.term for column in self.coding.columns() if column.free])
        terms = range(len(self.coding.terms))
        classes = len(self.names)
        of_term = [self.coefficients.pick(np.tile(term_k == term, classes)) for term in terms]
        fields = [
            Field("attribute", "Attribute", [self.coding.term_title(t) for t in terms], "text"),
            *joint_test_fields(of_term, "zero", "No effect"),
        ]
        note = "'No effect' tests that all of the attribute's weights are zero"
        if classes > 1 and comparable:
            gaps_qq = np.eye(classes)[1:] - np.eye(classes)[0]
            equal = [
                part.linear(np.kron(gaps_qq, np.eye(len(part.point_p) // classes)))
                for part in of_term
            ]
            fields += joint_test_fields(equal, "equal", f"Equal across {self.nouns}")
            note += f" in every {self.noun}; the other, that they are the same in every {self.noun}"
        note += f".{joint_test_note(self.coefficients)}"
        return Table("tests", f"Wald tests{self.suffix}", fields, note=note, section=SECTION)

    def figure(self) -> Figure:
        coding = self.coding
        groups, levels, contrasts = [], [], []
        for index in coding.attributes:
            factor, profiles_lf = coding.factors[index], coding.profiles(index)
            origin = coding.reference_of(factor) if factor.levels else 0
            origin_f = (
                profiles_lf.mean(axis=0) if coding.is_effects(factor) else profiles_lf[origin]
            )
            names = level_names(factor)
            if len(factor.values) == 2:  # its origin would only be a row of zeros
                names, profiles_lf = [f"{names[1]} against {names[0]}"], profiles_lf[1:]
            contrasts += list(profiles_lf - origin_f)
            levels += names
            groups += [factor.title] * len(names)
        columns = coding.columns()
        for f, column in enumerate(columns):
            first, *others = coding.terms[column.term]
            if not others and coding.factors[first].role == "constant":
                contrasts.append(np.eye(len(columns))[f])
                levels.append(column.level)
                groups.append(column.title)
        # A gap keeps the line from running on into the next attribute, or an unordered level.
        x, start = list[int](), 0
        ordered = {
            coding.factors[i].title for i in coding.attributes if coding.factors[i].is_ordered
        }
        for title, members in groupby(groups):
            end = start + len(list(members))
            joined = title in ordered
            x += (
                [*range(start, end), -1]
                if joined
                else [n for own in range(start, end) for n in (own, -1)]
            )
            start = end
        places = np.array(x[:-1])
        series = []
        on_prior = False
        for q in self.trading or [0]:
            name, shown = self.names[q], self.every_level[q].linear(np.array(contrasts))
            on_prior |= bool(shown.on_prior.any())
            y, low, high = (np.append(v, np.nan)[places] for v in (shown.values, *shown.interval()))
            x_i = np.where(places < 0, np.nan, places)
            series.append(Series(name, "linked", x_i, y, low=low, high=high, colour=q))
        notes = ["Bars are 95% confidence intervals."]
        if self.trading and self.non_traders:
            notes.append(self.left_out_note())
        if on_prior:
            notes.append("Some weights rest on the weak prior; the tables mark them.")
        if numeric := [f.title for f in coding.factors if f.role == "attribute" and not f.levels]:
            notes.append(f"Weights of {listing(numeric, 4)} are measured from the lowest value.")
        if averaging := coding.averaging_note():
            notes.append(averaging)
        return Figure(
            "weights",
            f"Preference weights{self.suffix}",
            Axis(categories=levels, groups=groups),
            Axis("Preference weight (utility)", guides=(0,)),
            series,
            note=" ".join(notes),
            section=SECTION,
            horizontal=True,
        )
