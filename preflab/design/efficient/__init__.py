"""The search for D-efficient and Bayesian designs."""
