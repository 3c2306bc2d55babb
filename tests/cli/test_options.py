"""One table of options serves the command line, the settings file and the Python API."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import xputriage
from tests.support import write
from xputriage import api
from xputriage.cli import cli, triage
from xputriage.options import OPTION_SPECS, Options, load_options

# For each option: its words on the command line, its YAML, its keyword's value, and the result.
EXAMPLES = {
    "rules": ("--rules a --rules b", "[a, b]", ["a", Path("b")], (Path("a"), Path("b"))),
    "root": ("--root a", "a", "a", Path("a")),
    "device": ("--device B580", "B580", "B580", "B580"),
    "versions": ("--set-version driver=7", "{driver: 7}", {"driver": 7}, ("driver=7",)),
    "project": ("--project triton", "triton", "triton", "triton"),
    "shell": ("--shell powershell", "powershell", "powershell", "powershell"),
    "known": ("--known a", "a", Path("a"), (Path("a"),)),
    "known_issues": ("--known-issues a/b:c", "a/b:c", "a/b:c", ("a/b:c",)),
    "baseline": ("--baseline a", "a", "a", (Path("a"),)),
    "compare": ("--compare a", "a", "a", (Path("a"),)),
    "reference": ("--reference a", "a", "a", (Path("a"),)),
    "expect_tests": ("--expect-tests 0", "0", 0, ("0",)),
    "max_shrink": ("--max-shrink 0", "0", 0, 0.0),
    "step_outcome": ("--step-outcome 1", None, 1, ("1",)),
    "history": ("--history a.db", "a.db", "a.db", Path("a.db")),
    "history_project": ("--history-project a/b", "a/b", "a/b", "a/b"),
    "branch": ("--branch a", "a", "a", "a"),
    "base_branch": ("--base-branch a", "a", "a", "a"),
    "commit": ("--commit abc", "abc", "abc", "abc"),
    "gate": ("--gate", "true", None, True),
    "projects": (None, "[{name: a}]", None, ({"name": "a"},)),
}


@pytest.fixture(autouse=True)
def _work_in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "run_triage", lambda _paths, options: options)


def parse_command_line(words):
    given = triage.command.make_context("triage", ["run.xml", *words.split()]).params
    return load_options(**{name: given[name] for name in given if name in OPTION_SPECS})


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_way_to_give_an_option_has_the_same_result(name):
    words, setting, keyword, value = EXAMPLES[name]
    expected = Options(**{name: value})
    if words is not None:
        assert parse_command_line(words) == expected
    if keyword is not None:
        assert xputriage.triage("run.xml", **{name: keyword}) == expected
    if setting is not None:
        write(Path("xputriage.yaml"), f"{name}: {setting}\n")
        assert parse_command_line("") == expected


def test_options_that_are_left_out_have_their_defaults():
    assert parse_command_line("") == Options()
    assert xputriage.triage("run.xml", root=None, versions=None, known=()) == Options()


def test_options_override_settings():
    write(Path("xputriage.yaml"), "gate: true\nbaseline: old\ndevice: A\nmax_shrink: 9\n")
    options = parse_command_line("--no-gate --compare new --max-shrink 0")
    assert options == Options(compare=(Path("new"),), device="A", max_shrink=0)


def test_a_named_commit_becomes_a_version():
    options = parse_command_line("--set-version a=1 --commit pytorch=abc --commit def")
    assert options == Options(versions=("a=1", "pytorch_commit=abc"), commit="def")


def test_the_api_reads_only_the_settings_file_that_it_is_given():
    config = write(Path("xputriage.yaml"), "device: A\nbranch: b\n")
    assert xputriage.triage("run.xml") == Options()
    assert xputriage.triage("run.xml", config=config, branch="c") == Options(device="A", branch="c")


@pytest.mark.parametrize("name", ["gate", "projects", "basline"])
def test_the_api_rejects_other_keywords(name):
    with pytest.raises(TypeError, match=name):
        xputriage.triage("run.xml", **{name: None})


@pytest.mark.parametrize(
    "line",
    [
        "step_outcome: success",
        "root:",
        "known: [a, '']",
        "max_shrink: 101",
        "shell: zsh",
        "versions: {torch: 2.10}",
        "projects: a",
        "gate: 1",
    ],
)
def test_a_wrong_setting_is_an_error_with_its_line(line):
    write(Path("xputriage.yaml"), f"device: A\n{line}\n")
    result = CliRunner().invoke(cli, ["triage", "run.xml"])
    assert result.exit_code == 2
    assert "xputriage.yaml:2: " in result.stderr
