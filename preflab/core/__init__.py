"""The records that every analysis shares."""
