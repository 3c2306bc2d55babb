"""Which parameters of a test fail."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    """A statement about one test's parameters that is true of the run's data."""

    # The test without its parameters, such as `test_dot`.
    test: str
    # Reads on from the test's name: "fails when in_dtype = float32: 16 of 16, and no other case".
    text: str
    # How many of the group's failures it describes.
    failures: int
