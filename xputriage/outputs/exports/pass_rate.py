"""The pass-rate JSON of Triton for XPU."""

import json
import os
import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone

from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import WEIGHTS, Outcome, Suite, Totals
from xputriage.outputs.flat_fields import missing_data

FILE_NAME = "pass_rate.json"


def text(report: Report) -> str:
    totals = Totals.of(_merged(report.suites))
    # Each piece of missing data counts as one failure.
    problems = missing_data(report)
    missing = len(problems)
    total = totals.total + missing
    is_whole = not missing and not any(suite.failures_only for suite in report.suites)

    def version(component: str) -> str:
        return _distinct(suite.versions.get(component, "") for suite in report.suites)

    def rate(tests: int) -> float | None:
        if not is_whole:
            return None
        return round(100 * totals.passed / tests, 2) if tests else 0.0

    document: dict[str, object] = {
        "ts": datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S"),
        "os": platform.system(),
        "git_ref": os.environ.get("GITHUB_REF_NAME", ""),
        "git_sha": os.environ.get("GITHUB_SHA") or version("commit"),
        "libigc1_version": os.environ.get("LIBIGC1_VERSION") or version("igc"),
        "level_zero_version": os.environ.get("LEVEL_ZERO_VERSION") or version("level_zero"),
        "agama_version": os.environ.get("AGAMA_VERSION") or version("driver"),
        "gpu_device": os.environ.get("GPU_DEVICE") or _distinct(report.devices),
        "python_version": version("python") or platform.python_version(),
        "pytorch_version": os.environ.get("PYTORCH_VERSION") or version("pytorch"),
        "testsuite": "all",
        "passed": totals.passed,
        "failed": totals.failed + totals.errors + missing,
        "skipped": totals.skipped,
        "xfailed": totals.xfailed,
        "total": total,
        # Triton's own tool has the key and never counts anything under it.
        "fixme": 0,
        "pass_rate_1": rate(total),
        "pass_rate_2": rate(total - totals.xfailed),
    }
    if missing:
        document["problems"] = [{"source": p.source, "message": p.message} for p in problems]
    return json.dumps(document, indent=2) + "\n"


def _merged(suites: Iterable[Suite]) -> Iterator[Suite]:
    """Each job of Triton's tutorials skips what another one runs, and a test counts once."""
    copies: dict[tuple[str, Platform], list[Suite]] = defaultdict(list)
    for suite in suites:
        copies[suite.name, suite.platform].append(suite)
    for same in copies.values():
        if len(same) == 1 or not all(suite.names_every_test for suite in same):
            yield from same
            continue
        tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
        results = (result for suite in same for result in suite.results())
        for test, outcome in sorted(results, key=lambda result: WEIGHTS[result[1]]):
            tests[test.scope][test.name] = outcome
        yield Suite(same[0].name, tests=tests)


def _distinct(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values) - {""}))
