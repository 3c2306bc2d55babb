"""Keeps warnings and errors that quote a report from issuing workflow commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO

from xputriage.errors import XputriageError
from xputriage.github.context import is_in_actions
from xputriage.outputs.markdown.text import escape_fenced


@contextmanager
def escape_stderr() -> Iterator[None]:
    # `::stop-commands::` would not do: a runner reads the two streams in no fixed order.
    if not is_in_actions():
        yield
        return
    said = StringIO()
    try:
        with redirect_stderr(said):
            yield
    except XputriageError as error:
        raise XputriageError(escape_fenced(str(error))) from error
    finally:
        sys.stderr.write(escape_fenced(said.getvalue()))
