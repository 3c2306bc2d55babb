"""What a group says of its failures."""

import xputriage
from tests.support import junit, write


def triage(tmp_path, cases):
    return xputriage.triage(write(tmp_path / "run.xml", junit(cases)))


def test_facts_are_shared_or_varying(tmp_path):
    message = "OutOfResources: out of resource: shared memory, Required: {}, Hardware limit: 65536."
    [group] = triage(tmp_path, {f"t{n}": message.format(70000 + n) for n in range(9)}).groups
    assert group.facts == {"limit": 65536}
    assert group.varying_facts == {"required": (70000, 70001, 70002, 70003, 70008)}


def test_a_title_masks_only_numbers_that_vary(tmp_path):
    [same] = triage(tmp_path, {"a": "KeyError: 1", "b": "KeyError: 1"}).groups
    [varying] = triage(tmp_path, {"a": "KeyError: 1", "b": "KeyError: 2"}).groups
    assert (same.title, varying.title) == ("KeyError: 1", "KeyError: N")
    assert same.id == varying.id
