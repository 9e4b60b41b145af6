"""Build PrefLab's installers into dist/, fetching what the build needs.

python installer/build.py             for the system that this runs on
python installer/build.py wine        for Windows, on Debian
python installer/build.py mac-wheels  only check that every dependency exists for both Macs
"""

import os
import shutil
import sys

import macos
import windows
import wine
from common import BUILD, DIST, VERSION, freeze, install_pinned, new_environment
from develop import QT_LIBRARIES, install_debian_packages

LINUX_ARCHIVE = DIST / f"PrefLab-{VERSION}-linux.tar.gz"


def build_here() -> None:
    work = BUILD / sys.platform
    install_debian_packages((*QT_LIBRARIES, "binutils"))
    python = new_environment(work / "python")
    if sys.platform == "darwin":
        macos.install(macos.KIND, "--python", python)
        macos.package(freeze(python, work=work).with_suffix(".app"))
        return
    install_pinned("--python", python)
    folder = freeze(python, work=work)
    if os.name == "nt":
        windows.package(folder, work / "preflab" / "PrefLab.ico")
    else:
        name = str(LINUX_ARCHIVE).removesuffix(".tar.gz")
        shutil.make_archive(name, "gztar", folder.parent, folder.name)


def build_through_wine() -> None:
    home = wine.install_python()
    with wine.running() as env:
        env["WINEPATH"] = wine.windows_path(home / "Library" / "bin")
        folder = freeze("wine", home / "python.exe", work=wine.WORK, env=env)
    windows.package(folder, wine.WORK / "preflab" / "PrefLab.ico")


def main() -> None:
    actions = {"": build_here, "wine": build_through_wine, "mac-wheels": macos.resolve}
    if (action := actions.get(" ".join(sys.argv[1:]))) is None:
        sys.exit(__doc__)
    DIST.mkdir(exist_ok=True)
    action()


if __name__ == "__main__":
    main()
