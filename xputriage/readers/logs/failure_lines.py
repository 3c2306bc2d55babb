"""Recognises a line in which any program says that something failed."""

import re
from dataclasses import dataclass
from enum import IntEnum

from xputriage.readers.logs.crash_output import FATAL
from xputriage.util.patterns import Pattern, encode
from xputriage.util.regex import compile_lazily


class Certainty(IntEnum):
    """How surely a line reports a failure. Where a test may have printed it, it takes more."""

    # Prose, such as "the upload failed", which a passing test may print too.
    PROSE = 1
    # A status or a verdict.
    VERDICT = 2
    # A crash, or a verdict on a test file.
    OF_TESTS = 3


@dataclass
class FailureLine:
    """A line that reports a failure, and what it says of it."""

    text: str
    certainty: Certainty
    status: int | None = None
    # A signal, a time-out, or a check of the whole run. None follows from a failing test.
    is_abnormal: bool = False
    # The number of failures that it states.
    count: int = 0
    # The word for what failed, unless that is a general one such as "job".
    subject: str = ""


_MAX_LENGTH = 2000
# A quick test: every line that reports a failure has one of these.
_CUE = Pattern(
    r"(?i)fail|exit|returned|return[ _-]?(?:code|status|value)|[\]*] error|(?:of|with) errors|zero"
    r"|with (?:error )?(?:code|status)|\brc\b|retcode|signal|\bsig[a-z]{3,4}\b|sanitizer"
    r"|time[d_ -]{0,2}out|time limit|exceeded|deadline|longer than|not reached|kill|abort|cancel"
    r"|terminate|segmentation|segfault|fatal|dumped|bus error|illegal|point exception"
    r"|breakpoint trap|bad system|crashed|hangup|LLVM ERROR|InvalidModule",
    exact=True,
)
# Around a word that is no part of a name, a path, an option or an assignment.
_START = r"(?<![\w/\\.=$-])"
_END = r"(?![\w/\\=-]|\.\w)"
_STATUS = compile_lazily(
    # `exited with code 1`, `returned non-zero exit status 1`
    r"(?:(?i:\b(?:exit(?:ed|ing)?|return(?:ed)?)[ _-]?(?:with )?(?:an? )?(?:non-?zero )?"
    r"(?:(?:exit|error|return) )?(?:code|status|(?<=exit )value)(?: (?:of|was|is))?"
    # `failed with code 1`, `exited 1`, `rc=1`
    r"|\b(?:failed|finished|ended|completed|terminated|died) with (?:error )?(?:code|status)"
    r"|\b(?:exited|failed)(?: with)?(?= -?\d+(?:$|[.,;)]| \())|\breturned(?= -?\d+\.?$)"
    r"|\bnon-?zero (?:code|status)|(?<![\w-])(?:rc|retcode)(?= ?[=:]))"
    # `make: *** [test] Error 1`, `+ exit 1`, `FAIL code 1`, `Exited (1)`
    r"|\] Error|\* Error code|(?:: |\(|^\++ )exit|\bFAIL code|\bExited(?= \())"
    r" *[:=]? *[('\"]?(?P<status>-?\d{1,10}|0x[\dA-Fa-f]{1,8})(?![\w%/]|\.\d)"
)
# `ci.sh: line 3: 712 Bus error  (core dumped) pytest`, `ERROR: LeakSanitizer`
_DEATH = compile_lazily(
    r"(?:^|: line \d+: +\d+ |\*\*\* \[.*\] )(?:Segmentation fault|Aborted|Killed|Bus error"
    r"|Illegal instruction|Floating point exception|Trace/breakpoint trap|Bad system call)"
    r"(?:$|  | \(core|: \d+$)"
    r"|(?:ERROR|SUMMARY): \w+Sanitizer"
)
_ABNORMAL = compile_lazily(
    r"(?:^|: line \d+: +\d+ |\] )(?:Terminated|Hangup)(?:$|  |: \d+$)"
    # `terminated by signal 9`, `SIGSEGV`, `died with <Signals.SIGTERM: 15>`
    r"|(?i:\b(?:by|with|on|to|from|died,|received|caught|got|sending)"
    r"(?: a| fatal)? (?:shutdown signal"
    r"|signal:? \(?(?:[1-9]|(?:SIG)?(?:TERM|KILL|INT|SEGV|ABRT))))"
    rf"|{_START}SIG(?:SEGV|ABRT|IOT|KILL|BUS|ILL|FPE)\b"
    r"|(?i:\b(?:by|with|received|caught|got) )<?(?:Signals\.)?SIG[A-Z]{3}"
    # `CANCELLED AT 10:00`, `TIMEOUT: test_a.py`, but not the setting `TIMEOUT: 600`
    rf"|{_START}(?:TIMED[ _]OUT|TIME LIMIT|CANCELL?ED|ABORTED|KILLED|CRASHED|OOMKilled){_END}"
    rf"|{_START}TIMEOUT{_END}(?!:? +\d+\w*$)"
    # `The operation was canceled`, `exceeded the maximum execution time`
    r"|(?i:\b(?:job|step|build|operation|run|task|pipeline) (?:was|has been) cancell?ed"
    r"|\bexceeded (?:the |its )?(?:maximum |max )?(?:\w+ )?time|\bexecution took longer than"
    r"|\b(?:time[ -]?out|time limit|deadline) (?:of \S+ )?(?:has been |was )?"
    r"(?:exceeded|reached|expired)"
    r"|\bfailure: total of|\bRequired test coverage of \S+ not reached|\boom[-_]kill\b)"
)
# `The action has timed out`, but not `connection timed out`
_ABNORMAL_PROSE = compile_lazily(
    r"(?i)(?<!connection )(?<!connect )(?<!read )(?<!request )(?<!operation )\btimed[ -]out\b"
    r"|\btime-?out (?:after|while|waiting)\b|\bdue to (?:a )?time-?out|\bwas killed\b"
    r"|\b(?:crashed|segfaulted)\b"
)
# `3 of 9 tests failed`, `failed: 3`, but not `shard 3 failed`
_COUNT = compile_lazily(
    r"(?i)(?<![\w.:=/#-])(?<!test )(?<!shard )(?<!step )(?<!rank )(?<!job )(?<!task )"
    r"(\d{1,9})(?: ?(?:/|of|out of) ?\d+)? (?:(?:test|case|file)s? ){0,2}"
    r"(?:failed|failures?)\b(?! ?[:=] ?\d)"
    rf"|{_START}fail(?:ed|ures?|s)?(?: (?:test|case|file)s?)? ?[:=] *(\d{{1,9}})(?=$|[\s,;)|/])"
)
_VERDICT = compile_lazily(rf"{_START}(?:FAILED|FAILURE|FAIL){_END}")
# `Some tests failed!`, `not remade because of errors`, `marked build as failure`
_PROSE = compile_lazily(
    r"(?<=[\w:\])'.] )[Ff]ailed(?=$|[.!,;](?!\w)|:| (?:with|after|in \d)\b| :\(| \()"
    r"|^\W*Failed(?=[:!]|\.?$)|\b(?:because of|with) errors\b|\bas failure\b"
)
# `No tests failed`, `failures: none`, or a table's heading: `| PASSED | FAILED |`
_NO_FAILURE = compile_lazily(
    r"(?i)\b(?:no|none|nothing|not|never|if|expected(?:ly)?)\b[\w ]{0,20} fail|\bas expected\b"
    r"|\bfail\w*[\w ]{0,10}\W+(?:0|none|false)\b(?![.:/]\d)"
    r"|^\D*\bpass(?:ed)?\W+fail(?:ed)?\b\D*$|^\D*\bfail(?:ed)?\W+(?:pass|skip)\w*\D*$"
)
# What a program goes on after: warnings, retries, and the probes of CMake and Autoconf.
_TOLERATED = compile_lazily(
    r"(?i)warn(?:ing)?\b|^\[?W(?::|\d{3,4} )|\bretry|\btrying again|\bignor(?:ed|ing)\b|non-?fatal"
    r"|^-- |^checking |\bhandler\b"
)
# `+ grep FAILED run.log`, `$ test -f ok`, but not `+ exit 1`
_ECHOED_COMMAND = compile_lazily(
    r"\++ (?!exit \d+$)|\$ |\[command\]|##\[(?:group|debug)\]|#(?: |!)"
)
# pytest || echo FAILED
_SHELL_SYNTAX = compile_lazily(
    r"(?:^|[\s;(@])(?:echo|printf|e?grep) |\|\||&&|\$[?({]|; (?:then|do)\b"
)
_QUOTED = compile_lazily(r"""(?<!\w)(?:'(?!-?\d+')[^']*'|"[^"]*"|`[^`]*`)(?!\w)""")
TEST_ID = compile_lazily(r"(?<![\w./\\-])([\w./\\-]+\.py)::([\w:]+(?:\[.*?\](?![\w\]-]))?)")
_TEST_FILE = compile_lazily(r"(?<![\w.-])(test[\w-]*|[\w-]+_test)\.py\b")
_EXCLUDING_OPTION = compile_lazily(r"--(?:ignore|deselect)[\w-]*[= ]\S+")
# The `lint` in `lint has failed`, and in `FAILED: tools/lint`.
_LAST_WORD = compile_lazily(r"([A-Za-z][\w.+-]*\w)(?:\W| (?:has|have|was|is)\b)*$")
_NEXT_WORD = compile_lazily(r"[\]:]* +(?:\S*/)?([A-Za-z][\w.+-]*\w)")
# nox > Command mypy src failed with exit code 1
_COMMAND = compile_lazily(r"(?i)\bcommand:? (?!error|hook|exited|failed|terminated|returned)(\S.*)")
_PROGRAM = compile_lazily(r"(?!python)\b[A-Za-z][\w.-]+(?![\w./-])")
_FAILURE_WORD = compile_lazily(r"(?i)\b(?:fail|exit|returned)")
# `*** [Makefile:2: test]`, `(1.5 seconds)`
_ASIDE = compile_lazily(r"\*\*\* \[.*|\([^()]*\)")
_TEST_WORD = compile_lazily(r"(?i)\b(?:py)?tests?\b(?![/\\])")
# Words for what failed that may stand for the tests.
_GENERAL_WORD = compile_lazily(
    r"(?i)(?:py|unit|c|g)?test(?:s|ing)?|lit|(?:sub)?(?:command|process)|cases?|suites?|jobs?"
    r"|steps?|stages?|build|scripts?|sessions?|runs?|evaluation|hook|tasks?|pipeline|container"
    r"|shards?|files?|results?|status|overall|summary|finished|completed|successfully|execution"
    r"|error|info|fatal|got|with|it|and|the|code|exit|some|final|ci|gate|recipe|target|child"
    r"|bash|sh|python[\d.]*|\w+\.exe|make|xargs|tox|nox|docker|\w*run|\w+(?:Error|Exception)"
    r"|failed|failure|exited|remade"
)
_MAY_RUN_TESTS = compile_lazily(
    r"(?i)test|suite|run|launch|\b(?:ci|lit|make|ninja|tox|nox|(?:ba)?sh|shell|docker)\b"
)


