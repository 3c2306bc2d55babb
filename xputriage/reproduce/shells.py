"""Writes a command as one line for a POSIX shell or PowerShell. Every argument stays text."""

import os
import re
from typing import NamedTuple

from xputriage.options import Shell
from xputriage.util.text import make_printable

# zsh expands a leading `=`, and PowerShell splits at `,` and some `.` and `:`.
_SAFE_IN_POSIX = re.compile(r"(?!=)[A-Za-z0-9_@%+=:,./-]+")
_SAFE_IN_POWERSHELL = re.compile(r"-{0,2}[A-Za-z][A-Za-z_-]*")
# PowerShell takes typographic quotes for plain ones.
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")
# ` } finally { Pop-Location }`
_POWERSHELL_SUFFIX = re.compile(r" \} finally \{ [^'\"{}]* \}")


class Invocation(NamedTuple):
    """A command, before it is quoted for a shell."""

    # Relative to the project's root; empty for the root itself. `*` is a wildcard.
    folder: str
    environment: dict[str, str]
    arguments: tuple[str, ...]
    program: str = "python"
    # The folders of PYTHONPATH, relative to `folder`.
    python_path: tuple[str, ...] = ()
    # The folder to which the tests' ids are relative.
    rootdir: str = ""

    def get_variables(self, separator: str) -> dict[str, str]:
        """Return the environment with PYTHONPATH, whose separator depends on the system."""
        if not self.python_path:
            return self.environment
        return self.environment | {"PYTHONPATH": separator.join(self.python_path)}


def get_default_shell() -> Shell:
    """Return the shell of the system on which xputriage runs."""
    if os.name == "nt":
        return "powershell"
    return "posix"


def format_command(invocation: Invocation, shell: Shell) -> str:
    """Return the command as one line."""
    return "".join(format_prefix_and_suffix(invocation, shell))


def format_prefix_and_suffix(invocation: Invocation, shell: Shell) -> tuple[str, str]:
    """Return the command's line in two parts, between which further arguments can go.

    The line leaves the shell's folder and variables alone: a sample index that stayed set would
    make the next test pass.
    """
    if shell == "posix":
        return _format_for_posix(invocation)
    return _format_for_powershell(invocation)


def is_suffix(text: str) -> bool:
    """Return whether `format_prefix_and_suffix` could have put this after the arguments."""
    return text in ("", ")") or bool(_POWERSHELL_SUFFIX.fullmatch(text))


def quote(word: str, shell: Shell) -> str:
    """Return the word as one argument, on one line and without control characters."""
    if shell == "posix":
        return _quote_for_posix(word)
    return _quote_for_powershell(word)


def _needs_escapes(word: str) -> bool:
    # GitHub's runner would obey `##[` in a job's output.
    if "##[" in word:
        return True
    return not (word.isprintable() or all(map(_is_printable, word)))


def _is_printable(character: str) -> bool:
    return character not in "\n\t" and make_printable(character) == character


# POSIX


def _format_for_posix(invocation: Invocation) -> tuple[str, str]:
    folder, _, arguments, program, *_ = invocation
    environment = invocation.get_variables(":")
    words = [f"{name}={_quote_for_posix(value)}" for name, value in environment.items()]
    words += map(_quote_for_posix, (program, *arguments))
    command = " ".join(words)
    if not folder:
        return command, ""
    # A wildcard has to stay outside the quotes.
    path = "*".join(part and _quote_for_posix(part) for part in folder.split("*"))
    return f"(cd {path} && {command}", ")"


def _quote_for_posix(word: str) -> str:
    if _SAFE_IN_POSIX.fullmatch(word):
        return word
    if _needs_escapes(word):
        return "$'" + "".join(map(_escape_for_posix, word)) + "'"
    return "'" + word.replace("'", "'\\''") + "'"


def _escape_for_posix(character: str) -> str:
    if _is_printable(character) and character not in "'\\!#":
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", "replace"))


# PowerShell


def _format_for_powershell(invocation: Invocation) -> tuple[str, str]:
    folder, _, arguments, program, *_ = invocation
    environment = invocation.get_variables(";")
    command = " ".join(map(_quote_for_powershell, (program, *arguments)))
    if not command.startswith(program):
        # It would take a quoted program for a string.
        command = f"& {command}"
    if not folder and not environment:
        return command, ""
    statements = [
        f"$env:{name} = {_make_powershell_literal(make_printable(value))}"
        for name, value in environment.items()
    ]
    statements.append(command)
    prefix = "try { " + "; ".join(statements)
    cleanup = [f"$env:{name} = $null" for name in environment]
    if folder:
        option = "-LiteralPath"
        if "*" in folder:
            option = "-Path"
        path = _quote_for_powershell(folder)
        prefix = f"Push-Location -ErrorAction Stop {option} {path}; {prefix}"
        cleanup.append("Pop-Location")
    return prefix, " } finally { " + "; ".join(cleanup) + " }"


def _quote_for_powershell(word: str) -> str:
    if _SAFE_IN_POWERSHELL.fullmatch(word):
        return word
    if _needs_escapes(word):
        return '"' + "".join(map(_escape_for_powershell, word)) + '"'
    return _make_powershell_literal(word)


def _make_powershell_literal(text: str) -> str:
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"


def _escape_for_powershell(character: str) -> str:
    # A `[char]` has 16 bits.
    if character.isalnum() or character in " _-./:[]" or ord(character) > 0xFFFF:
        return character
    return f"$([char]{ord(character)})"
