"""Which parameters of a test fail."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Condition:
    """A statement about one test's parameters that is true of the run's data."""

    # The test without its parameters, such as `test_dot` or `test_compare_cpu_* in TestCommonXPU`.
    test: str
    # Reads on from the test's name: "fails when in_dtype = float32: 16 of 16, and no other case".
    text: str
    # How many of the group's failures it describes.
    failures: int


@dataclass(frozen=True)
class Parameter:
    """One parameter as the test's source declares it."""

    name: str
    # How an id spells a value, to that value: `shape0` to `(64, 32)`, `add-rows` to `add-rows`.
    # Only values that the id alone would not give are listed.
    spellings: dict[str, str] = field(default_factory=dict)
