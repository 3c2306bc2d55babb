"""Logs with something before each line, and logs that several processes wrote at once."""

from itertools import chain, zip_longest

import pytest

from tests.readers.logs.consoles import MARGINS, console, messages, read, session, with_margin
from tests.support import write

pytestmark = pytest.mark.slow

SUITE = "def test_a(): ...\ndef test_b(): raise RuntimeError('boom')\n"
BOOM = {"test_a.py::test_b": "RuntimeError: boom"}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("suite") / "test_a.py", SUITE).parent
    green = console(folder, "-q --deselect=test_a.py::test_b")
    return {"-q": console(folder, "-q"), "-v": console(folder, "-v"), "green": green}


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize("options", ["-q", "-v"])
def test_a_margin_is_learnt_from_the_log(tmp_path, logs, margin, options):
    report = read(tmp_path, with_margin(f"+ pytest\n{logs[options]}", margin))
    assert (messages(report), report.totals.total, report.problems) == (BOOM, 2, ())


def test_each_part_of_a_log_may_have_its_own_margin(tmp_path, logs):
    parts = zip((logs["green"], logs["green"], logs["-q"]), ("none", "ts", "srun"), strict=True)
    report = read(tmp_path, "".join(with_margin(*part) for part in parts))
    assert (messages(report), report.totals.passed, report.problems) == (BOOM, 3, ())


@pytest.mark.parametrize("margin", ["[1,{}]<stdout>:", "[default{}]:", "{}: ", "#1{} 3.25 "])
def test_processes_that_take_turns_are_read_apart(tmp_path, logs, margin):
    def mixed(*texts):
        ranks = ([margin.format(n) + line for line in t.splitlines()] for n, t in enumerate(texts))
        return "\n".join(filter(None, chain(*zip_longest(*ranks))))

    report = read(tmp_path, mixed(logs["-v"], logs["green"], logs["-v"]))
    assert (messages(report), report.problems) == (BOOM, ())
    assert read(tmp_path, mixed(logs["green"], logs["green"])).verdict == "pass"
    assert read(tmp_path, mixed(logs["green"], "..F")).verdict == "incomplete"
    assert read(tmp_path, mixed(logs["green"], "..")).verdict == "incomplete"


def test_gitlab_breaks_a_line_where_it_was_flushed(tmp_path):
    lines = ["01O ===== test session starts =====", "01O a.py::test_b ", "01O+FAILED [100%]"]
    log = "".join(f"2026-08-01T10:00:00.1Z {line}\n" for line in lines)
    assert list(messages(read(tmp_path, log))) == ["a.py::test_b"]


def test_a_margin_in_a_tests_output_is_only_output(tmp_path, logs):
    inner = with_margin(logs["-q"], "torchrun").splitlines()
    log = session("a.py::test_launch ", *inner, "PASSED [100%]", closing="1 passed in 9.1s")
    assert read(tmp_path, log).verdict == "pass"
