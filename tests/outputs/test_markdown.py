"""The Markdown report, read back with a real GFM parser."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.github.runner import workflow_commands
from xputriage.model.causes import Condition, Failure, Group
from xputriage.model.history import CauseHistory, Flips, History, PastRun
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Recheck, Report, ResultRef, StaleEntry
from xputriage.model.results import Suite
from xputriage.outputs import markdown_text, render
from xputriage.outputs.markdown import Detail, iter_smaller_details, render_within_limit
from xputriage.util.text import fit_on_line

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OWN_HTML = re.compile(r"<details><summary>[\w ,-]+</summary>\n|</details>\n?")
# What GitHub acts on in text that is not code.
ACTIVE = re.compile(r"@\w|#\d|GH-\d|://|www\.|:\w+:|\$", re.IGNORECASE)
HOSTILE = (
    "@octocat and @intel/team",
    "```\n</details><img src=x onerror=alert(1)>\n```",
    "a | b \\| c \\\\| d",
    "::error::boom\n  ::add-mask::x\n\u200b::stop-commands::y ##[set-output name=a]b",
    "[click](https://example.com) ![x](https://example.com/x.png) www.example.com",
    "fixes #12, GH-3 and o/r#4 :tada: $x$ &commat;me &#64;you",
    "`@a`@b `` ` <!-- x",
    "# title\n---\n1. one\n> quote\n~~~\n===",
    "`" * 300,
    "\x1b[2J\r\u202e\ud800\x00",
    "javascript:alert(1)",
    "https://github.com@example.com/)<b>",
    "- [ ] task",
    "\\",
)
PIECES = [*"`|\\<>[]()@#*_~&:-+=!$.1a \n\r\t", "```", "##[", "www.", "</details>", "x:y", "gh-1"]
markup = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


def group(name, count=1, status="new", **fields):
    failures = tuple(
        Failure(f"t.py::test_{name}[{n}]", status=status, reproduce=f"pytest {name}-{n}")
        for n in range(count)
    )
    return Group(name, **{"title": f"Cause {name}", "failures": failures, **fields})


def build_report(*groups, **fields):
    failed = sum(len(each.failures) for each in groups)
    suite = Suite("unit", "Arc A770", unnamed={"passed": 10, "failed": failed})
    return Report(groups=groups, suites=(suite,), sources=("unit.xml",), **fields)


def fill_every_field(text):
    """Build a report with `text` in every field that can hold text."""
    failure = Failure(
        *[text] * 4,
        **dict.fromkeys(("traceback", "output", "follows", "reproduce", "issue"), text),
        status_reason=text,
    )
    cause = Group(
        text,
        **dict.fromkeys(("rule", "category", "title", "evidence", "why", "owner"), text),
        next=(text, text),
        links=(text,),
        conditions=(Condition(text, text, 2),),
        reproduce=f"{text} all",
        failures=(failure, replace(failure, status="known")),
    )
    check = Recheck(text, text, text, text, text, advice=text)
    return Report(
        problems=(Problem(text, text),),
        warnings=(Problem(text, text),),
        groups=(cause, cause, replace(cause, failures=cause.failures[1:])),
        rechecks=(check, replace(check, group=None)),
        comparison=Comparison(
            (ResultRef(text, text, text),),
            (ResultRef(text, text, text),),
            (StaleEntry(text, text, "passes"),),
        ),
        history=History(
            2,
            {text: CauseHistory(PastRun(1, text), summary=text)},
            (Flips(text, text, text, 1, 2),),
        ),
        suites=(Suite(text, text), Suite("other")),
    )


def assert_only_text(markdown):
    tokens = GFM.parse(markdown)
    html = [token.content for token in tokens if token.type == "html_block"]
    assert all(OWN_HTML.fullmatch(each) for each in html), html
    assert 2 * sum(each.startswith("<details") for each in html) == len(html)
    assert not {"blockquote_open", "ordered_list_open", "hr", "code_block"} & {
        token.type for token in tokens
    }
    for child in (child for token in tokens for child in token.children or ()):
        assert child.type in ("text", "code_inline", "strong_open", "strong_close"), child
        assert child.type != "text" or not ACTIVE.search(child.content), child
    assert workflow_commands(markdown) == []
    assert not re.search("[\x00-\x08\x0b-\x1f\u202e]", markdown)
    return tokens


def fences(markdown, language="sh"):
    return [t.content[:-1] for t in GFM.parse(markdown) if t.type == "fence" and t.info == language]


def read_as_text(markdown):
    (inline,) = (token for token in GFM.parse(markdown) if token.type == "inline")
    return "".join(child.content for child in inline.children)


def test_a_cause_has_its_evidence_place_reason_advice_and_commands():
    cause = group(
        "dot",
        3,
        rule="missing-kernel",
        evidence="RuntimeError: 0x78000011",
        why="The build failed.",
        next=("Set `TRITON_DEBUG=1`.", "Use a smaller tile."),
        conditions=(Condition("test_dot", "fails when M = 128", 3),),
        reproduce="pytest all",
    )
    text = render(build_report(cause))
    assert text.startswith("## ❌ Fail: 3 failures, 1 cause\n\nArc A770 · 13 tests: 10 passed")
    assert "- **Where:** `test_dot` fails when M = 128\n- **Why:** The build failed." in text
    assert "- **Next:**\n  - Set `TRITON_DEBUG=1`.\n  - Use a smaller tile." in text
    assert fences(text, "text") == ["RuntimeError: 0x78000011"]
    assert fences(text) == ["pytest all"]
    assert "Left out" not in text


def test_new_causes_come_before_folded_known_ones():
    text = render(build_report(group("old", 9, "known"), group("fresh"), comparison=Comparison()))
    assert text.index("Cause fresh") < text.index("<summary>9 known failures, 1 cause")
    assert text.index("<summary>9 known failures") < text.index("Cause old")


def test_missing_results_are_never_a_pass():
    text = render(build_report(problems=(Problem("unit.xml", "It ends early."),)))
    assert "Incomplete" in text.splitlines()[0]
    assert "- `unit.xml`: It ends early." in text
    assert "Incomplete: no test results" in render(Report())
    assert "Pass: no failures" in render(build_report())


def test_every_part_of_a_report_is_shown():
    text = render(fill_every_field("x"))
    for part in ("**First:**", "**Re-check:**", "**History:**", "**Listed in:**", "### Re-checks"):
        assert part in text
    for part in ("now fixed", "did not run", "excused nothing", "flipped before", "1 warning"):
        assert part in text


@pytest.mark.parametrize("detail", [Detail(), Detail(causes=1, known_causes=0)])
@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_hostile_text_changes_no_structure(text, detail):
    def outline(tokens):
        return [token.type for token in tokens if token.type not in ("fence", "html_block")]

    harmless = GFM.parse(render_within_limit(fill_every_field("x"), 10**6, detail))
    hostile = render_within_limit(fill_every_field(text), 10**6, detail)
    tokens = assert_only_text(hostile)
    # The note on commands that were left out is the one paragraph that may be added.
    assert outline(tokens)[: len(outline(harmless))] == outline(harmless)
    assert len(outline(tokens)) <= len(outline(harmless)) + 3
    assert set(fences(hostile)) <= {text, f"{text} all"}


@given(markup)
def test_any_markup_stays_text(text):
    assert_only_text(render_within_limit(fill_every_field(f"{text}x"), 10**6, Detail(causes=1)))


@given(markup)
def test_code_and_prose_read_as_they_were_written_even_in_a_table(text):
    line = fit_on_line(f"{text}x").replace("##[", "## [")
    assert read_as_text(markdown_text.format_code(line)) == line
    assert (
        read_as_text(markdown_text.format_prose(line)).replace("`", "").split()
        == line.replace("`", "").split()
    )
    cells = GFM.parse(markdown_text.format_table((markdown_text.format_code(line), "b"), []))
    assert [t.children[0].content for t in cells if t.type == "inline"] == [line, "b"]


def test_only_the_name_in_a_sentence_is_set_as_code():
    text = markdown_text.format_prose("See (ZE_ERROR, a_b): [*-64] in f_x(1).")
    assert text == "See (`ZE_ERROR`, `a_b`): `[*-64]` in `f_x(1)`."


@pytest.mark.parametrize(
    ("url", "markdown"),
    [
        ("https://example.com/a_b", "[`example.com/a_b`](https://example.com/a_b)"),
        ("https://github.com/o/r/issues/9", "[`o/r#9`](https://redirect.github.com/o/r/issues/9)"),
        ("https://github.com@example.com", "`https://github.com@example.com`"),
        ("javascript:alert(1)", "`javascript:alert(1)`"),
    ],
)
def test_a_link_shows_where_it_leads(url, markdown):
    assert markdown_text.format_link(url) == markdown


def test_a_command_is_whole_or_absent_and_the_report_says_so():
    command = "pytest " + "'t.py::test[a|b `c`  d]' " * 400
    report = build_report(group("a", 2, reproduce=command))
    assert command in fences(render(report))
    small = render_within_limit(report, 5000, Detail())
    assert fences(small) == ["pytest a-0"]
    assert "Left out here: 1 whole-cause command." in small


@pytest.mark.slow
@pytest.mark.parametrize("limit", [65_536, 20_000, 5000, 1500])
def test_it_fits_by_leaving_out_the_least_important(limit):
    known = [group(f"k{n}", 20, "known") for n in range(100)]
    new = [group(f"n{n}", 20, why="é" * 300, reproduce="pytest " * 900) for n in range(400)]
    report = build_report(*new, *known, problems=(Problem("cut.xml", "It ends early."),))
    text = render_within_limit(report, limit, Detail())
    assert_only_text(text)
    assert len(text.encode()) <= limit
    assert "Fail: 10,000 failures, 500 causes" in text
    assert "cut.xml" in text
    assert "Cause n0" in text
    named = len(re.findall(r"(?m)^(?:### .*|\| \d+ new \| )Cause n\d", text))
    assert named == 400 or f" {400 - named} causes," in text.splitlines()[-1]


def test_an_attempt_that_was_too_long_leaves_no_trace_in_the_next():
    known = [group(f"k{n}", 20, "known") for n in range(3)]
    new = [group(f"n{n}", 60, reproduce="pytest " * 900) for n in range(12)]
    report = build_report(*new, *known)
    alone = [render_within_limit(report, 10**9, less) for less in iter_smaller_details(Detail())]
    for limit in {len(text.encode()) for text in alone}:
        first_that_fits = next(text for text in alone if len(text.encode()) <= limit)
        assert render_within_limit(report, limit, Detail()) == first_that_fits


def test_it_fits_when_every_field_is_huge():
    assert (
        len(render_within_limit(fill_every_field("\\*é " * 50_000), 65_536, Detail()).encode())
        <= 65_536
    )
