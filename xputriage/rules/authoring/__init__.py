"""Helps people to find, explain, draft and check rules."""
