"""The settings, outcome and predictors of a mapping."""
