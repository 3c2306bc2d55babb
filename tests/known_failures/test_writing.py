"""What a written list holds, leaves out and warns of."""

from dataclasses import replace

import pytest

from tests.builders import FILE, LOST, MEMORY, Error, judge, listed, run, statuses, suite
from xputriage.errors import XputriageError
from xputriage.known_failures.writing import STYLES, select_suite, write_skip_list

RUN = run({"test_a[1]": MEMORY, "test_a[2]": MEMORY, "test_a[3]": "passed", "test_b": LOST})


def notes(written):
    return "\n".join(warning.message for warning in written.warnings)


@pytest.mark.parametrize("style", STYLES)
def test_a_list_reads_back_and_excuses_its_causes_alone(style):
    written = write_skip_list(RUN, style)
    assert written.warnings == ()
    assert f"# {MEMORY.message} (2 tests) [errors: 2aac9] [cause: memory]" in written.text
    assert judge(RUN, written.text).verdict == "pass"
    later = run({"test_a[1]": MEMORY, "test_a[2]": LOST, "test_a[3]": MEMORY})
    assert statuses(judge(later, written.text)) == {
        "test_a[1]": "known",
        "test_a[2]": "changed",
        "test_a[3]": "new",
    }


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "title",
    [
        "boom\ntest_a[3]\n\x1b[2J",
        "Cases: unit,tests.test_a,test_a[3]",
        "see https://example.com/x [cause: lost]",
        "<!-- skip_dict = {} ~~",
        "",
    ],
)
def test_an_error_message_stays_a_comment(style, title):
    report = run({"test_a[1]": Error("odd", title), "test_a[3]": "passed"})
    (entry,) = listed(write_skip_list(report, style).text).entries
    assert (entry.causes, entry.issue) == (("odd",), "")


@pytest.mark.parametrize("style", STYLES)
def test_a_further_error_is_listed_for_the_tests_that_have_it(style):
    both = MEMORY._replace(others=(LOST,))
    text = write_skip_list(run({"test_a[1]": both, "test_a[2]": MEMORY}), style).text
    later = judge(run({"test_a[1]": both, "test_a[2]": both}), text)
    assert statuses(later) == {"test_a[1]": "known", "test_a[2]": "changed"}


def test_a_cases_block_has_no_blank_line_to_end_it():
    assert write_skip_list(RUN, "cases").text.splitlines() == [
        "Cases:",
        "# [size: unit=4]",
        f"# {MEMORY.message} (2 tests) [errors: 2aac9] [cause: memory]",
        "unit,tests.test_a,test_a[1]",
        "unit,tests.test_a,test_a[2]",
        f"# {LOST.message} (1 test) [errors: 2c023] [cause: lost]",
        "unit,tests.test_a,test_b",
    ]


def test_dictionary_keys_start_at_the_suites_folder():
    ported = "third_party/torch-xpu-ops/test/xpu/nn/a.py::T::test_a"
    tests = {ported: MEMORY, f"{ported}2": MEMORY, "test/b.py::T::test_b[x y]": MEMORY}
    report = run(suite(tests, project="torch-xpu-ops"))
    names = {}
    exec(write_skip_list(report, "dict").text, names)
    assert names["skip_dict"] == {
        "../../../../test/b.py": ("test_b[x",),
        "nn/a.py": ("test_a", "test_a2"),
    }


@pytest.mark.parametrize(
    ("project", "start"), [("triton", "# "), ("torch-xpu-ops", "Cases:"), ("pytest", "--deselect")]
)
def test_the_default_style_is_the_projects_own(project, start):
    assert write_skip_list(run(suite({"test_a": MEMORY}, project=project))).text.startswith(start)


@pytest.mark.parametrize("style", ["dict", "deselect"])
def test_an_entry_that_also_hits_a_passing_test_is_named(style):
    written = write_skip_list(run({"test_add": MEMORY, "test_addmm": "passed"}), style)
    assert f"also hits 1 passing test, such as {FILE}::test_addmm" in notes(written)
    summary = run(suite({"test_add": MEMORY}, failures_only=True))
    assert "does not name the passing tests" in notes(write_skip_list(summary, style))


def test_a_test_that_passes_on_another_device_is_named():
    both = run(suite({"test_a": MEMORY}, device="A770"), suite({"test_a": "passed"}, device="Max"))
    assert "test_a in unit on Max" in notes(write_skip_list(both, "triton"))


@pytest.mark.parametrize(
    ("test", "why"),
    [
        ("(process) a.log", "died outside any test"),
        (FILE, "use pytest's --ignore"),
        ("test_a[1\ntest_b]", "control characters"),
    ],
)
def test_what_no_list_can_skip_is_left_out_aloud(test, why):
    written = write_skip_list(run({test: MEMORY}), "triton")
    assert written.text == ""
    assert why in notes(written)


def test_known_and_follow_on_failures_are_left_out_unless_asked_for():
    report = judge(run({"test_a": LOST, "test_b": LOST, "test_c": LOST}), "test_c")
    first, second, known = report.groups[0].failures
    failures = first, replace(second, follows=first.id), known
    report = replace(report, groups=(replace(report.groups[0], failures=failures),))
    written = write_skip_list(report, "triton")
    assert written.text.splitlines()[2:] == [first.id]
    assert "known already" in notes(written)
    assert "after another test lost the device" in notes(written)
    assert len(write_skip_list(report, "triton", everything=True).text.splitlines()) == 5


def test_one_cause_or_one_suite():
    assert "test_a[" not in write_skip_list(RUN, "cases", ["device-lost"]).text
    with pytest.raises(XputriageError, match="It has: memory, lost"):
        write_skip_list(RUN, "cases", ["typo"])
    both = run(suite({"test_a": MEMORY}, "one"), suite({"test_b": MEMORY}, "two"))
    assert "Add --suite NAME" in notes(write_skip_list(both, "triton"))
    assert write_skip_list(select_suite(both, "two"), "triton").text.endswith("test_b\n")
    with pytest.raises(XputriageError, match="Use one of: one, two"):
        select_suite(both, "three")
