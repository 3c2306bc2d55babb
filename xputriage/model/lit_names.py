"""How lit spells a test's name, on its console and in its XML."""

import re

_SHARD = re.compile(r"/\d+/\d+$")


def format_xml_name(name: str) -> str:
    """Spell a name as lit's XML does, which has no dots in the suite's name or in folders."""
    suite, _, path = name.partition(" :: ")
    *folders, file = path.split("/")
    folders = ["." if folder in (".", "_") else folder.replace(".", "_") for folder in folders]
    return f"{suite.replace('.', '-')} :: {'/'.join([*folders, file])}"


def from_junit(classname: str, name: str) -> str:
    suite, _, folder = classname.partition(".")
    return format_xml_name(
        f"{suite} :: {name}" if folder in (suite, "") else f"{suite} :: {folder}/{name}"
    )


def is_shard(name: str) -> bool:
    return _SHARD.search(name) is not None


def is_case_of_gtest(name: str) -> bool:
    """A file has an extension in lower case."""
    return not is_shard(name) and not re.search(r"\.[a-z][^./]*$", name)
