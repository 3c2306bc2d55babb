"""Finding, explaining, checking and drafting rules, mostly through the command line."""

import json
import re

import pytest
import yaml

from tests.rules.test_loading import START, WHOLE
from tests.support import REPO, junit, run_pytest, triage_json, write, xputriage
from xputriage import triage
from xputriage.rules import load_rules
from xputriage.rules.authoring import check_rules, draft_from_report, draft_from_text, explain_error

pytestmark = pytest.mark.slow


def explain_as_json(*args, **kwargs):
    done = xputriage("explain", *args, "--format", "json", **kwargs)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("text", ["0x78000011", "2013265937", "78000011", "invalid_kernel_name"])
def test_explain_takes_a_bare_code(pack, text):
    causes, codes = explain_error(pack, text)
    assert [cause.rule.id for cause in causes] == ["kernel-missing-after-build"]
    assert "ZE_RESULT_ERROR_INVALID_KERNEL_NAME" in [code.name for code in codes]


def test_explain_prints_the_name_the_cause_and_the_steps():
    output = xputriage("explain", "RuntimeError: Triton Error [ZE]: 0x78000011").stdout
    for words in ("ZE_RESULT_ERROR_INVALID_KERNEL_NAME", "kernel-build", "Next", "--probe dot"):
        assert words in output


def test_an_ambiguous_number_gets_each_meaning_and_no_rule():
    document = explain_as_json("-11")
    assert document["rule"] is None
    assert {"SIGSEGV", "CL_BUILD_PROGRAM_FAILURE"} <= {code["name"] for code in document["codes"]}
    assert explain_as_json("CL", "-11")["rule"] == "module-build-failure"


def test_an_unknown_error_is_called_unknown():
    assert "No rule knows" in xputriage("explain", "KeyError: 'x'").stdout
    assert explain_as_json("KeyError: 'x'")["category"] == "other"


def test_pasted_text_cannot_drive_the_terminal():
    output = xputriage("explain", "-", stdin="DEVICE_LOST \x1b]0;x\x07\x1bc\u202e").stdout
    assert "device-lost" in output
    assert not set(output) & set("\x1b\x07\u202e")


