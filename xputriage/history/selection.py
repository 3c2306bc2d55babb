"""The part of a history that a listing is about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from xputriage.history.database import HistoryError
from xputriage.history.lines import branches_of, one_branch, projects_of, select_project
from xputriage.history.store import Store
from xputriage.history.timeline import Place, Timeline
from xputriage.model.platform import Platform
from xputriage.support.addresses import Location
from xputriage.support.text import fit_on_line


@dataclass(frozen=True)
class RunFilter:
    """Each part may be left to its default."""

    project: str = ""
    branch: str = ""
    # The platforms that this covers, or of whose name it is a part.
    device: str = ""
    # Finds the project of the job or checkout in which the command runs.
    nearby_project: Callable[[], str] = str


ANY = RunFilter()


class RunSelection(NamedTuple):
    project: str
    branch: str
    other_branches: tuple[str, ...]


def select(
    store: Store, location: Location, wanted: RunFilter
) -> tuple[RunSelection, Timeline, set[Place]]:
    of_project = select_project(location, store.results(), wanted.project, wanted.nearby_project)
    branch, rows = one_branch(location, of_project, wanted.branch)
    timeline, device = Timeline(store, rows), wanted.device
    places = {
        result.place
        for result in timeline.results.values()
        if device.casefold() in result.run.device.casefold()
        or Platform(device).covers(result.run.platform)
    }
    if device and not places:
        names = {fit_on_line(str(place.platform), 60) for place in timeline.series} - {""}
        known = ", ".join(sorted(names)) or "none"
        raise HistoryError(
            location, f"has no run on a device like '{device}'. Its devices: {known}."
        )
    others = branches_of([row for row in of_project if row.id not in timeline.results])
    project = next(iter(projects_of(of_project)), "")
    return RunSelection(project, branch, tuple(o for o in others if o != branch)), timeline, places
