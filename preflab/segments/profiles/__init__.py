"""Describing and comparing segmentations once they are fitted."""
