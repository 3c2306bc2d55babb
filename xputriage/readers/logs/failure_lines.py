"""Recognises a line in which any program says that something failed."""

import re
from dataclasses import dataclass
from enum import IntEnum

from xputriage.readers.logs.crash_output import FATAL
from xputriage.util.patterns import Pattern, encode


class Certainty(IntEnum):
    """How little else a line could be. The less is known of its place, the more it takes."""

    # Prose, such as "the upload failed", which a passing test may print too.
    WORDS = 1
    # A status or a verdict.
    VERDICT = 2
    # A crash, or a verdict on a test file.
    OF_TESTS = 3


@dataclass
class FailureLine:
    text: str
    certainty: Certainty
    status: int | None = None
    # A signal, a time-out, or a check of the whole run. None follows from a failing test.
    is_abnormal: bool = False
    # The number of failures that it states.
    count: int = 0
    # The word for what failed, unless that is a general one such as "job".
    subject: str = ""


_LONGEST = 2000
# Each line that says anything has one of these, in some case.
_CUE = Pattern(
    r"(?i)fail|exit|returned|return[ _-]?(?:code|status|value)|[\]*] error|(?:of|with) errors|zero"
    r"|with (?:error )?(?:code|status)|\brc\b|retcode|signal|\bsig[a-z]{3,4}\b|sanitizer"
    r"|time[d_ -]{0,2}out|time limit|exceeded|deadline|longer than|not reached|kill|abort|cancel"
    r"|terminate|segmentation|segfault|fatal|dumped|bus error|illegal|point exception"
    r"|breakpoint trap|bad system|crashed|hangup|LLVM ERROR|InvalidModule",
    exact=True,
)
# A word by itself, and no part of a name, a path, an option or an assignment.
_START, _END = r"(?<![\w/\\.=$-])", r"(?![\w/\\=-]|\.\w)"
_STATUS = re.compile(
    r"(?:(?i:\b(?:exit(?:ed|ing)?|return(?:ed)?)[ _-]?(?:with )?(?:an? )?(?:non-?zero )?"
    r"(?:(?:exit|error|return) )?(?:code|status|(?<=exit )value)(?: (?:of|was|is))?"
    r"|\b(?:failed|finished|ended|completed|terminated|died) with (?:error )?(?:code|status)"
    r"|\b(?:exited|failed)(?: with)?(?= -?\d+(?:$|[.,;)]| \())|\breturned(?= -?\d+\.?$)"
    r"|\bnon-?zero (?:code|status)|(?<![\w-])(?:rc|retcode)(?= ?[=:]))"
    r"|\] Error|\* Error code|(?:: |\(|^\++ )exit|\bFAIL code|\bExited(?= \())"
    r" *[:=]? *[('\"]?(?P<status>-?\d{1,10}|0x[\dA-Fa-f]{1,8})(?![\w%/]|\.\d)"
)
_DEATH = re.compile(
    r"(?:^|: line \d+: +\d+ |\*\*\* \[.*\] )(?:Segmentation fault|Aborted|Killed|Bus error"
    r"|Illegal instruction|Floating point exception|Trace/breakpoint trap|Bad system call)"
    r"(?:$|  | \(core|: \d+$)"
    r"|(?:ERROR|SUMMARY): \w+Sanitizer"
)
_ABNORMAL = re.compile(
    r"(?:^|: line \d+: +\d+ |\] )(?:Terminated|Hangup)(?:$|  |: \d+$)"
    r"|(?i:\b(?:by|with|on|to|from|died,|received|caught|got|sending)"
    r"(?: a| fatal)? (?:shutdown signal"
    r"|signal:? \(?(?:[1-9]|(?:SIG)?(?:TERM|KILL|INT|SEGV|ABRT))))"
    rf"|{_START}SIG(?:SEGV|ABRT|IOT|KILL|BUS|ILL|FPE)\b"
    r"|(?i:\b(?:by|with|received|caught|got) )<?(?:Signals\.)?SIG[A-Z]{3}"
    rf"|{_START}(?:TIMED[ _]OUT|TIME LIMIT|CANCELL?ED|ABORTED|KILLED|CRASHED|OOMKilled){_END}"
    rf"|{_START}TIMEOUT{_END}(?!:? +\d+\w*$)"
    r"|(?i:\b(?:job|step|build|operation|run|task|pipeline) (?:was|has been) cancell?ed"
    r"|\bexceeded (?:the |its )?(?:maximum |max )?(?:\w+ )?time|\bexecution took longer than"
    r"|\b(?:time[ -]?out|time limit|deadline) (?:of \S+ )?(?:has been |was )?"
    r"(?:exceeded|reached|expired)"
    r"|\bfailure: total of|\bRequired test coverage of \S+ not reached|\boom[-_]kill\b)"
)
_ABNORMAL_WORDS = re.compile(
    r"(?i)(?<!connection )(?<!connect )(?<!read )(?<!request )(?<!operation )\btimed[ -]out\b"
    r"|\btime-?out (?:after|while|waiting)\b|\bdue to (?:a )?time-?out|\bwas killed\b"
    r"|\b(?:crashed|segfaulted)\b"
)
_COUNT = re.compile(
    r"(?i)(?<![\w.:=/#-])(?<!test )(?<!shard )(?<!step )(?<!rank )(?<!job )(?<!task )"
    r"(\d{1,9})(?: ?(?:/|of|out of) ?\d+)? (?:(?:test|case|file)s? ){0,2}"
    r"(?:failed|failures?)\b(?! ?[:=] ?\d)"
    rf"|{_START}fail(?:ed|ures?|s)?(?: (?:test|case|file)s?)? ?[:=] *(\d{{1,9}})(?=$|[\s,;)|/])"
)
_VERDICT = re.compile(rf"{_START}(?:FAILED|FAILURE|FAIL){_END}")
_WORDS = re.compile(
    r"(?<=[\w:\])'.] )[Ff]ailed(?=$|[.!,;](?!\w)|:| (?:with|after|in \d)\b| :\(| \()"
    r"|^\W*Failed(?=[:!]|\.?$)|\b(?:because of|with) errors\b|\bas failure\b"
)
# A count of none, or a table's heading.
_NO_FAILURE = re.compile(
    r"(?i)\b(?:no|none|nothing|not|never|if|expected(?:ly)?)\b[\w ]{0,20} fail|\bas expected\b"
    r"|\bfail\w*[\w ]{0,10}\W+(?:0|none|false)\b(?![.:/]\d)"
    r"|^\D*\bpass(?:ed)?\W+fail(?:ed)?\b\D*$|^\D*\bfail(?:ed)?\W+(?:pass|skip)\w*\D*$"
)
# What a program goes on after: warnings, retries, and the probes of CMake and Autoconf.
_TOLERATED = re.compile(
    r"(?i)warn(?:ing)?\b|^\[?W(?::|\d{3,4} )|\bretry|\btrying again|\bignor(?:ed|ing)\b|non-?fatal"
    r"|^-- |^checking |\bhandler\b"
)
_ECHOED = re.compile(r"\++ (?!exit \d+$)|\$ |\[command\]|##\[(?:group|debug)\]|#(?: |!)")
_SHELL_SYNTAX = re.compile(r"(?:^|[\s;(@])(?:echo|printf|e?grep) |\|\||&&|\$[?({]|; (?:then|do)\b")
_QUOTED = re.compile(r"""(?<!\w)(?:'(?!-?\d+')[^']*'|"[^"]*"|`[^`]*`)(?!\w)""")
TEST_ID = re.compile(r"(?<![\w./\\-])([\w./\\-]+\.py)::([\w:]+(?:\[.*?\](?![\w\]-]))?)")
TEST_FILE = re.compile(r"(?<![\w.-])(test[\w-]*|[\w-]+_test)\.py\b")
_OPTION = re.compile(r"--(?:ignore|deselect)[\w-]*[= ]\S+")
_BEFORE = re.compile(r"([A-Za-z][\w.+-]*\w)(?:\W| (?:has|have|was|is)\b)*$")
_AFTER = re.compile(r"[\]:]* +(?:\S*/)?([A-Za-z][\w.+-]*\w)")
_COMMAND = re.compile(r"(?i)\bcommand:? (?!error|hook|exited|failed|terminated|returned)(\S.*)")
_GENERAL = re.compile(
    r"(?i)(?:py|unit|c|g)?test(?:s|ing)?|lit|(?:sub)?(?:command|process)|cases?|suites?|jobs?"
    r"|steps?|stages?|build|scripts?|sessions?|runs?|evaluation|hook|tasks?|pipeline|container"
    r"|shards?|files?|results?|status|overall|summary|finished|completed|successfully|execution"
    r"|error|info|fatal|got|with|it|and|the|code|exit|some|final|ci|gate|recipe|target|child"
    r"|bash|sh|python[\d.]*|\w+\.exe|make|xargs|tox|nox|docker|\w*run|\w+(?:Error|Exception)"
    r"|failed|failure|exited|remade"
)
_MAY_RUN_TESTS = re.compile(
    r"(?i)test|suite|run|launch|\b(?:ci|lit|make|ninja|tox|nox|(?:ba)?sh|shell|docker)\b"
)


