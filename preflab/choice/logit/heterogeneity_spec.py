"""How preferences may vary beyond the taste classes: random coefficients and scale classes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from preflab.choice.data.coding import Coding, Factor, recoding
from preflab.choice.data.prepare import ChoiceData, ChoiceSample
from preflab.choice.data.spec import ERROR_LABELS
from preflab.choice.logit.mixing.distribution import MixingDistribution, Structure
from preflab.core.dataset import fold
from preflab.core.problem import Note, info, listing, refuse, suggestion
from preflab.core.record import Floats
from preflab.core.spec import Flag, Number, Option, PerColumn

DISTRIBUTIONS = {
    "normal": "Normal",
    "lognormal": "Log-normal (sign from the data)",
    "negative-lognormal": "Log-normal, negative",
    "positive-lognormal": "Log-normal, positive",
}
MOST_PARAMETERS = 600
MOST_WITH_RANDOM = 60  # coefficients
_MOST_IN_A_RIVAL = 150  # parameters
_MOST_PERSONAL_CELLS = 30_000_000  # of which there are up to four copies


def _tidied(value: Any) -> Any:
    """A list of names means that each is normal, and 'log-normal' may have its hyphen."""
    if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value, "normal")
    if isinstance(value, dict) and all(isinstance(kind, str) for kind in value.values()):
        words = {name: "-".join(fold(k.replace("_", " ")).split()) for name, k in value.items()}
        return {name: kind.replace("log-normal", "lognormal") for name, kind in words.items()}
    return value


Distributions = Annotated[dict[str, str], BeforeValidator(_tidied)]


def random_control(section: str = "") -> PerColumn:
    return PerColumn(
        "Random coefficients",
        "How each weight varies between people. A log-normal weight has one sign for everyone, "
        "which suits a cost or a risk.",
        roles=("numeric", "categorical", "opt_out", "status_quo"),
        labels=DISTRIBUTIONS,
        default="Fixed",
        section=section,
    )


def constants_control(section: str = "") -> Flag:
    return Flag(
        "All constants random",
        "Makes every constant normal, including those that come from no column.",
        section=section,
    )


def levels_control(section: str) -> Flag:
    return Flag(
        "Correlate each attribute's levels",
        "With each other, and with a random opt-out. Otherwise the result depends on which level "
        "is the reference. Untick it only to compare with software that keeps them independent.",
        section=section,
    )


def pairs_control(section: str) -> Flag:
    return Flag(
        "Count 0 and 1 as levels",
        "A number with only two values is then correlated with a random opt-out, as levels are. "
        "Otherwise the result depends on which of the two was coded as 0.",
        section=section,
    )


# The window proposes this. A recipe that calls a column numeric gets an amount with a true zero.
PAIRS_AS_LEVELS = {"pairs_as_levels": True}

AutomaticErrors = Annotated[
    Literal["automatic", "hessian", "corrected", "clustered"],
    Option(
        "Standard errors",
        "Random coefficients already allow for each person giving several answers, so Automatic "
        "then uses the Hessian. Without them, or if respondents are weighted, it uses corrected "
        "errors.",
        labels={"automatic": "Automatic"}
        | {k: ERROR_LABELS[k] for k in ("hessian", "corrected", "clustered")},
        section="Estimation",
    ),
]

DRAWS = Number(
    "Draws",
    "For each respondent. Automatic raises the number until a recheck with four times as many "
    "agrees. With one or two random dimensions, these are quadrature nodes.",
    least=16,
    most=20_000,
    section="Estimation",
)


@dataclass(frozen=True)
class HeterogeneitySpec:
    random: Mapping[int, str] = field(default_factory=dict)  # by coefficient: of DISTRIBUTIONS
    form: Structure = "independent"
    draws: int | None = None
    scale_classes: int = 1
    term_k: Sequence[int] = ()  # for "by-attribute"
    linked: Collection[tuple[int, int]] = ()  # a constant and a level that are also correlated
    scale_from: int | None = None  # see MixingDistribution

    @property
    def is_plain(self) -> bool:
        return not self.random and self.scale_classes == 1

    def with_correlated_levels(
        self, sample: ChoiceSample, pairs_as_levels: bool = True
    ) -> "HeterogeneitySpec":
        """Independent levels would make the fit depend on which of them is the reference.

        So would an independent opt-out: its constant is measured from the reference levels.
        """
        if self.form != "independent" or not self.random:
            return self
        term_k = [column.term for column in sample.coding.columns() if column.free]
        normal = {k for k, kind in self.random.items() if kind == "normal"}
        mixed = [
            *_mixed_by_recoding(sample),
            *(_mixed_by_flipping(sample) if pairs_as_levels else ()),
        ]
        pairs = [pair for pair in mixed if normal.issuperset(pair)]
        pairs += [(c, other) for (c, k), (other, same) in combinations(pairs, 2) if k == same]
        linked = frozenset((max(pair), min(pair)) for pair in pairs)
        if not linked and len({term_k[k] for k in self.random}) == len(self.random):
            return self
        return replace(self, form="by-attribute", term_k=term_k, linked=linked)

    def reference_notes(self, sample: ChoiceSample) -> list[Note]:
        """Where what the user asked for is another model from another reference."""
        columns = [column for column in sample.coding.columns() if column.free]
        titles, notes = [column.title for column in columns], []
        signed = [k for k, kind in self.random.items() if kind != "normal"]
        if names := list(dict.fromkeys(titles[k] for k in signed if columns[k].categorical)):
            text = (
                f"The log-normal weights of {listing(names)} put everyone on the same side of the "
                "reference level, which should therefore be the best or the worst for all."
            )
            notes.append(info(text))
        flipped = [(c, k) for c, k in _mixed_by_flipping(sample) if k in self.random]
        apart = (k for c, k in flipped if c in self.random and (c, k) not in self.linked)
        if self.form != "correlated" and (
            names := list(dict.fromkeys(titles[k] for k in apart if k not in signed))
        ):
            text = (
                f"The fit depends on which value is 0 in {listing(names)}. To avoid that, tick "
                "'Count 0 and 1 as levels' (pairs_as_levels)."
            )
            notes.append(info(text))
        pairs = [(c, k) for c, k in _mixed_by_recoding(sample) if k in self.random] + flipped
        fixed = dict.fromkeys(titles[c] for c, _ in pairs if c not in self.random)
        levels = dict.fromkeys(titles[k] for c, k in pairs if c not in self.random)
        text = (
            f"The constant for {listing(list(fixed))} is fixed, so the fit depends on the "
            f"reference level of {listing(list(levels))}. To avoid that, tick 'All constants "
            "random'."
        )
        return [*notes, info(text)] if fixed else notes

    def distribution(self, pooled_k: Floats, units_k: Floats) -> MixingDistribution:
        """For scaled columns, whose coefficients times `units_k` are the user's."""
        signs_k = np.zeros(len(pooled_k))
        for k, kind in self.random.items():
            own = -1 if pooled_k[k] < 0 else 1
            signs_k[k] = {"normal": 0, "lognormal": own, "negative-lognormal": -1}.get(kind, 1)
        return MixingDistribution.of(
            signs_k / units_k, sorted(self.random), self.form, self.term_k, self.linked
        ).replace(scale_from=self.scale_from)

    def parameters(self, data: ChoiceData) -> int:
        """Of one class."""
        zeros_k = np.zeros(len(data.to_natural_kk))
        return MixingDistribution.of(
            zeros_k, sorted(self.random), self.form, self.term_k, self.linked
        ).parameters

    def check(self, data: ChoiceData, classes: int) -> None:
        """Refuse a model that the data are too few, or too many, for."""
        people = len(data.weights_n)
        parameters = classes * (self.parameters(data) + len(data.membership.terms) + 1)
        if parameters > MOST_PARAMETERS:
            raise refuse(
                f"The largest model has about {parameters:,} parameters; the limit is "
                f"{MOST_PARAMETERS}.",
                "The settings",
                "Ask for fewer classes, attributes, covariates or correlations.",
            )
        if self.random and self.form == "two-factor" and len(self.random) < 2:
            raise refuse(
                "Two common factors need at least two random coefficients.",
                "The setting 'random'",
                "Make more coefficients random, or use one factor.",
            )
        if not self.is_plain and people < max(2, classes * self.scale_classes):
            raise refuse(
                f"Differences between people cannot be estimated from {people}.",
                "The data",
                "Check the Respondent column, or use the conditional logit.",
            )
        if self.random:
            check_personal_size(data)


