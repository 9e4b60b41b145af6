"""Stata commands for the logits, from the description that R is given. They have not been run.

Commands use only the Stata file's own names and numeric codes. Users' text appears in comments.
"""

import re
from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from preflab.pack.contents import Contents, Packed
from preflab.pack.models.description import Fields, Fitted
from preflab.pack.models.tasks import ALTERNATIVE
from preflab.pack.stata_file import StataFile

_HEAD = """\
// Stata commands for the logit models.
// NOT RUN: PrefLab wrote these commands, and nobody has tried them in Stata. The tested check is
// check.R. Run this file from its own folder, in Stata 14 or later.
// Latent classes and random coefficients need: ssc install lclogit2, and ssc install mixlogit.
// Those start from other values and use other draws, so they may end at a slightly different
// maximum. PrefLab's default standard errors have a small-sample correction that Stata's lack.
"""
_LOGITS = ("logit", "subgroup_logit")
_LAYOUTS_WITHOUT_COMMANDS = {
    "best_worst": "best-worst answers must first be recoded as choices",
    "chosen_names_option": "the data name the option that was picked",
    "differences": "the pairs are given as differences",
    "ranks": "rankings must first be recoded as choices",
    "follow_up": "dual response must first be recoded as choices",
    "empty_cells": "the attributes have empty cells",
    "unmarked_is_opt_out": "the opt-out has no rows in the data",
}


def do_file(contents: Contents, files: Mapping[str, StataFile]) -> str:
    """Empty if the pack has no logit."""
    parts = []
    for packed in contents.results:
        if packed.description.likelihood in _LOGITS:
            name = contents.data_of(packed)
            lines = _commands(packed, name, files[name])
            parts.append("\n".join([_comment(f"==== {packed.run.name} ===="), *lines, ""]))
    return "\n".join([_HEAD, *parts]) if parts else ""


