"""This family's lines in the catalogue."""

from preflab.core.analysis import Entry

_TOPIC = "Benefit-risk"

ENTRIES = (
    Entry(
        "dirichlet",
        "preflab.weights.dirichlet",
        "Dirichlet population weights",
        _TOPIC,
        "How do people weigh benefits against risks, and who prefers which treatment?",
        "A row for each person, with their weight for each attribute: fractions, percentages or "
        "swing points.",
    ),
)

ADDITIONS = ("preflab.weights.additions:trade_offs",)
