"""Choosing items, step by step."""
