"""Willingness to pay, acceptable risk and other marginal rates of substitution."""
