"""The report for a terminal."""

CAUSES_IN_FULL = 3
