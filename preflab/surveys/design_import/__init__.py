"""Reading a design that was made elsewhere."""
