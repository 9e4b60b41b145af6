"""Reading and preparing tables of data."""
