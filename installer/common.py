"""What the builds for all systems share."""

import os
import runpy
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION: str = runpy.run_path(str(ROOT / "preflab" / "__init__.py"))["__version__"]
BUILD = Path(os.environ.get("PREFLAB_BUILD") or ROOT / "build").resolve()
DIST = ROOT / "dist"
PYTHON = "3.12"  # the version that is shipped


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    """Output goes through a pipe, since Python under Wine cannot start with it sent to a file."""
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout is not None
        for line in process.stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.flush()
    if process.returncode:
        # Only the program is named: its arguments may hold a password.
        sys.exit(f"{Path(command[0]).name} failed with status {process.returncode}.")


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(complaint)


def new_environment(folder: Path) -> Path:
    """Gives its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        run(sys.executable, "-m", "venv", folder)
    return python


def install_pinned(*where: str | Path, env: Mapping[str, str] | None = None) -> None:
    """PrefLab's libraries and PyInstaller. uv can fetch them for another system than this."""
    python = new_environment(BUILD / "uv")
    pip = (python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    run(*pip, "--require-hashes", "-r", HERE / "uv.txt")
    pinned = ("-r", ROOT / "requirements.txt", "-r", HERE / "freezer.txt")
    options = ("--quiet", "--require-hashes", "--only-binary", ":all:")
    run(python, "-m", "uv", "pip", "install", *options, *pinned, *where, env=env)


def freeze(*python: str | Path, work: Path, env: Mapping[str, str] | None = None) -> Path:
    """Gives the folder of the application. Its icon is left in `work`/preflab."""
    places = ("--workpath", work, "--distpath", work / "frozen")
    # Neither the checkout nor the user's own packages may stand in for the pinned ones.
    env = {k: v for k, v in (env or os.environ).items() if k != "PYTHONPATH"}
    run(*python, "-s", "-m", "PyInstaller", "--noconfirm", *places, HERE / "preflab.spec", env=env)
    return work / "frozen" / "PrefLab"
