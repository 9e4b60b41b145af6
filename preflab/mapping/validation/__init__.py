"""Cross-validation and the measures of accuracy."""
