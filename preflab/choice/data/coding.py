"""How attributes become the columns of a utility function.

Axes: r rows, f full columns (one for every level, and every pair of levels in an interaction),
k coefficients. Every coding is X = Z A, with Z the full columns and A a matrix of contrasts, so
A b lists every level's weight, and a change of reference is a linear map of the estimates.
"""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Literal

import numpy as np

from preflab.core.dataset import level_key
from preflab.core.option_names import is_label
from preflab.core.record import Floats, Record
from preflab.core.units import per_unit
from preflab.data.gathering import Scheme as Scheme
from preflab.data.ordered_scales import word_order


class Factor(Record):
    """A variable in the utility. Its raw values are numbers, or level numbers with -1 for none."""

    name: str
    title: str
    role: Literal["attribute", "constant", "person"]
    levels: tuple[str, ...] = ()  # none for a number
    values: tuple[float, ...] = ()  # a number's levels as shown, or points across its range
    average: tuple[float, ...] = (0.0,)  # its full columns, when other attributes are compared
    unit: str = ""
    columns: tuple[str, ...] = ()  # by level, if it was gathered from dummy or effects columns
    scheme: Scheme | None = None  # how those were coded, if not as the other attributes are
    source: str = ""  # its column, if it is only one alternative's part of that
    lacks: tuple[str, ...] = ()  # a constant's: the two-valued numbers that its options do not have

    @property
    def width(self) -> int:
        return len(self.levels) or 1

    def term_name(self, level: str) -> str:
        column = self.columns[self.levels.index(level)] if self.columns else ""
        return column or (f"{self.name}_{level}" if level else self.name)

    @property
    def is_ordered(self) -> bool:
        """Whether its levels run along a scale, so that a line may join them."""
        order = word_order(keys := [level_key(level) for level in self.levels])
        return not keys or order in (keys, keys[::-1]) or all(re.match(r"\W*\d", k) for k in keys)

    def expand(self, raw_r: Floats) -> Floats:
        if self.levels:
            return (raw_r[:, None] == np.arange(self.width)).astype(float)
        return raw_r[:, None]


class Nested(Record):
    """An attribute with no main effect, and a weight of its own at levels of another factor."""

    attribute: int
    within: int
    levels: tuple[str, ...]  # of that factor; no reference among them is left out


