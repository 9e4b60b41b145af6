"""Standard latent class analysis: categorical answers, independent within each class."""
