"""Logs with something before each line, and logs that several processes wrote at once."""

from itertools import chain, zip_longest

import pytest

import xputriage
from tests.readers.logs.consoles import (
    LINE_PREFIXES,
    add_prefix,
    causes,
    console,
    messages,
    read,
    session,
)
from tests.support import FIXTURES, write

BOOM = {"test_a.py::test_b": "RuntimeError: boom"}
SUITE = "def test_a(): ...\ndef test_b(): raise RuntimeError('boom')\n"


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("suite") / "test_a.py", SUITE).parent
    green = console(folder, "-q --deselect=test_a.py::test_b")
    return {"-q": console(folder, "-q"), "-v": console(folder, "-v"), "green": green}


@pytest.mark.slow
@pytest.mark.parametrize("prefix", LINE_PREFIXES)
@pytest.mark.parametrize("options", ["-q", "-v"])
def test_a_prefix_is_learnt_from_the_log(tmp_path, logs, prefix, options):
    report = read(tmp_path, add_prefix(f"+ pytest\n{logs[options]}", prefix))
    assert (messages(report), report.totals.total, report.problems) == (BOOM, 2, ())


@pytest.mark.slow
def test_each_part_of_a_log_may_have_its_own_prefix(tmp_path, logs):
    parts = zip((logs["green"], logs["green"], logs["-q"]), ("none", "ts", "srun"), strict=True)
    report = read(tmp_path, "".join(add_prefix(*part) for part in parts))
    assert (messages(report), report.totals.passed, report.problems) == (BOOM, 3, ())


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["[1,{}]<stdout>:", "[default{}]:", "{}: ", "#1{} 3.25 "])
def test_processes_that_take_turns_are_read_apart(tmp_path, logs, prefix):
    def interleave(*texts):
        ranks = ([prefix.format(n) + line for line in t.splitlines()] for n, t in enumerate(texts))
        return "\n".join(filter(None, chain(*zip_longest(*ranks))))

    report = read(tmp_path, interleave(logs["-v"], logs["green"], logs["-v"]))
    assert (messages(report), report.problems) == (BOOM, ())
    assert read(tmp_path, interleave(logs["green"], logs["green"])).verdict == "pass"
    assert read(tmp_path, interleave(logs["green"], "..F")).verdict == "incomplete"
    assert read(tmp_path, interleave(logs["green"], "..")).verdict == "incomplete"


@pytest.mark.slow
def test_a_prefix_in_a_tests_output_is_only_output(tmp_path, logs):
    inner = add_prefix(logs["-q"], "torchrun").splitlines()
    log = session("a.py::test_launch ", *inner, "PASSED [100%]", closing="1 passed in 9.1s")
    assert read(tmp_path, log).verdict == "pass"


BASIC = FIXTURES / "pytest/9.2/console/triton_basic.log"


@pytest.mark.slow
@pytest.mark.parametrize(
    "prefix",
    [
        "\x1b_bk;t=1747718671{n}\x07",
        "[2026-05-20T05:24:31Z] ",
        "[2026-07-17 01:58:{n}] ",
        "#12 {n}.25 ",
        "tests-1  | ",
        "    ",
    ],
)
def test_prefixes_of_ci_systems(tmp_path, prefix):
    lines = BASIC.read_text(encoding="utf-8").splitlines()
    text = "".join(f"{prefix.format(n=n)}{line}  \n" for n, line in enumerate(lines))
    report, plain = read(tmp_path, text), xputriage.triage(BASIC)
    assert (causes(report), report.totals, report.problems) == (causes(plain), plain.totals, ())
