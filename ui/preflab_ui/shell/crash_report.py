"""Where PrefLab was when it crashed, in a form that holds no data and no folder's name."""

import platform
import re

from PySide6 import __version__ as qt_version

from preflab import __version__

# The lines of Python's faulthandler, which writes no values.
_CAUSE = re.compile(r"(Fatal Python error|Windows fatal exception): [\w ]+")
_THREAD = re.compile(r"Current thread|Thread")
_FRAME = re.compile(r'  File "(?:.*[\\/])?([\w.<> ]+)", line (\d+) in (\S+)')


def crash_report(trace: str) -> str:
    lines = []
    for line in trace.splitlines():
        if frame := _FRAME.fullmatch(line):
            lines.append(f"  {frame[1]}:{frame[2]} in {frame[3]}")
        elif heading := _CAUSE.match(line) or _THREAD.match(line):
            lines.append(heading[0])
    return "\n".join(
        [
            f"PrefLab {__version__} did not close properly. This report holds none of your data.",
            f"{platform.platform()}, Python {platform.python_version()}, Qt {qt_version}",
            "",
            *(lines or ["It left no trace, so it may have been ended from outside."]),
            "",
        ]
    )
