"""Starts the window. Workers import this module too, so it loads Qt only when it is run."""

import multiprocessing
import sys
from pathlib import Path


def main() -> None:
    multiprocessing.freeze_support()

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from preflab import __version__
    from preflab_ui import theme
    from preflab_ui.window import MainWindow

    application = QApplication(sys.argv)
    application.setOrganizationName("PrefLab")
    application.setApplicationName("PrefLab")
    application.setApplicationVersion(__version__)
    theme.follow_preference()
    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.session.report_fault(error)
    window.show_to_fit()
    application.processEvents()
    QTimer.singleShot(0, window.warm_up)
    for argument in application.arguments()[1:]:
        QTimer.singleShot(0, lambda path=Path(argument): window.files.open_path(path))
    sys.exit(application.exec())
