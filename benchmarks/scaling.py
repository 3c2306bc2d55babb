"""Shows that time grows linearly: each kind of input at its usual size, and at ten times that.

python benchmarks/scaling.py
"""

import sys
import tempfile
from collections.abc import Callable, Iterable
from itertools import islice, product
from pathlib import Path

from measuring import MAKE_NIGHTLY, measure, triage

# Ten would be linear; caches and memory make large inputs a little dearer.
MOST_GROWTH = 15
REPEATS = 3


def report(folder: Path, cases: Iterable[tuple[str, str]]) -> Path:
    """Write test names, each with its failure's message or nothing."""
    elements = (
        f'<testcase classname="test_a" name="{name}">'
        + (f'<failure message="{message}"/>' if message else "")
        + "</testcase>"
        for name, message in cases
    )
    path = folder / "op_ut.xml"
    path.write_text(f"<testsuite>{''.join(elements)}</testsuite>", encoding="utf-8")
    return path


def word(number: int) -> str:
    """Digits would be masked, and the messages would be one cause."""
    return "".join(chr(ord("g") + int(digit)) for digit in str(number))


def tests(folder: Path, size: int) -> list[object]:
    measure(MAKE_NIGHTLY, folder, f"--cases={size}", "--failure-rate=0.01")
    return [folder]


def failures(folder: Path, size: int) -> list[object]:
    measure(MAKE_NIGHTLY, folder, f"--cases={size}", "--failure-rate=1")
    return [folder]


def unknown_messages(folder: Path, size: int) -> list[object]:
    return [report(folder, ((f"test_{word(n)}", f"KeyError: {word(n)}") for n in range(size)))]


def known_entries(folder: Path, size: int) -> list[object]:
    names = [f"test_{word(n)}" for n in range(size)]
    known = folder / "known.txt"
    known.write_text("Cases:\n" + "".join(f"op_ut,test_a,{name}\n" for name in names))
    return [report(folder, ((name, "KeyError: x") for name in names)), "--known", known]


def grid(folder: Path, size: int) -> list[object]:
    cases = (
        (f"test_dot[{'-'.join(map(str, point))}]", "KeyError: x" * (point[-2:] == (3, 7)))
        for point in islice(product(range(10), repeat=6), size)
    )
    return [report(folder, cases)]


def log_lines(folder: Path, size: int) -> list[object]:
    words = ("PASSED" if n % 100 else "FAILED" for n in range(size))
    lines = (f"[gw{n % 8}] [ 50%] {w} test_a.py::test_{word(n)} \n" for n, w in enumerate(words))
    (folder / "run.log").write_text("= test session starts =\n" + "".join(lines))
    return [folder]


INPUTS: dict[str, tuple[Callable[[Path, int], list[object]], int]] = {
    "Tests": (tests, 178_548),
    "Failures": (failures, 5_000),
    "Distinct unknown messages": (unknown_messages, 5_000),
    "Known entries": (known_entries, 5_000),
    "Cases in one grid": (grid, 50_000),
    "Tests in a verbose log": (log_lines, 50_000),
}


def seconds(make: Callable[[Path, int], list[object]], size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        arguments = make(Path(folder), size)
        return min(triage(*arguments).cpu for _ in range(REPEATS))


def main() -> int:
    start = seconds(unknown_messages, 1)
    print(f"Start-up, subtracted below: {start:.2f} s\n")
    print("| Input | Size | CPU time | At ten times | Growth |\n|---|---|---|---|---|")
    growths = []
    for label, (make, size) in INPUTS.items():
        small, large = (seconds(make, count) - start for count in (size, 10 * size))
        growths.append(large / small)
        print(f"| {label} | {size:,} | {small:.2f} s | {large:.2f} s | {growths[-1]:.1f} |")
    return 0 if max(growths) <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
