"""Sorts a run's artifacts into the attempts of each job.

GitHub lists those of earlier attempts too, and does not say which attempt made which. A job that
was not run again has only its earlier artifact, so each name is judged by itself.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from xputriage.github.client import Json


def by_name(
    artifacts: Iterable[Json], run: int, restarts: Sequence[str]
) -> dict[str, dict[int, Json]]:
    """Return each attempt's newest artifact by name, less any attempt number in it.

    `restarts` are the times at which the second and later attempts began.
    """
    numbered = re.compile(rf"((?:(?<!\d){run}|attempt)[-_.]?)(\d{{1,3}})(?!\d)", re.IGNORECASE)
    families: dict[str, list[Json]] = defaultdict(list)
    for artifact in sorted(artifacts, key=lambda each: (_created(each), each["id"])):
        families[numbered.sub(r"\1N", artifact["name"], count=1)].append(artifact)

    def names_its_attempt(artifact: Json) -> bool:
        found = numbered.search(artifact["name"])
        return bool(found and int(found[2]) == attempt_of(artifact, restarts))

    named: dict[str, dict[int, Json]] = defaultdict(dict)
    for family, members in families.items():
        # Otherwise the number may be a shard's, and every shard is needed.
        by_attempt = all(map(names_its_attempt, members))
        for each in members:
            named[family if by_attempt else each["name"]][attempt_of(each, restarts)] = each
    return named


def attempt_of(artifact: Json, restarts: Sequence[str]) -> int:
    return 1 + bisect_right(restarts, _created(artifact))


def _created(artifact: Json) -> str:
    return str(artifact.get("created_at") or "")
