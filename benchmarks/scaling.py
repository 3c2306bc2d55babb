"""Shows that time grows linearly: each kind of input at its usual size, and at ten times that.

python benchmarks/scaling.py
"""

import math
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, product, repeat
from pathlib import Path
from typing import NamedTuple

from measuring import MAKE_NIGHTLY, Cost, measure, print_heading, print_row, triage

# Ten would be linear; caches and memory make large inputs a little dearer.
MAX_GROWTH = 15
REPEATS = 3
# Start-up varies by this much.
MIN_SECONDS = 0.1


def write_report(folder: Path, cases: Iterable[tuple[str, str]]) -> Path:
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


def spell_number(number: int) -> str:
    """Return a number as letters: digits would be masked, and the messages would be one cause."""
    return "".join(chr(ord("g") + int(digit)) for digit in str(number))


def write_tests(folder: Path, size: int) -> list[object]:
    measure(MAKE_NIGHTLY, folder, f"--cases={size}", "--failure-rate=0.01")
    return [folder]


def write_failures(folder: Path, size: int) -> list[object]:
    measure(MAKE_NIGHTLY, folder, f"--cases={size}", "--failure-rate=1")
    return [folder]


def write_unknown_messages(folder: Path, size: int) -> list[object]:
    return [
        write_report(
            folder,
            ((f"test_{spell_number(n)}", f"KeyError: {spell_number(n)}") for n in range(size)),
        )
    ]


def write_known_entries(folder: Path, size: int) -> list[object]:
    names = [f"test_{spell_number(n)}" for n in range(size)]
    known = folder / "known.txt"
    known.write_text("Cases:\n" + "".join(f"op_ut,test_a,{name}\n" for name in names))
    return [write_report(folder, ((name, "KeyError: x") for name in names)), "--known", known]


def write_grid(folder: Path, size: int) -> list[object]:
    cases = []
    for point in islice(product(range(10), repeat=6), size):
        message = ""
        if point[-2:] == (3, 7):
            message = "KeyError: x"
        cases.append((f"test_dot[{'-'.join(map(str, point))}]", message))
    return [write_report(folder, cases)]


def write_log_lines(folder: Path, size: int) -> list[object]:
    words = ("PASSED" if n % 100 else "FAILED" for n in range(size))
    lines = (
        f"[gw{n % 8}] [ 50%] {w} test_a.py::test_{spell_number(n)} \n" for n, w in enumerate(words)
    )
    (folder / "run.log").write_text("= test session starts =\n" + "".join(lines))
    return [folder]


def write_baseline_folders(folder: Path, size: int, renamed: bool = False) -> list[object]:
    cases = [(f"test_{spell_number(0)}", "KeyError: x")]
    cases += [(f"test_{spell_number(n)}", "") for n in range(1, 10)]
    for night, job in product(("old", "new"), range(size)):
        place = folder / night / (f"{night}-job-{job}" if renamed else f"job-{job}")
        place.mkdir(parents=True)
        write_report(place, cases)
    return [folder / "new", "--baseline", folder / "old"]


def write_long_text(start: str, end: str, folder: Path, megabytes: int) -> list[object]:
    with (folder / "op_ut.xml").open("w", encoding="utf-8") as file:
        file.write(f'<testsuite><testcase classname="test_a" name="test_b" time="1">{start}')
        file.writelines(repeat(f"{'0.5, ' * 19}0.25\n" * 10_000, megabytes))
        file.write(f"{end}</testcase></testsuite>")
    return [folder]


class Input(NamedTuple):
    label: str
    make: Callable[[Path, int], list[object]]
    size: int
    # In MiB, at ten times the size.
    max_memory: float = math.inf


INPUTS = [
    Input("Tests", write_tests, 178_548),
    Input("Failures", write_failures, 5_000),
    Input("Distinct unknown messages", write_unknown_messages, 5_000),
    Input("Known entries", write_known_entries, 5_000),
    Input("Cases in one grid", write_grid, 50_000),
    Input("Tests in a verbose log", write_log_lines, 50_000),
    Input("Folders of one suite, with a baseline", write_baseline_folders, 150),
    Input("The same, named anew each night", partial(write_baseline_folders, renamed=True), 150),
    Input(
        "MB in one message", partial(write_long_text, '<failure message="ValueError: ', '"/>'), 20
    ),
    Input(
        "MB of one test's output",
        partial(write_long_text, '<failure message="KeyError: x"/><system-out>', "</system-out>"),
        20,
        max_memory=120,
    ),
]


def measure_input(make: Callable[[Path, int], list[object]], size: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        # Not in this process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            arguments = pool.submit(make, Path(folder), size).result()
        return min(triage(*arguments) for _ in range(REPEATS))


def main() -> int:
    start = measure_input(write_unknown_messages, 1).cpu
    print(f"Start-up, subtracted below: {start:.2f} s")
    print_heading("Input", "Size", "CPU time", "At ten times", "Its memory", "Growth")
    met = []
    for label, make, size, max_memory in INPUTS:
        usual, tenfold = measure_input(make, size), measure_input(make, 10 * size)
        small, large = max(usual.cpu - start, MIN_SECONDS), tenfold.cpu - start
        met.append(large / small <= MAX_GROWTH and tenfold.mebibytes <= max_memory)
        times = f"{small:.2f} s", f"{large:.2f} s"
        memory = f"{tenfold.mebibytes:,.0f} MiB"
        print_row(label, f"{size:,}", *times, memory, f"{large / small:.1f}", is_met=met[-1])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
