"""Scores commits by how well their edits fit a cause's clues."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import log
from pathlib import PurePosixPath
from typing import get_args

from xputriage.messages.frames import is_test_module
from xputriage.model.causes import Suspect
from xputriage.suspects.clues import IMPLICIT_METHODS, Clue, Key, Source, list_phrases, split_words
from xputriage.suspects.commits import Commit, Edit, is_test_code
from xputriage.suspects.definitions import list_strings, strip_prose
from xputriage.util.text import fit_on_line

_MAX_SUSPECTS = 3
# A commit is named from this score on, unless the best has so many times as much.
_MIN_SCORE = 1.5
_MAX_LEAD = 5
_WRITES_FAILING_LINE = 1.5
# The name of a file or a class says less than that of the definition that was changed.
_BY_FILE_NAME = 0.8
_BY_CLASS_NAME = 0.8
# A rerun does not see a child process, or code that is compiled and not called.
_NOT_EXECUTED = 0.3
# A large commit fits many clues by chance, and so does a clue that many commits fit.
_SIZE_PENALTY = 0.25
_SHARING_PENALTY = 0.25
# A fault in code that most passing tests use would have failed them too. Many causes say less, as
# one fault may have brought them all.
_PASSING_PENALTY = 6
_CAUSES_PENALTY = 1.5
# The share of a few says little, so it is taken as if there were this many more.
_UNSEEN = 3
# A test and its helpers are in every traceback, whatever is at fault.
_TEST_CODE = 0.5
# Shorter strings, in the code and in the test or its error, are alike by chance.
_MIN_STRING_LENGTH = 20
_MIN_TEXT_LENGTH = 10


class EditIndex:
    """Finds the edits that a clue points to."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self.edits = edits
        # The position of each edit, and whether only its file's name fits.
        self._by_key: dict[Key, list[tuple[int, bool]]] = defaultdict(list)
        self._by_string: dict[str, list[int]] = defaultdict(list)
        for position, edit in enumerate(edits):
            self._by_key["code", edit.path, edit.name].append((position, False))
            # Of course a test names its helpers, and its name fits its own file and class.
            if is_test_code(edit.path):
                continue
            for key in _list_keys(edit):
                self._by_key[key].append((position, False))
            for key in _list_word_keys(edit.path, PurePosixPath(edit.path).stem):
                self._by_key[key].append((position, True))
            for string in _list_changed_strings(edit):
                self._by_string[string].append(position)

    def find(self, clue: Clue) -> list[tuple[int, bool]]:
        target, text, _ = clue.key
        if target == "text" and clue.key not in self._by_key and len(text) >= _MIN_TEXT_LENGTH:
            self._by_key[clue.key] = [
                (position, False)
                for string, positions in self._by_string.items()
                if string in text or (" " in text and text in string)
                for position in positions
            ]
        return self._by_key.get(clue.key, [])


class Rarity:
    """Tells the clues that are a cause's own from those that fit any test."""

    def __init__(
        self, causes: Collection[Sequence[Clue]], passing_tests: Collection[Sequence[Clue]]
    ) -> None:
        self._causes = Counter(key for clues in causes for key in {c.key for c in clues})
        self._cause_count = len(causes) + _UNSEEN
        self._passing = Counter(n for clues in passing_tests for n in {c.key[1] for c in clues})
        self._passing_count = len(passing_tests) + _UNSEEN

    def weigh(self, clue: Clue) -> float:
        """Return the share of its weight that a clue keeps."""
        target, name, definition = clue.key
        if target == "code":
            name = definition.rpartition(".")[2]
        other_causes = (self._causes[clue.key] - 1) / self._cause_count
        passing = self._passing[name] / self._passing_count
        # Squared, as a test's own subject has a few passing tests too.
        return 1 / (1 + _CAUSES_PENALTY * other_causes + _PASSING_PENALTY * passing**2)


def _list_keys(edit: Edit) -> Iterator[Key]:
    yield "file", edit.path, ""
    if not edit.path.endswith(".py"):
        yield "file", edit.path.rpartition("/")[2], ""
    if not edit.name and edit.verb != "changes":
        yield "module", PurePosixPath(edit.path).stem, ""
    outer, _, method = edit.name.partition(".")
    yield "name", outer, ""
    if method in IMPLICIT_METHODS:
        yield "callee", outer, ""
    if method:
        yield "method", method.rpartition(".")[2], ""
    for word in split_words(PurePosixPath(edit.path).parent.name):
        yield "folder", word, ""
    yield from _list_word_keys(edit.path, outer)


