"""The tables, figures and methods text of a logit model."""
