"""Takes the pictures in docs/images from the window: xvfb-run -a python -m tests.screenshots"""

import os
import tempfile
from pathlib import Path

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def main():
    from PIL import Image
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from preflab.study.run import Run
    from preflab.study.running import example_study
    from preflab_ui import theme
    from preflab_ui.shell.window import MainWindow

    QApplication([])
    theme.apply(theme.LIGHT)
    window = MainWindow()
    window.resize(1366, 768)
    window.show()

    def take(name, milliseconds=500):
        loop = QEventLoop()  # QTest.qWait would keep the supervising threads from running
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()
        path = IMAGES / f"{name}.png"
        window.grab().save(str(path))
        Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)

    study = example_study("random-effects-logit")
    run = study.all(Run)[-1]
    window.session.start_afresh(study, None)
    window.session.form_wanted.emit(run.analysis, run.sources, run.spec)
    take("models", 6000)  # until the checks have answered
    window.session.item_wanted.emit(run.id)
    for name, section in (("results", "Importance"), ("simulator", "Simulator")):
        window.workspace("results").page.open_section(section)
        take(name)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PREFLAB_HOME"] = folder
        main()
