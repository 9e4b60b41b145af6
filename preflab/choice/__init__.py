"""Logit models of choices."""
