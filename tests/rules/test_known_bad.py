"""A rule's known-bad versions: how they are read and compared, and what a report says of them."""

import json
import re

import pytest

from tests.support import junit, write
from xputriage.errors import XputriageError
from xputriage.options import Options
from xputriage.outputs import render
from xputriage.outputs.rules import format_explanation, format_explanation_json, format_rule
from xputriage.pipeline import run_triage
from xputriage.rules import load_rules
from xputriage.rules.authoring import explain_error
from xputriage.rules.context import AdviceStep
from xputriage.rules.known_bad import KnownBad, get_version, parse_range

ISSUE = "https://github.com/intel/compute-runtime/issues/948"
LOST = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
RESET = "xe 0000:0b:00.0: [drm] Tile0: GT0: Engine reset: engine_class=ccs"
RULE = """\
- id: mine
  category: other
  title: Mine
  match: boom
  known_bad:
    - %s
"""


def make_entry(name, *texts):
    ranges = tuple(parse_range(name, text) for text in texts)
    return KnownBad(name, ranges, "", ISSUE, AdviceStep("", {}, {}))


def triage_lost_device(folder, device, *versions):
    file = write(folder / "r.xml", junit({"test_a": LOST}, "tests.test_a"))
    return run_triage([file], Options(device=device, versions=versions))


@pytest.mark.parametrize(
    ("name", "bad", "version", "verdict"),
    [
        ("guc", "70.58.0", "70.58.0", "among"),
        ("guc", "70.58.0", "70.72.1", "not-among"),
        ("guc", "70.58.0", "", "unrecorded"),
        ("igc", ">=2.7, <2.10.10", "2.7.11-1077~24.04", "among"),
        ("igc", ">=2.7, <2.10.10", "2.10.9", "among"),
        ("igc", ">=2.7, <2.10.10", "2.10.10", "not-among"),
        ("igc", ">=2.7, <2.10.10", "1.0.17791", "not-among"),
        ("igc", ">=2.7, <2.10.10", "2.10", "incomparable"),
        ("pytorch", "2.13", "2.13.1+xpu", "among"),
        ("pytorch", "2.1", "2.13.0", "not-among"),
        ("pytorch", "2.13", "2.13.0.dev20260526+xpu", "incomparable"),
        ("pytorch", "2.13", "2.14.0a0+git20d074c", "not-among"),
        ("pytorch", "2.13", "20d074c", "incomparable"),
        ("pytorch", "2.13", "2074123", "incomparable"),
        ("compiler", "<2026.0", "20250302", "incomparable"),
        ("driver", ">=26.14.37833", "26.18.38308.1", "among"),
        ("driver", ">=26.14.37833", "26.09.37435.1", "not-among"),
        ("driver", "<1222", "803.58", "among"),
    ],
)
def test_a_version_is_judged(name, bad, version, verdict):
    assert make_entry(name, bad).judge(version) == verdict


def test_drivers_are_compared_only_within_a_scheme():
    versions = ["1222", "38646.6", "1.14.36711", "25.40.35563.7", "32.0.101.6881", "550.54.15"]
    for bad in versions:
        verdicts = {version: make_entry("driver", bad).judge(version) for version in versions}
        assert verdicts == dict.fromkeys(versions, "incomparable") | {bad: "among"}


def test_an_entry_can_list_several_schemes():
    entry = make_entry("driver", ">=26.14.37833", ">=1.14.37833")
    verdicts = [entry.judge(version) for version in ("1.15.38308+1", "1.14.37435", "1222")]
    assert verdicts == ["among", "not-among", "incomparable"]


def test_one_suite_is_enough_to_be_among_them_and_all_are_needed_not_to_be():
    entry = make_entry("guc", "70.58.0")
    assert entry.advise(["70.72.1", "70.58.0"])[0] == "among"
    assert entry.advise(["70.72.1", ""])[0] == "unrecorded"


def test_a_bad_version_leads_the_advice_and_the_links(tmp_path):
    report = triage_lost_device(tmp_path, "Arc B580", "guc=70.58.0")
    [group] = report.groups
    assert re.match(r"This run has GuC firmware 70\.58\.0.*fixed in 70\.65\.0", group.next[0])
    assert group.links[0] == ISSUE
    assert ISSUE in render(report, "terminal")


@pytest.mark.parametrize(
    ("versions", "words"), [(["guc=70.72.1"], "not among"), ([], "not recorded; `dmesg")]
)
def test_any_other_version_comes_last(tmp_path, versions, words):
    [group] = triage_lost_device(tmp_path, "Arc B580", *versions).groups
    assert words in group.next[-1]
    assert ISSUE in group.links[1:]


def test_a_bug_of_some_cards_is_not_cited_without_the_card_or_the_version(tmp_path):
    [group] = triage_lost_device(tmp_path, "xpu").groups
    assert not any("GuC" in step for step in group.next)


@pytest.mark.parametrize("device", ["Max 1550", "H100", "Arc B580 Windows"])
def test_an_entry_is_left_out_where_it_does_not_apply(tmp_path, device):
    [group] = triage_lost_device(tmp_path, device, "guc=70.58.0").groups
    assert "GuC" not in " ".join(group.next)
    assert ISSUE not in group.links


def test_explain_takes_the_version_from_the_error(pack):
    firmware = "xe 0000:0b:00.0: [drm] Using GuC firmware from xe/bmg_guc_70.bin version 70.58.0"
    explanation = explain_error(pack, f"{firmware}\n{RESET}")
    document = json.loads(format_explanation_json(explanation))
    assert document["next"][0].startswith("This run has GuC firmware 70.58.0")
    assert document["links"] == [ISSUE]
    assert ISSUE in format_explanation(explanation)


def test_rules_show_lists_them(pack):
    assert ISSUE in format_rule(pack.get("gpu-reset"))


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ("{name: a, versions: 2.10, issue: 'https://a'}", "put each in quotes"),
        ("{name: a, versions: 'new', issue: 'https://a'}", "no version or range"),
        ("{name: a, versions: '1.2, 1.3', issue: 'https://a'}", "no version or range"),
        ("{name: driver, versions: '>=1222, <26.09', issue: 'https://a'}", "in one way"),
        ("{name: a, issue: 'https://a'}", "'versions' is missing"),
        ("{name: a, versions: '2'}", "'issue' is missing"),
        ("{name: a, versions: '2', issue: '#12'}", "must be a URL"),
        ("{name: a, versions: '>=2', fixed: '3', issue: 'https://a'}", "among the bad versions"),
        ("{name: a, version: '2', issue: 'https://a'}", "unknown key 'version'"),
    ],
)
def test_a_bad_entry_names_its_line(tmp_path, entry, error):
    with pytest.raises(XputriageError, match=rf"mine\.yaml:6: .*{re.escape(error)}"):
        load_rules([write(tmp_path / "mine.yaml", RULE % entry)])


def test_a_recorded_version_stands_in_for_a_stated_one():
    recorded = {"libze_intel_gpu": "1.14.36711", "compute_runtime": "26.01.36711.4"}
    assert get_version("driver", recorded) == "26.01.36711.4"
    assert get_version("driver", {**recorded, "driver": "1222"}) == "1222"
    assert not get_version("igc", recorded)
