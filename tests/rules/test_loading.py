"""Rule files: their mistakes, and how they override the built-in rules."""

import re

import pytest

from tests.support import write
from xputriage.errors import XputriageError
from xputriage.rules import load_rules

pytestmark = pytest.mark.slow

START = "- id: mine\n  category: runtime\n  title: Boom\n"
WHOLE = START + "  match: boom\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (WHOLE + "  mach: x", 5, "Did you mean 'match'"),
        (START + "  match: '(a'", 4, "bad pattern"),
        (START + "  match: '(?=a)'", 4, "look-around"),
        (START + "  match: 5", 4, "quotes"),
        (START, 1, "looks for nothing"),
        (WHOLE + WHOLE, 5, "duplicate id 'mine'"),
        (WHOLE + "  match: again", 5, "given twice"),
        (WHOLE.replace("runtime", "runtim"), 2, "Did you mean 'runtime'"),
        (WHOLE.replace("mine", "unknown-1"), 1, "cannot be an id"),
        (WHOLE.replace("Boom", "Boom {size}"), 3, "no fact of this rule"),
        (WHOLE + "  priority: high", 5, "whole number"),
        (WHOLE + "  group_by: size", 5, "no fact of this rule"),
        (WHOLE + "  probe: devices", 5, "Did you mean 'device'"),
        (WHOLE + "  wrapper: [crashes]", 5, "Did you mean 'crash'"),
        (WHOLE + "  status: ZE_RESULT_ERROR_DEVICE_LOS", 5, "ZE_RESULT_ERROR_DEVICE_LOST"),
        (WHOLE + "  status: ZE_RESULT_ERROR_DEVICE_LOS?", 5, "no status code is named"),
        (WHOLE + "  when: {gpu: x}", 5, "unknown key 'gpu'"),
        (WHOLE + "  when: x", 5, "name: value"),
        (WHOLE + "  examples:\n    - Error: boom", 6, "in quotes"),
        (WHOLE + "\tnext: x", 5, "not valid YAML"),
        ("- just words", 1, "not a list of rules"),
        ("- id: device-los\n  enabled: false", 1, "Did you mean 'device-lost'"),
    ],
)
def test_a_mistake_names_its_file_and_line(rule_file, text, line, words):
    path = rule_file(text)
    with pytest.raises(XputriageError) as error:
        load_rules([path])
    assert str(error.value).startswith(f"{path}:{line}: ")
    assert words in str(error.value)


def test_a_missing_file_and_an_empty_folder_are_errors(tmp_path):
    for path in (tmp_path / "none.yaml", tmp_path):
        with pytest.raises(XputriageError, match=re.escape(str(path))):
            load_rules([path])


def test_a_folder_and_a_file_in_it_load_once(tmp_path, pack):
    file = write(tmp_path / "team" / "a.yml", WHOLE)
    write(tmp_path / "empty.yaml", "# nothing yet\n")
    assert len(load_rules([tmp_path, file])) == len(pack) + 1


def test_a_rule_replaces_or_switches_off_a_built_in_one(rule_file):
    text = WHOLE.replace("mine", "device-lost") + "- {id: timeout-generic, enabled: false}"
    rules = load_rules([rule_file(text)])
    assert rules.diagnose("boom").rule.id == "device-lost"
    assert rules.diagnose("UR_RESULT_ERROR_DEVICE_LOST").rule.id == "status-error"
    assert rules.diagnose("TimeoutError: no answer") is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_loads(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    path.write_bytes(WHOLE.replace("boom", "échec").replace("\n", "\r\n").encode(encoding))
    assert load_rules([path]).diagnose("un échec").rule.id == "mine"


def test_the_indexed_pack_diagnoses_as_the_checked_one_does(pack):
    indexed = load_rules(trust_pack=True)

    def summarise(match):
        return match and (match.rule.location, match.group_id, match.evidence, match.facts)

    assert [rule.id for rule in indexed] == [rule.id for rule in pack]
    for rule in pack:
        for example in (*rule.examples, *rule.counterexamples):
            texts = (example.message, example.output, example.test, example.suite, example.device)
            assert summarise(indexed.diagnose(*texts)) == summarise(pack.diagnose(*texts))


def test_the_indexed_pack_finds_errors_however_much_output_there_is():
    rules = load_rules(trust_pack=True)
    for number in range(12):
        printed = f"step {number}\n" * 3000 + "Fatal Python error: Segmentation fault"
        assert rules.diagnose("", printed).category == "crash"


def test_the_indexed_pack_gives_way_to_the_users_rules(rule_file):
    path = rule_file("""
        - {id: accuracy-mismatch, enabled: false}
        - {id: accuracy-gross, category: other, title: Mine, match: my own words}
    """)
    rules = load_rules([path], trust_pack=True)
    assert rules.get("accuracy-mismatch") is None
    assert rules.diagnose("my own words").rule.title == "Mine"
    match = rules.diagnose("AssertionError: Tensor-likes are not close!")
    assert match is None or match.rule.id not in ("accuracy-mismatch", "accuracy-gross")
