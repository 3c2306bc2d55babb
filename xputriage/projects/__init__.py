"""What xputriage knows of the projects under test: their conventions, and their checkouts."""
