"""Puts the fragments of all inputs together as one `Run`."""
