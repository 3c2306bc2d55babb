"""Finds and words the condition under which a table's cases fail."""
