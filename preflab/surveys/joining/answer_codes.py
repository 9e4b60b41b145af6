"""Reading what a cell of answers means: a code, an option's wording or a rating."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from preflab.core.dataset import Dataset, fold, level_key, natural_key, number_text, plain_number
from preflab.core.design import Design
from preflab.core.problem import InputError, Note, listing, quoted, refuse, warning
from preflab.core.record import Bools, Floats, Ints
from preflab.surveys.joining.answer_columns import Coding
from preflab.surveys.joining.numbered_answers import task_and_letter
from preflab.surveys.task_cards import blocks, item_numbers, options
from preflab.surveys.wide_columns import count_up
from preflab.surveys.wording import MARKDOWN_TWINS, option_names

NO_ANSWER = 0  # as a meaning in `codes`
_UNKNOWN = -1.0

_ENOUGH_RATINGS = 50  # for some to lie on each side of the middle


@dataclass(frozen=True)
class Cells:
    """Columns of answers side by side, as positions in one list of texts (-1 where empty)."""

    names: Sequence[str]
    text_nc: Ints
    texts: tuple[str, ...]

    @staticmethod
    def of(
        data: Dataset,
        names: Sequence[str],
        meaning: Callable[[str], int | None] = lambda _label: None,
        blank: Sequence[str] = (),
    ) -> "Cells":
        """Where a file holds both labels and codes, as SPSS's do, a label that has a `meaning` is
        taken. Others give way to their codes, unless those labels show that the codes are not the
        options' numbers. The texts in `blank` count as empty."""
        columns = {index: data.column(name) for index, name in enumerate(names) if name}
        meant = {
            (label, value): meaning(label)
            for column in columns.values()
            for label, value in zip(column.texts or (), column.values or (), strict=False)
            if np.isfinite(value) and label != number_text(value)
        }
        sound = all(number in (None, value) for (_, value), number in meant.items())
        by_code = {pair for pair, number in meant.items() if sound and number is None}
        position: dict[str, int] = {}
        text_nc = np.full((data.size, len(names)), -1, dtype=np.int32)
        empty = set(map(fold, blank))
        for index, column in columns.items():
            codes_n, texts = column.coded()
            pairs = zip(column.texts or (), column.values or (), strict=False)
            coded = {label: number_text(v) for label, v in pairs if (label, v) in by_code}
            found = [coded.get(text, text) for text in texts]
            places = [
                -1 if fold(t) in empty else position.setdefault(t, len(position)) for t in found
            ]
            text_nc[:, index] = np.array([*places, -1])[codes_n]
        return Cells(names, text_nc, tuple(position))

    def counts(self) -> dict[str, int]:
        """How often each text occurs, in their natural order."""
        found = np.bincount(self.text_nc.ravel() + 1, minlength=len(self.texts) + 1)[1:].tolist()
        return dict(sorted(zip(self.texts, found, strict=True), key=lambda p: natural_key(p[0])))

    def refusal(
        self, data: Dataset, person_a: Ints, column_a: Ints, bad_a: Bools, cause: str, remedy: str
    ) -> InputError:
        person_b, column_b = person_a[bad_a], column_a[bad_a]
        texts = dict.fromkeys(self.texts[t][:40] for t in self.text_nc[person_b, column_b][:500])
        names = [self.names[c] for c in np.unique(column_b)]
        place = f"Column{'s' * (len(names) > 1)} {quoted(names, 3)}"
        return refuse(cause.format(quoted(texts, 5)), place, remedy, np.unique(data.rows[person_b]))


def wording_key(text: str) -> str:
    """An option's wording, without what exporting it added: entities, escapes and line breaks."""
    plain = html.unescape(text.replace("<br>", " "))
    plain = re.sub(r"^'(?=[-+=@])", "", plain)  # LimeSurvey's guard against formulas
    for mark, twin in MARKDOWN_TWINS.items():
        plain = plain.replace(twin, mark)
    return re.sub(r"[\s\\\u2060]+", "", level_key(plain))


def meanings(design: Design) -> tuple[str, ...]:
    """What the codes 1, 2, 3 … stand for."""
    if design.kind == "best-worst-1":
        return design.attributes[0].levels
    if design.kind == "best-worst-2":
        return tuple(attribute.name for attribute in design.attributes)
    return option_names(design)


