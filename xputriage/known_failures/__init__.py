"""Lists of known failures and skip lists.

`loading` reads any of the `formats` into `entries`, and `matching` finds each entry's tests in a
run. `writing`, `checking` and `pruning` are the three modes of `xputriage skiplist`.
"""

from xputriage.known_failures.entries import Entry, KnownFailures
from xputriage.known_failures.formats.cases_block import parse_issue
from xputriage.known_failures.loading import load_known

__all__ = ["Entry", "KnownFailures", "load_known", "parse_issue"]
