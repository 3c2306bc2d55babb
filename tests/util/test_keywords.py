"""The filter may offer a pattern that does not match, and must never leave out one that does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xputriage.util.keywords import KeywordFilter, build_keyword_table, find_keywords
from xputriage.util.patterns import Pattern


@pytest.mark.parametrize(
    ("source", "alternatives"),
    [
        ("not Implemented for", ["for implemented not"]),
        ("lost device|hang", ["device lost", "hang"]),
        (r"(?P<what>kernel|module) (?:really )?failed", ["failed kernel", "failed module"]),
        (r"colou?rs [abcdef]+\bword\Quoted\E", ["colo word"]),
        (r"(?i)\x41bcd \pLefg \p{Greek}", ["bcd efg"]),
        (r"one(?:two|)(three){0,2}", ["one"]),
        (r"\d+|word", ["", "word"]),
    ],
)
def test_keywords_are_what_every_match_has(source, alternatives):
    assert [" ".join(sorted(words)) for words in find_keywords(source)] == alternatives


WORDS = ["abc", "Abcd", "bcd", "d", " ", "_", "1"]
PIECES = st.sampled_from([*WORDS, ".", r"\b", r"\w", "[abc]", "[]a-d(]", r"\Qabc\E", "\\|"])
REPEATS = st.sampled_from(["", "", "?", "*", "+", "{0,2}", "{2}", "+?"])
PATTERNS = st.recursive(
    st.tuples(PIECES, REPEATS).map("".join),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map("".join),
        st.lists(inner, max_size=3).map("|".join),
        st.tuples(st.sampled_from(["(", "(?:", "(?i:"]), inner, st.just(")"), REPEATS).map("".join),
    ),
    max_leaves=6,
)


@given(PATTERNS, st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map("".join), min_size=9))
def test_a_pattern_that_matches_is_never_left_out(source, texts):
    table = build_keyword_table([source])
    for text in map(str.encode, texts):
        if Pattern(source).search(text):
            assert [*table.wordless, *KeywordFilter(table).search(text)] == [source]


def test_a_pattern_needs_all_words_of_one_alternative():
    words = KeywordFilter(build_keyword_table(["device (?:lost|hung)", "OutOf"]))
    assert words.search(b"lost and hung") == []
    assert words.search(b"XPU_DEVICE_LOST in torch.OutOfMemory") == [
        "device (?:lost|hung)",
        "OutOf",
    ]
