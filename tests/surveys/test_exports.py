import csv
import io
import json
import re
import shutil

import docx
import openpyxl
import pytest
from PIL import Image

from preflab.core.design import Attribute, Task
from preflab.core.problem import InputError
from preflab.core.table import Field, Table
from preflab.surveys.formats import FORMATS, export_design
from preflab.surveys.task_cards import card
from preflab.surveys.wording import level_text
from tests.surveys.fielding import KINDS, OPENERS, make_design, words

AWKWARD = ("=1+1", "${block} {block} [block] [[PageBreak]]", '<script>a|b</script>\n"q"\t1-2')
# The second block's first task, written out by hand.
KNOWN = make_design(
    tasks=(Task(levels=((0, 0, 0), (1, 1, 1))), Task(levels=((2, 1, 0), (0, 0, 2)), block=2))
)
SHOWN = "Treatment A Treatment B Cost £50 a month £10 a month "
SHOWN += "Risk 2% 0.5% Side effects None Rash & itch"


def exported(design, key, folder, **more):
    suffix = next(found.suffix for found in FORMATS if found.key == key)
    return export_design(design, key, folder / f"survey{suffix}", **more)


def awkward(kind="choice"):
    attribute = Attribute(name="@SUM(A1)", levels=AWKWARD)
    tasks = (Task(levels=((0,), (1,), (2,))),)
    return make_design(
        kind,
        attributes=(attribute,),
        alternatives=AWKWARD,
        tasks=tasks,
        title="<T>",
        question=AWKWARD[1],
    )


@pytest.mark.parametrize("key", ["qualtrics-qsf", "qualtrics-txt", "limesurvey"])
def test_a_question_shows_its_own_task(key, tmp_path):
    question = OPENERS[key](exported(KNOWN, key, tmp_path)[0]).questions[1]
    assert (question.name, question.block) == ("b2t01", 2)
    assert words(question.markup) == f"Q2.1 Which would you choose? {SHOWN}"


def test_redcap_has_the_real_header_and_shows_each_block_its_own_task(tmp_path, shared):
    rows = list(
        csv.reader(io.StringIO(exported(KNOWN, "redcap", tmp_path)[0].read_text("utf-8-sig")))
    )
    real = shared("formats", "examples", "redcap-dictionary.csv").read_text("utf-8-sig")
    assert rows[0] == next(csv.reader(io.StringIO(real)))
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,25}", row[0]) for row in rows[1:])
    assert (words(rows[-2][4]), rows[-2][11]) == (SHOWN, "[block] = '2'")


def test_word_and_sawtooth_show_the_same_task(tmp_path):
    table = docx.Document(exported(KNOWN, "word", tmp_path)[0]).tables[1]
    assert words(" ".join(c.text for row in table.rows[:-1] for c in row.cells[:3])) == SHOWN
    lines = exported(KNOWN, "sawtooth", tmp_path)[0].read_text().splitlines()
    assert lines[-2:] == ["2,1,1,3,2,1", "2,1,2,1,1,3"]


def test_the_qsf_has_every_part_of_a_real_one(tmp_path, shared):
    real = json.loads(shared("formats", "examples", "qualtrics-survey.qsf").read_text())
    ours = json.loads(exported(KNOWN, "qualtrics-qsf", tmp_path)[0].read_text())
    assert ours["SurveyEntry"].keys() == real["SurveyEntry"].keys()
    first = [{e["Element"]: e for e in reversed(qsf["SurveyElements"])} for qsf in (real, ours)]
    for kind, element in first[0].items():
        assert first[1][kind].keys() == element.keys()
        if isinstance(element["Payload"], dict):
            assert first[1][kind]["Payload"].keys() >= element["Payload"].keys()
    randomizer = first[1]["FL"]["Payload"]["Flow"][1]
    assert (randomizer["SubSet"], randomizer["EvenPresentation"]) == (1, True)


def converted(path, validate=False):
    from pyxform.xls2xform import convert

    result = convert(path, validate=validate)
    assert not [text for text in result.warnings if "max-pixels" not in text]
    return result.xform


