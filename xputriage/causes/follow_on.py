"""Finds the failures that come after a lost device in the same process."""

from collections.abc import Collection, Mapping

from xputriage.model.ids import NodeId


def followers(after: Mapping[NodeId, NodeId], breaking: Collection[NodeId]) -> dict[NodeId, NodeId]:
    """Map each later failure that shows a broken process to the first one that did.

    `after` links each failure to the one before it in its process, where no test passed between.
    """
    # The first breaking failure at or before a test in its chain.
    first: dict[NodeId, NodeId | None] = {}
    for start in breaking:
        chain, key = [], start
        while key not in first:
            first[key] = None
            chain.append(key)
            key = after.get(key, key)
        suspect = first[key]
        for key in reversed(chain):
            suspect = first[key] = suspect or (key if key in breaking else None)
    return {key: suspect for key in breaking if (suspect := first[key]) and suspect != key}
