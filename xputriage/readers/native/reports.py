"""Reads the JUnit of lit, CTest and GoogleTest. Each spells names and results in its own way."""

from dataclasses import dataclass, field

from xputriage.model import lit_names
from xputriage.model.problems import Problem
from xputriage.readers.fragments import TextBudget
from xputriage.readers.junit.events import RefusedXmlError
from xputriage.readers.junit.fragment import parse_seconds
from xputriage.readers.native import ctest, gtest, is_failure_to_start, lit
from xputriage.readers.native.fragment import NativeFragment
from xputriage.util import limits
from xputriage.util.text import fit_on_line, format_count, strip_colours

_FAILURE_TAGS = ("failure", "error")
_CHILD_TAGS = (*_FAILURE_TAGS, "skipped", "system-out", "system-err")


@dataclass
class _CaseElement:
    attributes: dict[str, str]
    # Each child's tag, message and pieces of text.
    children: list[tuple[str, str, list[str]]] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def has_failed(self) -> bool:
        return bool(self.get_messages(*_FAILURE_TAGS)) or self["status"].startswith("fail")

    def get_messages(self, *tags: str) -> list[str]:
        return [message for tag, message, _ in self.children if tag in tags]

    def get_texts(self, *tags: str) -> list[str]:
        texts = [
            "".join(pieces) or message for tag, message, pieces in self.children if tag in tags
        ]
        return [strip_colours(text).replace("\r\n", "\n") for text in texts]


class NativeHandler:
    """The `XmlHandler` for a native runner's report. The whole file is one run."""

    def __init__(self, source: str, budget: TextBudget, runner: str) -> None:
        self._run = NativeFragment(source, runner=runner, is_report=True)
        self._budget = budget
        self._depth = 0
        self._suite = ""
        self._case: _CaseElement | None = None
        self._text: list[str] | None = None
        # Whether each case has failed, and what the headers count.
        self._has_failed: list[bool] = []
        self._header_counts = {"tests": 0, "failures": 0}
        # The tests that the runner skipped without having been told to.
        self._unstarted: list[str] = []
        self._fixtures = gtest.FixtureFailures(self._run)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            raise RefusedXmlError(f"its elements nest more than {limits.XML_DEPTH} deep")
        if tag == "testcase":
            self.abandon_case()
            self._case = _CaseElement(attributes)
        elif tag in _CHILD_TAGS and self._case:
            self._text = []
            self._case.children.append((tag, attributes.get("message", ""), self._text))
        elif tag in ("testsuite", "testsuites"):
            self._add_header(tag, attributes)

    def add_text(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if tag in _CHILD_TAGS:
            self._text = None
        elif tag == "testcase" and self._case:
            self._add_case(self._case)
            self._case = None

    def abandon_case(self) -> None:
        if self._case and self._case.has_failed:
            self._add_case(self._case)
        self._case = self._text = None

    def finish(self, damage: str = "") -> list[NativeFragment]:
        self.abandon_case()
        run = self._run
        if damage:
            run.add_problem("damaged", damage)
        else:
            run.check_count("failure", self._header_counts["failures"], sum(self._has_failed))
            run.check_count("test", self._header_counts["tests"], len(self._has_failed))
        if run.runner == "ctest" and self._has_failed and self._has_failed[-1]:
            run.open_ended.add(run.source)
        unexplained = []
        for name in self._unstarted:
            if not self._fixtures.fail_unstarted(name):
                unexplained.append(name)
        self._fixtures.record_rest()
        if unexplained:
            message = (
                f"It skips {format_count(len(unexplained), 'test')} that never started, such as "
                f"{fit_on_line(unexplained[0], 100)}. A set-up may have failed, or the run was "
                "stopped. Give its log too."
            )
            run.doubts.append(Problem(run.source, message, kind="unfinished"))
        return [run]

    def _add_header(self, tag: str, attributes: dict[str, str]) -> None:
        run = self._run
        run.started = run.started or attributes.get("timestamp", "")[:40]
        run.stamp = run.stamp or run.started or attributes.get("time", "")
        if tag == "testsuite":
            self._suite = attributes.get("name", "")
            for name in self._header_counts:
                count = attributes.get(name, "")[:9]
                if count.isdecimal():
                    self._header_counts[name] += int(count)

    def _add_case(self, case: _CaseElement) -> None:
        self._has_failed.append(case.has_failed)
        if self._run.runner == "lit":
            self._add_lit_case(case)
        elif self._run.runner == "ctest":
            self._add_ctest_case(case)
        else:
            self._add_gtest_case(case)

    def _add_lit_case(self, case: _CaseElement) -> None:
        name = lit_names.parse_junit_name(case["classname"], case["name"])
        skips = case.get_messages("skipped")
        if case.has_failed:
            text = "\n".join(case.get_texts(*_FAILURE_TAGS))
            lit.add_failure(self._run, name, text, parse_seconds(case["time"]), self._budget)
        elif not skips:
            self._run.add_test(name, "passed")
        elif not skips[0].startswith("Test not selected"):
            self._run.add_test(name, "skipped")
            # lit says the same of GoogleTest's own skips.
            if skips[0] == "User interrupt" and not lit_names.is_case_of_gtest(name):
                self._unstarted.append(name)

    def _add_ctest_case(self, case: _CaseElement) -> None:
        run = self._run
        name = case["name"]
        skips = case.get_messages("skipped")
        output = "\n".join(case.get_texts("system-out", "system-err"))
        if case.has_failed:
            status = next(iter(case.get_messages(*_FAILURE_TAGS)), "")
            ctest.add_failure(run, name, status, output, parse_seconds(case["time"]), self._budget)
        elif skips and is_failure_to_start(skips[0]):
            ctest.add_failure(run, name, "Not Run", output or skips[0], 0.0, self._budget)
        elif skips or case["status"] in ("notrun", "disabled"):
            ctest.add_skip(run, name, output, self._budget)
        else:
            run.add_test(name, "passed")

    def _add_gtest_case(self, case: _CaseElement) -> None:
        run = self._run
        name = f"{case['classname']}.{case['name']}"
        texts = case.get_texts(*_FAILURE_TAGS)
        failures = [gtest.parse_failure(text, run.source, self._budget) for text in texts]
        is_skipped = case["status"] == "notrun" or case["result"] == "skipped"
        if not case["name"] and self._suite == "NonTestSuiteFailure":
            self._fixtures.add(gtest.ENVIRONMENT, failures)
        elif not case["name"]:
            self._fixtures.add(self._suite, failures)
        elif case.has_failed:
            run.add_failures(name, "failed", failures, parse_seconds(case["time"]))
        elif is_skipped or case.get_messages("skipped"):
            run.add_test(name, "skipped")
            # A test that never started is dated at the epoch, in the local time zone.
            if case["status"] == "run" and case["timestamp"].startswith(("1969-", "1970-")):
                self._unstarted.append(name)
        else:
            run.add_test(name, "passed")
