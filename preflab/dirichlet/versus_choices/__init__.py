"""Dirichlet weights set against choice models of the same people."""