def _mixed_by_recoding(sample: ChoiceSample) -> Iterator[tuple[int, int]]:
    """Each constant, with every level of each attribute whose reference it is measured from."""
    # Main effects come first. Effects coding has no reference, but must give the same model.
    mains = sample.coding.replace(
        factors=[factor.replace(scheme=None) for factor in sample.coding.factors],
        terms=[term for term in sample.coding.terms if len(term) == 1],
        scheme="dummy",
        nested=(),
    )
    columns = mains.columns()
    products_ff = sample.products_ff[: len(columns), : len(columns)]
    factors = [mains.factors[term[0]] for term in mains.terms]
    term_k = np.array([column.term for column in columns if column.free])
    constant_k = np.array([factors[term].role == "constant" for term in term_k])
    for term, factor in enumerate(factors):
        levels = np.flatnonzero(term_k == term)
        if factor.role == "person" or not factor.levels or not constant_k[term_k != term].any():
            continue
        other = factor.levels[mains.reference_of(factor) - 1]
        moved = mains.replace(reference={**mains.reference, factor.name: other})
        if (map_kk := recoding(mains, moved, products_ff)) is not None:
            mixed_k = constant_k & (term_k != term) & map_kk[:, levels].any(axis=1)
            yield from product(np.flatnonzero(mixed_k).tolist(), levels.tolist())


