"""The tile of a failing `tl.dot`, and the changes to try on it."""
