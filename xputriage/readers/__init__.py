"""Reads reports, logs, archives and saved reports, and merges them into one run."""
