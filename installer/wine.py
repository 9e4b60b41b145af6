"""A Windows Python under Wine, on Debian. Wine's gaps are filled in its prefix, not in PrefLab."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import BUILD, PYTHON, install_pinned, require, run
from develop import install_debian_packages

WORK = BUILD / "wine"
PREFIX = WORK / "prefix"
USER = "Мария 王 O'Neil"  # so that every build tries a user folder with spaces and other scripts
_PACKAGES = ("wine", "wine64", "fonts-wine", "nsis", "binutils-mingw-w64-x86-64", "xvfb")
_ICU = "78"
_TOOL = "x86_64-w64-mingw32-"


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def install_python() -> Path:
    install_debian_packages(_PACKAGES)
    for name, *wanted in (("python", f"python={PYTHON}"), ("icu", "--no-deps", f"icu={_ICU}")):
        if not (WORK / name / "conda-meta").exists():
            require(
                shutil.which("micromamba"), "Install micromamba, which fetches Windows' Python."
            )
            source = ("--platform", "win-64", "--override-channels", "-c", "conda-forge")
            run("micromamba", "create", "-qy", "-p", WORK / name, *source, *wanted)
    home = WORK / "python"
    shutil.rmtree(home / "lib", ignore_errors=True)  # a stray lower-case twin of Lib
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON)
    install_pinned(*platform, "--target", home / "Lib" / "site-packages")
    return home


@contextmanager
def running() -> Iterator[dict[str, str]]:
    """Wine on a screen of its own. Gives the environment for `wine`."""
    screen = ("Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp")
    with subprocess.Popen(screen, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PREFLAB", "QT"))}
        env |= {
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "USER": USER,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(PREFIX),
            "WINEARCH": "win64",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=d",
        }
        try:
            if not (PREFIX / "ready").exists():
                _make_prefix(env)
            # Wine 8's own ucrtbase lacks functions that NumPy needs; its wbemprox crashes SciPy.
            env["WINEDLLOVERRIDES"] += ";winedbg.exe=d;ucrtbase=n,b;wbemprox=d"
            yield env
        finally:
            subprocess.run(("wineserver", "--kill"), env=env, check=False)
            server.terminate()


def _make_prefix(env: dict[str, str]) -> None:
    # Not through a pipe, which Wine's background services would hold open.
    for command in (
        ("wineboot", "--init"),
        ("wine", "winecfg", "-v", "win10"),
        ("wineserver", "-w"),
    ):
        subprocess.run(command, env=env, check=True)
    system = PREFIX / "drive_c" / "windows" / "system32"
    icu = [WORK / "icu" / "Library" / "bin" / f"icu{part}{_ICU}.dll" for part in ("uc", "dt")]
    for library in (WORK / "python" / "ucrtbase.dll", *icu):
        (system / library.name).unlink(missing_ok=True)
        shutil.copy(library, system)
    qt = WORK / "python" / "Lib" / "site-packages" / "PySide6" / "Qt6Core.dll"
    converters = {name.decode() for name in re.findall(rb"\bucnv_\w+", qt.read_bytes())}
    _forward(system / "icuuc.dll", {name: f"icuuc{_ICU}.{name}_{_ICU}" for name in converters})
    _forward(system / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})
    (PREFIX / "ready").touch()


def _forward(library: Path, exports: dict[str, str]) -> None:
    """Write a DLL that only passes calls on, in place of one that Windows has and Wine lacks."""
    empty, definition = WORK / "empty.o", WORK / "forward.def"
    lines = (f"LIBRARY {library.name}", "EXPORTS", *(f"{a} = {b}" for a, b in exports.items()))
    definition.write_text("\n".join(lines) + "\n")
    run(f"{_TOOL}as", "-o", empty)
    run(f"{_TOOL}ld", "--shared", "-e", "0", "-o", library, empty, definition)
