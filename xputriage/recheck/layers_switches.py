"""Reads the switches of the `layers` probe, and decides which of them a test would heed."""

import json
import os
import platform
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from xputriage.model.causes import Category
from xputriage.model.platform import detect_system
from xputriage.recheck.attempt import PROBE_SECONDS
from xputriage.recheck.trials import NotRunnableError, PytestCall, make_scratch_folder
from xputriage.rules.loading import SWITCHES_FILE, find_pack_folder
from xputriage.util.children import run_child
from xputriage.util.files import read_text, write_text
from xputriage.util.text import fit_on_line
from xputriage.util.yamlfile import load_yaml

_SYSTEM_PROGRAM = Path(__file__).with_name("layers_system.py")
_OVERLOADS = "OPERATOR"


class Switch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Variables that take a layer out of a test. The file of switches explains each field."""

    id: str
    variables: dict[str, str] = msgspec.field(name="set")
    layer: str
    source: str
    both: dict[str, str] = msgspec.field(default_factory=dict)
    tests_caches: bool = False
    categories: tuple[Category, ...] = ()
    uses: str = ""
    backend: str = ""
    os: str = ""
    adapter: str = ""
    read_by: str = ""
    avoids: str = ""
    after: str = ""
    layer_after: str = ""
    advice: str = ""
    stays: str = ""

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.variables.items())


@dataclass(frozen=True)
class System:
    """What decides whether a switch is read on this machine."""

    backend: str
    adapter: str = ""
    # Those of the failing operator that have an XPU kernel.
    overloads: tuple[str, ...] = ()
    # Pairs of a switch's `read_by` and a variable's name that the file holds.
    read: frozenset[tuple[str, str]] = frozenset()
    os: str = field(default_factory=lambda: detect_system(platform.system()))
    # The variables that the test has already.
    environment: Mapping[str, str] = field(default_factory=dict)


def load_switches() -> list[Switch]:
    """Return the built-in switches, in the order in which to try them."""
    return msgspec.convert(load_yaml(find_pack_folder() / SWITCHES_FILE), list[Switch])


def inspect_system(
    python: str, call: PytestCall, operator: str, switches: Sequence[Switch]
) -> System:
    """Ask the tests' Python, with their variables, or raise `NotRunnableError`."""
    readers = [(switch.read_by, list(switch.variables)) for switch in switches if switch.read_by]
    environment = dict(call.environment)
    with make_scratch_folder() as scratch:
        exchange = scratch / "system.json"
        write_text(exchange, json.dumps({"operator": operator, "readers": readers}))
        command = [python, str(_SYSTEM_PROGRAM), str(exchange)]
        ending = run_child(command, scratch / "log", PROBE_SECONDS, environment, Path(call.folder))
        answer = json.loads(read_text(exchange))
    # A driver can crash while it unloads, so the answer counts and not the exit status.
    if "backend" not in answer:
        last_line = fit_on_line(ending.output.rpartition("\n")[2] or ending.describe(), 200)
        raise NotRunnableError(f"PyTorch could not name its device ({last_line}).")
    return replace(msgspec.convert(answer, System), environment={**os.environ, **environment})


def fill_in_overloads(switch: Switch, system: System) -> Switch:
    """Return the switch with the failing operator in its values, if one is known."""
    if not system.overloads:
        return switch
    overloads = ",".join(system.overloads)
    variables = {
        name: value.replace(_OVERLOADS, overloads) for name, value in switch.variables.items()
    }
    return msgspec.structs.replace(switch, variables=variables)


def explain_ignored(switch: Switch, system: System, uses: Set[str]) -> str:
    """Return why a switch would change nothing for a test that `uses` these, or else ""."""
    if switch.backend not in ("", system.backend):
        return f"PyTorch sees no {switch.backend.upper()} device"
    if switch.os not in ("", system.os):
        return f"this is not {switch.os.title()}"
    if switch.adapter not in ("", system.adapter):
        return f"the adapter is {system.adapter.upper()}"
    if switch.uses and switch.uses not in uses:
        return "the test does not use that compiler"
    if _OVERLOADS in switch.variables.values():
        return "the failure names no operator with an XPU kernel"
    is_read = all((switch.read_by, name) in system.read for name in switch.variables)
    if switch.read_by and not is_read:
        return "the installed version has no such variable"
    if switch.variables.items() <= system.environment.items():
        return "that is set already"
    return ""
