"""Text reads the same however it is saved. A replaced file keeps its owner, mode and links."""

import codecs
import errno
import os
import shutil
import struct
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import FIXTURES
from xputriage import triage
from xputriage.errors import XputriageError
from xputriage.util.files import (
    MixedEncodingsError,
    decode,
    decode_chunks,
    open_atomically,
    read_text,
    replace_bytes,
    replace_lines,
    write_text,
)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's permissions")
root_only = pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="changes owners")
OWNER, GROUP, OTHER = 1234, 2345, 3456
# user::rw-, user:OTHER:rw-, group::r--, mask::rw-, other::---
ACL_ENTRIES = ((1, 6, -1), (2, 6, OTHER), (4, 4, -1), (16, 6, -1), (32, 0, -1))
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ACL_ENTRIES)


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
LIST = "données/test_é.py::test_à[1]\r\n# 85 °C ± 1\r\ntest_b.py\r\n"
LOG = (FIXTURES / "a770/test_dot.log").read_text(encoding="utf-8")
COLOURED = "test_é.py::test_a \x1b[31mFAILED\x1b[0m\r\n" * 3
BUILD = "+ cmake --build .\n[100%] Built target tests\n"


def split_chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", [LIST, LOG + LIST, COLOURED], ids=["list", "log", "coloured"])
def test_each_encoding_is_read_whole_and_in_chunks(text, encoding):
    data = text.encode(encoding)
    assert decode(data) == text.replace("\r\n", "\n")
    assert "".join(decode_chunks(split_chunks(data, 1004))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_text_that_is_cut_inside_a_character_is_read(encoding):
    assert decode(f"{LOG}é ✓".encode(encoding)[:-1]) == f"{LOG}é \ufffd"


@pytest.mark.parametrize(
    "garbage", [b"\xff\xfe\x80", b"\0\0\x01\x81\x9d\xf3", b"\0" * 5000], ids=len
)
def test_a_log_with_binary_garbage_is_read(garbage):
    text = "".join(decode_chunks([LOG.encode() + garbage + LOG.encode()]))
    assert text.count(LOG) == 2


@pytest.mark.parametrize("name", ["run.log", "console.txt", "console"])
@pytest.mark.parametrize("build_lines", [1, 30_000])
@pytest.mark.parametrize(
    ("first", "second"), [("utf-8", "utf-16"), ("utf-8", "utf-16-le"), ("utf-16", "utf-8")]
)
def test_a_file_that_mixes_encodings_is_refused(tmp_path, name, build_lines, first, second):
    path = tmp_path / name
    path.write_bytes((BUILD * build_lines).encode(first) + LOG.encode(second))
    assert [problem.kind for problem in triage(tmp_path).problems] == ["damaged"]
    with pytest.raises(XputriageError, match=f"{name}: .* mixes UTF-16"):
        read_text(path)


def test_a_line_in_another_encoding_is_noticed_wherever_a_chunk_ends():
    data = BUILD.encode() + "FAILED a.py::b\n".encode("utf-16")
    for size in range(len(BUILD), len(data)):
        with pytest.raises(MixedEncodingsError):
            list(decode_chunks(split_chunks(data, size)))


def test_a_program_with_strings_of_both_widths_is_not_refused():
    assert "\0" in decode(b"MZ\x90\0\3\0\0\0" + BUILD.encode() + BUILD.encode("utf-16-le"))


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [(b"", name) for name in ENCODINGS] + [(codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_replacing_lines_keeps_the_other_bytes(bom, encoding):
    after = replace_lines(bom + LIST.encode(encoding), {1: None, 3: "test_ç.py", 9: "none"})
    assert after == bom + "# 85 °C ± 1\r\ntest_ç.py\r\n".encode(encoding)


@pytest.fixture
def path():
    # Other users cannot reach tmp_path.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "list.txt").write_text("old text")
        yield Path(folder, "list.txt")
        assert not list(Path(folder).glob(".*"))


@contextmanager
def act_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def read_metadata(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, attributes


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError:
        pytest.skip(f"the file system has no {name}")


@linux_only
@root_only
@pytest.mark.parametrize("user", [0, OWNER, OTHER])
@pytest.mark.parametrize("mode", [0o666, 0o777])
def test_the_owner_stays_whoever_writes(path, user, mode):
    os.chown(path, OWNER, GROUP)
    path.chmod(mode)
    before = read_metadata(path)
    with act_as(user):
        replace_bytes(path, b"old text", b"new")
        write_text(path, path.read_text() + " and longer")
    assert (path.read_text(), read_metadata(path)) == ("new and longer", before)


@root_only
def test_another_users_file_that_we_may_not_write_is_left_alone(path):
    path.chmod(0o644)
    with act_as(OTHER), pytest.raises(XputriageError, match=r"list\.txt"):
        write_text(path, "new")
    assert (path.read_text(), path.stat().st_uid) == ("old text", 0)


@linux_only
def test_an_acl_and_attributes_stay_and_the_change_is_atomic(path):
    set_attribute(path, "user.origin", b"nightly")
    set_attribute(path, "system.posix_acl_access", ACL)
    before = read_metadata(path)
    with path.open() as reader:
        write_text(path, "new")
        assert reader.read() == "old text"
    assert (path.read_text(), read_metadata(path)) == ("new", before)


@linux_only
def test_a_private_file_is_never_open_to_others(path):
    path.chmod(0o600)
    set_attribute(path.parent, "system.posix_acl_default", ACL)
    before = read_metadata(path)
    with open_atomically(path) as out:
        assert os.fstat(out.fileno()).st_mode & 0o077 == 0
    assert read_metadata(path) == before


@linux_only
def test_a_new_file_is_like_any_other(path):
    write_text(path.with_name("new"), "new")
    assert read_metadata(path.with_name("new")) == read_metadata(path)


@pytest.mark.parametrize("link", [os.link, pytest.param(os.symlink, marks=linux_only)])
@pytest.mark.parametrize("text", ["", "new", "new and longer"])
def test_links_stay(path, link, text):
    other = path.with_name("other")
    link(path, other)
    write_text(other, text)
    assert (path.read_text(), other.samefile(path)) == (text, True)


def test_a_full_disk_leaves_a_linked_file_as_it_was(path, monkeypatch):
    def fill_disk(source, target):
        target.write(source.read(2))
        raise OSError(errno.ENOSPC, "No space left on device")

    os.link(path, path.with_name("other"))
    monkeypatch.setattr(shutil, "copyfileobj", fill_disk)
    with pytest.raises(XputriageError):
        write_text(path, "new and longer")
    assert path.read_text() == "old text"
