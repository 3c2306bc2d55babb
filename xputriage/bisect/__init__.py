"""Runs the searches of `experiments` on a device, and words their answers as re-checks."""
