"""Decides what is new, what is known and what is missing."""
