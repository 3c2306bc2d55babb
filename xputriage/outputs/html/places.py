"""Where results come from, as the page filters and draws them: suites, devices and platforms."""

from xputriage.causes.platforms import find_sites
from xputriage.model.causes import Failure, Group
from xputriage.model.presence import PlatformCounts
from xputriage.model.report import Report
from xputriage.model.results import SuiteKey
from xputriage.outputs import whereabouts


class Places:
    """Places are numbered as the report's suites are, which is how grids refer to them."""

    def __init__(self, report: Report) -> None:
        sites = find_sites(report.suites)
        known = next((g.platforms for g in report.groups if len(g.platforms) == len(sites)), ())
        labels = whereabouts.labels(known) or [""] * len(sites)
        self._platform_of = {
            suite.key: label
            for site, label in zip(sites, labels, strict=True)
            for suite in site.suites
        }
        # The picture's columns. There is none where no cause has two platforms to name.
        self.platforms = labels if any(map(whereabouts.platforms, report.groups)) else []
        devices = [PlatformCounts(device, device=device) for device in report.devices]
        self._short = dict(zip(report.devices, whereabouts.labels(devices), strict=True))
        self._keys = [suite.key for suite in report.suites]
        self._numbers = {key: at for at, key in enumerate(self._keys)}

    def of(self, failure: Failure) -> int:
        key = failure.suite_key
        if key not in self._numbers:
            self._numbers[key] = len(self._keys)
            self._keys.append(key)
        return self._numbers[key]

    @property
    def listed(self) -> list[dict[str, str]]:
        return [*map(self._described, self._keys)]

    def states(self, group: Group) -> list[dict[str, int]]:
        """Count how the cause's tests ended in each of the picture's columns."""
        is_drawn = len(group.platforms) == len(self.platforms)
        return [*map(whereabouts.states, group.platforms)] if is_drawn else []

    def _described(self, key: SuiteKey) -> dict[str, str]:
        return {
            "suite": " / ".join(filter(None, (key.name, key.folder))),
            "device": self._short.get(key.device, key.device),
            "platform": self._platform_of.get(key, ""),
            "deviceInFull": key.device,
        }
