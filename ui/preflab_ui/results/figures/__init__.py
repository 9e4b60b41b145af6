"""Drawing, editing and saving figures."""
