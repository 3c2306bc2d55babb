"""Scores commits by how well their edits fit a cause's clues."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import log
from pathlib import PurePosixPath

from xputriage.messages.frames import is_test_module
from xputriage.model.causes import Suspect
from xputriage.suspects.clues import Clue, Key, Source, list_phrases, split_words
from xputriage.suspects.commits import Commit, Edit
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


class EditIndex:
    """Finds the edits that a clue points to."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self.edits = edits
        # The position of each edit, and whether only its file's name fits.
        self._by_key: dict[Key, list[tuple[int, bool]]] = defaultdict(list)
        for position, edit in enumerate(edits):
            for key in _list_keys(edit):
                self._by_key[key].append((position, False))
            for key in _list_word_keys(edit.path, PurePosixPath(edit.path).stem):
                self._by_key[key].append((position, True))

    def find(self, clue: Clue) -> list[tuple[int, bool]]:
        return self._by_key.get(clue.key, [])


def _list_keys(edit: Edit) -> Iterator[Key]:
    yield "code", edit.path, edit.name
    yield "file", edit.path, ""
    if not edit.path.endswith(".py"):
        yield "file", edit.path.rpartition("/")[2], ""
    if not edit.name and edit.verb != "changes":
        yield "module", PurePosixPath(edit.path).stem, ""
    outer, _, method = edit.name.partition(".")
    yield "name", outer, ""
    if method:
        yield "method", method.rpartition(".")[2], ""
    yield from _list_word_keys(edit.path, outer)


def _list_word_keys(path: str, name: str) -> Iterator[Key]:
    # Of course a test's name fits its own file and class.
    if is_test_module(path):
        return
    words = split_words(name)
    yield "title", "".join(words), ""
    # Python has better clues than a part of a name.
    if not path.endswith(".py"):
        for phrase, _ in list_phrases(words):
            yield "phrase", phrase, ""


def rank_commits(index: EditIndex, clues: Sequence[Clue]) -> tuple[Suspect, ...]:
    """Return the commits that fit best, the most likely first."""
    was_rerun = any(clue.source == "rerun" for clue in clues)
    have_run = {position for clue in clues if clue.has_run for position, _ in index.find(clue)}
    scored: dict[Commit, list[tuple[float, str]]] = defaultdict(list)
    for position, by_source in _weigh_clues(index, clues).items():
        edit = index.edits[position]
        score = sum(weight for weight, _ in by_source.values())
        if was_rerun and position not in have_run and _is_python_function(edit):
            score *= _NOT_EXECUTED
        scored[edit.commit].append((score, max(by_source.values())[1]))

    ranked = []
    for commit, scores in scored.items():
        score, reason = max(scores)
        size = sum(not is_test_module(file.path) for file in commit.files)
        ranked.append((score / (1 + _SIZE_PENALTY * log(size or 1)), commit, reason))
    ranked.sort(key=lambda entry: -entry[0])
    # Code that ran is worth naming, however far ahead the best is.
    changed_what_ran = {index.edits[position].commit for position in have_run}
    return tuple(
        Suspect(commit.id, fit_on_line(commit.subject, 200), fit_on_line(reason))
        for score, commit, reason in ranked[:_MAX_SUSPECTS]
        if commit in changed_what_ran or score >= max(_MIN_SCORE, ranked[0][0] / _MAX_LEAD)
    )


def _weigh_clues(
    index: EditIndex, clues: Iterable[Clue]
) -> dict[int, dict[Source, tuple[float, str]]]:
    """Return for each edit that fits any clue the strongest of each source, with its reason."""
    weights: dict[int, dict[Source, tuple[float, str]]] = defaultdict(dict)
    for clue in clues:
        matches = index.find(clue)
        commits = {index.edits[position].commit for position, _ in matches}
        for position, by_file_name in matches:
            edit = index.edits[position]
            weight = clue.weight / (1 + _SHARING_PENALTY * log(len(commits)))
            reason = f"{edit.verb} `{edit.name or edit.path}`, {clue.reason}"
            if by_file_name:
                weight *= _BY_FILE_NAME
                reason = f"changes `{PurePosixPath(edit.path).name}`, {clue.reason}"
            elif "." in edit.name and clue.key[0] in ("name", "title"):
                weight *= _BY_CLASS_NAME
                owner, _, method = edit.name.partition(".")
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
