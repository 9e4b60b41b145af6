"""Writers of a Result. They know nothing of particular models."""
