"""Applying a fitted mapping to new patients."""
