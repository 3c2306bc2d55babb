"""Plumbing that knows nothing of tests: text, files, YAML, patterns and child processes."""
