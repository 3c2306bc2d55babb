"""Lists of tests that make an id only when it is asked for, since most tests just pass."""

from collections.abc import Iterable, Sequence
from typing import Any

from xputriage.inputs.formats.journal.records import Facts
from xputriage.model.ids import NodeId


class Collected:
    """The tests that a session collected, by their places."""

    def __init__(self, records: Iterable[Facts] = ()) -> None:
        # Each run of tests with one scope.
        self.runs: list[tuple[str, list[str]]] = []
        for record in records:
            if scope := record["start"].removesuffix("::"):
                self.runs.append((scope, record["names"]))
            else:
                self.runs += ((s, [name]) for s, name in map(NodeId.parse, record["names"]))
        self._scopes: list[str] = []
        self._names: list[str] = []
        for scope, names in self.runs:
            self._scopes += [scope] * len(names)
            self._names += names

    def __len__(self) -> int:
        return len(self._names)

    def test(self, place: int | str) -> NodeId:
        """A test that a plugin added later is given by its id."""
        if isinstance(place, str):
            return NodeId.parse(place)
        return NodeId(self._scopes[place], self._names[place])

    def has(self, places: Sequence[Any]) -> bool:
        try:
            return not places or 0 <= min(places) <= max(places) < len(self)
        except TypeError:
            return all(isinstance(place, str) or 0 <= place < len(self) for place in places)

    def ids(self) -> list[str]:
        return [str(self.test(place)) for place in range(len(self))]


class Order(Sequence[NodeId]):
    """The tests that one process ran."""

    def __init__(self, collected: Collected, places: Sequence[int | str]) -> None:
        self._collected, self._places = collected, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Order(self._collected, self._places[index])
        return self._collected.test(self._places[index])
