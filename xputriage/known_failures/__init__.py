"""Lists of known failures and skip lists, read and written."""

from xputriage.known_failures.entries import Entry, KnownFailures
from xputriage.known_failures.formats.cases_block import parse_issue
from xputriage.known_failures.loading import load_known

__all__ = ["Entry", "KnownFailures", "load_known", "parse_issue"]
