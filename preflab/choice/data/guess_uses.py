"""Whether each attribute's numbers are amounts or stand for levels.

Axes: r rows of options that were offered, t tasks, k columns.
"""

import re

from preflab.choice.data.guess_candidates import (
    AMOUNT_WORDS,
    MANY_VALUES,
    MOST_LEVEL_NUMBERS,
    SELDOM,
    Candidates,
    counts_from,
    is_a_count,
    value_counts,
)
from preflab.choice.data.guess_evidence import Evidence
from preflab.core.problem import listing
from preflab.core.proposal import Use
from preflab.data.column_names import words

_KINDS = re.compile(
    r"(.* )?(type|kind|brand|region|district|country|city|colou?r|category|code|provider|location"
    r"|gender|sex|race|ethnicity|religion|party|job|occupation|profession|origin|mode|route"
    r"|method|format|setting|place|flavou?r)|(type|kind|mode|route|method|place) of .*"
)
_MOST_CODES = 15


def sort_out_uses(found: Candidates) -> dict[str, Use]:
    numeric = [name for name in found.names if found.column(name).kind == "numeric"]
    shown = {name: found.shown(name) for name in numeric}
    uses: dict[str, Use] = dict.fromkeys(found.names, "categorical")
    many = [name for name in numeric if len(shown[name]) > MANY_VALUES]
    evidence = found.evidence()
    # A design that numbers the levels of all its other attributes does so for a long list too.
    starts = [counts_from(shown[name]) for name in numeric if name not in found.table.binary]
    all_numbered = set(starts) == {1} and len(starts) > 2
    last: float | None = None  # level numbers may run on from one attribute to the next
    for name in numeric:
        column, start, count = found.column(name), counts_from(shown[name]), len(shown[name])
        numbered = start is not None and (start in (0, 1) or start - 1 == last)
        plain = not column.unit and (column.texts is None or column.values is not None)
        measured = not plain or any(AMOUNT_WORDS.search(words(n)) for n in (name, column.label))
        last = shown[name][-1] if numbered and plain and start else None
        if not measured and _are_codes(found, name, evidence):
            continue
        if not (numbered and plain) or name in found.table.binary or count > MANY_VALUES:
            uses[name], last = "numeric", None
            if name in many and 3 * len(many) <= len(found.names) and not measured:
                text = (
                    f"'{name}' has {count:,} different values, while the other attributes have "
                    "few. Was it shown to people, or is it a record such as a timing?"
                )
                found.ask(name, text, ("numeric", "unused"))
            continue
        counts = value_counts(found, name)
        # A design shows its levels about equally often. A count of things tails off.
        tails_off = count > 2 and counts.min() < 0.1 * counts.max()
        if is_a_count(found, name):
            uses[name] = "numeric"
        elif tails_off or (count > MOST_LEVEL_NUMBERS and (measured or not all_numbered)):
            ask_if_amount(found, name)
    return uses


def _are_codes(found: Candidates, name: str, evidence: Evidence) -> bool:
    """Whole numbers that stand for categories: by their name, by their form, as with 21, 22 and
    23, or because no slope describes the picks."""
    shown, column = found.shown(name), found.column(name)
    if not 2 < len(shown) <= MANY_VALUES or (shown % 1).any() or shown.tolist() == [-1, 0, 1]:
        return False
    if any(_KINDS.fullmatch(words(text)) for text in (name, column.label)):
        return True
    if shown[0] > 10 and shown[0] % 10 == 1 and counts_from(shown) and len(shown) < 10:
        return True
    counts = value_counts(found, name)
    designed = len(shown) <= _MOST_CODES and counts.min() > SELDOM * counts.max()
    return bool(designed) and evidence.turns(name, found.values(name))


def ask_if_amount(found: Candidates, name: str) -> None:
    values = [f"{value:g}" for value in found.shown(name)]
    span = listing(values) if len(values) < 5 else f"{values[0]} to {values[-1]}"
    text = f"'{name}' holds {span}. Are these amounts, or the numbers of levels?"
    found.ask(name, text, ("numeric", "categorical", "unused"))
