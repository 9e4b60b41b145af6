"""The report of a Rasch analysis."""
