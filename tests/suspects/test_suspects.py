"""Suspect commits and a pull request's part, with real git and real pytest."""

import json
import subprocess
from dataclasses import replace

import pytest

from tests.support import junit, run_pytest, triage_json, write, xputriage
from xputriage.model.causes import PullRequestFinding
from xputriage.model.kernels import Launch
from xputriage.model.report import PullRequest
from xputriage.options import Options
from xputriage.pipeline import run_triage
from xputriage.suspects import add_suspects

GEOMETRY = """\
def scale_points(points):
    return [2 * point for point in points]


def transform_points(points):
    return scale_points(points)[0]


def unrelated():
    return 0
"""
TESTS = """\
from lib import geometry


def test_first():
    assert geometry.transform_points([1]) == 2
"""
TRACEBACK = """\
tests/test_a.py:5: in test_first
    assert geometry.transform_points([1]) == 2
lib/geometry.py:6: in transform_points
    return scale_points(points)[1]
E   IndexError: list index out of range"""
BROKEN = GEOMETRY.replace("[0]", "[1]")


class Project:
    def __init__(self, folder):
        self.root = folder / "root"
        self.run = folder / "run.xml"
        self.root.mkdir()
        self.git("init", "-q", "-b", "main")
        files = {"lib/geometry.py": GEOMETRY, "tests/test_a.py": TESTS, "pytest.ini": "[pytest]\n"}
        self.good = self.commit(files)
        write(self.run, junit({"test_first": TRACEBACK}))

    def git(self, *arguments):
        settings = (
            "-c",
            "user.name=CI",
            "-c",
            "user.email=ci@example.com",
            "-c",
            "commit.gpgsign=0",
        )
        command = ["git", "-C", self.root, *settings, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files, subject="Change"):
        for name, text in files.items():
            write(self.root / name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def triage(self, **options):
        return run_triage([self.run], Options(**{"root": self.root, "good": self.good, **options}))

    def list_suspects(self, **options):
        return [(each.commit, each.reason) for each in self.triage(**options).groups[0].suspects]

    def review(self, head, **options):
        report = self.triage(root=None, good="", **options)
        report = replace(report, pull_request=PullRequest(1, self.good, head))
        return add_suspects(report, Options(root=self.root))


@pytest.fixture
def project(git_program, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return Project(tmp_path)


def list_hints(report):
    return [warning for warning in report.warnings if warning.step == "suspects"]


def test_the_commit_that_changes_the_raising_function_is_named_and_saved(project, tmp_path):
    guilty = project.commit({"lib/geometry.py": BROKEN}, "Tidy \x1b[31m")
    project.commit({"lib/other.py": "def other():\n    pass\n", "README.md": "transform_points"})
    project.commit({"lib/geometry.py": BROKEN.replace("[1]", "[1]  # The second.")})
    saved = triage_json(project.run, "--root", project.root, "--good", project.good)
    [suspect] = saved["groups"][0]["suspects"]
    assert suspect["commit"] == guilty
    assert suspect["reason"] == "changes `transform_points`, where the error is raised"
    assert suspect["subject"].isprintable()
    file = write(tmp_path / "saved.json", json.dumps(saved))
    for options in (Options(), Options(root=project.root), Options(root=tmp_path)):
        assert [each.commit for each in run_triage([file], options).groups[0].suspects] == [guilty]


def test_where_nothing_fits_none_is_named(project):
    project.commit({"other/geometry2.py": "def forward():\n    pass\n", "src/Cat.cpp": "int f();"})
    report = project.triage()
    assert (report.groups[0].suspects, list_hints(report)) == ((), [])


def test_a_wrong_value_is_traced_through_the_calls_of_the_test(project):
    guilty = project.commit({"lib/geometry.py": GEOMETRY.replace("2 *", "3 *")})
    write(project.run, junit({"test_first": "assert 3 == 2"}))
    reason = "changes `scale_points`, which `transform_points` uses"
    assert project.list_suspects() == [(guilty, reason)]


def test_a_method_is_followed_and_the_tests_own_backend_comes_first(project):
    table = "class Table:\n    def join(self):\n        return self._join_rows()\n\n"
    table += "    def _join_rows(self):\n        return 1\n"
    test = "def test_join(table):\n    assert table.join() == 1\n"
    files = {"lib/arrow/table.py": table, "lib/dask/table.py": table, "tests/test_a.py": test}
    project.good = project.commit(files)
    arrow = project.commit({"lib/arrow/table.py": table.replace("1", "2")})
    dask = project.commit({"lib/dask/table.py": table.replace("1", "3")})
    write(project.run, junit({"test_join[arrow]": "assert 2 == 1"}))
    reason = "changes `Table._join_rows`, a name that `join` uses"
    assert project.list_suspects() == [(arrow, reason), (dask, reason)]


def test_a_helper_that_compares_is_not_named_and_the_test_comes_after_its_subject(project):
    helper = "def assert_same(one, other):\n    assert one == other\n"
    test = "def test_first():\n    assert_same(transform_points([1]), 2)\n"
    project.good = project.commit({"tests/utils.py": helper, "tests/test_a.py": ""})
    guilty = project.commit({"lib/geometry.py": BROKEN})
    added = project.commit({"tests/test_a.py": test})
    sweep = {f"lib/file{number}.py": "x = 1\n" for number in range(5)}
    project.commit({**sweep, "tests/utils.py": helper.replace("other):", "other, name=''):")})
    traceback = (
        "tests/test_a.py:2: in test_first\n    assert_same(transform_points([1]), 2)\n"
        "tests/utils.py:2: in assert_same\n    assert one == other\nE   assert 3 == 2"
    )
    write(project.run, junit({"test_first": traceback}))
    assert project.list_suspects() == [
        (guilty, "changes `transform_points`, which the failing statement uses"),
        (added, "adds `test_first`, the test that fails"),
    ]


def test_what_every_passing_test_uses_is_not_named(project):
    passing = dict.fromkeys(f"test_{number}" for number in range(20))
    tests = "".join(f"def {name}():\n    scale_points([])\n" for name in passing)
    tests += "def test_first():\n    assert transform_points(scale_points([1]))\n"
    project.good = project.commit({"tests/test_a.py": tests})
    guilty = project.commit({"lib/geometry.py": BROKEN})
    common = project.commit({"lib/geometry.py": BROKEN.replace("2 *", "2.0 *")})
    write(project.run, junit({"test_first": "assert 0"}))
    assert {commit for commit, _ in project.list_suspects()} == {guilty, common}
    write(project.run, junit({"test_first": "assert 0", **passing}))
    assert [commit for commit, _ in project.list_suspects()] == [guilty]


@pytest.mark.parametrize(
    ("path", "before", "after", "message"),
    [
        ("lib/k.py", 'raise E(f"top_k (of {n}) must have at least one value")', "pass", "Failed"),
        ("lib/k.py", "pass", "raise E('rank %d is too high for this layout')", "RANK"),
        ("src/K.cpp", "", 'TORCH_CHECK(r, "rank ", r, " is too high for this layout");', "RANK"),
    ],
)
def test_text_that_the_test_expects_or_the_error_has_points_to_its_commit(
    project, path, before, after, message
):
    code = "def f():\n    BODY\n" if path.endswith(".py") else "void f() {\n  BODY\n}\n"
    test = (
        'def test_first():\n    with raises(E, match=r"\\) must have at least .*"):\n        g()\n'
    )
    project.good = project.commit({path: code.replace("BODY", before), "tests/test_a.py": test})
    guilty = project.commit({path: code.replace("BODY", after)})
    project.commit(
        {"lib/g.py": "def h():\n    raise E('is too high')  # 'must have at least one'\n"}
    )
    message = message.replace("RANK", "ValueError: rank 5 is too high for this layout")
    write(project.run, junit({"test_first": message}))
    assert [commit for commit, _ in project.list_suspects()] == [guilty]


def test_a_merge_and_a_rename_hide_no_commit_and_are_not_blamed(project):
    project.git("switch", "-qc", "side")
    guilty = project.commit({"lib/geometry.py": BROKEN})
    project.git("switch", "-q", "main")
    project.commit({"notes.txt": ""})
    project.git("merge", "-q", "--no-edit", "side")
    project.git("mv", "lib/geometry.py", "lib/shapes.py")
    project.commit({})
    write(project.run, junit({"test_first": TRACEBACK.replace("geometry.py", "shapes.py")}))
    assert [commit for commit, _ in project.list_suspects()] == [guilty]


def test_a_merge_is_blamed_for_its_own_change(project):
    project.git("switch", "-qc", "side")
    project.commit({"side.txt": ""})
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-commit", "side")
    merge = project.commit({"lib/geometry.py": BROKEN})
    assert project.list_suspects()[0][0] == merge


def test_a_sweeping_commit_comes_after_a_small_one(project):
    small = project.commit({"lib/geometry.py": BROKEN.replace("rm_points(points", "rm_points(p")})
    sweep = {f"lib/file{number}.py": "x = 1\n" for number in range(60)}
    large = project.commit({**sweep, "lib/geometry.py": BROKEN})
    assert [commit for commit, _ in project.list_suspects()] == [small, large]


def test_a_module_that_is_gone_points_to_its_rename(project):
    project.git("mv", "lib/geometry.py", "lib/shapes.py")
    guilty = project.commit({})
    write(project.run, junit({"test_b": "ModuleNotFoundError: No module named 'lib.geometry'"}))
    assert project.list_suspects() == [(guilty, "renames `lib/geometry.py`, which the error names")]


@pytest.mark.parametrize(
    ("operator", "position"), [("tanh", 0), ("softmax", 1), ("nn_functional_max_pool3d", 2)]
)
def test_an_operator_fits_the_names_of_sycl_files(project, operator, position):
    files = ("UnaryGeometricTanhKernel", "SoftMaxKernels", "DilatedMaxPool3d", "UnaryTanKernel")
    commits = [project.commit({f"src/{file}.cpp": "void launch() {}\n"}) for file in files]
    cases = {
        f"test_compare_cpu_{operator}_xpu_float32": "AssertionError: Tensor-likes are not close!"
    }
    write(project.run, junit(cases, "test_ops_xpu.TestCommonXPU"))
    assert [commit for commit, _ in project.list_suspects()] == [commits[position]]


def test_a_launched_kernel_points_to_its_change(project):
    guilty = project.commit({"lib/gemm.py": "@triton.jit\ndef gemm_kernel(a):\n    pass\n"})
    write(project.run, junit({"test_b": "assert 3 == 2"}))
    report = project.triage(good="")
    [group] = report.groups
    failure = replace(group.example, kernels=(Launch("gemm_kernel", "/ci/lib/gemm.py:1"),))
    report = replace(report, groups=(replace(group, failures=(failure,)),))
    [suspect] = (
        add_suspects(report, Options(root=project.root, good=project.good)).groups[0].suspects
    )
    assert (suspect.commit, suspect.reason) == (
        guilty,
        "adds `gemm_kernel`, a kernel that the test launched",
    )


def test_the_range_ends_at_the_commit_that_was_tested(project):
    guilty = project.commit({"lib/geometry.py": BROKEN})
    project.commit({"lib/geometry.py": GEOMETRY})
    assert [commit for commit, _ in project.list_suspects(commit=guilty)] == [guilty]


def test_the_history_gives_the_range(project, tmp_path):
    options = {"good": "", "history": tmp_path / "history.db"}
    write(project.run, junit({"test_first": None}))
    project.triage(commit=project.good, **options)
    guilty = project.commit({"lib/geometry.py": BROKEN})
    write(project.run, junit({"test_first": TRACEBACK}))
    assert project.list_suspects(commit=guilty, **options)[0][0] == guilty


def test_the_baseline_gives_the_range(project, tmp_path):
    passed = write(tmp_path / "base" / "run.xml", junit({"test_first": None}))
    baseline = write(
        tmp_path / "base.json", json.dumps(triage_json(passed, "--commit", project.good))
    )
    guilty = project.commit({"lib/geometry.py": BROKEN})
    assert project.list_suspects(good="", baseline=(baseline,))[0][0] == guilty


@pytest.mark.parametrize("revision", ["f" * 40, "--output=written", "^HEAD", "HEAD..HEAD", "a\0"])
def test_an_unknown_revision_is_a_hint_and_never_an_option(project, revision):
    project.commit({"lib/geometry.py": BROKEN})
    for options in ({"good": revision}, {"commit": revision}):
        report = project.triage(**options)
        assert (report.verdict, report.problems, len(list_hints(report))) == ("fail", (), 1)
    assert not project.git("status", "--porcelain")


def test_a_shallow_clone_and_a_plain_folder_get_a_hint(project, tmp_path):
    project.commit({"lib/geometry.py": BROKEN})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "shallow")
    [hint] = list_hints(project.triage(root=tmp_path / "shallow"))
    assert "fetch-depth" in hint.message
    assert list_hints(project.triage(root=tmp_path))
    assert not list_hints(project.triage(root=tmp_path, good=""))


def test_a_pull_request_that_changes_what_ran_is_told_so(project):
    added = "\ndef test_new(): pass\ndef test_new_gpu(): pass\ndef test_forgotten(): pass\n"
    head = project.commit({"lib/geometry.py": BROKEN, "tests/test_a.py": TESTS + added})
    write(
        project.run, junit({"test_first": TRACEBACK, "test_new[1]": None, "test_new_gpu": "skip"})
    )
    report = project.review(head)
    finding = PullRequestFinding("touches-code", "lib/geometry.py", "transform_points")
    assert (report.groups[0].pull_request, report.groups[0].suspects[0].commit) == (finding, head)
    assert {test.id: test.state for test in report.pull_request.added_tests} == {
        "tests/test_a.py::test_new": "ran",
        "tests/test_a.py::test_new_gpu": "skipped",
        "tests/test_a.py::test_forgotten": "not-run",
    }


def test_what_the_base_branch_changed_is_not_the_pull_requests(project):
    project.git("switch", "-qc", "side")
    head = project.commit({"lib/geometry.py": GEOMETRY.replace("return 0", "return 1")})
    project.git("switch", "-q", "main")
    project.commit({"lib/geometry.py": BROKEN})
    project.git("merge", "-q", "--no-edit", "side")
    assert project.review(head).groups[0].pull_request.kind == "not-shown"


def test_a_failure_on_the_base_branch_is_told_and_not_excused(project, tmp_path):
    head = project.commit({"lib/geometry.py": BROKEN})
    earlier = write(tmp_path / "base" / "run.xml", project.run.read_text())
    history = tmp_path / "history.db"
    run_triage([earlier], Options(history=history, commit=project.good, branch="main"))
    on_branch = {"history": history, "commit": head, "branch": "pull/1", "base_branch": "main"}
    for options in ({"compare": (earlier,)}, on_branch):
        report = project.review(head, **options)
        assert (report.groups[0].pull_request.kind, report.verdict) == ("fails-on-base", "fail")
        assert not report.groups[0].suspects


@pytest.mark.slow
def test_a_test_that_passes_on_the_base_branch_does_not_fail_there_too(project, tmp_path):
    head = project.commit({"lib/geometry.py": BROKEN})
    earlier = write(tmp_path / "base/run.xml", junit({"test_first": None, "test_b": TRACEBACK}))
    history = tmp_path / "history.db"
    run_triage([earlier], Options(history=history, commit=project.good, branch="main"))
    report = project.review(head, history=history, commit=head, branch="pull/1", base_branch="main")
    assert report.groups[0].pull_request.kind == "touches-code"


def test_an_added_test_may_have_run_where_results_are_missing(project, tmp_path):
    head = project.commit({"tests/test_a.py": TESTS + "\ndef test_new(): pass\n"})
    project.run = write(tmp_path / "night/run.xml", project.run.read_text()).parent
    write(project.run / "gpu.xml", "")
    assert [test.state for test in project.review(head).added_tests] == ["unknown"]


def test_a_failed_build_points_to_the_file_that_does_not_compile(project, tmp_path):
    guilty = project.commit({"src/Tanh.cpp": "void launch() {\n  half8 x;\n}\n"})
    project.commit({"tools/build.py": "def build():\n    pass\n"})
    output = "/w/src/Tanh.cpp:2:3: error: unknown type name 'half8'\nninja: build stopped"
    job = {"name": "a", "suite": "a", "conclusion": "failure", "failed_steps": ["Build"]}
    record = json.dumps({"xputriage": 1, **job, "output": output})
    project.run = write(tmp_path / "night/a/_job.json", record).parent.parent
    assert [commit for commit, _ in project.list_suspects()] == [guilty]


def test_a_crash_points_to_the_function_in_its_stack(project):
    crashing = GEOMETRY.replace("return [2", "__import__('os').abort()\n    return [2")
    guilty = project.commit({"lib/geometry.py": crashing})
    project.run = write(project.run.with_suffix(".log"), run_pytest(project.root, "-v").stdout)
    assert project.list_suspects() == [
        (guilty, "changes `scale_points`, where the error is raised")
    ]


@pytest.mark.slow
def test_a_rerun_finds_what_no_name_shows_and_a_bisect_confirms_it(project, tmp_path):
    hidden = GEOMETRY.replace(
        "scale_points(points)[0]", "globals()['scale_' + 'points'](points)[0]"
    )
    # Under a profiler this test would pass.
    tests = TESTS.replace("== 2", "== 2 or __import__('sys').getprofile()")
    project.good = project.commit({"lib/geometry.py": hidden, "tests/test_a.py": tests})
    project.commit({"notes.txt": ""})
    guilty = project.commit({"lib/geometry.py": hidden.replace("2 *", "3 *")})
    project.commit({"notes.txt": "more"})
    run_pytest(project.root, f"--junitxml={project.run}")
    assert not project.list_suspects()

    saved = tmp_path / "saved.json"
    options = ("--root", project.root, "--good", project.good, "--rerun", 2, "-o", saved)
    xputriage("recheck", project.run, *options)
    report = json.loads(saved.read_text())
    [suspect] = report["groups"][0]["suspects"]
    assert suspect["commit"] == guilty
    assert suspect["reason"] == "changes `scale_points`, which the test executed"
    assert [each["facts"]["same_cause"] for each in report["rechecks"] if each["executed"]] == [2]

    report["groups"][0]["suspects"][0]["commit"] = "--output=written"
    write(saved, json.dumps(report))
    done = xputriage("bisect", "commits", saved, "--root", project.root, "--format", "json")
    report = json.loads(done.stdout)
    assert (report["culprit"], report["rechecks"][0]["facts"]["runs"]) == (guilty, 3)


@pytest.mark.slow
def test_a_class_that_is_only_imported_has_not_been_executed(project):
    lazy = "class Table:\n    size = 1\n"
    tests = "def test_first():\n    import lib.lazy\n    assert 0\n"
    project.good = project.commit({"lib/lazy.py": lazy, "tests/test_a.py": tests})
    project.commit({"lib/lazy.py": lazy.replace("1", "2")})
    run_pytest(project.root, f"--junitxml={project.run}")
    options = ("--root", project.root, "--good", project.good, "--rerun", 1, "--format", "json")
    report = json.loads(xputriage("recheck", project.run, *options).stdout)
    assert [list(each["executed"]) for each in report["rechecks"] if each["executed"]] == [
        ["tests/test_a.py"]
    ]
    assert not report["groups"][0]["suspects"]


@pytest.mark.slow
def test_a_bisect_says_that_a_test_has_failed_since_it_was_added(project):
    project.commit({"notes.txt": ""})
    added = project.commit({"tests/test_a.py": TESTS + "\ndef test_new():\n    assert 0\n"})
    run_pytest(project.root, f"--junitxml={project.run}")
    options = ("--root", project.root, "--good", project.good, "--format", "json")
    report = json.loads(xputriage("bisect", "commits", project.run, *options).stdout)
    assert report["rechecks"][0]["facts"] == {"result": "new-test", "first_bad": added}
    assert (report["rechecks"][0]["outcome"], report["culprit"]) == ("inconclusive", None)