@pytest.mark.parametrize("kind", KINDS)
def test_the_xlsform_passes_pyxform_and_has_its_pictures(kind, tmp_path):
    path, *folder = exported(make_design(kind, size=2), "xlsform", tmp_path)
    named = set(re.findall(r"jr://images/([\w.-]+)", converted(path)))
    assert named == {file.name for found in folder for file in found.iterdir()}
    assert len(named) == (0 if kind in ("best-worst-1", "best-worst-2") else 4)
    assert all(Image.open(folder[0] / name).width > 900 for name in named)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("java"), reason="ODK Validate needs Java")
@pytest.mark.parametrize("design", [*map(make_design, KINDS), awkward(), awkward("best-worst-3")])
def test_the_xlsform_passes_odk_validate(design, tmp_path):
    assert "b1t01" in converted(exported(design, "xlsform", tmp_path)[0], validate=True)


def test_text_that_no_font_can_draw_is_written_out(tmp_path):
    attribute = Attribute(name="Cost", levels=("\U000110a5", "b"))
    design = make_design(attributes=(attribute,), tasks=(Task(levels=((0,), (1,))),))
    (path,) = exported(design, "xlsform", tmp_path)
    assert "Cost: \U000110a5" in converted(path)


@pytest.mark.parametrize("key", ["qualtrics-qsf", "qualtrics-txt", "redcap", "limesurvey"])
def test_labels_stay_text_in_html(key, tmp_path):
    path = exported(awkward(), key, tmp_path)[0]
    (question,) = OPENERS[key](path).questions
    expected = ["".join(text.split()) for text in (*AWKWARD, "Neither")]
    assert ["".join(text.split()) for text in question.options.values()] == expected
    assert not re.search(r"<script|\{block|\[block|\[\[Page|[,\t\"]=", path.read_text("utf-8-sig"))


@pytest.mark.parametrize("key", ["excel", "xlsform"])
def test_labels_stay_text_in_workbooks(key, tmp_path):
    path = exported(awkward(), key, tmp_path)[0]
    found = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert {cell.data_type for cell in found if cell.value == "=1+1"} == {"s"}
    assert "f" not in {cell.data_type for cell in found}
    assert key == "excel" or "<output" not in converted(path)


def test_the_workbook_holds_the_diagnostics(tmp_path):
    table = Table("d", "Efficiency", [Field("d_error", "D-error", [0.125])])
    book = openpyxl.load_workbook(exported(KNOWN, "excel", tmp_path, diagnostics=[table])[0])
    assert book["Efficiency"]["A4"].value == 0.125


@pytest.mark.parametrize(
    ("key", "changes", "cause"),
    [
        ("word", {"alternatives": ("Same", "same")}, "told apart"),
        ("word", {"tasks": ()}, "no tasks"),
        ("redcap", {"tasks": KNOWN.tasks[1:]}, "numbered"),
        ("sawtooth", {"tasks": KNOWN.tasks + KNOWN.tasks[:1]}, "same number"),
        ("sawtooth", {"kind": "rating"}, "cannot be exported"),
    ],
)
def test_what_cannot_be_fielded_is_refused_and_nothing_is_written(key, changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        exported(KNOWN.replace(**changes), key, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_partial_profile_leaves_out_what_is_not_shown():
    design = make_design(tasks=(Task(levels=((-1, 0, 1), (-1, 1, -1))),))
    assert card(design, 0).rows == (
        ("Risk", ("0.5%", "2%")),
        ("Side effects", ("Nausea, mild", "–")),
    )


@pytest.mark.parametrize(
    ("level", "unit", "text"),
    [("5", "days", "5 days"), ("-5", "$", "-$5"), ("Free", "$", "Free"), ("5%", "%", "5%")],
)
def test_units(level, unit, text):
    assert level_text(Attribute(name="a", levels=(level,), unit=unit), 0) == text


def test_a_missing_template_is_not_blamed_on_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(docx, "Document", (tmp_path / "default.docx").read_bytes)
    with pytest.raises(FileNotFoundError, match="default"):
        exported(KNOWN, "word", tmp_path)
    with pytest.raises(InputError, match="folder does not exist"):
        exported(KNOWN, "redcap", tmp_path / "absent")
    assert not list(tmp_path.iterdir())
