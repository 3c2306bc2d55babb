"""The keys, headings and statuses with which reports of any make speak of tests."""

from xputriage.support.lazy import regex

# Keys and headings are spelled as `key_of` does. The more telling come first.
TEST_KEYS = ("nodeid", "testid", "testname", "test", "testcase", "case", "casename", "model")
NAME_KEYS = (*TEST_KEYS, "fullname", "name", "function", "title", "id", "node")
STATUS_KEYS = ("outcome", "status", "result", "verdict", "accuracy", "state", "code", "action")
FAILED_COUNTS = ("failed", "failures", "fail", "fails", "error", "errors", "broken")
PASSED_COUNTS = ("passed", "passes", "pass")

_NOT_A_LETTER = regex(r"[^a-z]")
_FAILURE = regex(r"fail(?:ed|ure|_\w+)?|error(?:ed)?|broken")
_NO_FAILURE = regex(
    r"x?pass(?:ed|_\w+)?|ok|success|completed|xfail(?:ed)?|rerun|flaky|flakypass"
    r"|skip(?:ped)?|deselected|disabled|ignored|pending|todo|unsupported|not ?executed"
)
_TEST_NAME = regex(r"(?:^|[./\\#])test[_A-Z0-9]|\.py::| :: ")
_MARKS = " \t\"'*`✅❌✔✖✓✗⚠\ufe0f"


def key_of(text: object) -> str:
    """`Test name`, `test_name` and `testName` are one key."""
    return _NOT_A_LETTER.sub("", str(text).lower())


def without_marks(text: str) -> str:
    return text.strip(_MARKS)


def is_failure(status: str) -> bool:
    return bool(_FAILURE.fullmatch(without_marks(status).lower()))


def is_outcome(status: str) -> bool:
    return is_failure(status) or bool(_NO_FAILURE.fullmatch(without_marks(status).lower()))


def is_test_name(text: str) -> bool:
    return bool(_TEST_NAME.search(text.partition("[")[0]))


def count_in(value: object) -> int | None:
    """Return a whole number, also from text such as `1,200` or `2.0`."""
    if not isinstance(value, int | float | str):
        return None
    text = without_marks(str(value)).removesuffix(".0").removesuffix(".00").replace(",", "")
    text = "".join(text.split())
    return int(text) if text.isdecimal() and len(text) < 12 else None
