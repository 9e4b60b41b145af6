"""The report of a mapping, and its Excel calculator."""
