"""The check of an installation: known examples in, known numbers and files out."""
