"""Plain data: a `Run` as it was read, and the `Report` that every output renders.

The fields of a report's dataclasses are the keys of its JSON.
"""
