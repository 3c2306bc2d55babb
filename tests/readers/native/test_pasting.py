"""Our commands, pasted back into a shell, and the commands that cannot serve these runners."""

import shutil

import pytest

import xputriage
from tests.readers.native.reading import CTEST, GTEST, LIT, causes, of_log, outcomes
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
    for group in of_log(project.run(line)[0], shell="posix").groups:
        status, printed = project.shell(group.reproduce, checkout if line == LIT else "build")
        again, wanted = of_log(printed), {f.id: group.id for f in group.failures}
        # CTest runs a test's fixture too.
        wanted |= {"silent": causes(again)["silent"]} if "needs_card" in wanted else {}
        assert status != 0
        assert causes(again) == wanted, group.reproduce
        assert again.totals.total == len(wanted)


def test_many_tests_take_several_commands_that_ctest_accepts(project, tmp_path):
    names = [f"Layout.Case{n}/dims(16,{n})" for n in range(600)]
    write(tmp_path / "CTestTestfile.cmake", "".join(f'add_test("{n}" false)\n' for n in names))
    calls = list(
        RUNNERS["ctest"].build_invocations([NodeId("", n) for n in names[1:]], Suite("ctest"))
    )
    listed = "".join(
        project.shell(f"{shells.format_command(c, 'posix')} -N", tmp_path)[1] for c in calls
    )
    assert len(calls) > 1
    assert listed.count("Layout.Case") == 599


def test_a_command_in_the_wrong_folder_fails(project, tmp_path):
    for line in (GTEST, CTEST, LIT):
        command = next(of_log(project.run(line)[0], shell="posix").failures()).reproduce
        assert project.shell(command, tmp_path)[0] != 0


def test_settings_name_the_folder_and_the_program(project, tmp_path):
    settings = "projects:\n- name: own\n  reports: '^units$'\n  runners:\n"
    settings += "    gtest: {folder: 'bui*', program: './{suite}'}\n"
    config = write(tmp_path / "xputriage.yaml", settings)
    group = of_log(project.run(GTEST)[0], config=config, shell="posix").groups[0]
    assert set(outcomes(of_log(project.shell(group.reproduce, ".")[1]))) == {
        "Sizes/Tile.Fits/1",
        "Sizes/Tile.Fits/2",
    }


def test_powershell_calls_a_quoted_program(project):
    group = of_log(project.run(GTEST)[0], shell="powershell").groups[0]
    assert group.reproduce == "& './units' '--gtest_filter=Sizes/Tile.Fits/1:Sizes/Tile.Fits/2'"


@pytest.mark.parametrize("line", [GTEST, CTEST, LIT], ids=["gtest", "ctest", "lit"])
def test_no_advice_or_list_is_pytests(project, tmp_path, line):
    log = write(tmp_path / "units.log", project.run(line)[0])
    for group in xputriage.triage(log).groups:
        assert "pytest" not in " ".join((group.why, *group.next, group.reproduce))
    done = cli("skiplist", log, "--style", "triton")
    assert (done.stdout, "pytest does not run it" in done.stderr) == ("", True)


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
def test_experiments_refuse(project, tmp_path, command):
    log = write(tmp_path / "units.log", project.run("./units --gtest_filter=Dpas.Width")[0])
    done = cli(*command, log, "--root", tmp_path)
    assert "is no pytest test" in " ".join((done.stdout + done.stderr).split())