def parse_failure(line: str) -> FailureLine | None:
    """Return what the line says to have failed, if anything."""
    if not _CUE.search(encode(line)):
        return None
    line = line[:_LONGEST].strip()
    if _ECHOED.match(line):
        return None
    if FATAL.search(line) or _DEATH.search(line):
        return FailureLine(line, Certainty.OF_TESTS, is_abnormal=True)
    # Quoted text and tests' names can hold any word.
    plain = _QUOTED.sub("''", TEST_ID.sub(r"\1", line))
    failure, found = _parse_statement(line, plain)
    if not failure or not found or _SHELL_SYNTAX.search(plain, 0, found.start()):
        return None
    is_of_tests = bool(files_named(line)) or "pytest" in line
    is_grave = failure.status not in (None, 1, 2)
    if _TOLERATED.search(plain) and not (is_grave and (is_of_tests or "(ignored)" in line)):
        return None
    if is_of_tests and (failure.certainty > Certainty.WORDS or files_named(line)):
        failure.certainty = Certainty.OF_TESTS
    if not failure.count:
        failure.subject = _find_subject(line, plain, found)
    # "Upload failed: no token" is how a program logs a part of its work, and goes on.
    is_logged = failure.certainty == Certainty.WORDS and plain.startswith(": ", found.end())
    if is_logged and failure.subject and "." not in failure.subject:
        return None
    return failure


