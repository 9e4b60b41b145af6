"""The words in which a respondent meets a design."""

from preflab.core.design import Attribute, Design
from preflab.core.units import with_unit


def has_opt_out(design: Design) -> bool:
    return bool(design.opt_out) and design.kind in ("choice", "best-worst-3")


def option_names(design: Design) -> tuple[str, ...]:
    """The alternatives' headings, and then the opt-out's wording."""
    return *design.alternatives, *([design.opt_out] if has_opt_out(design) else [])


def level_text(attribute: Attribute, level: int) -> str:
    return with_unit(attribute.levels[level], attribute.unit) if level >= 0 else ""