@pytest.mark.parametrize("style", ["long", "short", "native", "no"])
def test_explain_reads_pytest_output_but_not_its_source_or_names(tmp_path, style):
    source = """
import pytest
@pytest.mark.parametrize("code", ["UR_RESULT_ERROR_DEVICE_LOST"])
def test_a(code):
    raise RuntimeError("ZE_RESULT_ERROR_DEVICE_LOST" and "PassManager" + "::run failed")
"""
    write(tmp_path / "test_a.py", source)
    log = run_pytest(tmp_path, f"--tb={style}", "-v", env={"COLUMNS": "200"}).stdout
    assert explain_as_json("-", stdin=log)["rule"] == "triton-pass-failed"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["explain", " "], "Nothing to explain"),
        (["explain", "--formt", "json", "x"], "--formt"),
        (["rules", "show", "device-los"], "Did you mean 'device-lost'"),
        (["rules", "list", "zzzzzz"], "No rule fits"),
        (["rules", "draft"], "Give a run"),
        (["rules", "draft", "--text", "AssertionError:"], "no words to match"),
        (["rules", "check", "none.yaml"], "none.yaml"),
    ],
)
def test_wrong_usage_says_what_to_do(args, words):
    done = xputriage(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_list_filters_and_show_takes_a_group_id(pack):
    args = ("rules", "list", "shared", "memory", "--category", "resource-limit", "--format", "json")
    listed = {rule["id"]: rule["category"] for rule in json.loads(xputriage(*args).stdout)["rules"]}
    assert "triton-shared-memory" in listed
    assert set(listed.values()) == {"resource-limit"}
    group = pack.diagnose("out of resource: shared memory, Required: 9, Hardware limit: 8").group_id
    assert "triton.yaml:" in xputriage("rules", "show", group).stdout


@pytest.mark.parametrize(
    "message",
    [
        "FarmError: tile 3 of /dev/dri/card0 is off (code 0x1f) [x*2]",
        "RuntimeError: it's a 'quoted' \\ {brace} # échec 😀",
        "ValueError:\n  the reason is on the next line",
        "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST on our farm",
    ],
)
def test_a_draft_wins_the_message_that_it_came_from(pack, load_alone, message):
    draft = draft_from_text(pack, message)
    assert load_alone(draft).diagnose(message.replace("3", "12"))
    rival = pack.diagnose(message)
    assert rival is None or yaml.safe_load(draft)[0]["priority"] > rival.rule.priority


def test_from_an_unknown_group_to_a_working_rule(tmp_path):
    cases = {f"test_{n}": f"FarmError: tile {n} is offline" for n in range(3)}
    report = write(tmp_path / "run.xml", junit({**cases, "test_k": "KeyError: 'k'"}))
    rules = write(tmp_path / "mine.yaml", xputriage("rules", "draft", report).stdout)
    done = xputriage("rules", "check", rules)
    assert (done.returncode, "still a draft" in done.stdout) == (2, True)
    write(rules, rules.read_text("utf-8").replace("FILL IN", "Offline"))
    assert xputriage("rules", "check", rules).returncode == 0
    groups = triage_json(report, "--rules", rules)["groups"]
    sizes = {group["rule"]: len(group["failures"]) for group in groups}
    assert sizes == {"tile-offline": 3, None: 1}


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("", "has no example"),
        ("  examples: bang", "does not match its example"),
        ("  examples: boom DEVICE_LOST", "goes to device-lost"),
        ("  examples: boom\n  counterexamples: boom DEVICE_LOST", "matches its counterexample"),
        ("  examples: {message: boom, facts: {n: 1}}", "gives n = None, not 1"),
        ("  examples: boom\n  extract: '(?P<n>x)'\n  why: 'Of {n}'", "has no 'n'"),
        ("  examples: boom\n  why: FILL IN", "still a draft"),
    ],
)
def test_check_finds_a_rule_that_does_not_hold(rule_file, more, words):
    path = rule_file(WHOLE + more)
    (problem,) = check_rules(load_rules([path]))
    assert problem.startswith(f"{path}:1: mine: ")
    assert words in problem


def test_check_finds_a_rule_that_steals_a_built_in_example(rule_file):
    text = START + "  match: Triton Error\n  priority: 99\n  examples: Triton Error"
    problems = check_rules(load_rules([rule_file(text)]))
    assert any(
        "kernel-missing-after-build" in problem and "goes to mine" in problem
        for problem in problems
    )


def test_the_rules_in_the_guide_hold(rule_file):
    guide = (REPO / "docs/guides/write-a-rule.md").read_text("utf-8")
    added, switched_off = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    rules = load_rules([rule_file(added + switched_off)])
    assert rules.get("farm-tile-offline")
    assert check_rules(rules) == []


@pytest.mark.parametrize("options", [[], ["--group", "texts-differ"], ["--group", "other"]])
def test_a_draft_takes_a_cause_that_has_only_general_advice(tmp_path, options):
    message = "AssertionError: assert 'one green bottle' == 'two green bottles'"
    report = write(tmp_path / "run.xml", junit({"test_a": message}))
    (rule,) = yaml.safe_load(xputriage("rules", "draft", report, *options).stdout)
    assert rule["examples"][0]["message"] == message


@pytest.mark.parametrize(
    "message",
    [
        "AssertionError: assert '1000.0 kB' == '1.0 MB'",
        "AssertionError: 'one' != 'two'",
        'AssertionError: "bad size" does not match "bad shape"',
        "Failed: DID NOT RAISE <class 'ValueError'>",
    ],
)
def test_a_draft_matches_no_text_that_the_test_expected(tmp_path, pack, load_alone, message):
    report = write(tmp_path / "run.xml", junit({"test_a": message}))
    triaged = triage(report)
    draft = draft_from_report(pack, triaged, triaged.groups[0].id)
    assert load_alone(draft).diagnose(message, test="test_a")
