"""A sample of a large run's names weighs their words as all of them would."""

import pytest

from xputriage.grouping.neighbours import Neighbours
from xputriage.grouping.scoring import MOST, ExecutedTests
from xputriage.model.results import Suite


@pytest.mark.parametrize(
    ("word", "weight"), [("test", 0), ("even", 1), ("twice", 0), ("17", MOST), ("add", MOST)]
)
def test_a_word_weighs_by_its_share_of_a_large_run(word, weight):
    names = [f"test_Even_twice_twice_{n}" for n in range(0, 20_000, 2)]
    names += [f"test_uneven_{n}_{('add', 'sub', 'mul')[n % 3]}" for n in range(1, 20_000, 2)]
    suite = Suite("ops", tests={"test/test_a.py": dict.fromkeys(names, "passed")})
    neighbours = Neighbours(ExecutedTests([suite]))
    count = neighbours._names_by_folder["test"].count_word(word)
    assert min(neighbours._weigh_rarity(count), MOST) == weight
