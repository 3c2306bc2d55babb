"""Loads a saved JSON report, checking every value against the model's types."""

import json
import math
import types
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from xputriage.inputs.discovery.files import Source
from xputriage.model.report import SCHEMA_VERSION, Problem, Report
from xputriage.model.results import FAILING, Suite
from xputriage.support.files import decode
from xputriage.support.text import counted, one_line

_Loader = Callable[[Any], Any]


class _MismatchError(Exception):
    """A value of the wrong type. `path` grows as the error travels outwards."""

    def __init__(self, expected: str) -> None:
        self.expected, self.path = expected, ""


def read_saved(source: Source) -> Report | Problem:
    again = "Save it again with xputriage triage -o."
    try:
        document = json.loads(decode(b"".join(source.chunks())))
    except (ValueError, RecursionError) as error:
        cause = one_line(str(error), 100)
        return Problem(source.name, f"This saved report is cut or damaged ({cause}). {again}")
    version = document.get("schema_version")
    if version is None:
        return Problem(source.name, f"This saved report has no 'schema_version'. {again}")
    if version != SCHEMA_VERSION:
        return Problem(
            source.name,
            f"Its schema version is {one_line(str(version), 20)}, and this xputriage reads "
            f"{SCHEMA_VERSION}. Upgrade xputriage.",
        )
    try:
        for key in ("problems", "groups", "suites"):
            if key not in document:
                return Problem(source.name, f"This saved report has no '{key}'. {again}")
        report: Report = _loader(Report)(document)
    except _MismatchError as error:
        where = one_line(error.path.lstrip("."), 200)
        return Problem(
            source.name, f"In this saved report {where} is not {error.expected}. {again}"
        )
    return _consistent(report, source.name)


def _consistent(report: Report, name: str) -> Report:
    """A report that was edited must not lose a failure unnoticed, or break an output."""
    groups = tuple(group for group in report.groups if group.failures)
    listed = {(failure.suite_key, failure.id) for failure in report.failures()}
    unlisted = sum(
        outcome in FAILING and (suite.key, test) not in listed
        for suite in report.suites
        for test, outcome in suite.results()
    ) + sum(suite.unnamed.get(outcome, 0) for suite in report.suites for outcome in FAILING)
    problems = report.problems
    if unlisted:
        message = f"No group holds {counted(unlisted, 'failure')} of its suites. Save it again."
        problems += (Problem(name, message),)
    absent = {key for key, _ in listed} - {suite.key for suite in report.suites}
    suites = report.suites + tuple(Suite(*key) for key in sorted(absent))
    return replace(report, groups=groups, problems=problems, suites=suites)


@cache
def _loader(kind: Any) -> _Loader:
    origin, arguments = get_origin(kind), get_args(kind)
    if is_dataclass(kind):
        return _record_loader(kind)
    if origin is tuple:
        return _list_loader(_loader(arguments[0]))
    if origin is dict:
        return _map_loader(_loader(arguments[0]), _loader(arguments[1]))
    if origin is Literal:
        return _choice_loader(arguments)
    if origin in (Union, types.UnionType):
        return _union_loader(arguments)
    return _scalar_loader(kind)


def _within(step: str, load: _Loader, value: Any) -> Any:
    try:
        return load(value)
    except _MismatchError as error:
        error.path = f".{step}{error.path}"
        raise


def _record_loader(kind: Any) -> _Loader:
    loaders = {name: _loader(hint) for name, hint in get_type_hints(kind).items()}
    required = [f.name for f in fields(kind) if f.default is f.default_factory is MISSING]

    def load(value: Any) -> Any:
        if not isinstance(value, dict) or not all(name in value for name in required):
            raise _MismatchError(f"an object with {', '.join(required) or 'keys'}")
        # Keys that a later release adds are passed over.
        return kind(**{k: _within(k, loaders[k], v) for k, v in value.items() if k in loaders})

    return load


def _list_loader(load_item: _Loader) -> _Loader:
    def load(value: Any) -> Any:
        if not isinstance(value, list):
            raise _MismatchError("a list")
        return tuple(_within(str(n), load_item, item) for n, item in enumerate(value))

    return load


def _map_loader(load_key: _Loader, load_item: _Loader) -> _Loader:
    def load(value: Any) -> Any:
        if not isinstance(value, dict):
            raise _MismatchError("an object")
        return {load_key(key): _within(key, load_item, item) for key, item in value.items()}

    return load


def _choice_loader(choices: tuple[str, ...]) -> _Loader:
    def load(value: Any) -> Any:
        if value not in choices:
            raise _MismatchError(f"one of {', '.join(choices)}")
        # One string for each outcome, not one for each test.
        return choices[choices.index(value)]

    return load


def _union_loader(kinds: tuple[Any, ...]) -> _Loader:
    loaders = [_loader(kind) for kind in kinds if kind is not types.NoneType]

    def load(value: Any) -> Any:
        if value is None and types.NoneType in kinds:
            return None
        for load_one in loaders[:-1]:
            try:
                return load_one(value)
            except _MismatchError:
                continue
        return loaders[-1](value)

    return load


def _scalar_loader(kind: type) -> _Loader:
    expected = {str: "text", bool: "true or false", int: "a whole number"}.get(kind, "a number")

    def load(value: Any) -> Any:
        if kind is float and type(value) is int and abs(value) < 1e300:
            return float(value)
        if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
            raise _MismatchError(expected)
        return value

    return load
