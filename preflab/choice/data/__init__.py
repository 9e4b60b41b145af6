"""Reading choice tasks, and coding their attributes."""
