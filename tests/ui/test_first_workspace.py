"""Workspaces are imported when first shown, so any of them may be the first."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["design", "data", "models", "results", "manuscript"])
def test_a_workspace_loads_before_any_other(name):
    command = [sys.executable, "-c", f"import preflab_ui.{name}.workspace"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