def _parse_statement(line: str, plain: str) -> tuple[FailureLine | None, re.Match[str] | None]:
    if found := _ABNORMAL.search(plain):
        return FailureLine(line, Certainty.VERDICT, is_abnormal=True), found
    found = _ABNORMAL_WORDS.search(plain)
    if found and not re.search(rf"(?i)\b(?:0|no|none) (?:\w+ )?{found[0]}|{found[0]}\W+0\b", plain):
        return FailureLine(line, Certainty.WORDS, is_abnormal=True), found
    for found in _STATUS.finditer(plain):
        status = int(found["status"], 16 if "x" in found["status"] else 10)
        is_http = 200 <= status < 600 and status not in (255, 256) and "xit" not in found[0]
        if status and not is_http:
            return FailureLine(line, Certainty.VERDICT, status), found
    if found := _COUNT.search(plain):
        count = int(found[1] or found[2])
        return (FailureLine(line, Certainty.VERDICT, count=count) if count else None), found
    if _NO_FAILURE.search(plain):
        return None, None
    if found := _VERDICT.search(plain):
        return FailureLine(line, Certainty.VERDICT), found
    if found := _WORDS.search(plain):
        return FailureLine(line, Certainty.WORDS), found
    return None, None


def _find_subject(line: str, plain: str, found: re.Match[str]) -> str:
    """The subject stands before the first word of failure, or after a leading `FAILED:`."""
    if command := _COMMAND.search(line):
        program = re.search(r"(?!python)\b[A-Za-z][\w.-]+(?![\w./-])", command[1])
        return program_as_subject(program[0], command[1]) if program else ""
    # make's target is named nowhere else, so it says nothing.
    if re.match(r"g?make\b", plain):
        return ""
    first = re.search(r"(?i)\b(?:fail|exit|returned)", plain[: found.end()])
    start = first.start() if first else found.start()
    before = re.sub(r"\*\*\* \[.*|\([^()]*\)", "", plain[:start])[-200:]
    if "''" in before and (quoted := _QUOTED.search(line)):
        return program_as_subject(quoted[0][1:-1], quoted[0])
    word = _BEFORE.search(before)
    is_leading = not word or _GENERAL.fullmatch(word[1])
    if is_leading and found.re.pattern == _VERDICT.pattern:
        word = _AFTER.match(plain, found.end())
    if not word or _GENERAL.fullmatch(word[1]):
        return ""
    if word[1].endswith((".py", ".sh")):
        return program_as_subject(word[1], word[1])
    if not word[1].startswith("test_") and re.search(r"(?i)\b(?:py)?tests?\b(?![/\\])", before):
        return ""
    return word[1]


def program_as_subject(program: str, command: str) -> str:
    """Return nothing for a program that may be the one that ran the tests."""
    return "" if _MAY_RUN_TESTS.search(command) else program


def files_named(line: str) -> list[str]:
    """Return the test files in a line, without their folders and `.py`."""
    return TEST_FILE.findall(_OPTION.sub("", line)) if ".py" in line else []
