"""One module for each choice analysis in the catalogue."""
