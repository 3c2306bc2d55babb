"""Words a group from what its failures have in common: its title, evidence, facts and basis."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from xputriage.grouping.error_kinds import ErrorKind
from xputriage.grouping.subjects import Subject, find_name_traits, make_line_subject
from xputriage.messages.normalising import normalise_line
from xputriage.messages.printed_errors import is_definite_error, is_generic
from xputriage.model.causes import Fact, Failure, Group
from xputriage.rules.rule import Facts, Rule, fill_template, list_needed_facts
from xputriage.util.text import fit_on_line

_MAX_VARYING_VALUES = 5
_MAX_TITLE_LENGTH = 160
_MAX_LABEL_LENGTH = 36
# What a title adds where many subjects share the cause.
_TITLE_ENDINGS = {"dtype": " with {}", "function": " throughout {}"}
# What is true of every kind of wrong result, without and with a subject.
_MIXED_RESULTS_TITLES = (
    "Results differ from the reference",
    "{subject} differs from the reference",
)
_BASIS_SENTENCES = {
    "operator": "The tests' names have this operator.",
    "test": "They are cases of one test.",
    "model": "They are runs of one model.",
    "frame": "One function raised them all.",
    "line": "One line raised them all.",
    "kernel": "They failed in launches of one kernel.",
    "wording": "They have the same words, though their lines differ.",
    "dtype": "{count} fail so with this dtype, and far fewer with others.",
    "function": "{count} fail so in this test, and far fewer in others.",
    "gpu": "{count} that are unrelated fail so in one run. Suspect the GPU, or what ran before.",
}
_ONLY_KERNEL = (
    "No other Triton kernel had run in the test. PyTorch's own kernels are not recorded, and a "
    "GPU reports a fault late."
)


class GroupDraft(NamedTuple):
    """A group whose failures are chosen, and that is not worded yet."""

    # What is true of it whatever its failures.
    group: Group
    failures: list[Failure]
    # The kind that words it. With none, as for a saved group whose rule is not at hand, the
    # group's wording stays.
    kind: ErrorKind | None
    subject: Subject | None = None
    # Its failures have errors that no one rule or message describes.
    is_mixed: bool = False
    # Where it joins neighbouring tests, the words that did most to join them.
    shared_words: tuple[str, ...] = ()

    @property
    def rule(self) -> Rule | None:
        if self.kind:
            return self.kind.rule
        return None


def describe_group(draft: GroupDraft) -> Group:
    """Return a draft's group with its failures and its wording, but for the next steps."""
    group, failures, kind, subject, *_ = draft
    typical = _select_typical(failures, group.rule, group.family)
    facts, varying_facts = _split_facts(failures)
    group = replace(
        group,
        failures=tuple(failures),
        evidence=_quote_evidence(_choose_example(typical, group.rule), draft.rule),
        facts=facts,
        varying_facts=varying_facts,
        conditions=(),
    )
    if subject:
        basis = _describe_basis(draft, subject, len(failures) - len(typical))
        group = replace(group, subject=subject.name, basis=basis, is_spread=subject.is_shared)
    if draft.rule:
        group = _apply_rule_wording(group, draft.rule, subject)
    if kind and not kind.is_named_by_rule:
        group = replace(group, title=_make_unknown_title(group, kind, subject))
    if subject and draft.is_mixed:
        return replace(group, title=_make_mixed_title(failures, subject))
    return group


def make_error_title(kind: ErrorKind) -> str:
    """Return the title that one error would have in a group of its own, without a subject."""
    if kind.rule and not kind.rule.general:
        return kind.rule.describe({name: [value] for name, value in kind.facts.items()}).title
    if kind.is_titled_by_message and len(kind.evidence) <= _MAX_TITLE_LENGTH:
        return kind.evidence
    return kind.title


def collect_template_facts(rule: Rule, failures: Sequence[Failure]) -> Facts:
    """Return the values that fill in a rule's texts for a group.

    Facts that only some of the failures state are left out, where the texts can do without.
    """
    fact_sets = _list_fact_sets(_select_typical(failures, rule.id, rule.family))
    needed = list_needed_facts("\n".join((rule.title, rule.why, *rule.next)))
    return {
        name: values
        for name, values in _collect_values(fact_sets).items()
        if name in needed or all(name in facts for facts in fact_sets)
    }


def _select_typical(
    failures: Sequence[Failure], rule_id: str | None, family: Sequence[str]
) -> Sequence[Failure]:
    """Return the failures of the rule that words a group. They give its example and figures."""
    typical = [failure for failure in failures if failure.rule == rule_id or failure.rule in family]
    return typical or failures


