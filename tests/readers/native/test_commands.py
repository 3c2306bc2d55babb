"""Our commands, pasted back into a shell, and the commands that cannot serve these runners."""

import shutil

import pytest

import xputriage
from tests.readers.native.reading import CTEST, GTEST, LIT, get_causes, get_outcomes, triage_log
from tests.support import write
from tests.support import xputriage as cli
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.reproduce import RUNNERS, shells

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def checkout(project, tmp_path_factory):
    """The build folder, where Triton has it."""
    root = tmp_path_factory.mktemp("triton")
    shutil.copytree(project.root / "test", root / "build/cmake.linux-x86_64/test")
    return root


@pytest.mark.parametrize("line", [GTEST, CTEST, LIT], ids=["gtest", "ctest", "lit"])
def test_each_causes_command_fails_its_tests_again(project, checkout, line):
    for group in triage_log(project.run(line)[0], shell="posix").groups:
        status, printed = project.run_shell(group.reproduce, checkout if line == LIT else "build")
        again, wanted = triage_log(printed), {f.id: group.id for f in group.failures}
        # CTest runs a test's fixture too.
        if "needs_card" in wanted:
            wanted["silent"] = get_causes(again)["silent"]
        assert status != 0
        assert get_causes(again) == wanted, group.reproduce
        assert again.totals.total == len(wanted)


def test_many_tests_take_several_commands_that_ctest_accepts(project, tmp_path):
    names = [f"Layout.Case{n}/dims(16,{n})" for n in range(600)]
    write(tmp_path / "CTestTestfile.cmake", "".join(f'add_test("{n}" false)\n' for n in names))
    tests = [NodeId("", name) for name in names[1:]]
    calls = RUNNERS["ctest"].build_invocations(tests, Suite("ctest"))
    commands = [shells.format_command(call, "posix") for call in calls]
    listed = "".join(project.run_shell(f"{command} -N", tmp_path)[1] for command in commands)
    assert len(commands) > 1
    assert listed.count("Layout.Case") == 599


def test_a_command_in_the_wrong_folder_fails(project, tmp_path):
    for line in (GTEST, CTEST, LIT):
        command = next(triage_log(project.run(line)[0], shell="posix").failures()).reproduce
        assert project.run_shell(command, tmp_path)[0] != 0


def test_settings_name_the_folder_and_the_program(project, tmp_path):
    settings = "projects:\n- name: own\n  reports: '^units$'\n  runners:\n"
    settings += "    gtest: {folder: 'bui*', program: './{suite}'}\n"
    config = write(tmp_path / "xputriage.yaml", settings)
    group = triage_log(project.run(GTEST)[0], config=config, shell="posix").groups[0]
    assert set(get_outcomes(triage_log(project.run_shell(group.reproduce, ".")[1]))) == {
        "Sizes/Tile.Fits/1",
        "Sizes/Tile.Fits/2",
    }


def test_powershell_calls_a_quoted_program(project):
    group = triage_log(project.run(GTEST)[0], shell="powershell").groups[0]
    assert group.reproduce == "& './units' '--gtest_filter=Sizes/Tile.Fits/1:Sizes/Tile.Fits/2'"


@pytest.mark.parametrize("line", [GTEST, CTEST, LIT], ids=["gtest", "ctest", "lit"])
def test_no_advice_or_list_is_pytests(project, tmp_path, line):
    log = write(tmp_path / "units.log", project.run(line)[0])
    for group in xputriage.triage(log).groups:
        assert "pytest" not in " ".join((group.why, *group.next, group.reproduce))
    process = cli("skiplist", log, "--style", "triton")
    assert (process.stdout, "pytest does not run it" in process.stderr) == ("", True)


@pytest.mark.parametrize("line", [GTEST, LIT], ids=["gtest", "lit"])
def test_their_ids_can_be_listed(project, tmp_path, line):
    log = write(tmp_path / "units.log", project.run(line)[0])
    ids = [f.id for f in xputriage.triage(log).failures()]
    lists = {
        "cases.txt": cli("skiplist", log, "--style", "cases").stdout,
        "plain.txt": "\n".join(ids).replace("v1_2", "v1.2"),
        "known.yaml": f"- tests: {ids!r}",
    }
    for name, text in lists.items():
        assert xputriage.triage(log, known=write(tmp_path / name, text)).verdict == "pass", name


@pytest.mark.parametrize(
    "command", [("recheck", "--rerun", "1"), ("bisect", "order"), ("bisect", "step")]
)
def test_recheck_and_bisect_refuse_native_tests(project, tmp_path, command):
    log = write(tmp_path / "units.log", project.run("./units --gtest_filter=Dpas.Width")[0])
    process = cli(*command, log, "--root", tmp_path)
    assert "is no pytest test" in " ".join((process.stdout + process.stderr).split())
