"""Finding a questionnaire's items and groupings among the columns."""

import re
from collections import Counter
from typing import Any

from preflab.core.dataset import Dataset
from preflab.data.column_names import guess_respondent
from preflab.rasch.data.answers import MOST_ITEMS, MOST_LEVELS
from preflab.rasch.data.levels import answer_key, are_numbers, means_no_answer

_GROUPING = re.compile(
    r"(^|[\W_])(sex|gender|age_?(group|grp|band)|duration_?group|education|country|language)$"
)


def guess_items(data: Dataset) -> dict[str, Any]:
    """The largest set of columns that share their answers, and a prefix if most have one."""
    respondent = guess_respondent(data)
    answers: dict[str, frozenset[str]] = {}
    skipped: dict[str, str] = {}
    for column in data.columns:
        # The first rows rule out most columns of a large table quickly.
        few = len(set(column.cells[:200][~column.missing[:200]].tolist())) <= MOST_LEVELS + 1
        if few and column.name != respondent and not _GROUPING.search(column.name.casefold()):
            labels = column.levels()[1]
            keys = frozenset(k for k in map(answer_key, labels[:99]) if not means_no_answer(k))
            if 2 <= len(keys) <= MOST_LEVELS:
                answers[column.name] = keys
                skipped |= {label: column.name for label in labels if answer_key(label) not in keys}
    items: list[str] = []
    if answers:
        usual = Counter(answers.values()).most_common(1)[0][0]
        items = [name for name, keys in answers.items() if len(keys & usual) > 1]
        stem, count = Counter(map(_stem, items)).most_common(1)[0]
        if count >= max(3, 0.7 * len(items)):
            numeric = are_numbers(usual)
            alike = [n for n, keys in answers.items() if n in items or numeric == are_numbers(keys)]
            items = [name for name in alike if _stem(name) == stem]
    unique = bool(respondent) and len(data.column(respondent).coded()[1]) == data.size
    return {
        "items": items[:MOST_ITEMS] if len(items) > 1 else [],
        "respondent": respondent if unique else "",
        "missing": [label for label, name in skipped.items() if name in items],
    }


def _stem(name: str) -> str:
    return re.split(r"[\W_\d]", name.casefold())[0]


def guess_groups(data: Dataset) -> list[str]:
    named = [name for name in data.names if _GROUPING.search(name.casefold())]
    return [name for name in named if 2 <= len(data.column(name).levels()[1]) <= 5]
