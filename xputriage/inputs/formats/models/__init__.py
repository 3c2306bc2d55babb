"""The accuracy CSVs of PyTorch's model benchmarks, and their logs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import logs
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.fragments import Fragment
from xputriage.inputs.keeper import TextBudget
from xputriage.support import limits
from xputriage.support.files import decode
from xputriage.support.lazy import regex

_TABLE_EXTENSIONS = (".csv", ".tsv")
_MODEL_LINE = regex(r"(?:xpu|cuda|cpu) +(?:eval|train) +\w")
_SUITE = regex("huggingface|timm|torchbench")
_ENDING = regex(r"([_-]accuracy)?(_card[\d,.]*|_all)?(?:\.\w+)?$")


@dataclass(eq=False, repr=False)
class ModelFile(Fragment):
    """A CSV or a log. Assembly makes one suite of a CSV and its logs."""

    # The file's name without `_accuracy_card0.log`.
    run: str = ""
    # The job made it by joining other files.
    is_joined: bool = False


@dataclass(eq=False, repr=False)
class ModelRows(ModelFile):
    """The rows of one CSV."""

    # What its `dev` column says.
    backend: str = ""
    statuses: dict[str, list[str]] = field(default_factory=dict)


def run_of(file_name: str) -> str:
    return _ENDING.sub("", file_name, count=1)


def is_named_for_accuracy(file_name: str) -> bool:
    ending = _ENDING.search(file_name)
    return bool(ending and ending[1] and _SUITE.search(file_name))


def has_rows(head: str) -> bool:
    """Only results have a device in each row; a table of expected results has none."""
    if "accuracy" not in head[:4096].lower():
        return False
    from xputriage.support.tables import find_header

    header = find_header("accuracy", head)
    return header is not None and {"dev", "name"} <= set(header.columns)


def _is_csv(source: Source, head: str) -> bool:
    if source.extension in _TABLE_EXTENSIONS:
        return is_named_for_accuracy(source.file_name) or has_rows(head)
    return has_rows(head.lstrip().partition("\n")[0])


def recognises(source: Source, head: str) -> bool:
    if _is_csv(source, head):
        return True
    if source.extension == ".xml" or not logs.LOG_EXTENSION.fullmatch(source.extension):
        return False
    if is_named_for_accuracy(source.file_name):
        return True
    found = (" eval " in head or " train " in head) and _MODEL_LINE.search(head)
    # After the start of a session, it may be what one of pytest's tests printed.
    is_own = found and not logs.LOG_START.search(head, 0, found.start())
    return bool(is_own) and "_performance" not in source.file_name


def read(source: Source, keeper: TextBudget) -> Sequence[Content]:
    from xputriage.inputs.formats.models.log import read_log, read_rest
    from xputriage.inputs.formats.models.rows import read_rows

    if _is_csv(source, decode(source.head(64 * limits.KIB))):
        return read_rows(source)
    log = read_log(source)
    return [log, *read_rest(source, log, keeper)] if log else []
