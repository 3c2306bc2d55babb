"""The commands for failures and causes, many of them run by real pytest."""

import json

import pytest

import xputriage
from tests.reproduce.test_shells import SHELLS, needs_bash, run_script
from tests.support import FIXTURES, junit, write
from tests.support import xputriage as run

pytestmark = pytest.mark.slow

SUITES = FIXTURES / "pytest/suite"
RECORDER = """
import json, os
def note(test):
    with open(os.environ["RAN"], "a") as ran:
        print(json.dumps([os.getpid(), test]), file=ran)
def pytest_runtest_logstart(nodeid): note(nodeid)
def pytest_collectreport(report): report.failed and note(report.nodeid)
"""


def run_by(lines, root, tmp_path, shell="posix"):
    """Run the lines under real pytest; return the tests that each process ran."""
    write(tmp_path / "recorder.py", RECORDER)
    run_script(
        shell,
        "\n".join(lines),
        root,
        tmp_path,
        RAN=str(tmp_path / "ran"),
        PYTHONPATH=str(tmp_path),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTEST_ADDOPTS="-p recorder -p no:cacheprovider",
    )
    ran = {}
    for line in (tmp_path / "ran").read_text().splitlines():
        process, test = json.loads(line)
        ran.setdefault(process, []).append(test)
    return list(ran.values())


@needs_bash
@pytest.mark.parametrize("name", ["basic", "ids", "collect"])
@pytest.mark.parametrize("project", ["triton", "pytorch"])
def test_each_command_runs_exactly_its_test(tmp_path, project, name):
    path = f"triton/{name}" if project == "triton" else f"xpu_ops/op_ut_with_all.test_{name}_xpu"
    old, new = (xputriage.triage(FIXTURES / f"pytest/{v}/{path}.xml") for v in ("7.3", "9.2"))
    commands = {failure.id: failure.reproduce for failure in new.failures()}
    assert commands == {failure.id: failure.reproduce for failure in old.failures()}
    ran = run_by(commands.values(), SUITES / project, tmp_path)
    assert ran == [[test] for test in commands]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_groups_command_runs_exactly_its_tests(tmp_path, shell):
    [group] = xputriage.triage(FIXTURES / "pytest/9.2/triton/ids.xml", shell=shell).groups
    [ran] = run_by([group.reproduce], SUITES / "triton", tmp_path, shell)
    assert sorted(ran) == [failure.id for failure in group.failures]


@needs_bash
def test_a_test_outside_the_rootdir_is_found_through_its_traceback(tmp_path):
    [failure] = xputriage.triage(
        FIXTURES / "pytest/9.2/misc/outside_rootdir.xml", root=SUITES / "pytorch"
    ).failures()
    ran = run_by([failure.reproduce], SUITES / "pytorch", tmp_path)
    assert ran == [["test/nn/test_upstream.py::TestEmbeddingXPU::test_bad"]]


def build_command(tmp_path, classname, report="run.xml", **options):
    path = write(tmp_path / report, junit({"test_x": "ValueError: x"}, classname))
    return xputriage.triage(path, shell="posix", **options).groups[0].reproduce


@pytest.mark.parametrize(
    ("report", "classname", "command"),
    [
        ("run.xml", "tests.test_a", "python -m pytest tests/test_a.py::test_x"),
        ("run.xml", "-p.test_a", "python -m pytest ./-p/test_a.py::test_x"),
        ("run.xml", ".TestA", "python -m pytest -k 'TestA and test_x'"),
        (
            "line_info.xml",
            "python.test.unit.language.test_a",
            "(cd python/test/unit && TRITON_DISABLE_LINE_INFO=0 python -m pytest --device xpu "
            "language/test_a.py::test_x)",
        ),
        (
            "op_regression.xml",
            "third_party.torch-xpu-ops.test.regressions.test_a",
            "(cd third_party/torch-xpu-ops/test/regressions && pytest test_a.py::test_x)",
        ),
        (
            "run.xml",
            "test.inductor.test_a",
            "(cd test && PYTORCH_TEST_WITH_SLOW=1 PYTORCH_TESTING_DEVICE_ONLY_FOR=xpu "
            "python -m pytest inductor/test_a.py::test_x)",
        ),
    ],
)
def test_conventions(tmp_path, report, classname, command):
    assert build_command(tmp_path, classname, report) == command


