"""The disk image for the kind of Mac that builds it, signed and notarised given credentials."""

import os
import platform
import shutil
from pathlib import Path

from common import BUILD, DIST, PYTHON, VERSION, install_pinned, require, run

KINDS = {"apple-silicon": "aarch64-apple-darwin", "intel": "x86_64-apple-darwin"}
KIND = "apple-silicon" if platform.machine() == "arm64" else "intel"
IMAGE = DIST / f"PrefLab-{VERSION}-macos-{KIND}.dmg"
_NOTARY = {"--apple-id": "APPLE_ID", "--team-id": "APPLE_TEAM_ID", "--password": "APPLE_PASSWORD"}


def install(kind: str, *where: str | Path) -> None:
    """Left to itself, a newer Mac would take NumPy and SciPy wheels that need macOS 14."""
    env = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "13.0"}
    install_pinned("--python-platform", KINDS[kind], *where, env=env)


def resolve() -> None:
    """Runs on any system."""
    for kind in KINDS:
        install(kind, "--dry-run", "--python-version", PYTHON, "--target", BUILD / kind)
        print(f"Every dependency has a wheel for macOS 13 ({kind}).")


def package(application: Path) -> None:
    """PyInstaller has signed the application: ad hoc, or as MACOS_SIGNING_IDENTITY."""
    run("codesign", "--verify", "--deep", "--strict", application)
    contents = application.parent / "image"
    shutil.rmtree(contents, ignore_errors=True)
    run("ditto", application, contents / application.name)
    (contents / "Applications").symlink_to("/Applications")
    options = ("-volname", "PrefLab", "-format", "ULFO", "-fs", "HFS+", "-ov")
    run("hdiutil", "create", *options, "-srcfolder", contents, IMAGE)
    if not (identity := os.environ.get("MACOS_SIGNING_IDENTITY")):
        print("The image is unsigned, since MACOS_SIGNING_IDENTITY is not set.")
        return
    run("codesign", "--sign", identity, "--timestamp", IMAGE)
    given = {option: os.environ.get(name, "") for option, name in _NOTARY.items()}
    if not any(given.values()):
        print("The image is signed but not notarised, since APPLE_ID is not set.")
        return
    require(all(given.values()), f"Notarising needs all of {', '.join(_NOTARY.values())}.")
    account = (word for pair in given.items() for word in pair)
    run("xcrun", "notarytool", "submit", IMAGE, *account, "--wait")
    run("xcrun", "stapler", "staple", IMAGE)  # fails unless Apple accepted it
