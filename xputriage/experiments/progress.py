"""A search's runs so far, in a file, so that it can go on after an interruption."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import msgspec

from xputriage.experiments.odds import RunCounts
from xputriage.support.files import write_text


class _Saved(msgspec.Struct):
    question: str
    tallies: dict[int, RunCounts]


class SavedProgress:
    """Runs that were made for another `question`, or a damaged file, count for nothing."""

    def __init__(self, path: Path, size: int, question: object) -> None:
        self._path = path
        self._question = hashlib.sha256(json.dumps(question).encode()).hexdigest()
        try:
            saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        except (OSError, msgspec.MsgspecError):
            saved = _Saved("", {})
        known = saved.tallies if saved.question == self._question else {}
        self.tallies = [known.get(place) or RunCounts() for place in range(size)]

    def save(self) -> None:
        used = {at: asdict(t) for at, t in enumerate(self.tallies) if t.runs or t.settled}
        write_text(self._path, json.dumps({"question": self._question, "tallies": used}))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
