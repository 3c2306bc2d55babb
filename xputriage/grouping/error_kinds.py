"""What classification finds out about an error, whether or not a rule knows it."""

from typing import NamedTuple
from zlib import crc32

from xputriage.model.causes import Fact, Group
from xputriage.rules.context import AdviceStep
from xputriage.rules.rule import Rule, RuleSearch
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

# Facts that name what broke, so that a rule which groups by them needs no other subject.
_NAMING_FACTS = frozenset({"kernel", "operator", "function"})

# No message decides it, so it is in no rule file.
_UNHEALTHY_GPU = Rule(
    id="sick-card",
    category="device-lost",
    priority=0,
    title="An unhealthy GPU: {sick_card}",
    why=(
        "After these tests failed, the GPU could not run the simplest kernel in a new process. So "
        "they say nothing about the tests, although the first of them may have hung the GPU."
    ),
    steps=(
        AdviceStep(
            "Look for a GPU hang or reset in the kernel log (dmesg), then reset or reboot.", {}, {}
        ),
        AdviceStep(
            "Once `xputriage recheck --probe device` passes there, run these tests again.", {}, {}
        ),
    ),
    search=RuleSearch((), frozenset(), (), (), (), ()),
    location="",
    owner="the machine",
    probe="device",
)


class ErrorKind(NamedTuple):
    """The result of classifying an error. Failures with one message share one."""

    # As in `Failure`. Unless it needs a subject, the last is its group's id.
    ids: tuple[str, ...]
    evidence: str
    facts: dict[str, Fact]
    # The part of its group's id that a changed number leaves alone. A subject is added to it.
    base_id: str
    # The message does not say what broke, so its group depends on its subject.
    needs_subject: bool = False
    # None for an unknown error, whose group is worded by the fields below.
    rule: Rule | None = None
    title: str = ""
    # The title is the message with its numbers masked, and not the place where it was raised.
    is_titled_by_message: bool = False
    # For a plain assertion: a title, with `{subject}` for what broke.
    subject_title: str = ""
    # A child process raised it, so the test's frames do not lead to it.
    is_from_child: bool = False
    # The kind of the message that quotes this error, whose ids lists may hold.
    wrapper: "ErrorKind | None" = None

    @property
    def family(self) -> tuple[str, ...]:
        if self.rule:
            return self.rule.family
        return ()

    @property
    def breaks_process(self) -> bool:
        return self.rule is not None and self.rule.breaks_process

    @property
    def is_ordinary(self) -> bool:
        """Whether it is an error of the code that raised it.

        A wrong result, a crash or a device's error shows up in whichever line happens to run.
        """
        if not self.rule or self.rule.general:
            return True
        rule = self.rule
        return rule.category == "other" and not (rule.wrong_result or rule.strikes_anywhere)

    @property
    def is_named_by_rule(self) -> bool:
        """Whether it has a rule that does more than add advice."""
        return self.rule is not None and not self.rule.general

    @property
    def is_known_by_words(self) -> bool:
        """Whether only its words are known, and it is more than a plain assertion."""
        return self.is_titled_by_message and not self.subject_title

    def make_group(self, group_id: str) -> Group:
        """Return a group with what is true of this kind whatever its failures."""
        if self.rule:
            return make_empty_group(group_id, self.rule)
        return Group(group_id)


def get_base_id(kind_id: str, family: tuple[str, ...]) -> str:
    """Return a kind's `base_id`. In a family, the middle grade stands for all."""
    if family:
        return family[(len(family) - 1) // 2]
    return kind_id


def make_rule_kind(rule: Rule, kind_id: str, evidence: str, facts: dict[str, Fact]) -> ErrorKind:
    """Return the kind of an error that a rule has recognised."""
    base_id = get_base_id(kind_id, rule.family)
    names_what_broke = any(name in facts and name in _NAMING_FACTS for name in rule.group_by)
    needs_subject = bool(rule.subject) and not names_what_broke
    return ErrorKind((kind_id,), evidence, facts, base_id, needs_subject, rule)


def make_unhealthy_gpu_kind(gpu: str, message: str) -> ErrorKind:
    """Return the kind of an error that is put down to a GPU, and not to its test."""
    kind_id = f"{_UNHEALTHY_GPU.id}-{crc32(encode(gpu)):08x}"
    return make_rule_kind(_UNHEALTHY_GPU, kind_id, fit_on_line(message), {"sick_card": gpu})


def make_empty_group(group_id: str, rule: Rule) -> Group:
    """Return a group with what is true of a rule whatever its failures."""
    return Group(
        group_id,
        rule=rule.id,
        category=rule.category,
        owner=rule.owner,
        links=rule.links,
        probe=rule.probe,
        family=rule.family,
        strikes_anywhere=rule.strikes_anywhere,
    )