def _list_changed_strings(edit: Edit) -> set[str]:
    texts = (edit.old_text, edit.new_text)
    changed_lines = set(texts[0].split("\n")) ^ set(texts[1].split("\n"))
    strings = list_strings("\n".join(changed_lines))
    strings = {string for string in strings if len(string) >= _MIN_STRING_LENGTH and " " in string}
    if strings:
        # This is slow, and leaves out those that are in a docstring or have only moved.
        old, new = (list_strings(strip_prose(edit.path, text)) for text in texts)
        strings &= old ^ new
    return strings


def _list_word_keys(path: str, name: str) -> Iterator[Key]:
    words = split_words(name)
    yield "title", "".join(words), ""
    # Python has better clues than a part of a name.
    if not path.endswith(".py"):
        for phrase, _ in list_phrases(words):
            yield "phrase", phrase, ""


def rank_commits(index: EditIndex, clues: Sequence[Clue], rarity: Rarity) -> tuple[Suspect, ...]:
    """Return the commits that fit best, the most likely first."""
    was_rerun = any(clue.source == "rerun" for clue in clues)
    have_run = {position for clue in clues if clue.has_run for position, _ in index.find(clue)}
    scored: dict[Commit, list[tuple[float, str]]] = defaultdict(list)
    for position, by_source in _weigh_clues(index, clues, rarity).items():
        edit = index.edits[position]
        score = sum(weight for weight, _ in by_source.values())
        if is_test_code(edit.path):
            score = _TEST_CODE * max(by_source.values())[0]
        elif was_rerun and position not in have_run and _is_python_function(edit):
            score *= _NOT_EXECUTED
        reasons = [by_source[source][1] for source in get_args(Source) if source in by_source]
        scored[edit.commit].append((score, reasons[0]))

    ranked = []
    for commit, scores in scored.items():
        score, reason = max(scores)
        size = sum(not is_test_module(file.path) for file in commit.files)
        ranked.append((score / (1 + _SIZE_PENALTY * log(size or 1)), commit, reason))
    # Of two that fit alike, the later one has left the code as it is.
    ranked.sort(key=lambda entry: (-entry[0], entry[1].age))
    # Code that ran is worth naming, however far ahead the best is.
    edits_that_ran = (index.edits[position] for position in have_run)
    changed_what_ran = {edit.commit for edit in edits_that_ran if not is_test_code(edit.path)}
    return tuple(
        Suspect(commit.id, fit_on_line(commit.subject, 200), fit_on_line(reason))
        for score, commit, reason in ranked[:_MAX_SUSPECTS]
        if score >= _MIN_SCORE and (commit in changed_what_ran or score * _MAX_LEAD >= ranked[0][0])
    )


def _weigh_clues(
    index: EditIndex, clues: Iterable[Clue], rarity: Rarity
) -> dict[int, dict[Source, tuple[float, str]]]:
    """Return for each edit that fits any clue the strongest of each source, with its reason."""
    weights: dict[int, dict[Source, tuple[float, str]]] = defaultdict(dict)
    for clue in clues:
        matches = index.find(clue)
        commits = {index.edits[position].commit for position, _ in matches}
        for position, by_file_name in matches:
            edit = index.edits[position]
            weight = clue.weight / (1 + _SHARING_PENALTY * log(len(commits)))
            if clue.source == "rerun" and edit.new_text.lstrip().startswith("class "):
                # Its body ran on import.
                continue
            if clue.source not in ("traceback", "text") or is_test_code(edit.path):
                weight *= rarity.weigh(clue)
            reason = f"{edit.verb} `{edit.name or edit.path}`, {clue.reason}"
            owner, _, method = edit.name.partition(".")
            if by_file_name:
                weight *= _BY_FILE_NAME
                reason = f"changes `{PurePosixPath(edit.path).name}`, {clue.reason}"
            elif method and clue.key[0] in ("name", "callee", "title"):
                weight *= _BY_CLASS_NAME
                reason = f"changes the class `{owner}` (`{method}`), {clue.reason}"
            elif clue.statement in edit.new_text and clue.statement not in edit.old_text:
                weight *= _WRITES_FAILING_LINE
            strongest = weights[position].get(clue.source, (0.0, ""))
            weights[position][clue.source] = max(strongest, (weight, reason))
    return weights


def _is_python_function(edit: Edit) -> bool:
    """Whether a rerun could have seen it run. Triton's kernels are compiled instead."""
    header, keyword, _ = edit.new_text.partition("def ")
    return edit.path.endswith(".py") and bool(keyword) and "jit" not in header
