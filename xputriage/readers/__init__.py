"""Reads reports, logs, archives and saved reports, and joins them into suites."""
