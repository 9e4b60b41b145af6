"""The recommender's likelihood and Gibbs sampler."""
