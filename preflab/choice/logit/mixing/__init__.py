"""Random coefficients: their distribution, and the draws and quadrature over it."""