def _names_of_codes(names: Sequence[str]) -> dict[str, int]:
    """Each wording's code. 'B' will do for 'Treatment B'."""
    letters = [name.split()[-1] if name.split() else "" for name in names]
    short = {
        fold(letter): code
        for code, letter in enumerate(letters, start=1)
        if len(letter) == 1 and letter.isalpha() and letters.count(letter) == 1
    }
    return short | {wording_key(name): code for code, name in enumerate(names, start=1)}


def renumbers(codes: Mapping[str, int]) -> bool:
    """Whether a number stands for another. One that is not listed, such as an answer that first
    appears in a newer export, then cannot be taken at face value."""
    return any(
        plain_number(t) not in (None, code) for t, code in codes.items() if code != NO_ANSWER
    )


def code_of_wording(design: Design) -> Callable[[str], int | None]:
    """Gives the code of the option that a text names, if it names one."""
    named = _names_of_codes(meanings(design))
    if design.kind == "best-worst-2":
        shown = (option for task in range(len(design.tasks)) for option in options(design, task))
        named |= {wording_key(option.label): option.code for option in shown}
    return lambda text: named.get(wording_key(text))


def names_a_task(design: Design) -> Callable[[str], bool]:
    """Tells whether a text, such as '3B', names one of the tasks and one of its options."""
    named = _names_of_codes(meanings(design)) if design.kind == "choice" else {}

    def is_named(text: str) -> bool:
        task, letter = task_and_letter(text) or (0, "")
        return 0 < task <= len(design.tasks) and letter in named

    return is_named


def likely_meanings(design: Design, texts: Sequence[str]) -> list[int | None]:
    """Each text's code, for the user to confirm; None where there is doubt."""
    worded = list(map(code_of_wording(design), texts))
    if design.kind == "choice" and not any(worded):
        letters = ((task_and_letter(text) or (0, ""))[1] for text in texts)
        worded = list(map(code_of_wording(design), letters))
    ordered = sorted(texts, key=natural_key)
    if design.kind == "choice" and not any(worded) and count_up(ordered):  # 'option_1', 'Train A'
        fits = len(ordered) == len(meanings(design))
        worded = [ordered.index(text) + 1 if fits else None for text in texts]
    numbers = {str(code): code for code in range(1, len(meanings(design)) + 1)}
    # If answers count from 0, then 1 is not the first option.
    numbered = [None if "0" in texts else numbers.get(text) for text in texts]
    if (None in worded) != (None in numbered):
        return numbered if None in worded else worded
    return [None if a and b and a != b else a or b for a, b in zip(worded, numbered, strict=True)]


