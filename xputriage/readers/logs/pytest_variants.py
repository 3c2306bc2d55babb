"""The path by which `dispatch` imports `Pieces`."""

from xputriage.readers.logs import Pieces

__all__ = ["Pieces"]