def parse_failure(line: str) -> FailureLine | None:
    """Return the failure that the line reports, if any."""
    if not _CUE.search(encode(line)):
        return None
    line = line[:_MAX_LENGTH].strip()
    if _ECHOED_COMMAND.match(line):
        return None
    if FATAL.search(line) or _DEATH.search(line):
        return FailureLine(line, Certainty.OF_TESTS, is_abnormal=True)
    # Quoted text and tests' names can hold any word.
    unquoted = _QUOTED.sub("''", TEST_ID.sub(r"\1", line))
    statement = _find_statement(line, unquoted)
    if not statement:
        return None
    failure, match = statement
    if _SHELL_SYNTAX.search(unquoted, 0, match.start()):
        return None
    names_files = bool(find_test_files(line))
    names_pytest = "pytest" in line
    has_unusual_status = failure.status not in (None, 1, 2)
    is_grave = has_unusual_status and (names_files or names_pytest or "(ignored)" in line)
    if _TOLERATED.search(unquoted) and not is_grave:
        return None
    if names_files or (names_pytest and failure.certainty > Certainty.PROSE):
        failure.certainty = Certainty.OF_TESTS
    if not failure.count:
        failure.subject = _find_subject(line, unquoted, match)
    # "Upload failed: no token" is how a program logs a part of its work, and goes on.
    is_logged = failure.certainty == Certainty.PROSE and unquoted.startswith(": ", match.end())
    if is_logged and failure.subject and "." not in failure.subject:
        return None
    return failure


