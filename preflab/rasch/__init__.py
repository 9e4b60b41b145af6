"""Rasch analysis of a questionnaire, and health states from the items that it leaves."""
