"""Orthogonal arrays, and the tasks made from them."""
