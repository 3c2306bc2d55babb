"""The formats of known-failure and skip lists. Each is read and written in one module."""
