"""Fills a rule's title and advice with the facts of a group."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xputriage.messages.status.codes import get_code_by_name
from xputriage.model.causes import Fact

Facts = Mapping[str, Sequence[Fact]]
_PLACEHOLDER = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{([A-Za-z_]\w*)(?::(\w+))?(?:\|([^{}]*))?\}")
_OPTIONAL = re.compile(r"\[\[(.*?)\]\](?!\])", re.DOTALL)
_MOST_LISTED = 3
_UNITS = {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "bytes": 1}
_SIZE = re.compile(rf"(\d+(?:\.\d+)?) ({'|'.join(_UNITS)})")


def _plain(value: Fact) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _bytes(value: Fact) -> str:
    if isinstance(value, str):
        return value
    for unit, size in _UNITS.items():
        if value >= size:
            return f"{value / size:.2f}".rstrip("0").rstrip(".") + f" {unit}"
    return f"{value} bytes"


def _meaning(value: Fact) -> str:
    code = get_code_by_name(str(value))
    return code.meaning if code else "a code that xputriage's tables do not have"


FORMATS: dict[str, Callable[[Fact], str]] = {
    "": _plain,
    "max": _plain,
    "bytes": _bytes,
    "meaning": _meaning,
}


class Placeholder(NamedTuple):
    fact: str
    format: str


def placeholders(template: str) -> Iterator[Placeholder]:
    for _, fact, format_name, _ in _PLACEHOLDER.findall(template):
        if fact:
            yield Placeholder(fact, format_name)


def list_needed_facts(template: str) -> set[str]:
    """Return the facts for whose absence the template has no wording."""
    found = _PLACEHOLDER.finditer(_OPTIONAL.sub("", template))
    return {each[2] for each in found if each[2] and each[4] is None}


def _amount(value: Fact) -> float | None:
    if not isinstance(value, str):
        return value
    size = _SIZE.fullmatch(value)
    return float(size[1]) * _UNITS[size[2]] if size else None


def _values(values: Sequence[Fact], format_name: str) -> str:
    show = FORMATS[format_name]
    amounts = {value: amount for value in values if (amount := _amount(value)) is not None}
    if len(amounts) == len(values):
        values = sorted(amounts, key=amounts.__getitem__)
        if format_name == "max":
            return show(values[-1])
        if len(values) > 2:
            return " to ".join(dict.fromkeys((show(values[0]), show(values[-1]))))
    shown = list(dict.fromkeys(map(show, values)))
    if len(shown) > _MOST_LISTED:
        return f"{', '.join(shown[:_MOST_LISTED])} and others"
    return " or ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def fill_template(template: str, facts: Facts) -> str:
    def optional(found: re.Match[str]) -> str:
        return found[1] if all(facts.get(fact) for fact in list_needed_facts(found[1])) else ""

    def value(found: re.Match[str]) -> str:
        escaped, fact, format_name, fallback = found.groups()
        if escaped:
            return escaped
        if facts.get(fact):
            return _values(facts[fact], format_name or "")
        return "(unknown)" if fallback is None else fallback

    return _PLACEHOLDER.sub(value, _OPTIONAL.sub(optional, template)).strip()


def outline_template(template: str) -> str:
    """Show a template without a failure: `{limit:bytes}` becomes `<limit>`."""

    def name(found: re.Match[str]) -> str:
        escaped, fact, format_name, _ = found.groups()
        return escaped or f"<{'meaning' if format_name == 'meaning' else fact}>"

    return _PLACEHOLDER.sub(name, _OPTIONAL.sub(r"\1", template)).strip()
