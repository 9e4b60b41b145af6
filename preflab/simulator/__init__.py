"""Predicted uptake of treatments that the user sets up, from any choice model."""
