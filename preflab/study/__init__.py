"""The study document, its file, and recipes."""
