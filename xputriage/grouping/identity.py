"""Completes a failure's signature, and gives it the id that it has whatever else fails."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from xputriage.grouping.error_kinds import ErrorKind, get_base_id
from xputriage.grouping.subjects import Subject, Traits, find_name_traits, make_line_subject
from xputriage.grouping.unknown import classify_unknown, is_unknown, make_template, make_unknown_id
from xputriage.messages.frames import Frame, parse_exception
from xputriage.messages.tracebacks import is_plain_assertion
from xputriage.migrations.cause_ids import find_released_frame
from xputriage.model.causes import Error, Failure
from xputriage.model.ids import NodeId
from xputriage.model.signature import NO_LINE, SIGNATURE_VERSION, Signature
from xputriage.rules.matching import find_former_ids
from xputriage.util.patterns import encode

# All wrong results are one error, whatever their size and the test's check.
WRONG_RESULTS = "wrong results"
# What a test's own checks raise.
FAILED_CHECKS = ("AssertionError", "Failed")
# A message says what broke with this many words, or with half as many and a name among them.
_SPECIFIC_WORDS = 8
_WORD = re.compile(r"[A-Za-z_]{2,}")
_NAME = re.compile(r"""['"`][\w.:]{2,}['"`]|[a-z](?:_|::)[a-z]""")


class ClassifiedFailure(NamedTuple):
    """A failure that has no group yet, so later steps may still complete it in place."""

    failure: Failure
    test: NodeId
    kind: ErrorKind
    # What broke by its own signature. None where its message says that.
    subject: Subject | None
    # What its test's name shows, where its kind needs a subject.
    traits: Traits | None

    @property
    def own_id(self) -> str:
        return self.failure.ids[-1]

    @property
    def error(self) -> str:
        """What is the same for all failures with one error, whatever their subjects."""
        if not self.subject:
            return self.kind.ids[-1]
        if self.kind.rule and self.kind.rule.wrong_result:
            return WRONG_RESULTS
        return self.kind.base_id


def identify(failure: Failure, test: NodeId, kind: ErrorKind) -> ClassifiedFailure:
    """Fill in a failure's `signature` and `ids`, in place."""
    names = find_name_traits(test, failure)
    operator = ""
    if names.subject.basis == "operator":
        operator = names.subject.name
    template = make_template(failure.message)
    needs_subject = kind.needs_subject and not test.is_placeholder

    subject = traits = None
    origin = ""
    failure.ids = kind.ids
    if needs_subject:
        traits = _find_released_traits(failure, test, kind) or names
        subject = names.subject
        if not failure.signature.frames:
            subject = traits.subject
        failure.ids = add_subject_id(failure.ids, kind.base_id, traits.subject)
    if _depends_on_place(failure, kind):
        origin = NO_LINE
        if kind.is_known_by_words:
            line = _find_line_of_words(failure.signature, template, operator)
        else:
            line = _find_line(failure)
        if line and (needs_subject or kind.is_known_by_words):
            subject = make_line_subject(line)
            origin = f"{subject.name} in {subject.within}"
        elif failure.signature.raised_at and kind.subject_title and not needs_subject:
            # A bare assertion is known by its place, but this one's is a helper.
            subject = names.subject
    if subject:
        failure.ids = add_subject_id(failure.ids, kind.base_id, subject)
    former_ids = _list_former_ids(failure, test, kind, names)
    if former_ids:
        kind_id, *others = failure.ids
        failure.ids = (kind_id, *former_ids, *(others or [kind_id]))

    read = failure.signature
    failure.signature = Signature(
        SIGNATURE_VERSION,
        read.exception or parse_exception(failure.message),
        read.frames,
        read.raised_at,
        read.test_source,
        template,
        failure.rule or "",
        str(kind.facts.get("kernel", "")),
        str(kind.facts.get("operator", operator)),
        names.dtype,
        names.test_function,
        origin,
    )
    return ClassifiedFailure(failure, test, kind, subject, traits)


def _find_released_traits(failure: Failure, test: NodeId, kind: ErrorKind) -> Traits | None:
    frame = not kind.is_named_by_rule and find_released_frame(failure, test)
    if frame:
        return Traits(Subject("frame", *frame))
    return None


