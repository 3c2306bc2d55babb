"""What every report says about one re-check, as plain unescaped data."""

from dataclasses import dataclass
from functools import cached_property

from xputriage.model.causes import Group
from xputriage.model.report import Recheck
from xputriage.util.text import format_count

_EXECUTION_WORDS = {"ran": "ran on", "built": "built, not run, for", "queried": "queried"}
# The probes whose facts hold an answer, and the words for the kernel probe's verdicts.
_ANSWERING_PROBES = ("kernel", "layers")
_VERDICT_WORDS = {
    "out-of-bounds": "out of bounds",
    "race": "a race",
    "compiler": "the compiler or driver",
    "not-the-compiler": "not the compiler",
    "too-large": "too large for this card",
}


@dataclass(frozen=True)
class RecheckView:
    """What the reports say about one re-check. A pre-flight check has no group."""

    recheck: Recheck
    group: Group | None = None

    @cached_property
    def _cause_tests(self) -> set[str]:
        if self.group is None:
            return set()
        return {failure.id for failure in self.group.failures}

    @property
    def is_for_whole_cause(self) -> bool:
        """Whether it speaks for every test of its cause."""
        return not self.recheck.tests or self._cause_tests <= set(self.recheck.tests)

    @property
    def clears_cause(self) -> bool:
        """Whether it may be marked as good news. An answer only moves the blame."""
        return self.recheck.outcome == "refuted" and self.is_for_whole_cause and not self.answer

    @property
    def outcome(self) -> str:
        """Such as `refuted for 1 of 92 tests`."""
        if self.is_for_whole_cause:
            return self.recheck.outcome
        checked = len(self._cause_tests.intersection(self.recheck.tests))
        tests = format_count(len(self._cause_tests), "test")
        return f"{self.recheck.outcome} for {checked:,} of {tests}"

    @property
    def answer(self) -> str:
        """Such as "the compiler or driver, in `scan` at ops.py:12; works with `num_warps=4`"."""
        facts = self.recheck.facts
        if self.recheck.probe not in _ANSWERING_PROBES:
            return ""
        if self.recheck.outcome not in ("confirmed", "refuted"):
            return ""
        verdict = str(facts.get("verdict", ""))
        parts = [_VERDICT_WORDS.get(verdict, verdict)]
        if facts.get("layer"):
            parts.append(f"points to {facts['layer']}")
        if facts.get("kernel") and self.recheck.outcome == "confirmed":
            parts.append(f"in `{facts['kernel']}`")
        elif facts.get("kernel"):
            parts.append(f"start from `{facts['kernel']}`")
        text = ", ".join(filter(None, parts))
        if facts.get("location"):
            text += f" at {facts['location']}"
        setting = facts.get("setting") or facts.get("switch")
        if setting:
            text += f"; works with `{setting}`"
        return text.lstrip("; ")

    @property
    def summary(self) -> str:
        """Such as `dot: confirmed (ran on Arc A770)`. An answer stands before the outcome."""
        if self.answer:
            return f"{self.recheck.probe}: {self.answer} ({self.outcome}, {self.device})"
        return f"{self.recheck.probe}: {self.outcome} ({self.device})"

    @property
    def device(self) -> str:
        return _describe_device(self.recheck)


def describe_recheck_device(recheck: Recheck) -> str:
    """Return `for 2 tests, ran on Arc A770`, for a re-check that is shown without its cause."""
    if recheck.tests and recheck.device:
        return f"for {format_count(len(recheck.tests), 'test')}, {_describe_device(recheck)}"
    return _describe_device(recheck)


def _describe_device(recheck: Recheck) -> str:
    """Return `ran on NVIDIA H100, not the kind of device on which the tests failed`."""
    if not recheck.device:
        return "no device"
    text = f"{_EXECUTION_WORDS.get(recheck.execution, 'nothing ran on')} {recheck.device}"
    if recheck.same_device is None:
        return text
    if recheck.same_device:
        return f"{text}, the kind of device on which the tests failed"
    return f"{text}, not the kind of device on which the tests failed"
