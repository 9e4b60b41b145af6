"""The self-check's machinery. The contract tests run every example."""

import os
import subprocess
import sys
from functools import partial

import pytest
from PySide6.QtGui import QAction, QFileOpenEvent
from PySide6.QtWidgets import QDialog

from preflab import catalog, cli
from preflab.core.progress import SILENT
from preflab.data.reading.options import SUFFIXES
from preflab.selfcheck import files, samples
from preflab.selfcheck.analyses import check_analysis, compare, data_total
from preflab.selfcheck.step import Outcome, Step
from preflab.selfcheck.stored import Expected, stored
from preflab.study.run import Run
from preflab_ui.pictures import render
from preflab_ui.selfcheck import dialog
from preflab_ui.selfcheck.steps import run_in_worker
from preflab_ui.shell.opening import Opener
from tests.support import cached_example

KEY = "conditional-logit"
LOGIT = Step("Analyses", "Logit", partial(check_analysis, KEY))
BROKEN = Step("Analyses", "Broken", partial(check_analysis, "no-such-analysis"))


def compared(*expected, total=None):
    study = cached_example(KEY)
    known = stored()[KEY].replace(expected=expected)
    return compare(study.all(Run)[-1].result(), total or data_total(study), known)


def log_likelihood(shift=0.0, **more):
    value = stored()[KEY].expected[0].values[0]
    return Expected(**{"table": "fit", "field": "log_likelihood"} | more, values=(value + shift,))


def test_says_which_values_are_independent():
    outcome = compared(*stored()[KEY].expected)
    assert outcome.passed
    assert "15 with independent values" in outcome.text
    assert "statsmodels" in outcome.details[0]
    assert compared(log_likelihood()).text.endswith("own earlier values only.")


@pytest.mark.parametrize(
    "change",
    [{"shift": 0.002}, {"table": "gone"}, {"field": "gone"}, {"rows": (5,)}, {"field": "entropy"}],
)
def test_a_wrong_or_missing_number_fails(change):
    outcome = compared(log_likelihood(), log_likelihood(**change))
    assert not outcome.passed
    assert outcome.text.startswith("1 of 2")


def test_other_data_or_nothing_to_compare_fails():
    assert not compared(log_likelihood(), total=1.0).passed
    assert not compared().passed


def test_a_samplers_drift_passes_only_within_its_spread_and_is_reported():
    outcome = compared(log_likelihood(0.5, spread=(0.1,)))
    assert outcome.passed
    assert "other random seeds" in outcome.text
    assert not compared(log_likelihood(0.9, spread=(0.1,))).passed


def test_every_kind_of_file_is_imported_and_a_misreading_fails(monkeypatch):
    written = {suffix for writers in samples.WRITERS.values() for suffix in writers}
    assert set(SUFFIXES) - written == {".sas7bdat"}
    assert all(files.check_import(kind, SILENT).passed for kind in samples.WRITERS)
    monkeypatch.setattr(files, "ROWS", samples.ROWS[::-1])
    assert not files.check_import("Workbooks", SILENT).passed


def test_every_analysis_has_stored_values():
    assert stored().keys() == catalog.entries().keys()


@pytest.mark.parametrize("check", [files.check_workbook, files.check_report])
def test_a_written_file_passes_only_with_the_examples_estimates(qapp, monkeypatch, check):
    assert check(render, SILENT).passed
    run, write = cached_example(KEY).all(Run)[-1], files.document_bytes
    other = run.replace(view=run.view.changed({"coding": "effects"})).result()
    monkeypatch.setattr(files, "document_bytes", lambda _, *rest: write([other], *rest))
    assert "estimates are not in the file" in check(render, SILENT).text


def test_command_fails_and_goes_on_after_a_worker_dies(qapp, tmp_path, capsys):
    report = tmp_path / "report.txt"
    steps = [Step("Analyses", "Dies", sys.exit), BROKEN, LOGIT]
    arguments = ["selfcheck", "--report", str(report)]
    assert cli.main(render, arguments, self_check=lambda: (steps, run_in_worker)) == 1
    assert "FAILED: 2 of 3" in capsys.readouterr().out
    assert "pass    Logit" in report.read_text("utf-8")


def test_command_refuses_an_unwritable_report_before_it_starts(tmp_path, capsys):
    def check():
        return [LOGIT], lambda _steps: iter([Outcome(True, "Fine.")])

    assert cli.main(render, ["selfcheck"], self_check=check) == 0
    capsys.readouterr()
    arguments = ["selfcheck", "--report", str(tmp_path / "absent" / "report.txt")]
    assert cli.main(render, arguments, self_check=check) == 2
    assert not capsys.readouterr().out


@pytest.mark.parametrize(("steps", "level"), [([LOGIT], "good"), ([BROKEN, LOGIT], "unsound")])
def test_help_menu_runs_it_and_saves_the_report(driver, monkeypatch, tmp_path, steps, level):
    monkeypatch.setattr(dialog, "all_steps", lambda: steps)
    monkeypatch.setattr(dialog.dialogs, "choose_target", lambda *_: tmp_path / "report.txt")
    actions = driver.window.findChildren(QAction)
    next(action for action in actions if "this installation" in action.text()).trigger()
    shown = driver.window.findChild(dialog.SelfCheckDialog)
    driver.wait(shown.save.isEnabled)
    assert shown.notice.level == level
    driver.click(shown.save)
    assert ("PASSED" in (tmp_path / "report.txt").read_text("utf-8")) == (level == "good")
    driver.click(shown.leave)


def test_cancel_ends_the_worker(driver):
    shown = dialog.SelfCheckDialog(driver.window)
    shown.open()
    lane = shown.lane
    driver.wait(lambda: lane.process is not None)
    process = lane.process
    driver.click(shown.leave)
    assert not process.is_alive()
    assert not lane.jobs


def test_finders_files_open_in_turn_and_wait_for_a_dialog(qtbot):
    opened = []
    opener = Opener(lambda path: opened.append(path.name), ["first.preflab"])
    qtbot.waitUntil(lambda: opened == ["first.preflab"])
    question = QDialog(modal=True)
    question.show()
    assert opener.hear(QFileOpenEvent("Étude.preflab"))
    qtbot.wait(200)
    assert opened == ["first.preflab"]
    question.close()
    qtbot.waitUntil(lambda: opened == ["first.preflab", "Étude.preflab"])


@pytest.mark.slow
def test_the_whole_self_check_passes():
    """If an example has changed on purpose, run `python -m tests.selfcheck.regenerate`."""
    command = [sys.executable, "-c", "from preflab_ui.command import main; main()", "selfcheck"]
    env = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM"}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