def _list_former_ids(failure: Failure, test: NodeId, kind: ErrorKind, names: Traits) -> list[str]:
    """Return the ids that a release gave the failure, if it had another rule for it or none."""
    if not kind.rule:
        return []
    ids = []
    if kind.rule.formerly:
        error = f"{failure.message}\n{failure.evidence}"
        for rule_id, kind_id in find_former_ids(kind.rule, error).items():
            ids += [rule_id, kind_id, make_cause_id(kind_id, names.subject)]
    if kind.wrapper and kind.wrapper.rule:
        rule, kind_id = kind.wrapper.rule, kind.wrapper.base_id
        ids += [rule.category, rule.id, kind_id, make_cause_id(kind_id, names.subject)]
    # Other unknown ids follow from the message alone, so `list_released_ids` finds them.
    has_new_id = kind.needs_subject and kind.is_named_by_rule
    if has_new_id and not kind.is_from_child and is_plain_assertion(failure.message):
        unknown = classify_unknown(failure.message, failure.raised_at, test)
        if unknown.needs_subject:
            traits = _find_released_traits(failure, test, unknown) or names
            ids.append(make_cause_id(unknown.base_id, traits.subject))
    return list(dict.fromkeys(ids))


def _depends_on_place(failure: Failure, kind: ErrorKind) -> bool:
    """Return whether the same error from another line would be another cause."""
    signature = failure.signature
    has_statements = signature.frames and signature.frames[-1].statement
    # Where a stack runs out is chance.
    if not has_statements or kind.is_from_child or signature.exception == "RecursionError":
        return False
    if kind.is_named_by_rule:
        return kind.needs_subject and kind.is_ordinary
    return True


def _find_line(failure: Failure) -> Frame | None:
    """Return the line behind an error that does not say what broke, unless it is the test's."""
    signature = failure.signature
    if signature.own_frame:
        return signature.own_frame
    last = signature.frames[-1]
    if last.function.startswith("test") or not last.function:
        return None
    # A fixture or a builder of inputs fails by itself. What compares results does so for a test.
    if failure.outcome == "error" or signature.exception not in FAILED_CHECKS:
        return last
    return None


def _find_line_of_words(signature: Signature, template: str, operator: str) -> Frame | None:
    """Return the line behind an error that is known by its words, unless they say what broke."""
    text = template.partition(": ")[2]
    word_count = len(_WORD.findall(text))
    if 2 * word_count >= _SPECIFIC_WORDS and _NAME.search(text):
        return None
    last = signature.frames[-1]
    if word_count < _SPECIFIC_WORDS:
        # An operator's tests have their lines in common with every other operator's.
        if operator:
            return signature.own_frame
        return signature.failing_frame
    # A sentence belongs to the statement that has it. Native code shows none.
    if last.raises and not signature.raised_at:
        return last
    return None


def list_shared_ids(error: Error) -> set[str]:
    """Return the ids that an error had if it was put down to its dtype, test function or GPU."""
    base_ids = {get_base_id(error.cause, error.family), *error.aliases}
    if not error.printed and is_plain_assertion(error.message):
        base_ids.add(classify_unknown(error.message, error.raised_at, NodeId("")).base_id)
    signature = error.signature
    subjects = (
        Subject("dtype", signature.dtype),
        Subject("function", signature.test_function),
        Subject("gpu", ""),
    )
    return {make_cause_id(base_id, subject) for base_id in base_ids for subject in subjects}


@lru_cache(maxsize=4096)
def add_subject_id(ids: tuple[str, ...], base_id: str, subject: Subject) -> tuple[str, ...]:
    """Return the ids with that of a subject last."""
    new_id = make_cause_id(base_id, subject)
    return (*(other for other in ids if other != new_id), new_id)


@lru_cache(maxsize=4096)
def make_cause_id(base_id: str, subject: Subject) -> str:
    """Return the id of one error in one subject. Releases have stored these."""
    if subject.basis in ("gpu", "wording"):
        return base_id
    key = "\n".join((base_id, *subject))
    if is_unknown(base_id):
        return make_unknown_id(key)
    return f"{base_id}-{crc32(encode(key)):08x}"
