"""One module for each kind of file that a design is exported as."""
