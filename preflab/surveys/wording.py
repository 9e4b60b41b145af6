"""The words in which a respondent meets a design."""

import re

from preflab.core.design import Attribute, Design

_CURRENCY_FIRST = re.compile(r"([A-Z]{0,2}[$£€¥₹₩])(.*)", re.DOTALL)


def has_opt_out(design: Design) -> bool:
    return bool(design.opt_out) and design.kind in ("choice", "best-worst-3")


def option_names(design: Design) -> tuple[str, ...]:
    """The alternatives' headings, and then the opt-out's wording."""
    return (*design.alternatives, *[design.opt_out] * has_opt_out(design))


def level_text(attribute: Attribute, level: int) -> str:
    """A level with its unit: '£20 a month', '5%', '3 days'. A level in words takes no unit."""
    if level < 0:
        return ""
    text, unit = attribute.levels[level], attribute.unit.strip()
    if not unit or not text[-1:].isdigit():
        return text
    if currency := _CURRENCY_FIRST.fullmatch(unit):
        return re.sub(r"(?=\d)", lambda _: currency[1], text, count=1) + currency[2]
    return f"{text}{'' if unit[0] in '%°/' else ' '}{unit}"
