"""The reviewer's pack. check.R is run with real R."""

import re
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest

from preflab import catalog
from preflab.core.dataset import Column, Dataset
from preflab.core.problem import InputError
from preflab.pack.write import write_pack
from preflab.study.document import Study
from preflab.study.items import DataItem
from preflab.study.recipes.recipe import read_recipe
from preflab.study.run import Run
from preflab.study.running import Request
from preflab.study.sharing import copy_for_sharing
from tests.choice.varying_studies import ROLES as TWO_GROUP_ROLES
from tests.choice.varying_studies import ROLES as VARYING
from tests.choice.varying_studies import two_groups

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R (Rscript) is not installed")
FORM = 'form "é" \\ `x`'
LEVELS = np.array(["=pill", 'jab "b"\nc', "drip \\ 中"])
ROLES = {"respondent": "id", "task": "task", "chosen": "y", "numeric": ["cost"]}
ROLES |= {"categorical": [FORM]}


@cache
def choices():
    random, people, size = np.random.default_rng(1), 60, 60 * 8 * 3
    person, task, place = np.arange(size) // 24, np.arange(size) // 3 % 8, np.arange(size) % 3
    cost, form, out = random.integers(1, 6, size), random.integers(0, 3, size), place == 2
    taste = (np.arange(people) % 2 + random.normal(0, 0.5, people))[person]
    utility = np.where(out, -1, 0.8 * form * taste - 0.4 * cost) + random.gumbel(size=size)
    utility = utility.reshape(-1, 3)
    return Dataset.of(
        {
            "id": [f"SECRET{n}" for n in person],
            "task": [f"SECRET{n}-{t}" for n, t in zip(person, task, strict=True)],
            "y": (utility == utility.max(axis=1, keepdims=True)).ravel(),
            "worst": (utility == utility.min(axis=1, keepdims=True)).ravel(),
            "cost": np.where(out, np.nan, cost),
            FORM: np.where(out, "", LEVELS[form]),
            "item": [f"item {i}" for i in (place + task) % 4],
            "sex": np.where(person % 3, "F", "M"),
            "w": 1 + person % 4 / 2,
            "many": 1 + person % 3,
            "task_role": np.where(task == 7, "hold-out", "main"),
            "unused": ["SECRET remark"] * size,
        }
    )


def study_with(data, *analyses, study=None):
    key = f"data{len(study.items) if study else 0}"
    study = (study or Study()).put(DataItem(id=key, name="SECRET file", source=data))
    for analysis, settings in analyses:
        spec = catalog.analysis(analysis).spec_type.parse(settings)
        run = Request.of(study, analysis, {"data": key}, spec).run()
        study = study.put(run.replace(name=study.unused_name(f'{run.name} "\\`\n😀')))
    return study


