"""Searches for what brings a failure: an earlier test, a commit, or a Python environment."""
