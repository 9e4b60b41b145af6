"""The Rasch workbench and the health-state cards."""
