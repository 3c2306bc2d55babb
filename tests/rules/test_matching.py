"""How rules compete, and what they capture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xputriage.rules.rule import fill_template
from xputriage.util.patterns import Pattern, PatternSet, get_pattern, mask_digits


def rule(name, match, extra="", category="runtime"):
    return f"- {{id: {name}, category: {category}, title: T, match: '{match}', {extra}}}\n"


def winner(rules, *args, **kwargs):
    found = rules.diagnose(*args, **kwargs)
    return found and found.rule.id


@pytest.mark.parametrize("step", [1, -1])
def test_priority_then_position_decides_and_file_order_does_not(own_rules, step):
    entries = [rule("a", "apple"), rule("b", "berry"), rule("c", "cherry", "priority: 51")]
    rules = own_rules("".join(entries[::step]))
    assert winner(rules, "apple berry cherry") == "c"
    assert winner(rules, "berry\napple") == "b"
    assert winner(rules, "apple\nberry") == "a"


def test_requires_and_unless(own_rules):
    rules = own_rules(rule("a", "boom", "requires: [tile, card], unless: drill, in: both"))
    assert winner(rules, "boom tile") is None
    assert winner(rules, "boom tile card") == "a"
    assert winner(rules, "tile", "boom card") == "a"
    assert winner(rules, "ValueError: boom tile", "card") is None
    assert winner(rules, "boom tile card drill") is None


def test_conditions_see_the_test_but_patterns_do_not(own_rules):
    rules = own_rules(rule("a", "boom", "when: {test: dot, suite: ^core$, device: A7.0}"))
    context = {"test": "t.py::test_dot", "suite": "core", "device": "Arc A770"}
    assert winner(rules, "boom", **context) == "a"
    for key in context:
        assert winner(rules, "boom", **{**context, key: "other"}) is None
    assert winner(rules, "fine", **{**context, "test": "test_dot_boom"}) is None


def test_a_wrapper_yields_only_to_its_categories(own_rules):
    rules = own_rules(
        rule("outer", "failed", "priority: 10, wrapper: [crash]")
        + rule("fault", "fault", "in: printed", "crash")
        + rule("noise", "noise", "in: printed, priority: 90")
    )
    assert winner(rules, "failed", "noise fault") == "fault"
    assert winner(rules, "failed", "noise") == "outer"
    assert winner(rules, "no exception here", "noise fault") == "noise"
    assert winner(rules, "fault") is None


def test_facts_keep_their_types(own_rules):
    match = r"(?P<n>\S+) (?P<x>\S+) (?P<version>\S+) (?P<code>\S+) (?P<big>\S+)"
    found = own_rules(rule("a", match)).diagnose("-12 1e-05 2.10 007 1e+999")
    assert found.facts == {"n": -12, "x": 1e-05, "version": "2.10", "code": "007", "big": "1e+999"}


def test_alternatives_may_share_a_capture_name(own_rules):
    rules = own_rules(rule("a", r"(x|[(])\((?P<n>\d)|(?:y)(?P<n>\d)(?P<m>z)"))
    assert rules.diagnose("x(1").facts == {"n": 1}
    assert rules.diagnose("y2z").facts == {"n": 2, "m": "z"}


def test_rewrapped_and_coloured_text_matches(own_rules):
    rules = own_rules(rule("a", "tile is offline$"))
    found = rules.diagnose("first\r\nError: \x1b[31mtile\x1b[0m   is\r\n offline\r\nlast")
    assert found.evidence == "Error: tile is offline"


def test_evidence_from_a_huge_line_holds_the_match(own_rules):
    evidence = own_rules(rule("a", "boom")).diagnose(f"{'x' * 99_999} boom {'y' * 99_999}").evidence
    assert " boom " in evidence
    assert len(evidence) < 500


def test_a_pattern_that_would_backtrack_for_ever_returns(own_rules):
    assert winner(own_rules(rule("a", "(a+)+b")), "a" * 100_000) is None


def test_a_set_too_large_for_its_memory_still_finds_every_pattern():
    patterns = [get_pattern(rf"word{number}\w{{0,30}}end") for number in range(200)]
    assert PatternSet(patterns, memory=2000).search(b"word7_end word150end") == [1, 7, 15, 150]


ESCAPES = ["\\" + each for each in (*"dwb\\[]QE", "x31")]
PATTERNS = st.lists(
    st.sampled_from([*"a 1?*+()|^.[]", *ESCAPES, "{2}", "[^", "[:digit:]", "!-~"])
).map("".join)


@given(PATTERNS, st.text("a 0129[]", max_size=8))
def test_a_pattern_that_ignores_digits_matches_a_text_as_it_does_its_shape(source, text):
    each, data = Pattern(source), text.encode()
    if each.ignores_digits and not each.error:
        assert each.search(data) == each.search(mask_digits(data))


def test_messages_of_one_shape_keep_their_own_figures_and_rules(own_rules):
    rules = own_rules(rule("a", r"code (?P<n>\d+)") + rule("b", "code 13", "priority: 90"))
    found = [rules.diagnose(f"code {number}") for number in (12, 13, 14)]
    assert [(d.rule.id, d.facts) for d in found] == [("a", {"n": 12}), ("b", {}), ("a", {"n": 14})]


PIECES = st.sampled_from(
    [
        *("Tensor-likes are not close", "Greatest absolute difference: ", "(up to ", "0", "1e999"),
        *("nan", "-", "exit code ", "9" * 30, "[ZE]: 0x", "78000011", "\n", "\ud800", "\x00", "é"),
        *('" does not match "', "AssertionError: ", "Warning: ", "signal ", "Native API returns: "),
    ]
)


@given(st.lists(PIECES).map("".join), st.lists(PIECES).map("".join))
def test_any_text_is_diagnosed_and_worded(pack, raised, printed):
    found = pack.diagnose(raised, printed)
    assert found is None or (found.description.title and found.evidence.isprintable())


@pytest.mark.parametrize(
    ("template", "facts", "expected"),
    [
        ("{n:bytes}", {"n": [98304]}, "96 KiB"),
        ("{n:bytes}", {"n": [512]}, "512 bytes"),
        ("{n}", {"n": [16, 32]}, "16 or 32"),
        ("{n}", {"n": [64, 16, 128]}, "16 to 128"),
        ("{n:max}", {"n": [0.5, 3, 0.25]}, "3"),
        ("{n}", {"n": ["1.50 GiB", "20.00 MiB", "11.00 GiB"]}, "20.00 MiB to 11.00 GiB"),
        ("{n}", {"n": list("abcd")}, "a, b, c and others"),
        ("{n|some} left[[ in {k}]]", {}, "some left"),
        ("a[[ in {k}]]", {"k": ["{n}[[x]]"], "n": [1]}, "a in {n}[[x]]"),
        ("{{n}} ${HOME}", {"n": [1]}, "{n} ${HOME}"),
    ],
)
def test_placeholders(template, facts, expected):
    assert fill_template(template, facts) == expected