def _comment(text: str) -> str:
    """On one line, with nothing that Stata could take for a macro or another kind of comment."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return "// " + re.sub(r"([/*$])(?=\S)", r"\1 ", plain.replace("`", "'"))


def _commands(packed: Packed, data_name: str, file: StataFile) -> Iterator[str]:
    model = packed.description.model
    reasons = [why for key, why in _LAYOUTS_WITHOUT_COMMANDS.items() if model.get(key)]
    if len(model["rows_per_task"] or ()) > 1:
        reasons.append("no column numbers the tasks")
    if reasons:
        yield _comment(f"No commands, as {reasons[0]}. See check.R.")
        return
    writer = _Writer(model, file)
    body = [*writer.rows(), *writer.design()]
    for fit in packed.description.fits:
        body.append(_comment(f"{fit.name}: PrefLab's log-likelihood is {fit.log_likelihood:.4f}"))
        body += writer.estimation(fit)
    yield f'use "data/{data_name}.dta", clear'
    yield from (f"egen long _g_{n} = group({name})" for name, n in writer.grouped.items())
    yield from body


class _Writer:
    """New variables start with an underscore, as none of the file's own does."""

    def __init__(self, model: Fields, file: StataFile) -> None:
        self._model, self._file = model, file
        self.grouped: dict[str, int] = {}  # the text variables that need numbers
        self._x = [f"_x{k + 1}" for k in range(len(model["coefficients"]))]
        self._person = self._name(model["respondent"])

    def _name(self, column: str) -> str:
        name = self._file.names[column]
        if self._file.is_text(column):
            return f"_g_{self.grouped.setdefault(name, len(self.grouped) + 1)}"
        return name

    def _is(self, column: str, level: str | None) -> str:
        if column == ALTERNATIVE:
            if self._model["one_row_per_task"] or not self._model["alternative"]:
                return f"(_place == {level})"
            column = self._model["alternative"]
        if level is None:
            return f"missing({self._name(column)})"
        tests = (f"{self._name(column)} == {code!r}" for code in self._file.codes(column)[level])
        return f"({' | '.join(test.removesuffix('.0') for test in tests)})"

    def _where(self, conditions: list[Fields]) -> str:
        def one(condition: Fields) -> str:
            column = condition["column"]
            if "levels" not in condition:
                return f"inrange({self._name(column)}, {condition['from']}, {condition['to']})"
            tests = [self._is(column, level) for level in condition["levels"]]
            return tests[0] if len(tests) == 1 else f"({' | '.join(tests)})"

        return f"({' & '.join(map(one, conditions))})"

    def rows(self) -> Iterator[str]:
        model, person = self._model, self._person
        yield "generate long _row = _n"
        if model["task"]:
            yield f"egen long _set = group({person} {self._name(model['task'])})"
        else:
            yield f"sort {person} _row"
            yield f"generate long _set = ceil(_n / {model['rows_per_task'][0]})"
        chosen, level = self._name(model["chosen"]), model["chosen_level"]
        picked = self._is(model["chosen"], level) if level else f"({chosen} == 1)"
        yield f"generate byte _y = {picked} if !missing({chosen})"
        if model["one_row_per_task"]:
            yield "expand 2, generate(_no)"
            yield "replace _y = 1 - _y if _no"
            yield "replace _row = 2 * _row + _no"
        place = "bysort _set (_row): generate int _place = _n"
        offered = [f"keep if {self._name(model['available'])} == 1"] if model["available"] else []
        yield from [*offered, place] if model["places_among_offered"] else [place, *offered]
        yield from self._exclusions()
        yield from self._weights()

    def _exclusions(self) -> Iterator[str]:
        model = self._model
        own = (*(model["person_variables"] or ()), model["weights"], model["counts"])
        for name in map(self._name, filter(None, own)):
            yield f"bysort {self._person} ({name}): replace {name} = {name}[1]"
            yield f"drop if missing({name})"
        if model["check_tasks"]:
            yield f"egen byte _check = max({self._where(model['check_tasks'])}), by(_set)"
            yield "drop if _check"
        yield "egen byte _answered = max(_y == 1), by(_set)"
        yield "bysort _set: keep if _answered & _N > 1"
        yield "replace _y = 0 if missing(_y)"

    def _weights(self) -> Iterator[str]:
        weight, count = (self._model[role] for role in ("weights", "counts"))
        if weight or count:
            weight, count = (self._name(name) if name else "1" for name in (weight, count))
            yield f"generate double _w = {weight}"
            yield f"drop if _w * {count} == 0"
            yield f"egen byte _first = tag({self._person})"
            yield f"summarize _w [aweight = {count}] if _first, meanonly"
            yield f"replace _w = {count} * _w / r(mean)"

    def _columns(self, variable: Fields) -> list[str]:
        if "rows" in variable:
            return [self._where(variable["rows"])]
        if "levels" in variable:
            reference, effects = variable["reference"], variable["coding"] == "effects"
            found = [self._shows(variable, v) for v in variable["levels"] if v != reference]
            if effects:
                found = [f"({one} - {self._shows(variable, reference)})" for one in found]
        else:
            name = self._name(variable["column"])
            found = [f"cond(missing({name}), 0, {name})"]
        others = "".join(f" * !{self._where(self._model[m])}" for m in variable["zero_for"] or ())
        return [one + others for one in found]

    def _shows(self, variable: Fields, level: str) -> str:
        if "columns" not in variable:
            return self._is(variable["column"], level)
        if column := variable["columns"][variable["levels"].index(level)]:
            return f"({self._name(column)} == 1)"
        code = -1 if variable["coding"] == "effects" else 0
        tests = (f"{self._name(name)} == {code}" for name in variable["columns"] if name)
        return f"({' & '.join(tests)})"

    def design(self) -> Iterator[str]:
        def products(left: list[str], right: list[str]) -> list[str]:
            return [f"{a} * {b}" for a in left for b in right]

        model = self._model
        columns = list(map(self._columns, model["variables"]))
        terms = (reduce(products, (columns[v - 1] for v in term)) for term in model["terms"])
        formulas = [formula for term in terms for formula in term]
        for x, formula, label in zip(self._x, formulas, model["coefficients"], strict=True):
            yield f"generate double {x} = {formula} {_comment(label)}"
        for number, term in enumerate(model.get("covariates") or (), start=1):
            column, level = term["column"], term["level"]
            formula = self._is(column, level) if level else self._name(column)
            yield f"generate double _z{number} = {formula}"

    def estimation(self, fit: Fitted) -> list[str]:
        model, estimates, x = self._model, fit.estimates, " ".join(self._x)
        weighted = bool(model["weights"] or model["counts"])
        weight = " [pweight = _w]" if weighted else ""
        options = f"{weight}, group(_set) vce(cluster {self._person})"
        classes = len(estimates.get("beta", ()))
        if "groups" in model and classes:
            groups = (self._is(model["subgroup"], group) for group in model["groups"])
            commands = [f"clogit _y {x} if {group}{options}" for group in groups]
            return [*commands, _comment("The groups' log-likelihoods add up to it.")]
        if np.any(estimates.get("log_scales", 0)):
            return [_comment("No command: Stata has none for these scale factors.")]
        if "loadings" in estimates and classes == 1:
            return self._mixed(fit, weight)
        if classes <= 1:
            return [f"clogit _y {x}{options}"]
        if weighted or "loadings" in estimates:
            return [_comment("No command: lclogit2 takes no weights or random coefficients.")]
        z = " ".join(f"_z{n + 1}" for n in range(len(model["covariates"] or ())))
        options = f"rand({x}) group(_set) id({self._person}) nclasses({classes})"
        return [f"lclogit2 _y, {options}" + (f" membership({z})" if z else "")]

    def _mixed(self, fit: Fitted, weight: str) -> list[str]:
        free_kd, sign_k = fit.estimates["loadings"][0] != 0, fit.details["log_normal"]
        random_k = free_kd.any(axis=1)
        size, cells = int(random_k.sum()), int(free_kd.sum())
        lines = [
            f"generate double _minus{x} = -{x}"
            for x, sign in zip(self._x, sign_k, strict=True)
            if sign < 0
        ]
        names = np.array(
            [f"_minus{x}" if s < 0 else x for x, s in zip(self._x, sign_k, strict=True)]
        )
        # mixlogit takes the last of the random coefficients to be the log-normal ones.
        random = [*names[random_k & (sign_k == 0)], *names[sign_k != 0]]
        options = f"group(_set) id({self._person}) rand({' '.join(random)}) nrep(1000)"
        if sign_k.any():
            options += f" ln({np.count_nonzero(sign_k)})"
        if size > 1 and cells == size * (size + 1) // 2:
            options += " corr"
        elif cells > size or free_kd.shape[1] < size:
            text = "PrefLab's model has some correlations, and mixlogit takes all (corr) or none."
            lines.append(_comment(f"{text} This one has none, so its fit will differ."))
        return [*lines, f"mixlogit {' '.join(['_y', *names[~random_k]])}{weight}, {options}"]
