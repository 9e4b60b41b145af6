"""Survey platforms: writing a design out, and joining the answers back to it."""
