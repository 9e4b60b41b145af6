"""Health states: clusters of patients on a few items, described in plain words."""
