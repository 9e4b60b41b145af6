"""A sheet's name from a title. Excel allows 31 characters, which should still read as a phrase."""

import re
from collections.abc import Collection, Iterator
from itertools import count

_LONGEST = 31
_JOINING_WORDS = (
    "about|across|after|against|among|and|as|at|before|between|by|for|from|given|in|into|on|or|"
    "over|per|rather|than|that|to|under|versus|when|which|who|with|within|without|&"
)
_CLAUSE_END = re.compile(r"[,;] |(?<!\d)\. | \(| [–—-] ")
_PHRASE_END = re.compile(f" (?:{_JOINING_WORDS})(?= )")
_OF = re.compile(" of ")
_UNFINISHED = re.compile(
    rf"(?i:\b(?:{_JOINING_WORDS}|of|the|each|those|is|are|come))$| an?$|\([^)]*$"
)
_HOW_IT_VARIES, _SPREAD = re.compile(r"How (?:the )?(.+?) var(?:y|ies)\b"), ", spread"
_NEEDS_ITS_NOUN = re.compile(r"[Ee]ach|[Ee]very|.*’s")


def sheet_name(title: str, existing: Collection[str]) -> str:
    """Legal, and numbered if it would repeat an existing name. Excel reserves "History"."""
    title = title.translate(str.maketrans("[]'", "()’")).replace(": ", ", ")
    title = " ".join(re.sub(r"[:*?/\\]", " ", title).split()) or "Sheet"
    taken = {name.casefold() for name in existing} | {"history"}
    endings = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (_shortened(title, _LONGEST - len(ending)) + ending for ending in endings)
    return next(name for name in names if name.casefold() not in taken)


def _shortened(title: str, room: int) -> str:
    if (varying := _HOW_IT_VARIES.match(title)) and _length(varying[0]) > room:
        return _shortened(varying[1].capitalize(), room - len(_SPREAD)) + _SPREAD
    shortest = title
    for phrase in _phrases(title):
        terse = re.sub(" (?:the|an?)(?= )", "", phrase)
        for version in (phrase, terse, terse.replace(" and ", " & ")):
            if _length(version) <= room:
                return version
        shortest = min(shortest, version, key=len)
    return _without_middle(shortest.split(), room)


def _phrases(title: str) -> Iterator[str]:
    """The title, then its beginnings that can stand alone, longest first.

    "Of" binds tightly, as in "number of classes", so it is the last place to cut.
    """
    yield title
    clauses = {found.start() for found in _CLAUSE_END.finditer(title)}
    first_clause = title[: min(clauses, default=None)]
    phrases = {found.start() for found in _PHRASE_END.finditer(first_clause)}
    before_of = [found.start() for found in _OF.finditer(first_clause)][:1]
    for end in [*sorted(clauses | phrases, reverse=True), *before_of]:
        words = sum(word[0].isalpha() for word in title[:end].split())
        if words >= (1 if end in clauses else 2) and not _UNFINISHED.search(title[:end]):
            yield title[:end]


def _without_middle(words: list[str], room: int) -> str:
    """A phrase ends in its main noun, so that stays and the words before it go."""
    front, back = words[:-1], words[-1:]
    while front and (
        _length(" ".join(front + back)) > room or _NEEDS_ITS_NOUN.fullmatch(front[-1])
    ):
        front.pop()
    for word in reversed(words[len(front) : -1]):
        if _length(" ".join([*front, word, *back])) > room or _NEEDS_ITS_NOUN.fullmatch(word):
            break
        back.insert(0, word)
    name = " ".join(front + back).encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    return name[0].upper() + name[1:] if not front and len(words) > 1 else name


def _length(text: str) -> int:
    """As Excel counts: a character such as an emoji is two."""
    return len(text.encode("utf-16-le")) // 2
