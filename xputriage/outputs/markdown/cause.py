"""One cause in Markdown: in full, or as a table row."""

from collections import Counter
from dataclasses import dataclass
from heapq import nsmallest

from xputriage.model.causes import Failure, Group
from xputriage.model.recheck import Recheck
from xputriage.model.report import Report
from xputriage.outputs import view, whereabouts
from xputriage.outputs.markdown.budget import Detail, LeftOut
from xputriage.outputs.markdown.text import (
    fold,
    format_block,
    format_bullets,
    format_code,
    format_link,
    format_prose,
    is_verbatim,
    join_blocks,
)
from xputriage.support.text import fit_on_line, format_count, shorten

ROW_HEADER = ("Failures", "Cause", "Where")
_PARAGRAPH = 1500
_MOST_LINES = 6


def recheck_line(recheck: Recheck) -> str:
    setting = format_prose(view.recheck_setting(recheck))
    said = format_prose(f"{recheck.detail} {recheck.advice}", _PARAGRAPH)
    return f"{format_code(recheck.probe)} **{format_prose(recheck.outcome)}** ({setting}). {said}".rstrip()


@dataclass(frozen=True)
class CauseWriter:
    report: Report
    detail: Detail
    left_out: LeftOut

    def section(self, group: Group) -> str:
        return join_blocks(
            f"### {len(group.failures):,} \N{MULTIPLICATION SIGN} {format_prose(group.title or group.id)}",
            self.tags(group),
            self.evidence(group),
            self.explanation(group),
            self.programs(group),
            self.commands(group),
            self.traceback(group),
            self.tests(group),
        )

    def row(self, group: Group) -> tuple[str, ...]:
        notes = [
            f"re-check {check.outcome}"
            + f" for {format_count(len(check.tests), 'test')}" * bool(check.tests)
            for check in self.report.get_rechecks(group)[:1]
        ]
        notes += whereabouts.tags(group)
        title = view.shorten_title(group.title or group.id, 120)
        cause = format_prose(title, 120) + "".join(f" ({format_prose(n)})" for n in notes)
        size = view.status_of(group) if self._compared else f"{len(group.failures):,}"
        return size, cause, format_prose(view.where(group)[0], 160)

    @property
    def _compared(self) -> bool:
        return self.report.comparison is not None or set(self.report.statuses) != {"new"}

    def tags(self, group: Group) -> str:
        tags = (
            f"**{view.status_of(group)}**" if self._compared else "",
            format_code(group.category),
            f"rule {format_code(group.rule)}" if group.rule else "no rule knows this error",
            f"probably in {format_prose(group.owner)}" if group.owner else "",
        )
        return " · ".join(filter(None, tags))

    def evidence(self, group: Group) -> str:
        return format_block(fit_on_line(group.evidence, 600)) if group.evidence.strip() else ""

    def explanation(self, group: Group) -> str:
        history = self.report.history.causes.get(group.id) if self.report.history else None
        labelled = {
            "Where": [format_prose(line, 600) for line in view.where(group)],
            "Platforms": self._prose([whereabouts.platforms(group)]),
            "Reference": self._prose([whereabouts.reference(group)]),
            "Basis": self._prose([group.basis] * group.is_spread),
            "First": self._prose(view.suspects(group)),
            "Why": self._prose([group.why]),
            "Next": self._prose(list(group.next)),
            # As code, a name mentions nobody.
            "Test owners": [", ".join(map(format_code, group.test_owners))]
            if group.test_owners
            else [],
            "Re-check": [recheck_line(check) for check in self.report.get_rechecks(group)],
            "History": self._prose([history.summary] if history else []),
            "Changes": [format_link(url) for url in history.links] if history else [],
            "Known from": _excuses(group),
            "See": [", ".join(map(format_link, group.links[:_MOST_LINES]))] if group.links else [],
        }
        items = []
        for label, lines in labelled.items():
            shown = self.left_out.first(lines, _MOST_LINES, "line")
            if len(shown) == 1:
                items.append(f"**{label}:** {shown[0]}")
            elif shown:
                items.append(f"**{label}:**" + "".join(f"\n  - {line}" for line in shown))
        return format_bullets(items)

    def _prose(self, lines: list[str]) -> list[str]:
        return [format_prose(line, _PARAGRAPH) for line in lines if line.strip()]

    def programs(self, group: Group) -> str:
        """The tolerances and scripts that re-checks wrote. Each is shown whole or not at all."""
        parts = []
        for check in self.report.get_rechecks(group):
            for title, text in (("Tolerance", check.patch), ("Stand-alone script", check.script)):
                if len(text) > self.detail.script or not all(map(is_verbatim, text.split("\n"))):
                    self.left_out.add(title.lower())
                elif text:
                    parts.append(fold(title, format_block(text.rstrip(), "python")))
        return join_blocks(*parts)

    def commands(self, group: Group) -> str:
        one = self._command(group.example.reproduce, self.detail.command, "reproduce command")
        past = self.report.history.causes.get(group.id) if self.report.history else None
        lines = past.commands if past else []
        blocks = [self._command(line, self.detail.command, "bisect command") for line in lines]
        bisect = fold("Find the commit", *blocks)
        if len(group.failures) == 1 or group.reproduce == group.example.reproduce:
            return join_blocks(one, bisect)
        every = self._command(group.reproduce, self.detail.group_command, "whole-cause command")
        if group.batches:
            exact = (
                f"{format_code(view.batches_command(group))} prints lines that run exactly these."
            )
            every = join_blocks(exact, every and view.WIDENED, every)
        return join_blocks(one, fold(view.run_all(group), every), bisect)

    def _command(self, command: str, longest: int, noun: str) -> str:
        """Show a command exactly or not at all: part of one could run something else."""
        if not command:
            return ""
        if len(command) <= longest and is_verbatim(command):
            return format_block(command, "sh")
        self.left_out.add(noun)
        return ""

    def traceback(self, group: Group) -> str:
        example = group.example
        texts = [text for text in (example.traceback, example.output) if text.strip()]
        if texts and not self.detail.traceback:
            self.left_out.add("traceback")
            return ""
        blocks = [format_block(shorten(text, self.detail.traceback)) for text in texts]
        return fold("Traceback and output" if example.output else "Traceback", *blocks)

    def tests(self, group: Group) -> str:
        shown = nsmallest(self.detail.tests, group.failures, key=lambda f: f.status == "known")
        rest = len(group.failures) - len(shown)
        self.left_out.add("test name", count=rest)
        lines = [self._test_line(failure) for failure in shown]
        more = [f"and {rest:,} more"] if lines and rest else []
        return fold(format_count(len(group.failures), "test"), format_bullets(lines + more))

    def _test_line(self, failure: Failure) -> str:
        others = len(failure.other_errors)
        notes = (
            " ".join(filter(None, failure.suite_key)) if len(self.report.suites) > 1 else "",
            failure.status if self._compared else "",
            failure.status_reason,
            "follows a lost device" if failure.follows else "",
            format_count(others, "other error") if others else "",
        )
        said = format_prose("; ".join(filter(None, notes)), 400)
        return format_code(failure.id, 600) + (f" ({said})" if said else "")


def _excuses(group: Group) -> list[str]:
    issues = Counter(f.issue for f in group.failures if f.status == "known" and f.issue)
    return [f"{format_link(issue)} ({count:,})" for issue, count in issues.most_common()]
