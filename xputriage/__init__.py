"""xputriage."""
