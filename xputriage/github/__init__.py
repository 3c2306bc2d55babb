"""Talks to GitHub. The only importer of requests."""
