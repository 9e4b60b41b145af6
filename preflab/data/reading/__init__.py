"""Reading a file into a table of typed columns."""
