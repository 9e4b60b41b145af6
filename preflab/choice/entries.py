"""This family's lines in the catalogue."""

from preflab.core.analysis import Entry

_TOPIC = "Choice experiments"
_CHOICES = "Choice data with a row for each option of each task."

ENTRIES = (
    Entry(
        "conditional-logit",
        "preflab.choice.conditional_logit",
        "Conditional logit",
        _TOPIC,
        "What matters to people, on average?",
        _CHOICES,
    ),
    Entry(
        "latent-class-logit",
        "preflab.choice.latent_class_logit",
        "Latent class logit",
        _TOPIC,
        "Are there groups with different preferences?",
        f"{_CHOICES} Several tasks per person.",
    ),
)
