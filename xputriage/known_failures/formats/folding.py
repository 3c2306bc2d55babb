"""Folds parameter texts into a few regexes that match those texts and no others.

A regex has no wildcard: tests that the run did not show, as in a pasted summary or another
shard, must not be skipped on a guess. The texts are cut at `-` and factored like a polynomial, so
`64-a`, `64-b`, `128-a` and `128-b` become `(64|128)-(a|b)`.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xputriage.util.patterns import escape

# Beyond these a regex is slow to find or hard to read.
_MOST_FIELDS = 24
_LONGEST_CHOICES = 120
_DEEPEST_CHOICE = 2

# A text's fields.
_Fields = tuple[str, ...]
# Factors in order. Each is one field's text, or a choice between products.
_Product = tuple["str | _Choice", ...]


class _Choice:
    """A regex group of alternatives."""

    def __init__(self, options: Iterable[_Product]) -> None:
        self.options = tuple(options)
        self.regex = f"({'|'.join(map(_format_regex, self.options))})"
        self.depth: int = 1
        for option in self.options:
            for choice in _find_choices(option).values():
                self.depth = max(self.depth, choice.depth + 1)


class _Term(NamedTuple):
    """Each of the heads, followed by each of the tails."""

    heads: frozenset[_Fields]
    tails: frozenset[_Fields]


def fold(texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each regex with True, and each text that stands alone with False."""
    by_length = defaultdict(set)
    for text in texts:
        row = tuple(text.split("-", _MOST_FIELDS))
        by_length[len(row)].add(row)
    for length in sorted(by_length):
        for product in _split_until_readable(_factor(frozenset(by_length[length]))):
            literals = [factor for factor in product if isinstance(factor, str)]
            if len(literals) == len(product):
                yield "-".join(literals), False
            else:
                # pytest-skip anchors a regex at the start only.
                yield _format_regex(product) + "$", True


def _factor(rows: frozenset[_Fields]) -> _Product:
    """Return a product that matches just these rows, which are of one length."""
    first = next(iter(rows))
    if len(rows) == 1:
        return first
    if len(first) == 1:
        return (_Choice(sorted(rows, key=_make_sort_key)),)
    best: list[_Term] = []
    for cut in range(1, len(first)):
        terms = _find_terms(rows, cut)
        if len(terms) == 1:
            return _factor_term(terms[0])
        if not best or len(terms) < len(best):
            best = terms
    best.sort(key=_make_term_sort_key)
    return (_Choice(map(_factor_term, best)),)


def _factor_term(term: _Term) -> _Product:
    return _factor(term.heads) + _factor(term.tails)


def _find_terms(rows: frozenset[_Fields], cut: int) -> list[_Term]:
    """Write `rows` as a sum of terms whose heads have `cut` fields, in the shorter of two ways."""
    by_tails = _join_heads([(row[:cut], row[cut:]) for row in rows])
    if len(by_tails) <= 2:
        return by_tails
    swapped = _join_heads([(row[cut:], row[:cut]) for row in rows])
    by_heads = [_Term(heads=term.tails, tails=term.heads) for term in swapped]
    return min(by_tails, by_heads, key=len)


def _join_heads(pairs: Iterable[tuple[_Fields, _Fields]]) -> list[_Term]:
    """Return a term for each set of heads that have the same tails."""
    tails_by_head = defaultdict(set)
    for head, tail in pairs:
        tails_by_head[head].add(tail)
    heads_by_tails = defaultdict(set)
    for head, tails in tails_by_head.items():
        heads_by_tails[frozenset(tails)].add(head)
    return [_Term(frozenset(heads), tails) for tails, heads in heads_by_tails.items()]


def _make_sort_key(row: _Fields) -> list[tuple[float, str]]:
    """Order 64 before 128, and numbers before words."""
    return [(len(field) if field.isdigit() else math.inf, field) for field in row]


def _make_term_sort_key(term: _Term) -> list[tuple[float, str]]:
    return min(map(_make_sort_key, term.heads)) + min(map(_make_sort_key, term.tails))


def _find_choices(product: _Product) -> dict[int, _Choice]:
    return {index: factor for index, factor in enumerate(product) if isinstance(factor, _Choice)}


def _split_until_readable(product: _Product) -> Iterator[_Product]:
    """Halve a product's longest choice until each part is short and shallow enough to read."""
    choices = _find_choices(product)
    lengths = {index: len(choice.regex) for index, choice in choices.items()}
    too_deep = [index for index, choice in choices.items() if choice.depth > _DEEPEST_CHOICE]
    if not too_deep and sum(lengths.values()) <= _LONGEST_CHOICES:
        yield product
        return
    index = max(too_deep or lengths, key=lengths.__getitem__)
    options = choices[index].options
    middle = (len(options) + 1) // 2
    for half in (options[:middle], options[middle:]):
        factors = half[0]
        if len(half) > 1:
            factors = (_Choice(half),)
        yield from _split_until_readable(product[:index] + factors + product[index + 1 :])


def _format_regex(product: _Product) -> str:
    return "-".join(map(_format_factor, product))


def _format_factor(factor: str | _Choice) -> str:
    if isinstance(factor, _Choice):
        return factor.regex
    if factor.isalnum():
        return factor
    # A quote could end the regex early in pytest-skip's line.
    return escape(factor).replace('"', r"\x22")
