"""A fitted model, in the languages of other engines."""
