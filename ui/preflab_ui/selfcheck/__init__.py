"""The check of an installation, from the window or the command."""
