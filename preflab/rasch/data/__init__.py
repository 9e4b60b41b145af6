"""Reading a questionnaire's answers."""
