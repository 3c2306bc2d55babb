"""Writes synthetic reports in pytest's form."""

from pathlib import Path

_CHILDREN = {
    "passed": "",
    "skipped": '<skipped type="pytest.skip" message="not in this job"/>',
    "failed": '<failure message="RuntimeError: boom">RuntimeError: boom</failure>',
}


def write_report(path: Path, classname: str, tests: dict[str, str], attempt: int) -> Path:
    """`tests` maps names to outcomes."""
    cases = "".join(
        f'<testcase classname="{classname}" name="{name}">{_CHILDREN[outcome]}</testcase>'
        for name, outcome in tests.items()
    )
    outcomes = list(tests.values())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        '<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="0" '
        f'failures="{outcomes.count("failed")}" skipped="{outcomes.count("skipped")}" '
        f'tests="{len(tests)}" time="9.0" timestamp="2026-08-22T{attempt:02}:00:00">'
        f"{cases}</testsuite></testsuites>",
        encoding="utf-8",
    )
    return path


def passes(count: int) -> dict[str, str]:
    return {f"test_{number}": "passed" for number in range(count)}
