"""Explains one pasted error, or one bare status code."""

import re
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.messages.pasted import split_pasted
from xputriage.messages.status import codes
from xputriage.messages.status.codes import StatusCode
from xputriage.messages.status.spellings import find_codes
from xputriage.model.results import Suite
from xputriage.rules.context import detect_context
from xputriage.rules.matching import Diagnosis, RuleSet
from xputriage.support.patterns import encode

_BARE = re.compile(
    r"\[?(?:(?P<api>ZE|L0|UR|PI|CL|OpenCL)\]?[\s:]+)?(?P<code>-?0x[0-9a-f]{1,16}|-?\d{1,20}|\w+)",
    re.IGNORECASE | re.ASCII,
)
_APIS = {
    "ze": codes.LEVEL_ZERO,
    "l0": codes.LEVEL_ZERO,
    "ur": codes.UNIFIED_RUNTIME,
    "pi": codes.PI,
    "cl": codes.OPENCL,
    "opencl": codes.OPENCL,
}
# Every small number is some signal; these are the ones that end test runs.
_FATAL_SIGNALS = ("SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV", "SIGTERM")


class Explanation(NamedTuple):
    # One at most, except for a bare number that means different things in different APIs.
    causes: list[Diagnosis]
    # Each code in the text, with the diagnosis that it gets alone.
    codes: dict[StatusCode, Diagnosis | None]


def _codes_numbered(word: str) -> list[StatusCode]:
    value = int(word, 16 if "X" in word else 10)
    found = [code for code in codes.load_codes().values() if code.value == value]
    if len(word) == 8 and (hexadecimal := codes.get_code_by_value(codes.LEVEL_ZERO, int(word, 16))):
        found.append(hexadecimal)
    if (ended := codes.exit_code(value)) and ended not in found:
        found.append(ended)
    likely = [c for c in found if c.api != codes.SIGNAL or c.name in _FATAL_SIGNALS]
    return likely or found


def _bare_codes(text: str) -> list[StatusCode]:
    bare = _BARE.fullmatch(text)
    if bare is None:
        return []
    word = bare["code"].upper()
    if re.fullmatch(r"[7C][0-9A-F]{7}", word) and not word.isdigit():
        word = f"0X{word}"
    if re.fullmatch(r"-?0X[0-9A-F]+|-?\d+", word):
        found = _codes_numbered(word)
    elif named := codes.get_code_by_name(word):
        found = [named]
    else:
        found = [code for code in codes.load_codes().values() if "_" in word and code.stem == word]
    return [code for code in found if not bare["api"] or code.api == _APIS[bare["api"].lower()]]


def explain_error(rules: RuleSet, text: str, device: str = "") -> Explanation:
    if not (text := text.strip()):
        raise XputriageError("Nothing to explain. Give an error message or a status code.")
    context = detect_context(Suite("", device, project=""), text)
    if bare := _bare_codes(text):
        alone = {code: rules.diagnose(code.name, device=device) for code in bare}
        causes: dict[str, Diagnosis] = {}
        for diagnosis in filter(None, alone.values()):
            causes.setdefault(diagnosis.rule.id, diagnosis._replace(context=context))
        return Explanation(list(causes.values()), alone)
    readings = (rules.diagnose(*parts, device=device) for parts in split_pasted(text))
    cause = next(filter(None, readings), None)
    seen = find_codes(encode(text))
    names = sorted(seen, key=seen.__getitem__)
    alone = {codes.load_codes()[name]: rules.diagnose(name, device=device) for name in names}
    return Explanation([cause._replace(context=context)] if cause else [], alone)
