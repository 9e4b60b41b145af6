"""Segmentation by k-means."""
