"""The Results workspace."""
