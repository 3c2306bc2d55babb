"""Which of a session's variables and options a command may repeat.

The recorder asks before it writes one, and a command asks again, since a journal can come from a
fork. A value must have the shape of a setting or of a path inside the checkout, so that it is no
secret, shell text or place on the machine. The name then rules out what such a value could still
run or overwrite.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from .machine import GPU_VARIABLES
from .masking import MASK, is_secret_name, mask_secrets

# pytest's default. It ends an option that would take the tests' ids for more of its values.
END_OF_VALUES = "-rfE"

_VARIABLE_NAME = re.compile(r"[A-Za-z]\w{0,99}", re.ASCII)
_OPTION_NAME = re.compile(r"--[A-Za-z][\w-]{0,99}", re.ASCII)
_MODULE_NAME = re.compile(r"[A-Za-z]\w{0,99}(?:\.[A-Za-z]\w{0,99}){0,9}", re.ASCII)
_FOLDER = re.compile(r"(?!-)[\w .+/-]{0,300}", re.ASCII)

_VALUE = re.compile(r"(?!-\D)[\w.,:;=+*/\[\]-]{0,200}", re.ASCII)
_SWITCH = re.compile(r"-?\d{0,10}|true|false|on|off", re.IGNORECASE)
# A run of letters and digits that is neither short, a number nor words may be a key.
_READABLE = re.compile(
    r"\w{0,7}|\d{1,10}|(?:[A-Z]{1,15}|[A-Za-z][a-z]{1,15}(?:[A-Z][a-z]{2,15})*[A-Z]{0,4})\d{0,4}"
    r"|float8\w{1,8}"
)
# Any other dot before a letter is in the name of a module, a program, a host or a hidden file.
_HARMLESS_DOT = re.compile(
    r"(?<=\w)\.(?:cfg|csv|ini|jsonl?|npy|npz|safetensors|toml|txt|ya?ml)\b|\btorch\.(?=[a-z]+\d)"
)

# The next four match a name in the form `_lower_case_words_`.
_MACHINE_OR_PROGRAM = re.compile(
    r"_(?:addr|address|endpoint|host|hostname|login|port|proxy|ur[il]|user|username|dsn|pass|pin"
    r"|cc|cxx|cmd|command|exe|executable|launcher|preload|python|script|shell"
    r"|dump|shards?|junit|coverage)_"
    r"|(?:args|askpass|browser|editor|flags|home|opts?|options|pager|root|startup)_$"
)
_CODE_OR_OUTPUT = re.compile(
    r"_(?:bin|binary|class|cls|compiler|exec|hooks?|include|lib|libs|library|linker|loader|manager"
    r"|modules?|plugins?|program|tool|wrapper|filenames|vendors|adapters|drivers|override"
    r"|artifacts?|cache|dest|export|log|logfile|out|outdir|output|prefix|reports?|results?|save"
    r"|store|te?mp|te?mpdir|trace|write|csv|html|json|xml)_"
)
_PLACE = re.compile(r"(?:dirs?|directory|file|folder|path)_$")
# Only these may hold a path. Any other may be searched for code, or be emptied.
_INPUT = re.compile(
    r"_(?:asset|config(?!_path)|data|expected|fixture|golden|input|model|reference|resource|weight)"
    r"|^_(?:confcutdir|rootdir|tz)_$"
)

_SYSTEM_VARIABLE = re.compile(
    r"""
    # Shells, loaders, interpreters and build tools.
      (?!TZ$|[CGX]PU$)[A-Z0-9]{1,3}
    | (?:BASH|CARGO|CCACHE|CMAKE|CONDA|DYLD|GCC|GIT|GLIBC|JAVA|LD|LESS|NODE|PERL|PIP|RUBY|UV).*
    | COMSPEC|MAKE|MAKEFILES|NINJA|NVCC|PATHEXT|RANLIB|STRIP|VISUAL|ZDOTDIR|.*(?:CC|CXX|_ENV_FILE)
    | PYTHON(?!HASHSEED$|OPTIMIZE$|UTF8$).*
    | PYTEST_(?:ADDOPTS|CURRENT|DEBUG|DISABLE_PLUGIN|MAX_PROC|PLUGINS|THEME|VERSION|XDIST).*
    # The terminal and the login.
    | (?:LC|SSH|SSL|XDG|OPENSSL|SETVARS|VIRTUAL)_.*|.*COLORS?|.*TERM|COLUMNS|DISPLAY|LANG|LANGUAGE
    | LINES|LOGNAME|OLDPWD|SHLVL|.*APPDATA|USERPROFILE
    # Windows and its compiler's prompt.
    | (?:PROCESSOR|VSCMD)_.*|NUMBER_OF_PROCESSORS|(?:HOME|SYSTEM)DRIVE|COMPUTERNAME|SESSIONNAME
    | USERDOMAIN.*|PROMPT
    # CI, and how it picks, repeats and reports tests.
    | (?:ACTIONS|BUILD|BUILDKITE|CI|CIRCLE|COV|GH|GITHUB|JENKINS|JOB|RUNNER|SLURM|XPUTRIAGE)_.*
    | BUILDKITE|WORKSPACE|TRITON_TEST_(?:IGNORE|REPORTS|SELECT|SKIPLIST|SUITE|WARNING).*
    | PYTORCH_TEST_RERUN_DISABLED_TESTS|TORCH_COMPILE_DEBUG
    # The versions of what is installed.
    | .*_VERSION
    """,
    re.VERBOSE,
)
_DROPPED_OPTION = re.compile(
    r"""
    # It selects tests, or stops early.
      co|collect-?only|collect-in-virtualenv|continue-on-collection-errors|keep-?duplicates|pyargs
    | ignore|ignore-glob|(?:de)?select.*|skip-?(?:list.*|from-file|test)|.*-(?:skip|x?fail)-?list
    | exitfirst|maxfail|max-warnings|session-timeout|lf|ff|nf|lfnf|last-failed.*
    | (?:failed|new)-first|sw|sw-.*|stepwise.*|testmon.*|picked
    # PyTorch's launcher steps through a file, which is its `__main__`.
    | sc|scs|rs|print-items|use-main-module
    # It shards, distributes or repeats.
    | sharding.*|splits|group|splitting-.*|test-group.*|dist|tx|px|numprocesses|maxprocesses|ramp
    | max-worker-restart|maxschedchunk|.*loadscope.*|rsync.*|testrunuid|looponfail
    | .*rerun.*|retries|retry-.*|count|repeat-scope|.*flak[ey].*
    # It reports or debugs.
    | verbose|quiet|.*verbosity|tb|.*-tb|colou?r|code-highlight|capture|.*durations.*|.*summary
    | no-header|no-fold-skipped|.*showlocals|show-.*|full-?trace|disable-(?:pytest-)?warnings
    | .*report.*|.*xml.*|.*html.*|junit.*|allure.*|pastebin|log-.*|cov|cov-.*|no-cov.*
    | .*sugar.*|instafail
    | hypothesis-(?:show.*|explain)|benchmark-(?:autosave|histogram|storage)|profile|profile-svg
    | debug|pdb.*|trace|trace-?config|setup-?(?:only|plan|show)|cache-.*|basetemp|xputriage
    | help|version|markers|fixtures|fixtures-per-test|funcargs|disable-plugin-autoload
    # It rewrites what the tests expect.
    | .*update.*|.*regen.*|accept|inline-snapshot
    # The short forms of these have rules of their own.
    | override-ini|config-file|pythonwarnings
    """,
    re.VERBOSE,
)
_REPEATED_INI = re.compile(
    r"addopts=|(?:asyncio_\w+|python_(?:classes|functions)|timeout\w*|xfail_strict|strict\w*)=.*"
)
# A rerun needs these to report.
_REPORTING_PLUGINS = ("no:cacheprovider", "no:capture", "no:junitxml", "no:terminal")


def is_repeatable_variable(name: str, value: str, folder: str) -> bool:
    """Return whether a command that runs in `folder` of the checkout may set this variable."""
    if not _VARIABLE_NAME.fullmatch(name) or _SYSTEM_VARIABLE.fullmatch(name.upper()):
        return False
    is_card_number = name in GPU_VARIABLES and bool(re.search(r"\d", value))
    return not is_card_number and _is_setting(name, value, folder)


def is_repeatable_option(words: Sequence[str], folder: str) -> bool:
    """Return whether it may pass this option, which comes with its values.

    For `-p MODULE`, the caller must still find the module in the checkout.
    """
    if list(words) == [END_OF_VALUES]:
        return True
    if not words:
        return False
    name, *values = words
    if not name.startswith("--"):
        return len(values) == 1 and _is_repeatable_short_option(name, values[0], folder)
    name, equals, value = name.partition("=")
    if equals:
        values.append(value)
    if not _OPTION_NAME.fullmatch(name) or _DROPPED_OPTION.fullmatch(name[2:].replace("_", "-")):
        return False
    if not values:
        # Were it no flag, it would take the test's path for its value.
        return _is_setting(name, "word", folder)
    return all(_is_setting(name, value, folder) for value in values)


def _is_repeatable_short_option(name: str, value: str, folder: str) -> bool:
    if name == "-p":
        is_plugin = _MODULE_NAME.fullmatch(value.removeprefix("no:").replace("-", "_"))
        return bool(is_plugin) and value not in _REPORTING_PLUGINS
    if name == "-o" and not _REPEATED_INI.fullmatch(value):
        return False
    return name in ("-c", "-o", "-W") and _has_plain_shape(value, folder)


def is_checkout_folder(path: str, folder: str = "") -> bool:
    """Return whether a path, taken from `folder`, is a plainly named folder of the checkout."""
    return bool(_FOLDER.fullmatch(path)) and _stays_inside(path, folder)


def _stays_inside(path: str, folder: str) -> bool:
    from_top = posixpath.normpath(posixpath.join(folder, path))
    return from_top.partition("/")[0] not in ("", "..")


def _is_setting(name: str, value: str, folder: str) -> bool:
    if is_secret_name(name) or not _has_plain_shape(value, folder):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-+", "_", f"_{name.lstrip('-')}_").lower()
    if _MACHINE_OR_PROGRAM.search(words):
        return False
    is_path = "/" in value or ".." in value or _PLACE.search(words)
    if is_path and not _INPUT.search(words):
        return False
    if _CODE_OR_OUTPUT.search(words):
        # `TORCHINDUCTOR_FX_GRAPH_CACHE=0` names nothing.
        return bool(_SWITCH.fullmatch(value)) and not _PLACE.search(words)
    return True


def _has_plain_shape(value: str, folder: str) -> bool:
    if not _VALUE.fullmatch(value) or re.search(r"\.[A-Za-z_]", _HARMLESS_DOT.sub("", value)):
        return False
    if not all(_stays_inside(part, folder) for part in re.split("[,:;=]", value)):
        return False
    is_readable = all(map(_READABLE.fullmatch, re.findall("[A-Za-z0-9]+", value)))
    return is_readable and MASK not in value and mask_secrets(value) == value
