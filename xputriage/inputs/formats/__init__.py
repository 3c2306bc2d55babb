"""The input formats. Each recognises a file and reads it into fragments."""
