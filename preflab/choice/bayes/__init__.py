"""Hierarchical Bayes by Markov chain Monte Carlo."""
