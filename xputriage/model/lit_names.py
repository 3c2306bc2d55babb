"""How lit spells a test's name, on its console and in its XML."""

import re

_SHARD = re.compile(r"/\d+/\d+$")
_FILE_EXTENSION = re.compile(r"\.[a-z][^./]*$")


def format_xml_name(name: str) -> str:
    """Spell a name as lit's XML does, which has no dots in the suite's name or in folders."""
    suite, _, path = name.partition(" :: ")
    *folders, file = path.split("/")
    path = "/".join([*map(_format_folder, folders), file])
    return f"{suite.replace('.', '-')} :: {path}"


def _format_folder(folder: str) -> str:
    if folder in (".", "_"):
        return "."
    return folder.replace(".", "_")


def parse_junit_name(classname: str, name: str) -> str:
    """Return the name of the test that has these attributes in lit's XML."""
    suite, _, folder = classname.partition(".")
    # A test at the top of a suite has the suite's name for its folder.
    if folder in (suite, ""):
        return format_xml_name(f"{suite} :: {name}")
    return format_xml_name(f"{suite} :: {folder}/{name}")


def is_shard(name: str) -> bool:
    """Whether it names a share of a GoogleTest program's cases, such as `program/3/8`."""
    return _SHARD.search(name) is not None


def is_case_of_gtest(name: str) -> bool:
    """Whether it names a GoogleTest case. A file, unlike a case, has a lower-case extension."""
    return not is_shard(name) and not _FILE_EXTENSION.search(name)
