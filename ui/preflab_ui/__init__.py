"""PrefLab's window."""
