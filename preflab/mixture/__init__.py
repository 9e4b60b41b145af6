"""The finite-mixture likelihood, class membership, and the tables of any class model."""
