"""One meaning has many wordings, and the same words can mean something else."""

from pathlib import Path

import pytest
import yaml

WORDINGS = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_text("utf-8"))


@pytest.mark.parametrize("category", WORDINGS)
def test_each_wording_gets_the_category_of_its_meaning(pack, category):
    given = {}
    for message in WORDINGS[category]:
        match = pack.diagnose(message)
        given[message] = "other"
        if match:
            given[message] = match.category
    assert given == dict.fromkeys(WORDINGS[category], category)
