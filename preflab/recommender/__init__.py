"""The treatment recommender: Bayesian collaborative filtering on preferences and satisfaction."""
