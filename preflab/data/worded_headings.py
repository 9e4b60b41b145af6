"""Headings that are whole questions, as Google Forms and the like export them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from preflab.data.column_names import words

_FEWEST_WORDS, _FEWEST_JOINED_WORDS = 5, 8
_CODE = re.compile(
    r"[\[(]?(?P<code>([^\W\d_]{1,8}[_-]?|[A-Z]{1,8} )\d+([._]\d+)?[a-z]?)(?![^\W_]|['’-]\w)"
)
_GRID = re.compile(r"(?P<stem>\W*\w.*?)( \[.+\]| [-–] .*[^\]])")
_SUBQUESTION = re.compile(
    r"(?P<stem>\w+)\[(?!other\])(?P<code>\w+)\](\. .*)?"
)  # as LimeSurvey names them
_MANGLED_MARK = re.compile(r"^(ï\.\.|ï»¿|X\.U\.FEFF\.)")  # what R makes of a file's first bytes
# The PHQ-9 and GAD-7 have the same answers and mostly stand together, with nothing between them.
_FIRST_ITEMS = re.compile(r"interest or pleasure|nervous anxious")


def is_sentence(name: str) -> bool:
    count = len(re.findall(r"[^\W\d_]+", name))
    if " " not in name:
        return count >= (_FEWEST_JOINED_WORDS if "_" in name else _FEWEST_WORDS)
    return count >= _FEWEST_WORDS or name.endswith(("?", ".", "]")) or bool(_number(name))


def grids(names: Sequence[str]) -> dict[str, str]:
    """By name, the question that heads its grid, as in 'How often did you… [Feel tired]'."""
    stems = {n: found["stem"] for n in names if (found := _GRID.fullmatch(n)) and is_sentence(n)}
    parts = {name: found for name in names if (found := _SUBQUESTION.fullmatch(name))}
    # A subquestion's own code, as in 'G2[MOOD05]', names a questionnaire that spans grids.
    codes = Counter(found["code"] for found in parts.values())
    usual = {"SQ", ""} | {code.rstrip("0123456789") for code, uses in codes.items() if uses > 1}
    for name, found in parts.items():
        own = found["code"].rstrip("0123456789")
        stems[name] = found["stem"] if own in usual or own == found["code"] else own
    uses = Counter(stems.values())
    return {name: stem for name, stem in stems.items() if uses[stem] > 1}


def short_name(name: str) -> str:
    """For a whole question, any code before it, as in 'PHQ3. Trouble sleeping'."""
    found = _CODE.match(name := _MANGLED_MARK.sub("", name))
    return name if not is_sentence(name) else found["code"] if found else ""


def _number(name: str) -> int:
    found = re.match(r"[\[(]?[Qq]?(\d{1,3})[.):] ?[^\W\d]", name)
    return int(found[1]) if found else 0


def list_starts(names: Sequence[str]) -> list[int]:
    """The places, after the first, at which the headings show that a questionnaire begins."""
    stems = grids(names)
    return [
        place
        for place, (before, name) in enumerate(pairwise(names), start=1)
        if _number(name) == 1 < _number(before)
        or stems.get(before) != stems.get(name)
        or _FIRST_ITEMS.search(words(name))
    ]
