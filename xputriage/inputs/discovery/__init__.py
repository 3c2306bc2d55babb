"""Finds the files behind the paths that the user gave."""