def _choose_example(failures: Sequence[Failure], rule_id: str | None) -> Failure:
    """Return the first failure that follows no other, and if possible has this very rule."""
    leaders = [failure for failure in failures if not failure.follows] or [failures[0]]
    return next((failure for failure in leaders if failure.rule == rule_id), leaders[0])


def _quote_evidence(example: Failure, rule: Rule | None) -> str:
    """Return a failure's evidence. If it is generic, the printed error behind it comes first."""
    if rule:
        says_why = not (rule.wraps or rule.vague)
        if says_why or example.evidence not in example.message:
            return example.evidence
    if not is_generic(example.message, example.statement):
        return example.evidence
    errors = [line for line in example.printed_errors or () if is_definite_error(line)]
    error = min(errors, key=is_generic, default="")
    if error in example.message:
        return example.evidence
    return f"{fit_on_line(error, 200)} -> {example.evidence}"


def _apply_rule_wording(group: Group, rule: Rule, subject: Subject | None) -> Group:
    facts = collect_template_facts(rule, group.failures)
    description = rule.describe(facts)
    title, subject_title = description.title, rule.subject
    if rule.wrong_result and any(failure.rule != rule.id for failure in group.failures):
        title, subject_title = _MIXED_RESULTS_TITLES
    if subject and subject.is_shared:
        title += _make_title_ending(subject)
    elif subject and subject_title:
        title = fill_template(subject_title, {**facts, "subject": [_quote_subject(subject)]})
    elif subject and subject.basis == "kernel":
        if subject.name not in facts.get("kernel", ()):
            title = f"{_quote_subject(subject)}: {title}"
    elif subject and subject.name:
        title += f" in {_quote_subject(subject)}"
    return replace(group, title=title, why=description.why)


def _make_unknown_title(group: Group, kind: ErrorKind, subject: Subject | None) -> str:
    if subject and subject.is_shared:
        return kind.subject_title.replace("{subject}", "Code", 1) + _make_title_ending(subject)
    if subject and kind.subject_title:
        # The kind quotes the assertion, which may be a helper's.
        if any(failure.signature.raised_at for failure in group.failures):
            return _make_mixed_title(group.failures, subject)
        return kind.subject_title.replace("{subject}", _quote_subject(subject), 1)

    title = kind.title
    # Where no number varies, none needs masking.
    is_uniform = all(failure.evidence == group.evidence for failure in group.failures)
    if kind.is_titled_by_message and is_uniform and len(group.evidence) <= _MAX_TITLE_LENGTH:
        title = group.evidence
    if subject and subject.basis == "kernel":
        return f"{_quote_subject(subject)} raises {title}"
    frames = {failure.signature.own_frame for failure in group.failures}
    frame = frames.pop()
    if frame and not frames and kind.is_known_by_words:
        return f"{_quote_subject(make_line_subject(frame))} raises {title}"
    return title


def _make_mixed_title(failures: Sequence[Failure], subject: Subject) -> str:
    """Return a title from what the signatures share, where no one message can give it."""
    exceptions = {failure.signature.exception for failure in failures}
    statements = {failure.signature.statement for failure in failures}
    title = f"{_quote_subject(subject)} fails"
    if len(exceptions) == 1 and not exceptions & {"", "AssertionError"}:
        title = f"{_quote_subject(subject)} raises {exceptions.pop()}"
    if len(statements) == 1 and "" not in statements:
        return f"{title} at `{fit_on_line(statements.pop(), 100)}`"
    raisers = Counter(failure.signature.own_frame for failure in failures)
    frame, count = raisers.most_common(1)[0]
    if frame and 2 * count > len(failures):
        return f"{title} in several ways, mostly in {_quote_subject(make_line_subject(frame))}"
    return f"{title} in several ways"


def _make_title_ending(subject: Subject) -> str:
    return _TITLE_ENDINGS.get(subject.basis, "").format(_quote_subject(subject))


def _quote_subject(subject: Subject) -> str:
    if not subject.name:
        return ""
    name = fit_on_line(subject.name, 80).replace("`", "")
    return f"`{name}`"


def _describe_basis(draft: GroupDraft, subject: Subject, atypical_count: int) -> str:
    failures = draft.failures
    if subject.basis == "kernel" and draft.group.category == "device-lost":
        launches = (launch for failure in failures for launch in failure.kernels)
        if not all(launch.blocking for launch in launches):
            return _ONLY_KERNEL
    if len(failures) == 1:
        return ""
    if subject.basis == "tests":
        basis = _describe_likeness(draft)
    else:
        basis = _BASIS_SENTENCES[subject.basis]
    if subject.is_shared:
        count = len({find_name_traits(failure.test).subject for failure in failures})
        basis = basis.format(count=f"{count:,} operators or tests")
    if draft.is_mixed:
        basis += " Their errors differ, and one is shown."
    elif atypical_count:
        basis += f" {atypical_count:,} of them fail with another kind of wrong result."
    return basis


