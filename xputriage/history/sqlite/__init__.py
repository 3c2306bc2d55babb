"""The history store in one SQLite file."""