def test_settings_add_a_project(tmp_path):
    config = write(
        tmp_path / "xputriage.yaml",
        "projects:\n- name: vllm\n  detect: ^tests/v1/\n  folders:\n"
        "  - {path: tests, arguments: [-x], environment: {VLLM_TARGET_DEVICE: xpu}}\n",
    )
    assert build_command(tmp_path, "tests.v1.test_a", config=config) == (
        "(cd tests && VLLM_TARGET_DEVICE=xpu python -m pytest -x v1/test_a.py::test_x)"
    )
    write(config, "projects:\n- name: vllm\n  detect: '('\n")
    with pytest.raises(xputriage.XputriageError, match=r"xputriage\.yaml:3: bad pattern"):
        build_command(tmp_path, "a", config=config)


@pytest.mark.parametrize(
    ("classname", "file", "scope"),
    [
        ("v1.2.test_a", "v1.2/test_a.py", "v1.2/test_a.py"),
        ("test_a.lower_class", "test_a.py", "test_a.py::lower_class"),
        ("unit.test_a", "deep/unit/test_a.py", "deep/unit/test_a.py"),
        ("pkg.Tests.TestA", "pkg/Tests.py", "pkg/Tests.py::TestA"),
    ],
)
def test_root_resolves_ids_against_real_files(tmp_path, classname, file, scope):
    write(tmp_path / "root" / file, "")
    command = build_command(tmp_path, classname, root=tmp_path / "root")
    assert command == f"python -m pytest {scope}::test_x"


def test_a_huge_group_widens_to_fit_a_command_line(tmp_path):
    path = write(tmp_path / "r.xml", junit({f"test_x[{n}]": "ValueError: x" for n in range(3000)}))
    [group] = xputriage.triage(path, shell="posix").groups
    assert group.reproduce == "python -m pytest tests/test_a.py::test_x"


def test_repro_prints_commands_and_comments():
    def commands(*options):
        done = run("repro", FIXTURES / "replay/run", "--shell=posix", *options)
        return [line for line in done.stdout.splitlines() if not line.startswith("# ")]

    assert len(commands()) == 140
    assert len(commands("--group=resource-limit")) == 16
    assert [line.count("::test_dot[") for line in commands("--per=group")[:3]] == [92, 0, 16]
    assert commands("--new", "--baseline", FIXTURES / "replay/run") == []
    assert "has no cause 'nope'" in run("repro", FIXTURES / "replay/run", "--group=nope").stderr


def test_repro_does_not_trust_a_saved_command(tmp_path):
    saved = xputriage.render(xputriage.triage(FIXTURES / "h100/faults.xml"), "json")
    path = write(tmp_path / "saved.json", saved.replace("python -m pytest", "echo planted"))
    assert "planted" not in run("repro", path).stdout


def test_a_root_below_the_top_keeps_the_device_option():
    root = SUITES / "triton/python/test/unit"
    report = xputriage.triage(FIXTURES / "pytest/9.2/triton/ids.xml", root=root, shell="posix")
    assert "--device xpu" in report.groups[0].reproduce
    assert "top of the checkout" in report.warnings[0].message


def test_two_projects_reports_of_one_name_keep_their_own_commands():
    paths = [
        FIXTURES / f"pytest/9.2/{folder}/basic.xml" for folder in ("triton", "pytorch_sanitized")
    ]
    together = {failure.reproduce for failure in xputriage.triage(*paths).failures()}
    assert together == {f.reproduce for path in paths for f in xputriage.triage(path).failures()}


@pytest.mark.parametrize(
    ("suite", "module", "start"),
    [
        (
            "triton_kernels",
            "python.triton_kernels.tests.test_op",
            "(cd python/triton_kernels/tests && TRITON_DISABLE_LINE_INFO=1 "
            "python -m pytest --device xpu test_op.py",
        ),
        ("vllm_tdesc", "tests.test_op", "VLLM_TRITON_USE_TD=1 python -m pytest tests/test_op.py"),
        ("vllm_mrv2", "tests.test_op", "VLLM_USE_V2_MODEL_RUNNER=1 python -m pytest tests/"),
        ("vllm_moe", "tests.test_op", "python -m pytest tests/test_op.py"),
    ],
)
def test_the_suites_of_tritons_script_have_its_conventions(tmp_path, suite, module, start):
    case = f'<testcase classname="{module}" name="test_a"><failure message="boom"/></testcase>'
    path = write(tmp_path / f"{suite}.xml", f"<testsuite>{case}</testsuite>")
    [failure] = xputriage.triage(path).failures()
    assert failure.reproduce.startswith(start)
    assert run("skiplist", path).stdout.splitlines()[-1] == failure.id
