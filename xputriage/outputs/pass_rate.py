"""The pass-rate JSON of Triton for XPU, with the keys that its own tool writes."""

import json
import os
import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone

from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import WEIGHTS, Outcome, Suite, Totals, name_every_test
from xputriage.outputs.flat_fields import list_problems


def format_pass_rate(report: Report) -> str:
    """Return the document. Each problem counts as one failure, and leaves the rates empty."""
    totals = Totals.count(_merge_copies(report.suites))
    problems = list_problems(report)
    total = totals.total + len(problems)
    document: dict[str, object] = {
        **_describe_environment(report),
        "testsuite": "all",
        "passed": totals.passed,
        "failed": totals.failed + totals.errors + len(problems),
        "skipped": totals.skipped,
        "xfailed": totals.xfailed,
        "total": total,
        # Triton's own tool has the key and never counts anything under it.
        "fixme": 0,
        "pass_rate_1": None,
        "pass_rate_2": None,
    }
    if problems:
        document["problems"] = [
            {"source": problem.source, "message": problem.message} for problem in problems
        ]
    elif not any(suite.failures_only for suite in report.suites):
        document["pass_rate_1"] = _compute_percentage(totals.passed, total)
        document["pass_rate_2"] = _compute_percentage(totals.passed, total - totals.xfailed)
    return json.dumps(document, indent=2) + "\n"


def _describe_environment(report: Report) -> dict[str, str]:
    """Return the versions, preferring the variables that Triton's jobs set."""

    def get_version(component: str) -> str:
        versions = {suite.versions.get(component, "") for suite in report.suites}
        return ", ".join(sorted(versions - {""}))

    return {
        "ts": datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S"),
        "os": platform.system(),
        "git_ref": os.environ.get("GITHUB_REF_NAME", ""),
        "git_sha": os.environ.get("GITHUB_SHA") or get_version("commit"),
        "libigc1_version": os.environ.get("LIBIGC1_VERSION") or get_version("igc"),
        "level_zero_version": os.environ.get("LEVEL_ZERO_VERSION") or get_version("level_zero"),
        "agama_version": os.environ.get("AGAMA_VERSION") or get_version("driver"),
        "gpu_device": os.environ.get("GPU_DEVICE") or ", ".join(report.devices),
        "python_version": get_version("python") or platform.python_version(),
        "pytorch_version": os.environ.get("PYTORCH_VERSION") or get_version("pytorch"),
    }


def _compute_percentage(passed: int, tests: int) -> float:
    if not tests:
        return 0.0
    return round(100 * passed / tests, 2)


def _merge_copies(suites: Iterable[Suite]) -> Iterator[Suite]:
    """Count each test once: each job of Triton's tutorials skips what another one runs."""
    by_name: dict[tuple[str, Platform], list[Suite]] = defaultdict(list)
    for suite in suites:
        by_name[suite.name, suite.platform].append(suite)
    for copies in by_name.values():
        if len(copies) > 1 and name_every_test(copies):
            yield _keep_worst_outcomes(copies)
        else:
            yield from copies


def _keep_worst_outcomes(copies: Sequence[Suite]) -> Suite:
    tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for suite in copies:
        for (scope, name), outcome in suite.results():
            if WEIGHTS[outcome] >= WEIGHTS[tests[scope].get(name, outcome)]:
                tests[scope][name] = outcome
    return Suite(copies[0].name, tests=tests)
