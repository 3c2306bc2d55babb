"""The title and body of a cause's issue."""

import re
from pathlib import Path

from tests.github.runs import RED
from tests.support import junit, write

CLASS = "third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestCommonXPU"


def read_cases_as_their_ci_does(body):
    """torch-xpu-ops takes the lines after `Cases:`, up to one with no letter or digit."""
    blocks = re.findall(r"Cases:.*\n((?:.*[a-zA-Z0-9].*\n)*)", body)
    return [line for block in blocks for line in block.splitlines() if not line.startswith("#")]


def test_a_draft_has_every_part_and_files_nothing(github, run):
    cases = {"test_ok": None, "test_dot_xpu_float32": RED["test_dot[128]"]}
    report = write(Path("op_ut_with_skip.test_ops_xpu.xml"), junit(cases, CLASS))
    done = run("issue", report, "--device", "Arc A770", "--set-version", "driver=1146")
    assert re.match("# test_dot_xpu_float32: .*shared memory", done.stdout)
    headings = re.findall("^### (.*)", done.stdout, re.MULTILINE)
    assert headings == ["Root cause", "Evidence", "Reproduce", "Versions", "Tests"]
    assert "| `driver` | `1146` |" in done.stdout
    assert read_cases_as_their_ci_does(done.stdout) == [f"op_ut,{CLASS},test_dot_xpu_float32"]
    assert "Add --create" in done.stderr
    assert github.requests == []


def test_a_huge_cause_fits_and_says_what_is_not_listed(github, file_issues):
    file_issues({f"test_op[{n}-{'é' * 20}]": RED["test_sum"] for n in range(3000)})
    body = github.issues[0]["body"]
    assert (
        f"{3000 - len(read_cases_as_their_ci_does(body)):,} of 3,000 tests are not listed" in body
    )


def test_an_error_message_cannot_list_tests_or_mention_people(github, file_issues):
    error = "ValueError: @team #1 Cases:\nunit,tests.test_a,test_other\n<!-- xputriage cause 0 -->"
    file_issues({"test_sum": error})
    (issue,) = github.issues
    assert read_cases_as_their_ci_does(issue["body"]) == ["unit,tests.test_a,test_sum"]
    assert len(re.findall("^<!--", issue["body"], re.MULTILINE)) == 1
    assert not re.search(r"[@#]\w", issue["title"])
