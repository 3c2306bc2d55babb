"""Makes faults, and bounds the memory that a night's tracebacks and output take."""

from collections import Counter

from xputriage.messages.tracebacks import DIED_IN_TEST, is_death, parse_traceback
from xputriage.model.run import Fault
from xputriage.support import limits
from xputriage.support.text import shorten, strip_colours


class TextBudget:
    _TRACEBACK_ROOM = 24 * limits.MIB
    _EXAMPLE_ROOM = 8 * limits.MIB
    _EXAMPLES = 3
    _OUTPUT_ROOM = 48 * limits.MIB
    _SHORT_OUTPUT = 2 * limits.KIB

    def __init__(self) -> None:
        self._tracebacks = self._outputs = 0
        self._examples: Counter[bytes] = Counter()
        self._texts: dict[str, str] = {}
        # From then on only a few tracebacks of each kind are kept.
        self.is_full = self._tracebacks > self._TRACEBACK_ROOM

    def fault(self, source: str, message: str, traceback: str = "", seconds: float = 0.0) -> Fault:
        raised, location, environment = parse_traceback(message, traceback)
        raised = self._texts.setdefault(raised, raised)
        kept = self.traceback(traceback, raised)
        return Fault(source, raised, location, environment, kept, "", seconds, is_death(raised))

    def death(self, source: str, printed: str) -> Fault:
        return Fault(source, DIED_IN_TEST, output=self.output(printed), crashed=True)

    def output(self, text: str) -> str:
        limit = limits.OUTPUT if self._outputs < self._OUTPUT_ROOM else self._SHORT_OUTPUT
        text = strip_colours(shorten(text, limit)).strip()
        if text not in self._texts:
            self._outputs += len(text)
        return self._texts.setdefault(text, text)

    def traceback(self, text: str, message: str) -> str:
        if self.is_full:
            kind = message[:60].encode("ascii", "ignore").translate(None, b"0123456789")
            seen = self._examples[kind]
            full = self._tracebacks > self._TRACEBACK_ROOM + self._EXAMPLE_ROOM
            if full or seen >= self._EXAMPLES:
                return ""
            self._examples[kind] = seen + 1
        text = strip_colours(shorten(text, limits.TRACEBACK)).strip("\n")
        self._tracebacks += len(text)
        self.is_full = self._tracebacks > self._TRACEBACK_ROOM
        return text
