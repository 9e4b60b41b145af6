"""The sample that weights, or choices, need."""
