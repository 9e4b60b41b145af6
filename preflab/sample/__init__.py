"""Describing the sample, and the quality of its answers."""
