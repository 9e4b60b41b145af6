"""The Windows installer and the portable zip."""

import os
import shutil
from pathlib import Path

from common import DIST, HERE, VERSION, require, run

SETUP = DIST / f"PrefLab-{VERSION}-windows-setup.exe"
PORTABLE = DIST / f"PrefLab-{VERSION}-windows-portable.zip"
_MOST_BYTES = 150_000_000


def find_nsis() -> str:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")

    def found() -> str | None:
        return shutil.which("makensis") or shutil.which("makensis", path=usual)

    if not found() and shutil.which("winget"):
        run("winget", "install", "--exact", "--id", "NSIS.NSIS", "--source", "winget")
    require(found(), "Install NSIS 3, which makes the installer, and try again.")
    return str(found())


def package(folder: Path, icon: Path) -> None:
    # Windows ignores case, but prefers .com to .exe: typing `preflab` runs the command.
    (folder / "preflab.exe").rename(folder / "preflab.com")
    (folder / "preflab-app.exe").rename(folder / "PrefLab.exe")
    shutil.copy(icon.with_name("licences.txt"), folder / "Licences.txt")
    files = [file for file in folder.rglob("*") if file.is_file()]
    strays = [f.name for f in files if f.name.lower().startswith(("icuuc", "icudt", "bcryptprim"))]
    require(not strays, f"Windows has its own {strays}; these copies would hide them.")
    settings = {
        "VERSION": VERSION,
        "FOLDER": folder,
        "ICON": icon,
        "SETUP": SETUP,
        "KILOBYTES": sum(file.stat().st_size for file in files) // 1024,
        # NSIS for Windows comes with 32-bit stubs only, and 64-bit Wine cannot run those.
        "TARGET": "x86-unicode" if os.name == "nt" else "amd64-unicode",
    }
    defined = (f"-D{name}={value}" for name, value in settings.items())
    run(find_nsis(), "-V2", "-WX", *defined, HERE / "preflab.nsi")
    require(SETUP.stat().st_size <= _MOST_BYTES, "The installer is larger than 150 MB.")
    shutil.make_archive(str(PORTABLE.with_suffix("")), "zip", folder.parent, folder.name)
