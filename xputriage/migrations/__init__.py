"""A report as JSON, both ways."""
