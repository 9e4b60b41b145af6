"""The preparation steps that are replayed on a source table."""