def parse_uncaught_exception(program: str, line: str) -> FailureLine:
    """Return the failure of a Python program whose traceback ended in this line."""
    failure = parse_failure(line)
    if not failure:
        subject = _name_unless_launcher(program, f"{program} {line}")
        failure = FailureLine(f"{program}: {line}", Certainty.VERDICT, subject=subject)
        if find_test_files(program):
            failure.certainty = Certainty.OF_TESTS
    return failure


def find_test_files(text: str) -> list[str]:
    """Return the test files that the text names, without their folders and `.py`."""
    if ".py" not in text:
        return []
    return _TEST_FILE.findall(_EXCLUDING_OPTION.sub("", text))


def _find_statement(line: str, unquoted: str) -> tuple[FailureLine, re.Match[str]] | None:
    """Return the gravest kind of failure in the line, and the words that state it."""
    match = _ABNORMAL.search(unquoted)
    if match:
        return FailureLine(line, Certainty.VERDICT, is_abnormal=True), match
    match = _ABNORMAL_PROSE.search(unquoted)
    if match:
        # `0 timed out`, `crashed: 0`
        denial = rf"(?i)\b(?:0|no|none) (?:\w+ )?{match[0]}|{match[0]}\W+0\b"
        if not re.search(denial, unquoted):
            return FailureLine(line, Certainty.PROSE, is_abnormal=True), match
    for match in _STATUS.finditer(unquoted):
        status = int(match["status"], 16 if "x" in match["status"] else 10)
        is_http = 200 <= status < 600 and status not in (255, 256) and "xit" not in match[0]
        if status and not is_http:
            return FailureLine(line, Certainty.VERDICT, status), match
    match = _COUNT.search(unquoted)
    if match:
        count = int(match[1] or match[2])
        if not count:
            return None
        return FailureLine(line, Certainty.VERDICT, count=count), match
    for pattern, certainty in ((_VERDICT, Certainty.VERDICT), (_PROSE, Certainty.PROSE)):
        match = pattern.search(unquoted)
        if match and not _NO_FAILURE.search(unquoted):
            return FailureLine(line, certainty), match
    return None


