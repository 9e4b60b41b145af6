"""Maximum likelihood for the logit models: one likelihood, and its search."""
