"""Turns the names of a test's cases into a table of parameter values."""