def _describe_likeness(draft: GroupDraft) -> str:
    basis = "Their tests have words in common"
    if len({failure.test.file for failure in draft.failures}) == 1:
        basis = "Their tests are in one file, and have words in common"
    basis += " in name or code"
    if draft.shared_words:
        basis += ", such as " + ", ".join(f"`{word}`" for word in draft.shared_words)
    return f"{basis}."


def _split_facts(
    failures: Sequence[Failure],
) -> tuple[dict[str, Fact], dict[str, tuple[Fact, ...]]]:
    """Return the facts that every failure shares, and a few values of the others."""
    fact_sets = _list_fact_sets(failures)
    shared = {}
    varying = {}
    for name, values in _collect_values(fact_sets).items():
        if len(values) == 1 and all(name in facts for facts in fact_sets):
            shared[name] = values[0]
        elif len(values) <= _MAX_VARYING_VALUES:
            varying[name] = tuple(values)
        else:
            varying[name] = (*values[: _MAX_VARYING_VALUES - 1], values[-1])
    return shared, varying


def _list_fact_sets(failures: Iterable[Failure]) -> list[dict[str, Fact]]:
    """Return the failures' facts. Those with one message share one dictionary, listed once."""
    return list({id(failure.facts): failure.facts for failure in failures}.values())


def _collect_values(fact_sets: Iterable[dict[str, Fact]]) -> dict[str, list[Fact]]:
    """Return each fact's distinct values in order, numbers first."""
    values_by_name: dict[str, set[Fact]] = defaultdict(set)
    for facts in fact_sets:
        for name, value in facts.items():
            values_by_name[name].add(value)
    return {name: _sort_values(values) for name, values in values_by_name.items()}


def _sort_values(values: set[Fact]) -> list[Fact]:
    words = {value for value in values if isinstance(value, str)}
    return [*sorted(values - words), *sorted(words)]


def make_titles_distinct(groups: Sequence[Group]) -> tuple[Group, ...]:
    """Add a label to the titles that several groups share. Doing it again changes nothing."""
    groups_by_title = defaultdict(list)
    for group in groups:
        groups_by_title[group.title or group.id].append(group)
    relabelled = {}
    for title, namesakes in groups_by_title.items():
        if len(namesakes) > 1:
            for group, label in zip(namesakes, _choose_labels(namesakes), strict=True):
                relabelled[id(group)] = replace(group, title=f"{title} ({label})")
    return tuple(relabelled.get(id(group), group) for group in groups)


def _choose_labels(groups: Sequence[Group]) -> list[str]:
    """Return the first thing in which the groups all differ, for each of them."""
    for labels in _propose_labels(groups):
        short_labels = [fit_on_line(label, _MAX_LABEL_LENGTH) for label in labels]
        if all(short_labels) and len(set(short_labels)) == len(groups):
            return short_labels
    return [group.id for group in groups]


def _propose_labels(groups: Sequence[Group]) -> Iterator[list[str]]:
    """Yield a label for each group: by evidence, file, class, suite, location and then rule."""

    def label_by(get_label: Callable[[Failure], str]) -> list[str]:
        return [_find_common_label(group, get_label) for group in groups]

    # Where the message does not say what broke, its words did not separate the causes.
    if not all(group.subject for group in groups):
        yield _quote_differences([normalise_line(group.evidence) for group in groups])
    yield label_by(lambda failure: failure.test.file.rpartition("/")[2])
    yield label_by(lambda failure: failure.test.scope.rpartition("::")[2])
    yield label_by(lambda failure: failure.suite)
    yield label_by(lambda failure: failure.location.partition(" ")[0].rpartition("/")[2])
    yield [group.rule or "" for group in groups]


def _find_common_label(group: Group, get_label: Callable[[Failure], str]) -> str:
    """Return the label that is true of every failure of a group, or nothing."""
    labels = set(map(get_label, group.failures))
    if len(labels) == 1:
        return labels.pop()
    return ""


def _quote_differences(texts: Sequence[str]) -> list[str]:
    """Quote each text from the first word in which they differ."""
    word_lists = [text.split() for text in texts]
    shared_count = 0
    for words in zip(*word_lists, strict=False):
        if len(set(words)) > 1:
            break
        shared_count += 1
    quotes = []
    for word_list in word_lists:
        rest = fit_on_line(" ".join(word_list[shared_count:]), _MAX_LABEL_LENGTH - 8)
        quotes.append(rest and f'"{rest}"')
    return quotes
