"""The JUnit of lit, CTest and GoogleTest, in which each spells names and results in its own way."""

from dataclasses import dataclass, field

from xputriage.model import lit_names as lit
from xputriage.model.problems import Problem
from xputriage.readers.fragments import TextBudget
from xputriage.readers.junit.events import RefusedXmlError
from xputriage.readers.junit.fragment import seconds
from xputriage.readers.native import ctest, gtest
from xputriage.readers.native import lit as lit_output
from xputriage.readers.native.fragment import NativeFragment
from xputriage.util import limits
from xputriage.util.text import fit_on_line, format_count, strip_colours

_FAILURES = ("failure", "error")
_PARTS = (*_FAILURES, "skipped", "system-out", "system-err")


@dataclass
class _Case:
    attributes: dict[str, str]
    # Each element's tag, message and text.
    parts: list[tuple[str, str, list[str]]] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    def messages(self, *tags: str) -> list[str]:
        return [message for tag, message, _ in self.parts if tag in tags]

    def texts(self, *tags: str) -> list[str]:
        texts = ("".join(text) or message for tag, message, text in self.parts if tag in tags)
        return [strip_colours(text).replace("\r\n", "\n") for text in texts]

    @property
    def has_failed(self) -> bool:
        return bool(self.messages(*_FAILURES)) or self["status"].startswith("fail")


class Events:
    """Takes the same events as `JUnitEvents`. The whole file is one run."""

    def __init__(self, source: str, budget: TextBudget, runner: str) -> None:
        self._run, self._budget = NativeFragment(source, runner=runner, is_report=True), budget
        self._add = {"lit": self._add_lit, "ctest": self._add_ctest, "gtest": self._add_gtest}
        self._case: _Case | None = None
        self._text: list[str] | None = None
        self._depth = self._cases = self._failed = self._stated_cases = self._stated_failed = 0
        # The tests that a runner skipped without having been told to, by GoogleTest's suite.
        self._unstarted: list[str] = []
        self._outside: dict[str, list[str]] = {}
        self._suite, self._ends_in_failure = "", False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            raise RefusedXmlError(f"its elements nest more than {limits.XML_DEPTH} deep")
        if tag == "testcase":
            self.abandon_case()
            self._case = _Case(attributes)
        elif tag in _PARTS and self._case:
            self._text = []
            self._case.parts.append((tag, attributes.get("message", ""), self._text))
        elif tag in ("testsuite", "testsuites"):
            self._header(tag, attributes)

    def text(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if tag in _PARTS:
            self._text = None
        elif tag == "testcase" and self._case:
            case, self._case = self._case, None
            self._cases += 1
            self._failed += case.has_failed
            self._ends_in_failure = case.has_failed
            self._add[self._run.runner](case)

    def abandon_case(self) -> None:
        """The open case was cut: a failure in it stands, but it has not passed."""
        if self._case and self._case.has_failed:
            self._depth += 1
            self.end("testcase")
        self._case = self._text = None

    def finish(self, damage: str) -> list[NativeFragment]:
        self.abandon_case()
        run = self._run
        if damage:
            run.add_problem("damaged", damage)
        else:
            run.check_count("failure", self._stated_failed, self._failed)
            run.check_count("test", self._stated_cases, self._cases)
        if run.runner == "ctest" and self._ends_in_failure:
            run.open_ended.add(run.source)
        self._settle_unstarted()
        return [run]

    def _header(self, tag: str, attributes: dict[str, str]) -> None:
        run = self._run
        run.started = run.started or attributes.get("timestamp", "")[:40]
        run.stamp = run.stamp or run.started or attributes.get("time", "")
        if tag == "testsuite":
            tests, failures = (attributes.get(name, "")[:9] for name in ("tests", "failures"))
            self._suite = attributes.get("name", "")
            self._stated_cases += int(tests) if tests.isdecimal() else 0
            self._stated_failed += int(failures) if failures.isdecimal() else 0

    def _add_lit(self, case: _Case) -> None:
        name, skips = lit.from_junit(case["classname"], case["name"]), case.messages("skipped")
        if case.has_failed:
            text = "\n".join(case.texts(*_FAILURES))
            lit_output.add_failure(self._run, name, text, seconds(case["time"]), self._budget)
        elif not skips:
            self._run.add(name, "passed")
        elif not skips[0].startswith("Test not selected"):
            self._run.add(name, "skipped")
            # lit says the same of GoogleTest's own skips.
            if skips[0] == "User interrupt" and not lit.is_case_of_gtest(name):
                self._unstarted.append(name)

    def _add_ctest(self, case: _Case) -> None:
        run, name, skips = self._run, case["name"], case.messages("skipped")
        printed = "\n".join(case.texts("system-out", "system-err"))
        if case.has_failed:
            status = next(iter(case.messages(*_FAILURES)), "")
            ctest.add_failure(run, name, status, printed, seconds(case["time"]), self._budget)
        elif skips and skips[0] and not skips[0].startswith(("SKIP_", "Disabled")):
            # It calls a test whose program or fixture is missing a skip, yet fails the run.
            ctest.add_failure(run, name, "Not Run", printed or skips[0], 0.0, self._budget)
        elif skips or case["status"] in ("notrun", "disabled"):
            ctest.add_skip(run, name, printed, self._budget)
        else:
            run.add(name, "passed")

    def _add_gtest(self, case: _Case) -> None:
        name, texts = f"{case['classname']}.{case['name']}", case.texts(*_FAILURES)
        if not case["name"]:
            owner = gtest.ENVIRONMENT if self._suite == "NonTestSuiteFailure" else self._suite
            self._outside.setdefault(owner, []).extend(texts)
        elif case.has_failed:
            failures = (gtest.failure_of(text, self._run.source, self._budget) for text in texts)
            self._run.add_failure(name, "failed", failures, seconds(case["time"]))
        elif case["status"] == "notrun" or case["result"] == "skipped" or case.messages("skipped"):
            self._run.add(name, "skipped")
            # A test that never started has the first day of the clock, in the local zone.
            if case["status"] == "run" and case["timestamp"].startswith(("1969-", "1970-")):
                self._unstarted.append(name)
        else:
            self._run.add(name, "passed")

    def _settle_unstarted(self) -> None:
        run, unexplained, taken = self._run, [], set()
        outside = {
            owner: [gtest.failure_of(text, run.source, self._budget) for text in texts]
            for owner, texts in self._outside.items()
            if texts
        }
        for name in self._unstarted:
            if owners := [o for o in (name.partition(".")[0], gtest.ENVIRONMENT) if o in outside]:
                run.add_failure(name, "error", outside[owners[0]])
                taken.add(owners[0])
            else:
                unexplained.append(name)
        for owner in outside.keys() - taken:
            run.add_failure(gtest.id_of_fixture(owner), "error", outside[owner])
        if unexplained:
            message = (
                f"It skips {format_count(len(unexplained), 'test')} that never started, such as "
                f"{fit_on_line(unexplained[0], 100)}. A set-up may have failed, or the run was "
                "stopped. Give its log too."
            )
            run.doubts.append(Problem(run.source, message, kind="unfinished"))
