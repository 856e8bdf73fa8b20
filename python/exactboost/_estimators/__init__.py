"""The estimators, and what they say about themselves."""
