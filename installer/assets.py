"""The icon, version record and licence notices. These run in the Python that is being frozen."""

import json
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from common import HERE, ROOT, VERSION

_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)
_QT = """PrefLab uses Qt and Qt for Python (PySide6 and Shiboken), copyright The Qt Company Ltd and
others, under the GNU Lesser General Public License, version 3. They are unmodified and are loaded
as separate libraries from PrefLab's folder, where you may replace them with your own builds.
Their source is at https://code.qt.io, and the notices of the code that Qt itself includes are at
https://doc.qt.io/qt-6/licenses-used-in-qt.html."""


def modules_of(distribution: str) -> set[str]:
    """Its modules, compiled or not."""
    return {
        ".".join([*file.parts[:-1], file.name.partition(".")[0]]).removesuffix(".__init__")
        for file in metadata.files(distribution) or ()
        if file.suffix in (".py", ".pyd", ".so") and "." not in str(file.parent)
    }


def qt_modules() -> set[str]:
    found = (re.fullmatch(r"PySide6\.Qt(\w+)", name) for name in modules_of("PySide6-Essentials"))
    return {match[1] for match in found if match}


def write_icon(folder: Path, suffix: str) -> Path:
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources/preflab_resources/icons/app.svg")).render(painter)
    path = folder / f"PrefLab{suffix}"
    Image.frombytes("RGBA", (1024, 1024), bytes(image.constBits())).save(path)
    return path


def windows_version() -> Any:
    info = import_module("PyInstaller.utils.win32.versioninfo")
    numbers = (*map(int, re.findall(r"\d+", VERSION)[:3]), 0)
    texts = dict.fromkeys(("ProductName", "FileDescription", "CompanyName"), "PrefLab")
    texts |= {"ProductVersion": VERSION, "FileVersion": VERSION, "LegalCopyright": "MIT licence"}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    return info.VSVersionInfo(
        ffi=info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        kids=[info.StringFileInfo([table]), language],
    )


def write_notices(folder: Path) -> Path:
    path = folder / "licences.txt"
    parts = (f"{'=' * 72}\n{title}\n{'=' * 72}\n\n{text.strip()}\n" for title, text in _notices())
    content = "\n".join(parts).encode()
    # A newer file would make PyInstaller repeat its slow search for modules.
    if not path.exists() or path.read_bytes() != content:
        path.write_bytes(content)
    return path


def _text(*files: Path) -> str:
    return "\n\n".join(file.read_text("utf-8", "replace") for file in files if file.is_file())


def _notices() -> Iterator[tuple[str, str]]:
    yield f"PrefLab {VERSION}", _text(ROOT / "LICENSE")
    yield "Qt", f"{_QT}\n\n{_text(*sorted((HERE / 'licences').iterdir(), reverse=True))}"
    homes = (Path(sys.base_prefix), Path(sysconfig.get_path("stdlib")))
    files = [file for home in homes for file in home.glob("LICENSE*.txt")]
    yield f"Python {sys.version.split()[0]}", _text(*files) or "Python Software Foundation licence"
    # A Python from conda-forge keeps the libraries that it is built on in packages of their own.
    for record in sorted(Path(sys.base_prefix).glob("conda-meta/*.json")):
        package = json.loads(record.read_text("utf-8"))
        files = sorted(Path(package.get("extracted_package_dir", ""), "info/licenses").rglob("*"))
        files = [file for file in files if file.suffix.lower() not in (".docx", ".rtf", ".pdf")]
        if any(name.endswith(".dll") for name in package["files"]) and package["name"] != "tk":
            yield f"{package['name']} {package['version']}", _text(*files) or package["license"]
    pinned = re.findall(r"^([\w.-]+)==", _text(ROOT / "requirements.txt"), re.MULTILINE)
    for name in dict.fromkeys([*pinned, "pyinstaller"]):
        if "pyside" in name or "shiboken" in name:
            continue
        for found in metadata.distributions(name=name):
            files = [Path(f.locate()) for f in found.files or () if _LICENCE_FILE.search(str(f))]
            stated = found.metadata.get_all("License-Expression") or found.metadata.get_all(
                "License"
            )
            if not (text := _text(*files) or "\n".join(stated or ())):
                raise LookupError(f"{name} comes with no licence")
            yield f"{found.name} {found.version}", text
