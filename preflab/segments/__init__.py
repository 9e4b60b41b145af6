"""Segmenting people by their answers: latent class analysis, k-means and class profiles."""
