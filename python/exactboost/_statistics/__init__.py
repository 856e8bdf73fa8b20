"""Intervals and tests on held-out rows."""