def _find_subject(line: str, unquoted: str, statement: re.Match[str]) -> str:
    """Return the word before the first word of failure, or after a leading `FAILED:`."""
    command = _COMMAND.search(line)
    if command:
        program = _PROGRAM.search(command[1])
        if not program:
            return ""
        return _name_unless_launcher(program[0], command[1])
    # make's target is named nowhere else, so it says nothing.
    if re.match(r"g?make\b", unquoted):
        return ""
    first = _FAILURE_WORD.search(unquoted[: statement.end()]) or statement
    before = _ASIDE.sub("", unquoted[: first.start()])[-200:]
    quoted = "''" in before and _QUOTED.search(line)
    if quoted:
        return _name_unless_launcher(quoted[0][1:-1], quoted[0])
    word = _LAST_WORD.search(before)
    if statement.re == _VERDICT and (not word or _GENERAL_WORD.fullmatch(word[1])):
        word = _NEXT_WORD.match(unquoted, statement.end())
    if not word or _GENERAL_WORD.fullmatch(word[1]):
        return ""
    subject = word[1]
    if subject.endswith((".py", ".sh")):
        return _name_unless_launcher(subject, subject)
    if not subject.startswith("test_") and _TEST_WORD.search(before):
        return ""
    return subject


def _name_unless_launcher(program: str, command: str) -> str:
    """Return the program, unless the command may be the one that ran the tests."""
    if _MAY_RUN_TESTS.search(command):
        return ""
    return program
