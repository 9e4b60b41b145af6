"""EQ-5D scoring, and mapping from other questionnaires onto a utility index."""
