"""How well items and persons fit."""
