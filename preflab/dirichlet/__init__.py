"""Population weights for benefit-risk by the Dirichlet model."""