def checked(folder):
    done = subprocess.run(["Rscript", folder / "check.R"], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def assert_r_agrees(study, folder, models):
    write_pack(study, folder)
    status, output = checked(folder)
    assert status == 0 and f"agree on {models}." in output, output


def plain_study():
    return study_with(choices(), ("conditional-logit", ROLES))


@needs_r
def test_r_agrees_on_the_logits(tmp_path):
    coded = {"coding": "effects", "interactions": [[FORM, "sex"]], "constants": True}
    classes = {"classes": [2], "starts": 3, "compare_mixed": False}
    study = study_with(
        choices(),
        ("conditional-logit", ROLES | coded | {"weights": "w", "counts": "many"}),
        ("latent-class-logit", ROLES | classes | {"covariates": ["sex"]}),
        ("scale-adjusted-logit", ROLES | classes),
        ("subgroup-logit", ROLES | {"subgroup": "sex", "weights": "w"}),
        ("mixed-logit", ROLES | {"random": {"cost": "negative-lognormal", FORM: "normal"}}),
        ("random-effects-logit", ROLES | classes | {"random": {FORM: "normal"}}),
    )
    offers = choices().take(np.arange(choices().size) % 3 == 0)
    study = study_with(offers, ("conditional-logit", ROLES | {"yes_no": True}), study=study)
    assert_r_agrees(study, tmp_path / "a pack", 12)


@needs_r
def test_r_agrees_on_wtp_space_and_mixed_groups(tmp_path):
    wtp, groups = VARYING | {"space": "wtp"}, VARYING | {"subgroup": "arm"}
    study = study_with(
        two_groups(1, 60),
        ("mixed-logit", wtp | {"random": {"cost": "fixed"}}),
        ("mixed-logit", wtp | {"random": {"cost": "lognormal", "route": "normal"}}),
        ("subgroup-logit", groups | {"random": {"cost": "lognormal"}}),
    )
    scale = ROLES | {"subgroup": "sex", "scale_covariates": ["w"]}
    study = study_with(choices(), ("subgroup-logit", scale), study=study)
    assert_r_agrees(study, tmp_path / "pack", 9)


@needs_r
def test_r_agrees_on_best_worst_answers(tmp_path):
    marks = {"respondent": "id", "task": "task", "best": "y", "worst": "worst", "item": "item"}
    models = ("sequential", "marginal", "maxdiff")
    classes = {"classes": [2], "starts": 3}
    study = study_with(
        choices(),
        *(("best-worst", marks | {"model": m, "worst_scale": "estimated"}) for m in models),
        *(("best-worst-classes", marks | classes | {"indicators": i}) for i in ("scores", "best")),
    )
    assert_r_agrees(study, tmp_path / "pack", 5)


@needs_r
def test_r_agrees_on_the_other_families(tmp_path):
    study = Study()
    for key, changes in {
        "dirichlet": {"bootstrap": 0},
        "latent-class-analysis": {"classes": [2], "starts": 3, "continuous": ["rate_ease", "age"]},
        "rasch": {"model": "rating-scale", "simulations": 0, "domains": {}},
        "mapping": {"models": ["ols", "tobit", "two-part", "beta", "response"]},
    }.items():
        example = catalog.analysis(key).example()
        settings = example.spec.model_dump() | changes
        study = study_with(example.inputs["data"], (key, settings), study=study)
    assert_r_agrees(study, tmp_path / "pack", 8)


@needs_r
def test_r_notices_a_wrong_estimate(tmp_path):
    write_pack(plain_study(), tmp_path)
    script = tmp_path / "check.R"
    script.write_text(re.sub(r"(beta = rbind\(\s*c\(\s*)", r"\g<1>0.02 + ", script.read_text()))
    status, output = checked(tmp_path)
    assert status == 1 and output.count("DIFFER") == 3


def test_a_moved_pack_repeats_its_numbers_and_names_nobody(tmp_path):
    study = plain_study()
    write_pack(study, tmp_path / "pack")
    moved = (tmp_path / "pack").rename(tmp_path / "moved")
    for file in moved.rglob("*.*"):
        assert not re.search(rb"SECRET|preflab-pack-|unused", file.read_bytes()), file.name
    again = read_recipe(next(moved.glob("recipes/*.toml"))).run()
    expected = study.all(Run)[0].fit.solutions[0].log_likelihood
    assert again.fit.solutions[0].log_likelihood == pytest.approx(expected, abs=1e-9)
    commands = (moved / "logits.do").read_text(encoding="utf-8")
    assert "NOT RUN" in commands and "clogit _y" in commands and "`" not in commands


def test_only_an_unchanged_pack_is_replaced_and_stale_results_are_named(tmp_path):
    study = plain_study()
    write_pack(study, tmp_path)
    old = study.all(Run)[0].replace(id="old", name="Old", fingerprints={"data": "changed"})
    assert "'Old' (out of date)" in write_pack(study.put(old), tmp_path)[1]
    (tmp_path / "letter.txt").write_text("Dear editor")
    with pytest.raises(InputError, match="letter"):
        write_pack(study, tmp_path)
    with pytest.raises(InputError, match="other files"):
        write_pack(study, tmp_path / "data")


def test_the_command_packs_a_recipe(command, tmp_path):
    write_pack(plain_study(), tmp_path / "first")
    data, roles = tmp_path / "first/data/data.csv", ROLES | {"categorical": []}
    keys = {"analysis": "conditional-logit", "data": data, **roles}
    assert command("--pack", tmp_path / "pack", **keys)[0] == 0
    assert (tmp_path / "pack/recipes/01-conditional-logit.toml").is_file()
    assert command("--pack", tmp_path, **keys)[0] == 2


def test_the_window_saves_a_pack(driver, tmp_path):
    driver.show_study(plain_study())
    driver.next_file = tmp_path / "pack"
    actions = driver.window.menuBar().actions()[0].menu().actions()
    next(action for action in actions if "reviewer" in action.text()).trigger()
    driver.wait_for_jobs()
    assert (tmp_path / "pack/check.R").is_file()


@needs_r
def test_r_reads_other_layouts(tmp_path):
    data = choices()
    picked_r, form_r = data.numbers("y"), data.categories(FORM)[0]
    place_r = np.arange(data.size) % 3
    for name, cells in {
        "named": np.repeat(place_r[picked_r == 1] + 1, 3),
        "available": (picked_r == 1) | (np.arange(data.size) % 7 > 0),
        "form_b": form_r == 1,
        "form_c": form_r == 2,
        "gap": np.arange(data.size) % 5 - 2,
    }.items():
        data = data.with_column(Column.of(name, cells))
    dummies = {"categorical": [], "numeric": ["cost", "form_b", "form_c"], "constants": True}
    layouts = ({"task": ""}, {"chosen": "named"}, dummies)
    study = study_with(data, *(("conditional-logit", ROLES | layout) for layout in layouts))
    pairs = ROLES | {"categorical": [], "numeric": ["gap"], "differences": True}
    study = study_with(data.take(place_r == 0), ("conditional-logit", pairs), study=study)
    assert_r_agrees(study, tmp_path / "pack", 4)


def test_neither_a_pack_nor_a_copy_keeps_the_rows_of_the_raw_file(tmp_path):
    people = two_groups(1, 60)
    scores = np.random.default_rng(1).normal(size=(2, 80)) + np.arange(80) % 2 * 5
    nameless = Dataset.of({"a": scores[0], "b": scores[1]})
    people = people.replace(rows=9000 + people.numbers("id").astype(int))
    study = study_with(people, ("conditional-logit", TWO_GROUP_ROLES))
    clusters = ("k-means", {"variables": ["a", "b"], "clusters": [2]})
    study = study_with(nameless.replace(rows=9000 + 3 * np.arange(80)), clusters, study=study)
    write_pack(study, tmp_path / "pack")
    for file in (tmp_path / "pack").rglob("*.csv"):
        assert "original file" not in file.read_text("utf-8"), file.name
    copy = copy_for_sharing(study).study
    for item in copy.all(DataItem):
        assert item.source.rows.tolist() == list(range(2, item.source.size + 2))
    assert list(map(int, copy.all(Run)[1].fit.people.ids)) == list(range(2, 82))
    assert not any(map(copy.is_stale, copy.all(Run)))


@needs_r
def test_r_reads_people_found_from_tasks_and_empty_cells(tmp_path):
    data, row = choices(), np.arange(choices().size)
    gaps = np.where((row % 3 == 2) | (row % 31 == 0), "", LEVELS[data.categories(FORM)[0]])
    data = data.with_column(Column.of("gaps", gaps))
    data = data.with_column(Column.of("set", [f"{r // 24} + {r // 3 % 8}" for r in row]))
    numbered = {"respondent": "set", "task": "", "respondent_is": "task", "classes": [2]}
    data = data.with_column(Column.of("side", row % 3 + 1))
    data = data.with_column(Column.of("wait", row // 3 * 7 % 5))
    own = {"alternative": "side", "belongs_to": {"wait": "2"}, "constants": True}
    gappy = ROLES | {"categorical": ["gaps"]}
    study = study_with(
        data,
        ("latent-class-logit", ROLES | numbered | {"compare_mixed": False}),
        ("conditional-logit", gappy | {"empty_is_level": True}),
        ("conditional-logit", gappy | {"skip_incomplete": True}),
        ("conditional-logit", ROLES | own | {"numeric": [*ROLES["numeric"], "wait"]}),
    )
    assert_r_agrees(study, tmp_path / "pack", 4)
