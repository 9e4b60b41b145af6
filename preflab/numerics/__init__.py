"""General numerical methods, free of any one model."""
