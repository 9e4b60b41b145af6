"""Turning exported answers into a table for analysis."""
