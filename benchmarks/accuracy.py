"""Scores the accuracy probe on PyTorch's operators, with faults planted on the CPU.

python benchmarks/accuracy.py PYTHON [OPERATOR...]

PYTHON needs torch, numpy, pytest and expecttest.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

OPERATORS = (
    *("add", "mul", "addmm", "bmm", "mv", "dot", "cumsum", "cumprod", "logsumexp", "logcumsumexp"),
    *("mean", "sum", "prod", "std", "var", "softmax", "log_softmax", "lerp", "addcmul", "exp"),
    *("sin", "tanh", "erfinv", "remainder", "atan2", "nn.functional.layer_norm"),
    *("nn.functional.group_norm", "nn.functional.conv2d", "nn.functional.gelu"),
    "nn.functional.cosine_similarity",
)
BUGS = ("scale", "element", "tail")


def run_tests(python: str, folder: Path, plan: dict, *options: str) -> set[str]:
    """Return the tests that pass."""
    (folder / "plan.json").write_text(json.dumps(plan))
    command = [python, "-m", "pytest", "test_planted.py", "-rp", "--tb=line", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stdout + done.stderr)
    return set(re.findall(r"(?m)^PASSED (\S+)", done.stdout))


def collect_patches(results: list[dict]) -> dict[str, str]:
    """Sort the suggested decorators by operator, as one would paste them."""
    patches = defaultdict(str)
    for result in results:
        for patch in re.findall(r"(?ms)^DecorateInfo.*?^\}\).*?$", result["patch"]):
            named = re.search(r"# (\S+)", patch)
            patches[named[1] if named else result["facts"]["operator"]] += patch
    return patches


def score(python: str, operators: list[str], folder: Path) -> tuple[dict[str, str], set[str]]:
    """Return each failing test's verdict, and the tests that their tolerance did not mend."""
    shutil.copy(Path(__file__).with_name("accuracy_suite.py"), folder / "test_planted.py")
    plan = {"operators": operators, "patches": {}}
    run_tests(python, folder, plan, "--junitxml=run.xml")
    command = [sys.executable, "-m", "xputriage", "recheck", str(folder / "run.xml")]
    command += ["--root", str(folder), "--python", python, "--scripts", str(folder / "scripts")]
    command += ["--probe", "accuracy", "--group", "accuracy", "--timeout", "3600"]
    done = subprocess.run([*command, "--format", "json"], stdout=subprocess.PIPE, check=True)
    results = json.loads(done.stdout)["rechecks"]
    verdicts = {}
    for result in results:
        verdicts.update(dict.fromkeys(result["tests"], result["facts"]["verdict"]))
    passed = run_tests(python, folder, {**plan, "patches": collect_patches(results)}, "-k", "_ulp_")
    return verdicts, {t for t, verdict in verdicts.items() if verdict == "rounding"} - passed


def count_by_fault(verdicts: dict[str, str]) -> dict[str, Counter]:
    counts = defaultdict(Counter)
    for test, verdict in verdicts.items():
        counts[test.partition("::test_compare_")[2].partition("_")[0]][verdict] += 1
    return counts


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        verdicts, unmended = score(sys.argv[1], sys.argv[2:] or list(OPERATORS), Path(folder))
    for test, verdict in sorted(verdicts.items()):
        if verdict != ("rounding" if "_ulp_" in test else "wrong") or test in unmended:
            print(f"{verdict:10} {test}")
    counts = count_by_fault(verdicts)
    for fault, seen in sorted(counts.items()):
        print(f"{fault:8} {seen.total():4} failing tests: {dict(seen.most_common())}")
    print(f"Tests that fail with their suggested tolerance: {len(unmended)}")
    is_fair = counts["ulp"].keys() <= {"rounding", "undecided"} and counts["ulp"]["rounding"]
    is_strict = not any(counts[bug]["rounding"] for bug in (*BUGS, "hidden"))
    finds = all(counts[bug]["wrong"] >= 0.9 * counts[bug].total() > 0 for bug in BUGS)
    return 0 if is_fair and is_strict and finds and not unmended else 1


if __name__ == "__main__":
    sys.exit(main())
