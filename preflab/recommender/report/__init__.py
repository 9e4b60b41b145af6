"""The recommender's report."""
