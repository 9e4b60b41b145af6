"""Benefit-risk: attribute weights, trade-offs and the studies that plan for them."""
