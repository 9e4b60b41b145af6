"""Where PrefLab keeps the user's preferences and autosaves."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths


def private_folder() -> Path:
    """Readable by this user alone, since autosaves hold patient data. PREFLAB_HOME moves it."""
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(os.environ.get("PREFLAB_HOME") or Path(usual) / "PrefLab")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def preferences() -> QSettings:
    return QSettings(str(private_folder() / "preferences.ini"), QSettings.Format.IniFormat)
