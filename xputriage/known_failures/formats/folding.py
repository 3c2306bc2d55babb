"""Folds parameter texts into a few regexes that match those texts and no others.

A regex has no wildcard: tests that the run did not show, as in a pasted summary or another
shard, must not be skipped on a guess. The texts are cut at `-` and factored like a polynomial.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xputriage.util.patterns import escape

# Beyond these a regex is slow to find or hard to read.
_MOST_FIELDS = 24
_LONGEST_CHOICES = 120
_DEEPEST_CHOICE = 2

_Row = tuple[str, ...]
# Factors in order. Each is one field's text, or a choice between products.
_Product = tuple["str | _Choice", ...]


class _Choice:
    def __init__(self, options: Iterable[_Product]) -> None:
        self.options = tuple(options)
        self.regex = f"({'|'.join(map(_regex, self.options))})"
        inner = (f for option in self.options for f in option if isinstance(f, _Choice))
        self.depth: int = 1 + max((choice.depth for choice in inner), default=0)


def fold(texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each regex with True, and each text that stands alone with False."""
    by_length = defaultdict(set)
    for text in texts:
        row = tuple(text.split("-", _MOST_FIELDS))
        by_length[len(row)].add(row)
    for length in sorted(by_length):
        for line in _lines(_factored(frozenset(by_length[length]))):
            fields = [factor for factor in line if isinstance(factor, str)]
            if len(fields) == len(line):
                yield "-".join(fields), False
            else:
                # pytest-skip anchors a regex at the start only.
                yield _regex(line) + "$", True


def _factored(rows: frozenset[_Row]) -> _Product:
    first = next(iter(rows))
    if len(rows) == 1:
        return first
    if len(first) == 1:
        return (_Choice(sorted(rows, key=_natural)),)
    best: list[tuple[frozenset[_Row], frozenset[_Row]]] = []
    for cut in range(1, len(first)):
        parts = _split(rows, cut)
        if len(parts) == 1:
            return _factored(parts[0][0]) + _factored(parts[0][1])
        if not best or len(parts) < len(best):
            best = parts
    best.sort(key=lambda part: min(map(_natural, part[0])) + min(map(_natural, part[1])))
    return (_Choice(_factored(heads) + _factored(tails) for heads, tails in best),)


def _split(rows: frozenset[_Row], cut: int) -> list[tuple[frozenset[_Row], frozenset[_Row]]]:
    """Write `rows` as a sum of heads times tails, in the shorter of the two ways."""
    pairs = [(row[:cut], row[cut:]) for row in rows]
    by_tails = _sharing(pairs)
    if len(by_tails) <= 2:
        return by_tails
    by_heads = [(heads, tails) for tails, heads in _sharing((tail, head) for head, tail in pairs)]
    return min(by_tails, by_heads, key=len)


def _sharing(pairs: Iterable[tuple[_Row, _Row]]) -> list[tuple[frozenset[_Row], frozenset[_Row]]]:
    """Gather the left sides that have the same set of right sides."""
    rights = defaultdict(set)
    for left, right in pairs:
        rights[left].add(right)
    lefts = defaultdict(set)
    for left, shared in rights.items():
        lefts[frozenset(shared)].add(left)
    return [(frozenset(group), shared) for shared, group in lefts.items()]


def _natural(row: _Row) -> list[tuple[int, str]]:
    """Order 64 before 128."""
    return [(len(field) if field.isdigit() else 1 << 30, field) for field in row]


def _lines(product: _Product) -> Iterator[_Product]:
    """Split a product until each part is short and shallow enough to read."""
    choices = {n: factor for n, factor in enumerate(product) if isinstance(factor, _Choice)}
    lengths = {n: len(choice.regex) for n, choice in choices.items()}
    nested = [n for n, choice in choices.items() if choice.depth > _DEEPEST_CHOICE]
    if not nested and sum(lengths.values()) <= _LONGEST_CHOICES:
        yield product
        return
    at = max(nested or lengths, key=lengths.__getitem__)
    options = choices[at].options
    half = (len(options) + 1) // 2
    for part in (options[:half], options[half:]):
        middle = part[0] if len(part) == 1 else (_Choice(part),)
        yield from _lines(product[:at] + middle + product[at + 1 :])


def _regex(product: _Product) -> str:
    return "-".join(_literal(f) if isinstance(f, str) else f.regex for f in product)


def _literal(field: str) -> str:
    # A quote could end the regex early in pytest-skip's line.
    return field if field.isalnum() else escape(field).replace('"', r"\x22")
