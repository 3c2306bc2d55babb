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

_POWERSHELL_ENDING = re.compile(r" \} finally \{ [^'\"{}]* \}")


class Invocation(NamedTuple):
    # Relative to the project's root; empty for the root itself. `*` is a wildcard.
    folder: str
    environment: dict[str, str]
    arguments: tuple[str, ...]
    program: str = "python"


def default_shell() -> Shell:
    return "powershell" if os.name == "nt" else "posix"


def quote(word: str, shell: Shell) -> str:
    if shell == "posix" and _SAFE_IN_POSIX.fullmatch(word):
        return word
    # GitHub's runner would obey `##[` in a job's output.
    plain = (word.isprintable() or all(map(_is_plain, word))) and "##[" not in word
    if shell == "powershell":
        if _SAFE_IN_POWERSHELL.fullmatch(word):
            return word
        if plain:
            return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
        return '"' + "".join(map(_powershell_character, word)) + '"'
    if plain:
        return "'" + word.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_posix_character, word)) + "'"


def frame(invocation: Invocation, shell: Shell) -> tuple[str, str]:
    """Return what stands before and after any further arguments.

    The line leaves the shell's folder and variables alone: a sample index that stayed set would
    make the next test pass.
    """
    folder, environment, arguments, program = invocation
    command = " ".join(quote(word, shell) for word in (program, *arguments))
    if shell == "powershell" and not command.startswith(program):
        # It would take a quoted program for a string.
        command = f"& {command}"
    if shell == "posix":
        command = "".join(f"{k}={quote(v, shell)} " for k, v in environment.items()) + command
        path = "*".join(part and quote(part, shell) for part in folder.split("*"))
        return (f"(cd {path} && {command}", ")") if folder else (command, "")
    before = [f"$env:{name} = '{value}'" for name, value in _doubled(environment)]
    after = [f"$env:{name} = $null" for name in environment] + ["Pop-Location"] * bool(folder)
    if not after:
        return command, ""
    option = "-Path" if "*" in folder else "-LiteralPath"
    enter = f"Push-Location -ErrorAction Stop {option} {quote(folder, shell)}; " * bool(folder)
    return f"{enter}try {{ {'; '.join([*before, command])}", f" }} finally {{ {'; '.join(after)} }}"


def is_ending(text: str) -> bool:
    """Whether `frame` could have put this after a line's arguments."""
    return text in ("", ")") or bool(_POWERSHELL_ENDING.fullmatch(text))


def line(invocation: Invocation, shell: Shell) -> str:
    return "".join(frame(invocation, shell))


def _doubled(environment: dict[str, str]) -> list[tuple[str, str]]:
    return [
        (k, _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", make_printable(v))) for k, v in environment.items()
    ]


def _is_plain(character: str) -> bool:
    return character not in "\n\t" and make_printable(character) == character


def _posix_character(character: str) -> str:
    if _is_plain(character) and character not in "'\\!#":
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", "replace"))


def _powershell_character(character: str) -> str:
    if character.isalnum() or character in " _-./:[]":
        return character
    return f"$([char]{ord(character)})" if ord(character) < 0x10000 else character