def _mixed_by_flipping(sample: ChoiceSample) -> list[tuple[int, int]]:
    """Each constant, with every two-valued number that its options lack."""
    coding = sample.coding
    terms = [coding.terms[column.term] for column in coding.columns() if column.free]
    mains = {k: coding.factors[term[0]] for k, term in enumerate(terms) if len(term) == 1}
    return [(c, k) for c, k in product(mains, mains) if mains[k].name in mains[c].lacks]


@dataclass(frozen=True)
class Checked:
    data: ChoiceData
    heterogeneity: HeterogeneitySpec


def usual_errors(data: ChoiceData, heterogeneity: HeterogeneitySpec) -> str:
    """Random weights already allow for repeated answers, and a sandwich fails at a zero spread."""
    return "corrected" if data.is_weighted or not heterogeneity.random else "hessian"


def _most_personal(data: ChoiceData) -> int:
    """The most coefficients that can differ from person to person."""
    cells = len(data.choices.person_t) * data.choices.x_djk.shape[1]
    return min(MOST_WITH_RANDOM, _MOST_PERSONAL_CELLS // cells)


def check_personal_size(data: ChoiceData) -> None:
    size, most = len(data.to_natural_kk), _most_personal(data)
    if size > most:
        raise refuse(
            f"The model has {size} coefficients; where they differ from person to person, the "
            f"limit with these data is {most}.",
            "The attributes and interactions",
            "Use fewer interactions, or treat attributes with many levels as numeric.",
        )


def own_terms(coding: Coding) -> list[tuple[Factor, list[int]]]:
    """The terms that each name stands for: its main effects, or else its interactions."""
    found, mains = [], coding.main_terms
    for index, factor in enumerate(coding.factors):
        numbers = [number for number, main in mains.items() if main is factor]
        if not numbers and factor.role == "attribute":
            numbers = [number for number, term in enumerate(coding.terms) if index in term]
        if numbers:
            found.append((factor, numbers))
    return found


def random_coefficients(
    coding: Coding, wanted: Mapping[str, str], constants: bool = False
) -> dict[int, str]:
    """From distributions by attribute or constant to those by coefficient."""
    place = "The setting 'random'"
    term_k = [column.term for column in coding.columns() if column.free]
    mains = coding.main_terms
    titles = {"Opt-out": "opt_out", "Status quo": "status_quo"}
    terms = {titles[f.title]: [n] for n, f in mains.items() if f.title in titles}
    terms |= {fold(factor.name): numbers for factor, numbers in own_terms(coding)}
    kinds = {n: "normal" for n, factor in mains.items() if constants and factor.role == "constant"}
    free = [fold(column.name) for column in coding.columns() if column.free]
    gathered = {fold(name) for factor in coding.factors for name in factor.columns if name}
    by_column = {}
    for name, kind in wanted.items():
        if kind not in (*DISTRIBUTIONS, "fixed"):
            remedy = suggestion(kind, [*DISTRIBUTIONS, "fixed"])
            raise refuse(f"'{kind}' is not a distribution for '{name}'.", place, remedy)
        if fold(name) in gathered:
            by_column[fold(name)] = kind
            continue
        if fold(name) not in terms:
            cause = f"'{name}' is not an attribute or a constant of the model."
            raise refuse(cause, place, suggestion(name, (f.name for f, _ in own_terms(coding))))
        kinds |= dict.fromkeys(terms[fold(name)], kind)
    kind_k = [by_column.get(free[k], kinds.get(term, "fixed")) for k, term in enumerate(term_k)]
    return {k: kind for k, kind in enumerate(kind_k) if kind != "fixed"}


def random_or_all(
    data: ChoiceData, wanted: Mapping[str, str], constants: bool, columns: Collection[str]
) -> tuple[ChoiceData, dict[int, str]]:
    """For models that need some: if none is named, all but the interactions are normal.

    An opt-out that is none of the `columns` cannot be named in the form, so it varies unless a
    recipe fixes it.
    """
    coding = data.sample.coding
    unmarked = [f.name for f in coding.factors if f.title == "Opt-out" and f.name not in columns]
    if unmarked and any(kind != "fixed" for kind in wanted.values()):
        wanted = {unmarked[0]: "normal", **wanted}
    random = random_coefficients(coding, wanted, constants)
    if wanted or random:
        return data, random
    note = info("No coefficient was marked as random, so every attribute and constant is normal.")
    random = _normal_main_effects(coding)
    return replace(data, notes=(*data.notes, note)), random


def _normal_main_effects(coding: Coding) -> dict[int, str]:
    return random_coefficients(coding, {factor.name: "normal" for factor, _ in own_terms(coding)})


def every_coefficient_normal(data: ChoiceData) -> HeterogeneitySpec | None:
    """The default mixed logit, as a rival, unless these data are past its limit.

    Long lists of levels stay independent: BIC would never favour so many correlations.
    """
    if len(data.to_natural_kk) > _most_personal(data):
        return None
    independent = HeterogeneitySpec(_normal_main_effects(data.sample.coding))
    usual = independent.with_correlated_levels(data.sample)
    return usual if usual.parameters(data) <= _MOST_IN_A_RIVAL else independent
