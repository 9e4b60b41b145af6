"""PrefLab's engine: everything but the window."""

__version__ = "0.2.0"
