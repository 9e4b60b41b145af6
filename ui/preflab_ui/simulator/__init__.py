"""The choice simulator's screen."""
