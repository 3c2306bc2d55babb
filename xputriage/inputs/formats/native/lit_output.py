"""Finds the errors in lit's account of a failed test, which its log and its report share."""

import re

from xputriage.inputs.formats.journal.recording import describe_status
from xputriage.inputs.formats.native import gtest
from xputriage.inputs.formats.native.fragment import NativeFragment
from xputriage.inputs.formats.native.printed import death, faults_in
from xputriage.inputs.keeper import TextBudget
from xputriage.model.run import Fault
from xputriage.runners.lit import is_shard

UNEXPECTED_PASS = "Unexpected success"
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,12})$", re.M)
_TIMEOUT = re.compile(r"^(?:Timeout: )?(Reached timeout of [\d.]+ seconds)$", re.M)
_SECTION = re.compile(r"^Command Output \(std(?:out|err)\):\n--\n", re.M)
# lit's own shell, from version 18 and before it.
_COMMAND = re.compile(r'^(?:# executed command: |\$ ").*\n', re.M)
_STATUS = re.compile(r"^(?:# )?error: command failed with exit status: (-?\w{1,12})$", re.M)
_OLD_NOTE = re.compile(r"^(?:# command (?:output|stderr):|note: command had no output.*)\n", re.M)
_ERROR_STREAM = re.compile(r"^# (?:\.---)?command stderr.*\n", re.M)
# An external shell traces each line.
_RUN_LINE = re.compile(r"^.*\bRUN: at line \d+.*\n", re.M)
_TRACE = re.compile(r"^\++ .*\n", re.M)
_GTEST_SCRIPT = re.compile(r"^Script:\n--\n.* --gtest_filter=(\S+)\n--\n", re.M)
_GTEST_PLACE = re.compile(r"^(?:unknown file|\S[^\n]{0,500}:\d+)$", re.M)
_SHARD_END = re.compile(r"^--\nexit: (-?\d{1,12})\n--", re.M)
# What a shell returns for SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL and SIGSEGV.
_DEATHS = (132, 134, 135, 136, 137, 139)


def add_failure(
    run: NativeFragment, name: str, text: str, seconds: float, keeper: TextBudget
) -> None:
    source, text = run.source, text.replace("\r\n", "\n").strip("\n") + "\n"
    is_run = True
    if text.startswith("Script(shard):"):
        _add_shard(run, name, text, keeper)
        return
    if script := _GTEST_SCRIPT.match(text):
        faults = _of_gtest(script[1], text[script.end() :], source, keeper)
    elif code := _EXIT_CODE.search(text):
        faults = _of_script(int(code[1]), text[code.end() :], source, keeper)
    else:
        faults, is_run = [keeper.fault(source, text.strip())], not text.strip()
    if timeout := _TIMEOUT.search(text):
        faults = [Fault(source, timeout[1], output=faults[-1].output)]
    faults[0] = faults[0]._replace(traceback=keeper.traceback(text, faults[0].message))
    run.add_failure(
        name, "failed" if is_run and not faults[0].crashed else "error", faults, seconds
    )


def _of_script(code: int, text: str, source: str, keeper: TextBudget) -> list[Fault]:
    if code == 0:
        return [Fault(source, UNEXPECTED_PASS)]
    sections = [part.rstrip().removesuffix("--") for part in _SECTION.split(text)[1:]]
    commands = _COMMAND.split(sections[0])[1:] if sections else []
    failed = [(found, c[: found.start()]) for c in commands if (found := _STATUS.search(c))]
    if failed:
        # Only the last line's commands failed it; `not` and `||` outlive the earlier ones.
        last = sections[0].rpartition("RUN: at line")[2]
        failed = [each for each in failed if each[1] + each[0][0] in last] or failed
        printed = "\n".join(_said(block) for _, block in failed)
        codes = [_number(found[1]) for found, _ in failed]
    else:
        # Standard error comes last. Standard output is the program's product.
        said = (_TRACE.sub("", _RUN_LINE.split(part)[-1]).strip() for part in reversed(sections))
        printed, codes = next(filter(None, said), ""), [code]
    # A reader that fails first ends the writer of its pipe with SIGPIPE.
    for status in (-(c - 128) if c in _DEATHS else c for c in codes if c != -13):
        if status < 0 or status > 255:
            return [death(printed, describe_status(status), source, keeper)]
    faults = faults_in(printed, source, keeper) if printed.strip() else []
    return faults or [Fault(source, "")]


def _number(text: str) -> int:
    return int(text, 0) if re.fullmatch(r"-?[1-9]\d*|0x[0-9a-fA-F]+", text) else 1


def _said(block: str) -> str:
    """Return a command's standard error, or else its output."""
    block = _ERROR_STREAM.split(block)[-1]
    if block.startswith(("# .---", "# |")):
        return "\n".join(line[4:] for line in block.split("\n") if line.startswith("# |"))
    return _OLD_NOTE.sub("", block.replace("# note: command had", "note: command had"))


def _of_gtest(test: str, text: str, source: str, keeper: TextBudget) -> list[Fault]:
    """Before version 15 the text is the program's output. Now the failures follow that."""
    if faults := gtest.faults_within(text, test, source, keeper):
        return faults
    starts = [found.start() for found in _GTEST_PLACE.finditer(text)]
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
    faults = [gtest.fault_of(part, source, keeper) for part in parts]
    return faults or faults_in(text, source, keeper)


def _add_shard(run: NativeFragment, name: str, text: str, keeper: TextBudget) -> None:
    """A shard stands for the tests that it names, and for itself only if it names none."""
    _, *cases = _GTEST_SCRIPT.split(text)
    suite, _, path = name.partition(" :: ")
    # lit cuts two parts off the path even where they are no shard's numbers.
    folder = "".join(f"{part}/" for part in path.split("/")[:-2])
    for test, told in zip(cases[::2], cases[1::2], strict=True):
        faults = _of_gtest(test, told, run.source, keeper)
        run.add_failure(f"{suite} :: {folder}{test.replace('.', '/')}", "failed", faults)
    if cases:
        return
    end = _SHARD_END.search(text)
    printed = text[: end.start() if end else None].partition("\n--\n")[2].partition("\n--\n")[2]
    faults = gtest.faults_within(printed, "", run.source, keeper)
    last = faults.pop() if faults and faults[-1].crashed else Fault("", "", output=printed)
    if timeout := _TIMEOUT.search(text):
        faults.append(Fault(run.source, timeout[1], last.location, output=last.output))
    elif last.crashed or "shard JSON output does not exist" in text:
        ending = describe_status(int(end[1])) if end else ""
        fault = death(last.output, ending, run.source, keeper)
        faults.append(fault._replace(location=last.location))
    else:
        run.add_failure(name, "error", faults or faults_in(printed, run.source, keeper))
        return
    run.add_failure(name, "error", faults)
    what = "shard" if is_shard(name) else "program"
    run.problem("unfinished", f"A {what} of GoogleTest stopped, so its later tests did not run.")
