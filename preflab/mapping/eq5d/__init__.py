"""EQ-5D answers, value sets and scoring."""
