"""Survey designs: building, checking and sizing them."""
