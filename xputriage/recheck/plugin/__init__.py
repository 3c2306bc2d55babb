"""Runs in the user's pytest, and imports nothing from the rest."""
