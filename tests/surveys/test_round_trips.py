"""Export, answer on a stand-in for the platform, import and join: the same answers come back."""

import pytest

from preflab.core.problem import InputError
from preflab.surveys.joining.step import JoinDesign
from tests.surveys.fielding import KINDS, OPENERS, cells, fielded, make_design

CASES = [
    (key, kind, labels)
    for key in OPENERS
    for kind in KINDS
    for labels in (False, True)
    if (key, kind) != ("sawtooth", "rating") and not (labels and key in ("word", "sawtooth"))
]


def squeezed(text):
    return "".join(letter for letter in text if letter not in " \\\u2060")


@pytest.mark.parametrize(("key", "kind", "labels"), CASES)
def test_simulated_answers_come_back_exactly(key, kind, labels, tmp_path):
    design = make_design(kind)
    given, data = fielded(design, key, tmp_path, labels)
    joined = JoinDesign(design="d").apply(data, lambda _: design)

    expected = {}
    for person, (block, own) in enumerate(given, start=101):
        numbers = [t for t, task in enumerate(design.tasks, start=1) if task.block == block]
        picks = [squeezed(label) for _, label in own.values()]
        width = len(picks) // len(numbers)
        for place, number in enumerate(numbers):
            expected[str(person), str(number)] = picks[place * width : (place + 1) * width]
    keys = list(zip(cells(joined, "respondent"), cells(joined, "task"), strict=True))
    if kind == "rating":
        found = {key: [rating] for key, rating in zip(keys, cells(joined, "rating"), strict=True)}
    else:
        headings = [*design.alternatives, "Neither"]
        shown = (
            cells(joined, "item")
            if "item" in joined.names
            else [headings[int(j) - 1] for j in cells(joined, "alternative")]
        )
        marks = ["chosen"] if kind == "choice" else ["best", "worst"]
        found = {key: [""] * len(marks) for key in keys}
        for index, name in enumerate(marks):
            for key, label, mark in zip(keys, shown, cells(joined, name), strict=True):
                found[key][index] += squeezed(label) * (mark == "1")
    assert found == expected
    assert (joined.numbers("age") == joined.numbers("respondent") - 70).all()
    assert not [note for note in joined.notes if note.level == "warning"]
    assert "IPAddress" not in joined.names


@pytest.mark.parametrize("key", [key for key in OPENERS if key != "sawtooth"])
def test_answers_to_another_version_are_refused(key, tmp_path):
    _, data = fielded(make_design(), key, tmp_path)
    with pytest.raises(InputError, match="another version"):
        JoinDesign(design="d").apply(data, lambda _: make_design(seed=1))
    reworded = make_design(title="Other", question="Pick one")
    assert JoinDesign(design="d").apply(data, lambda _: reworded).size
