"""A journal of version 1 keeps opening. Never edit the samples in `journal-1/`.

Real pytest wrote them, under `xputriage run` with one xdist worker. Only paths and the host's name
were changed.
"""

from pathlib import Path

from tests.support.recording import causes, outcomes
from xputriage import triage

SAMPLES = Path(__file__).with_name("journal-1")


def test_it_gives_every_result_and_cause():
    report = triage(SAMPLES)
    assert (report.totals.total, report.totals.passed, report.problems) == (15, 6, ())
    assert outcomes(report).items() >= {
        ("test_skip", "skipped"),
        ("test_xfail", "xfailed"),
        ("test_flaky", "flaky"),
        ("test_after", "passed"),
    }
    assert causes(report).items() >= {
        ("test_page_fault", "gpu-page-fault"),
        ("test_exit", "process-exited"),
        ("test_hang", "test-timeout"),
        ("test_lost", "device-lost"),
    }
    assert "dtype = float16" in report.groups[0].conditions[0].text
    assert (report.suites[0].name, report.suites[0].os) == ("unit", "linux")
