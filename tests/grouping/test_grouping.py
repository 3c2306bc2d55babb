import pytest

import xputriage
from tests.support import FIXTURES, junit, run_pytest, write
from xputriage.messages.normalising import normalise_line

LOST = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"


def triage(tmp_path, cases):
    return xputriage.triage(write(tmp_path / "run.xml", junit(cases)))


def follows(report):
    return {
        f.id.rpartition("::")[2]: f.follows.rpartition("::")[2]
        for f in report.failures()
        if f.follows
    }


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("size 12 at 0x7f3a", "size -3.5e-7 at 0xDEAD"),
        ("no /tmp/a1/k.so", "no C:\\Users\\ci\\k.so"),
        ("shape [1, 2, 3] of buf12", "shape [40] of buf3"),
        ("in cache/ab/kernel.py", "in cache/cd/other.py"),
        ("key 3f786850e387550fdab836ed", "key 89e6c98d92887913cadf06b2"),
    ],
)
def test_masking_hides_what_varies(one, other):
    assert normalise_line(one) == normalise_line(other)


@pytest.mark.parametrize(
    ("one", "other"), [("float16", "float32"), ("KeyError: 'a'", "KeyError: 'b'"), ("a/b", "a/c")]
)
def test_masking_keeps_what_matters(one, other):
    assert normalise_line(one) != normalise_line(other)


def test_unknown_failures_group_by_their_masked_message(tmp_path):
    report = triage(tmp_path, {"a": "KeyError: 1", "b": "KeyError: 22", "c": "TypeError: 1"})
    assert [(g.title, g.rule, len(g.failures)) for g in report.groups] == [
        ("KeyError: N", None, 2),
        ("TypeError: 1", None, 1),
    ]


def test_a_bare_assertion_with_no_place_groups_by_its_test(tmp_path):
    bare = dict.fromkeys(["test_a[1]", "test_a[2]", "test_b"], "AssertionError")
    assert [len(group.failures) for group in triage(tmp_path, bare).groups] == [2, 1]


def test_group_ids_are_the_same_in_every_release(tmp_path):
    # Histories and known-failure lists store them.
    assert triage(tmp_path, {"test_a": "KeyError: 7"}).groups[0].id == "unknown-a42c9b8de8"
    assert [g.id for g in xputriage.triage(FIXTURES / "a770/test_dot.log").groups] == [
        "kernel-missing-after-build",
        "triton-shared-memory-2e1535e6",
        "unknown-f43995b0e6",
    ]


def test_facts_are_shared_or_varying(tmp_path):
    message = "OutOfResources: out of resource: shared memory, Required: {}, Hardware limit: 65536."
    [group] = triage(tmp_path, {f"t{n}": message.format(70000 + n) for n in range(9)}).groups
    assert group.facts == {"limit": 65536}
    assert group.varying_facts == {"required": (70000, 70001, 70002, 70003, 70008)}


@pytest.mark.parametrize("names", [["faults.xml"], ["faults.log"], ["faults.xml", "faults.log"]])
def test_twelve_failures_follow_the_wild_store(names):
    report = xputriage.triage(*(FIXTURES / "h100" / name for name in names), shell="posix")
    assert list(follows(report).values()) == ["test_wild_store"] * 12
    assert report.groups[0].reproduce == "python -m pytest suite/test_faults.py::test_wild_store"
    assert report.statuses["new"] == 15


def test_xml_shows_a_process_only_where_nothing_passes_afterwards(tmp_path):
    cases = {"a": None, "b": LOST, "c": "skip", "d": "KeyError: 1", "e": LOST}
    assert follows(triage(tmp_path, cases)) == {"e": "b"}
    assert follows(triage(tmp_path, cases | {"f": None})) == {}
    assert follows(triage(tmp_path, {"a": LOST, "b": None, "c": LOST})) == {}


def test_xml_of_a_parallel_run_claims_no_order(tmp_path):
    text = junit({"a": LOST, "b": LOST}).replace("<testcase ", '<testcase time="5" ')
    path = write(tmp_path / "run.xml", text.replace('"pytest"', '"pytest" time="6"'))
    assert follows(xputriage.triage(path)) == {}


@pytest.mark.slow
def test_each_worker_has_its_own_suspect(tmp_path):
    tests = "".join(f"def test_{n}(): raise RuntimeError({LOST!r})\n" for n in range(3))
    for name in "ab":
        write(tmp_path / f"test_{name}.py", tests.replace("test_", f"test_{name}"))
    done = run_pytest(tmp_path, "-v", "-n2", "--dist=loadfile", "--junitxml=out/run.xml")
    write(tmp_path / "out/console.log", done.stdout)
    assert follows(xputriage.triage(tmp_path / "out")) == {
        f"test_{name}{n}": f"test_{name}0" for name in "ab" for n in (1, 2)
    }


def test_a_new_subtest_error_under_the_same_rule_is_not_excused(tmp_path):
    def run(folder, *modules):
        errors = (f"ModuleNotFoundError: No module named '{name}'" for name in modules)
        results = "".join(f'<failure message="{error}"/>' for error in errors)
        text = f'<testsuite><testcase classname="a" name="test_x">{results}</testcase></testsuite>'
        return write(tmp_path / folder / "run.xml", text)

    before = run("before", "one")
    assert xputriage.triage(run("same", "one", "one"), baseline=before).verdict == "pass"
    assert xputriage.triage(run("more", "one", "two"), baseline=before).verdict == "fail"
