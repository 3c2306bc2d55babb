"""How rules compete, and what their searches capture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xputriage.util.patterns import Pattern, PatternSet, get_pattern, mask_digits


def format_rule(name, source, extra="", category="runtime"):
    return f"- {{id: {name}, category: {category}, title: T, match: '{source}', {extra}}}\n"


def find_winner(rules, *args, **kwargs):
    match = rules.diagnose(*args, **kwargs)
    return match and match.rule.id


@pytest.mark.parametrize("step", [1, -1])
def test_priority_then_position_decides_and_file_order_does_not(load_alone, step):
    entries = [
        format_rule("a", "apple"),
        format_rule("b", "berry"),
        format_rule("c", "cherry", "priority: 51"),
    ]
    rules = load_alone("".join(entries[::step]))
    assert find_winner(rules, "apple berry cherry") == "c"
    assert find_winner(rules, "berry\napple") == "b"
    assert find_winner(rules, "apple\nberry") == "a"


def test_requires_and_unless(load_alone):
    rules = load_alone(format_rule("a", "boom", "requires: [tile, gpu], unless: drill, in: both"))
    assert find_winner(rules, "boom tile") is None
    assert find_winner(rules, "boom tile gpu") == "a"
    assert find_winner(rules, "tile", "boom gpu") == "a"
    assert find_winner(rules, "ValueError: boom tile", "gpu") is None
    assert find_winner(rules, "boom tile gpu drill") is None


def test_conditions_see_the_test_but_patterns_do_not(load_alone):
    rules = load_alone(format_rule("a", "boom", "when: {test: dot, suite: ^core$, device: A7.0}"))
    context = {"test": "t.py::test_dot", "suite": "core", "device": "Arc A770"}
    assert find_winner(rules, "boom", **context) == "a"
    for key in context:
        assert find_winner(rules, "boom", **{**context, key: "other"}) is None
    assert find_winner(rules, "fine", **{**context, "test": "test_dot_boom"}) is None


def test_a_wrapper_yields_only_to_its_categories(load_alone):
    rules = load_alone(
        format_rule("outer", "failed", "priority: 10, wrapper: [crash]")
        + format_rule("fault", "fault", "in: printed", "crash")
        + format_rule("noise", "noise", "in: printed, priority: 90")
    )
    assert find_winner(rules, "failed", "noise fault") == "fault"
    assert find_winner(rules, "failed", "noise") == "outer"
    assert find_winner(rules, "no exception here", "noise fault") == "noise"
    assert find_winner(rules, "fault") is None


def test_facts_keep_their_types(load_alone):
    source = r"(?P<n>\S+) (?P<x>\S+) (?P<version>\S+) (?P<code>\S+) (?P<big>\S+)"
    match = load_alone(format_rule("a", source)).diagnose("-12 1e-05 2.10 007 1e+999")
    assert match.facts == {"n": -12, "x": 1e-05, "version": "2.10", "code": "007", "big": "1e+999"}


def test_alternatives_may_share_a_capture_name(load_alone):
    rules = load_alone(format_rule("a", r"(x|[(])\((?P<n>\d)|(?:y)(?P<n>\d)(?P<m>z)"))
    assert rules.diagnose("x(1").facts == {"n": 1}
    assert rules.diagnose("y2z").facts == {"n": 2, "m": "z"}


def test_rewrapped_and_coloured_text_matches(load_alone):
    rules = load_alone(format_rule("a", "tile is offline$"))
    match = rules.diagnose("first\r\nError: \x1b[31mtile\x1b[0m   is\r\n offline\r\nlast")
    assert match.evidence == "Error: tile is offline"


def test_evidence_from_a_huge_line_holds_the_match(load_alone):
    evidence = (
        load_alone(format_rule("a", "boom"))
        .diagnose(f"{'x' * 99_999} boom {'y' * 99_999}")
        .evidence
    )
    assert " boom " in evidence
    assert len(evidence) < 500


def test_a_pattern_that_would_backtrack_for_ever_returns(load_alone):
    assert find_winner(load_alone(format_rule("a", "(a+)+b")), "a" * 100_000) is None


def test_a_set_too_large_for_its_memory_still_finds_every_pattern():
    patterns = [get_pattern(rf"word{number}\w{{0,30}}end") for number in range(200)]
    assert PatternSet(patterns, memory=2000).search(b"word7_end word150end") == [1, 7, 15, 150]


ESCAPES = ["\\" + letter for letter in (*"dwb\\[]QE", "x31")]
PATTERNS = st.lists(
    st.sampled_from([*"a 1?*+()|^.[]", *ESCAPES, "{2}", "[^", "[:digit:]", "!-~"])
).map("".join)


@given(PATTERNS, st.text("a 0129[]", max_size=8))
def test_a_pattern_that_ignores_digits_matches_a_text_as_it_does_its_shape(source, text):
    pattern, data = Pattern(source), text.encode()
    if pattern.ignores_digits and not pattern.error:
        assert pattern.search(data) == pattern.search(mask_digits(data))


def test_messages_of_one_shape_keep_their_own_figures_and_rules(load_alone):
    rules = load_alone(
        format_rule("a", r"code (?P<n>\d+)") + format_rule("b", "code 13", "priority: 90")
    )
    matches = [rules.diagnose(f"code {number}") for number in (12, 13, 14)]
    assert [(match.rule.id, match.facts) for match in matches] == [
        ("a", {"n": 12}),
        ("b", {}),
        ("a", {"n": 14}),
    ]


PIECES = st.sampled_from(
    [
        *("Tensor-likes are not close", "Greatest absolute difference: ", "(up to ", "0", "1e999"),
        *("nan", "-", "exit code ", "9" * 30, "[ZE]: 0x", "78000011", "\n", "\ud800", "\x00", "é"),
        *('" does not match "', "AssertionError: ", "Warning: ", "signal ", "Native API returns: "),
    ]
)


@given(st.lists(PIECES).map("".join), st.lists(PIECES).map("".join))
def test_any_text_is_diagnosed_and_worded(pack, raised, printed):
    match = pack.diagnose(raised, printed)
    assert match is None or (match.description.title and match.evidence.isprintable())
