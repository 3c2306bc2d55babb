"""Small test runs, written into the current folder."""

from pathlib import Path

from tests.support import junit, write

SHARED_MEMORY = (
    "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
    "Required: 98304, Hardware limit: 65536."
)
RED = {"test_ok": None, "test_dot[128]": SHARED_MEMORY, "test_sum": "ValueError: bad axis"}
GREEN = dict.fromkeys(RED)


def results(cases, name="unit.xml"):
    return write(Path(name), junit(cases))


def distinct_failures(count):
    """Failures with one cause each. Numbers would be masked, so letters tell them apart."""
    words = ("".join(chr(ord("k") + int(digit)) for digit in f"{n:05}") for n in range(count))
    return {f"test_{word}": f"{word.title()}Error: no {word}" for word in words}
