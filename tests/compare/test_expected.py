"""Under --compare a loss stays until it is mended or accepted, and a whole night passes."""

import json
import re

import pytest

from tests.support import junit, run_pytest, write
from xputriage import save, triage


def report(**files):
    """Each keyword is a module, with how many tests pass in it or with their results."""
    suites = []
    for module, cases in files.items():
        if isinstance(cases, int):
            cases = {f"test_{module}_{n}": None for n in range(cases)}
        suites.append(junit(cases, f"tests.test_{module}")[12:-13])
    return f"<testsuites>{''.join(suites)}</testsuites>"


def quiet(marks, summary):
    return f"{marks:72} [100%]\n{summary} in 12.00s\n"


A, B = report(a=100, small=2), report(b=10)
WHOLE = {"a.xml": A, "b.xml": B}
SKIPPED = report(b={f"test_b_{n}": "skip" for n in range(10)})
REST = report(a={"test_rest": None})
COUNTED = {"b.log": quiet("." * 10, "10 passed")}
LOSSES = {
    "suite": (WHOLE, {"a.xml": A}),
    "file": (WHOLE, {**WHOLE, "a.xml": report(a=100)}),
    "shrunk": (WHOLE, {**WHOLE, "b.xml": report(b=8)}),
    "skipped": (WHOLE, {**WHOLE, "b.xml": SKIPPED}),
    "renamed and shrunk": (WHOLE, {"a.xml": A, "c.xml": report(b=8)}),
    "copy": ({"x/b.xml": B, "y/b.xml": B}, {"x/b.xml": B}),
    "short copy": ({"x/b.xml": B, "y/b.xml": B}, {"x/b.xml": B, "y/b.xml": report(b=8)}),
    "shard": ({"x/a.xml": A, "y/a.xml": REST}, {"x/a.xml": A}),
    "counted": (COUNTED, {"b.log": quiet("." * 8, "8 passed")}),
    "counted skips": (COUNTED, {"b.log": quiet("." + "s" * 9, "1 passed, 9 skipped")}),
}


@pytest.fixture
def night(tmp_path):
    saved = []

    def run(files, **options):
        folder = tmp_path / f"night{len(saved)}"
        for name, text in files.items():
            write(folder / name, text)
        found = triage(folder, compare=saved[-1:], **options)
        saved.append(folder.with_suffix(".json"))
        save(found, saved[-1])
        return found

    run.saved = saved
    return run


def acceptance(found):
    return {re.search(r"--expect-tests (\S+)=0", p.message)[1]: 0 for p in found.problems}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_stays_until_the_tests_are_back(night, loss):
    whole, lost = LOSSES[loss]
    verdicts = [night(files).verdict for files in (whole, lost, lost, lost, whole, whole)]
    assert verdicts == ["pass", *["incomplete"] * 3, "pass", "pass"]
    assert night(whole).expected.suites == ()


@pytest.mark.parametrize("loss", LOSSES)
def test_the_message_says_how_to_accept_it(night, loss):
    whole, lost = LOSSES[loss]
    night(whole), night(lost)
    assert night(lost, expect_tests=acceptance(night(lost))).verdict == "pass"
    after = night(lost)
    assert (after.verdict, after.warnings) == ("pass", ())


def test_a_saved_report_can_accept_it_too(night):
    night(WHOLE)
    lost = night({"a.xml": A})
    assert triage(night.saved[-1]).expected == lost.expected
    save(triage(night.saved[-1], expect_tests=acceptance(lost)), night.saved[-1])
    assert night({"a.xml": A}).verdict == "pass"


@pytest.mark.parametrize("loss", ["suite", "file", "shrunk", "skipped"])
def test_no_limit_forgets_nothing(night, loss):
    whole, lost = LOSSES[loss]
    night(whole)
    for _ in range(3):
        allowed = night(lost, max_shrink=100)
        assert (allowed.verdict, bool(allowed.warnings)) == ("pass", True)
    assert night(lost).verdict == "incomplete"


@pytest.mark.parametrize("first", [[], [WHOLE]])
@pytest.mark.parametrize("damaged", [{**WHOLE, "b.xml": ""}, {**WHOLE, "b.xml": B[:200]}])
def test_after_a_damaged_night_only_a_whole_one_passes(night, first, damaged):
    for files in (*first, damaged):
        night(files)
    assert [night({"a.xml": A}).verdict for _ in range(3)] == ["incomplete"] * 3
    night(damaged)
    assert night(WHOLE).verdict == "pass"


@pytest.mark.parametrize("first", [[], [WHOLE]])
def test_a_night_with_no_results(night, first):
    for files in (*first, {"a.xml": "", "b.xml": ""}):
        night(files)
    if first:
        assert night({"a.xml": A}).verdict == "incomplete"
    assert night(WHOLE).verdict == "pass"


def test_only_the_lost_tests_are_carried_and_new_names_do_not_raise_the_bar(night):
    renamed = {f"test_new_{n}": None for n in range(100)}
    night(WHOLE)
    (carried,) = night({**WHOLE, "a.xml": report(a=renamed)}).expected.suites
    assert carried.size == 2
    assert night({**WHOLE, "a.xml": report(a=renamed, small=2)}).verdict == "pass"


def test_a_report_without_the_key_still_shows_what_it_lacks(night):
    night(WHOLE), night({"a.xml": A})
    document = json.loads(night.saved[-1].read_text())
    del document["expected"]
    write(night.saved[-1], json.dumps(document))
    assert [night(f).verdict for f in ({"a.xml": A}, WHOLE)] == ["incomplete", "pass"]


@pytest.mark.slow
@pytest.mark.parametrize("given", ["unit.xml", "run.log", "journal"])
def test_a_run_in_which_no_test_passed_or_failed(tmp_path, given):
    source = "import pytest\ndef test_a(): pytest.skip()\ndef test_b(): pytest.xfail()\n"
    write(tmp_path / "test_a.py", source)
    done = run_pytest(tmp_path, "--junitxml=unit.xml", "--xputriage=journal")
    write(tmp_path / "run.log", done.stdout)
    found = triage(tmp_path / given)
    assert (found.verdict, found.problems[0].kind) == ("incomplete", "skipped-tests")
    save(found, tmp_path / "shard.json")
    assert triage(tmp_path / "shard.json").verdict == "incomplete"
    assert triage(tmp_path / "shard.json", write(tmp_path / "b.xml", B)).verdict == "pass"