def read_picks(
    data: Dataset,
    design: Design,
    cells: Cells,
    places: tuple[Ints, Ints, Ints],
    coding: Coding | None,
    codes: Mapping[str, int],
) -> Floats:
    """Each answer's position among its task's options, NaN where there is none. `places` gives
    each answer's row, column and task."""
    person_a, column_a, task_a = places
    text_a = cells.text_nc[person_a, column_a]
    keys_p, pair_a = np.unique(task_a * (len(cells.texts) + 1) + text_a + 1, return_inverse=True)
    confirmed = {fold(text): code for text, code in codes.items()}
    named, renumbered = _names_of_codes(meanings(design)), renumbers(codes)
    place_t = {t: place for own in blocks(design).values() for place, t in enumerate(own)}

    @cache
    def keys_of(task: int) -> tuple[dict[float | None, int], dict[str, int]]:
        offered = options(design, task)
        numbers = [option.code for option in offered]
        by_code = {option.code: option.position for option in offered}
        by_wording = {key: by_code[code] for key, code in named.items() if code in by_code}
        by_wording |= {wording_key(option.label): option.position for option in offered}
        if coding == "position":
            numbers = list(range(1, len(offered) + 1))
        elif coding == "item":
            numbers = item_numbers(design, task)
        return dict(zip(numbers, by_code.values(), strict=True)), by_wording

    def both_ways(key: int) -> tuple[float, float]:
        task, index = divmod(key, len(cells.texts) + 1)
        text = cells.texts[index - 1] if index else ""
        code = confirmed.get(fold(text)) if text else NO_ANSWER
        by_number, by_wording = keys_of(task)
        if code is not None:
            return (np.nan if code == NO_ANSWER else by_number.get(code, _UNKNOWN),) * 2
        number = None if renumbered else plain_number(text)
        stated = task_and_letter(text) if wording_key(text) not in by_wording else None
        if design.kind == "choice" and stated and stated[0] - 1 in (task, place_t[task]):
            text = stated[1]
        return by_number.get(number, _UNKNOWN), by_wording.get(wording_key(text), _UNKNOWN)

    read_p2: Floats = np.array([*map(both_ways, keys_p.tolist())], dtype=float).reshape(-1, 2)
    numbered_p, worded_p = read_p2[:, 0], read_p2[:, 1]
    all_numbered, all_worded = _UNKNOWN not in numbered_p, _UNKNOWN not in worded_p
    if coding == "label" or (coding is None and all_worded and not all_numbered):
        numbered_p = worded_p
    elif coding is None and all_numbered == all_worded:
        # Wordings that are themselves numbers, such as items '10' and '5'.
        doubtful_p = (numbered_p >= 0) & (worded_p >= 0) & (numbered_p != worded_p)
        if doubtful_p.any():
            raise cells.refusal(
                data,
                person_a,
                column_a,
                doubtful_p[pair_a],
                "{} could be one option's number or another's wording.",
                "Say whether the file holds numbers or wordings (coding).",
            )
    pick_a: Floats = np.where(numbered_p == _UNKNOWN, worded_p, numbered_p).take(pair_a)
    if (bad_a := pick_a == _UNKNOWN).any():
        offered = listing([f"{o.code} ({o.label})" for o in options(design, task_a[bad_a][0])], 8)
        raise cells.refusal(
            data,
            person_a,
            column_a,
            bad_a,
            "The task has no option for the answer {}.",
            f"The first such task offers {offered}. Say what each answer means (codes), correct "
            "these cells, or check that this is the design that was fielded.",
        )
    return pick_a


def narrow_ratings(rating_a: Floats, design: Design) -> list[Note]:
    """Ratings from a shorter scale fit inside the design's, where they mean something else."""
    given_a, (low, high) = rating_a[~np.isnan(rating_a)], design.rating_scale
    if not len(given_a):
        return []
    least, most, middle = given_a.min(), given_a.max(), (low + high) / 2
    is_one_sided = len(given_a) >= _ENOUGH_RATINGS and not least < middle < most
    if most - least > (high - low) / 5 and not is_one_sided:
        return []
    text = (
        f"The ratings run only from {number_text(least)} to {number_text(most)}, on a scale of "
        f"{number_text(low)} to {number_text(high)} where {number_text(middle)} means no "
        "preference. If the survey used another scale, give its two ends under 'Scale as "
        "recorded' (scale)."
    )
    return [warning(text)]


def read_ratings(
    data: Dataset,
    design: Design,
    cells: Cells,
    places: tuple[Ints, Ints, Ints],
    recorded: tuple[float, float] | None,
) -> Floats:
    """On the design's scale. `recorded` is what the file holds for its two ends."""
    person_a, column_a, _ = places
    text_a = cells.text_nc[person_a, column_a]
    rating_a = np.array([*map(plain_number, cells.texts), None], dtype=float)[text_a]
    first, last = recorded or design.rating_scale
    if first == last:
        raise refuse("The two ends of the scale are equal.", "The scale", "Give the two ends.")
    bad_a = (text_a >= 0) & ~((rating_a >= min(first, last)) & (rating_a <= max(first, last)))
    if bad_a.any():
        raise cells.refusal(
            data,
            person_a,
            column_a,
            bad_a,
            f"Ratings are numbers from {number_text(first)} to {number_text(last)}, not {{}}.",
            "Correct these cells or make them missing codes. If the survey used another scale, "
            "give its two ends (scale).",
        )
    low, high = design.rating_scale
    return low + (rating_a - first) * (high - low) / (last - first) if recorded else rating_a
