"""Drafts that the design tests share, and a longhand D-error."""

import json

import numpy as np

from preflab.core.design import Attribute
from preflab.design.build import build
from preflab.design.plan import Condition, Plan, Rule
from preflab.design.templates import blank, headings


def attribute(name, count, best=None):
    levels = tuple(f"{name}{n + 1}" for n in range(count))
    return Attribute(name=name, levels=levels, best_level=best)


def amount(name, values, best=None):
    return Attribute(name=name, levels=tuple(map(str, values)), values=values, best_level=best)


def draft(*attributes, kind="choice", count=None, **changes):
    design = blank(kind, attributes)
    return design.replace(**({"alternatives": headings(kind, count)} if count else {}) | changes)


def built(design, **settings):
    """A quickly built design, with its plan."""
    plan = Plan(**{"effort": "quick", "seconds": 0.15} | settings)
    return build(design, plan).design, plan


def never(**levels):
    return Rule(
        when=[Condition(attribute=name, levels=own.split()) for name, own in levels.items()]
    )


def longhand_information(x_tok, beta_k):
    total = 0
    for x_ok in x_tok:
        p_o = np.exp(x_ok @ beta_k) / np.exp(x_ok @ beta_k).sum()
        total = total + x_ok.T @ (np.diag(p_o) - np.outer(p_o, p_o)) @ x_ok
    return total


def reference_recipe(folder):
    """A reference problem as a recipe's keys, under the key's own conditions."""
    problem = json.loads((folder / "problem.json").read_text())
    keys = {
        k: problem[k] for k in ("alternatives", "opt_out", "tasks", "forbid_dominated", "prior")
    }
    keys["attributes"] = [{k: v for k, v in a.items() if v} for a in problem["attributes"]]
    if "draws" in keys["prior"]:
        keys["prior"]["draws"] = str(folder / keys["prior"]["draws"])
    return {"analysis": "choice-design", **keys, "balance": False, "allow_repeats": True}


MYELOMA = (
    amount("survival", (50, 60, 70, 80, 90), "last"),
    amount("moderate", (45, 55, 65, 75, 85), "first"),
    amount("severe", (20, 35, 50, 65, 80), "first"),
)
MIXED = (
    attribute("a", 3, "last"),
    attribute("b", 3, "first"),
    attribute("c", 2),
    amount("d", (0, 10, 25, 50), "first"),
)
