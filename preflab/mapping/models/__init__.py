"""The mapping models: least squares, Tobit, CLAD, two-part, response and mixtures."""
