import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from tests.support import ABSENT, Driver, shared_path

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFLAB_HOME", str(tmp_path / "private"))
    return tmp_path / "private"


@pytest.fixture
def shared():
    """Gives the path of a reference file, or skips the test where that folder is absent."""
    return shared_path


@pytest.fixture
def driver(qtbot, monkeypatch):
    """A real window, with the means to use it as a person would."""
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()


@pytest.fixture
def command(tmp_path, capsys):
    """Runs `preflab run` on a recipe given as keys; gives the status, the JSON and stderr."""
    import tomli_w

    from preflab.cli import main
    from preflab_ui.pictures import render

    def run(*options, **keys):
        recipe, output = tmp_path / "recipe.toml", tmp_path / "result.json"
        keys = {key: str(v) if isinstance(v, Path) else v for key, v in keys.items()}
        recipe.write_text(tomli_w.dumps(keys), encoding="utf-8")
        output.unlink(missing_ok=True)
        status = main(render, ["run", str(recipe), "--json", str(output), *map(str, options)])
        content = json.loads(output.read_text()) if output.exists() else None
        return status, content, capsys.readouterr().err

    return run


def pytest_terminal_summary(terminalreporter):
    skipped = [r for r in terminalreporter.stats.get("skipped", ()) if ABSENT in str(r.longrepr)]
    if skipped:
        terminalreporter.write_line(f"{ABSENT}: {len(skipped)} reference cases were skipped.")
