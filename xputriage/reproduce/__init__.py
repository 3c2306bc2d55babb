"""The commands that run a test again.

`runner` knows how each test runner selects tests, `shells` quotes a command, and `commands` joins
the two with a project's conventions.
"""

from xputriage.reproduce.runners import FILE_RUNNERS, RUNNERS

__all__ = ["FILE_RUNNERS", "RUNNERS"]