class Coding(Record):
    factors: tuple[Factor, ...]
    terms: tuple[tuple[int, ...], ...]  # one factor for a main effect, two for an interaction
    scheme: Scheme = "dummy"
    reference: Mapping[str, str] = {}  # by factor; its first level unless given
    nested: tuple[Nested, ...] = ()

    @property
    def attributes(self) -> list[int]:
        """Those that can be compared: all, unless the alternative in view lacks some."""
        lacking = {own.attribute for own in self.nested if not self._average_within(own).any()}
        found = (index for index, factor in enumerate(self.factors) if factor.role == "attribute")
        return [index for index in found if index not in lacking]

    @property
    def main_terms(self) -> dict[int, Factor]:
        """By term: the main effects, and the nested terms that stand in place of one."""
        return {
            number: self.factors[own.attribute if own else term[0]]
            for number, term in enumerate(self.terms)
            if (own := self.nested_in(term)) or len(term) == 1
        }

    def nested_in(self, term: tuple[int, ...]) -> Nested | None:
        return next((own for own in self.nested if {own.attribute, own.within} == set(term)), None)

    @property
    def differing_alternatives(self) -> int | None:
        """The factor that names the alternatives, if attributes' weights differ between them."""
        for term in self.terms:
            if any(self.factors[index].role == "attribute" for index in term):
                for index in term:
                    if self.factors[index].role == "constant" and self.factors[index].levels:
                        return index
        return None

    @property
    def labels(self) -> int | None:
        """The factor that names the alternatives, if those are labels and not just places."""
        named = (
            index
            for index, factor in enumerate(self.factors)
            if factor.role == "constant" and any(map(is_label, factor.levels))
        )
        return next(named, None)

    def index_of(self, name: str) -> int:
        return [factor.name for factor in self.factors].index(name)

    def interact(self, first: int | None, second: int | None) -> bool:
        return any({first, second} == set(term) for term in self.terms)

    def held_at(self, index: int, level: str | float) -> "Coding":
        """With one factor at this level or amount wherever it would be at its average."""
        factors = list(self.factors)
        own = factors[index]
        average = [float(level == name) for name in own.levels] or [float(level)]
        factors[index] = own.replace(average=average)
        return self.replace(factors=factors)

    def averaging_note(self) -> str:
        """What `profiles` does about interactions, in words."""
        pairs, alternatives = [t for t in self.terms if len(t) > 1], self.differing_alternatives
        sentences = []
        if alternatives is not None:
            factor = self.factors[alternatives]
            pairs = [term for term in pairs if alternatives not in term]
            sentences.append(
                f"Weights are those of the alternative {factor.levels[factor.average.index(1)]}."
                if 1 in factor.average
                else "Weights that differ between alternatives are averaged over those that have "
                "the attribute."
            )
        if pairs:
            sentences.append("Interactions are averaged over the other variable.")
        return " ".join(sentences)

    def reference_of(self, factor: Factor) -> int:
        return factor.levels.index(self.reference.get(factor.name, factor.levels[0]))

    def is_effects(self, factor: Factor) -> bool:
        scheme = factor.scheme or self.scheme
        return scheme == "effects" and factor.role == "attribute" and bool(factor.levels)

    def expand(self, raw: Sequence[Floats]) -> Floats:
        """Z (r, f), from each factor's raw values."""
        return self._combine(
            [f.expand(values) for f, values in zip(self.factors, raw, strict=True)]
        )

    def _combine(self, parts: Sequence[Floats]) -> Floats:
        def cross(left: Floats, right: Floats) -> Floats:
            return (left[:, :, None] * right[:, None]).reshape(len(left), -1)

        return np.hstack([reduce(cross, (parts[index] for index in term)) for term in self.terms])

    def _factor_contrasts(self, index: int, term: tuple[int, ...]) -> Floats:
        factor, nested = self.factors[index], self.nested_in(term)
        if not factor.levels:
            return np.ones((1, 1))
        if nested and nested.within == index:
            return np.eye(factor.width)[:, np.isin(factor.levels, nested.levels)]
        contrasts = np.delete(np.eye(factor.width), self.reference_of(factor), axis=1)
        if self.is_effects(factor):
            contrasts[self.reference_of(factor)] = -1
        return contrasts

    def contrasts(self) -> Floats:
        """A (f, k)."""
        parts = [
            reduce(np.kron, (self._factor_contrasts(index, term) for index in term))
            for term in self.terms
        ]
        ends = np.cumsum([part.shape for part in parts], axis=0)
        contrasts_fk = np.zeros(ends[-1])
        for part, (f, k) in zip(parts, ends, strict=True):
            contrasts_fk[f - part.shape[0] : f, k - part.shape[1] : k] = part
        return contrasts_fk

    def columns(self) -> list["CodedColumn"]:
        """A description of each full column."""
        found = []
        for number, term in enumerate(self.terms):
            factors, nested = [self.factors[index] for index in term], self.nested_in(term)
            for levels in product(*(factor.levels or ("",) for factor in factors)):
                pairs = list(zip(factors, levels, strict=True))
                omitted = [f for f, v in pairs if v and f.levels.index(v) == self.reference_of(f)]
                absent = False
                if nested:
                    omitted = [f for f in omitted if f is not self.factors[nested.within]]
                    absent = levels[term.index(nested.within)] not in nested.levels
                found.append(
                    CodedColumn(
                        term=number,
                        name=" × ".join(f.term_name(v) for f, v in pairs),
                        title=self.term_title(number),
                        level=" × ".join(filter(None, levels)) or _amount_label(factors),
                        free=not (omitted or absent),
                        zero=absent or any(not self.is_effects(factor) for factor in omitted),
                        categorical=any(levels),
                    )
                )
        return found

    def term_title(self, term: int) -> str:
        return " × ".join(self.factors[index].title for index in self.terms[term])

    def profiles(self, attribute: int) -> Floats:
        """Z (levels, f) for each level of one attribute, with all else at its average."""
        chosen = self.factors[attribute]
        own = np.eye(chosen.width) if chosen.levels else np.array(chosen.values)[:, None]
        parts = [np.tile(factor.average, (len(own), 1)) for factor in self.factors]
        parts[attribute] = own
        for nested in self.nested:
            if nested.attribute == attribute and (average_l := self._average_within(nested)).any():
                parts[nested.within] = np.tile(average_l / average_l.sum(), (len(own), 1))
        return self._combine(parts)

    def _average_within(self, nested: Nested) -> Floats:
        within = self.factors[nested.within]
        return np.where(np.isin(within.levels, nested.levels), within.average, 0.0)


class CodedColumn(Record):
    term: int
    name: str  # the `term` of the flat table
    title: str
    level: str
    free: bool  # it has a coefficient of its own
    zero: bool  # a dummy-coded reference, whose weight is 0 by definition
    categorical: bool

    @property
    def label(self) -> str:
        return f"{self.title} ({self.level})" if self.categorical else self.title


def _amount_label(factors: Sequence[Factor]) -> str:
    if len(factors) > 1:
        return "Product"
    if factors[0].role == "constant":
        return "Constant"
    return "1 against 0" if factors[0].values == (0, 1) else per_unit(factors[0].unit)


def recoding(old: Coding, new: Coding, products_ff: Floats) -> Floats | None:
    """The map (k, k) from old coefficients to new, or None if the new coding is another model.

    `products_ff` is Z'Z within tasks. The two differ when, say, an attribute is interacted with
    age but the opt-out constant is not: the reference level then decides what the opt-out equals.
    """
    old_fk, new_fk = old.contrasts(), new.contrasts()
    own_kk, cross_kk = new_fk.T @ products_ff @ new_fk, new_fk.T @ products_ff @ old_fk
    scale_k1 = np.sqrt(np.maximum(np.diag(own_kk), 1e-300))[:, None]
    solved_kk = np.linalg.lstsq(own_kk / scale_k1 / scale_k1.T, cross_kk / scale_k1, rcond=1e-12)[0]
    total_k = np.diag(old_fk.T @ products_ff @ old_fk)
    map_kk = solved_kk / scale_k1
    if (total_k - (map_kk * cross_kk).sum(axis=0) > 1e-8 * total_k).any():
        return None
    # Rounding noise in place of a true zero would tie a coefficient to unrelated ones.
    return np.where(np.abs(solved_kk) < 1e-9 * np.sqrt(total_k), 0.0, map_kk)
