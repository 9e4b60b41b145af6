"""The recommender's consultation screen."""
