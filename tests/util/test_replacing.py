"""A file that we replace keeps its owner, permissions and links."""

import errno
import os
import shutil
import struct
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from xputriage.errors import XputriageError
from xputriage.util.files import open_atomically, replace_bytes, write_text

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's permissions")
root_only = pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="changes owners")
OWNER, GROUP, OTHER = 1234, 2345, 3456
# user::rw-, user:OTHER:rw-, group::r--, mask::rw-, other::---
ACL_ENTRIES = ((1, 6, -1), (2, 6, OTHER), (4, 4, -1), (16, 6, -1), (32, 0, -1))
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ACL_ENTRIES)


@pytest.fixture
def path():
    # Other users cannot reach tmp_path.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "list.txt").write_text("old text")
        yield Path(folder, "list.txt")
        assert not list(Path(folder).glob(".*"))


@contextmanager
def acting_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def metadata(path):
    found = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return found.st_uid, found.st_gid, found.st_mode, attributes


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
    before = metadata(path)
    with acting_as(user):
        replace_bytes(path, b"old text", b"new")
        write_text(path, path.read_text() + " and longer")
    assert (path.read_text(), metadata(path)) == ("new and longer", before)


@root_only
def test_another_users_file_that_we_may_not_write_is_left_alone(path):
    path.chmod(0o644)
    with acting_as(OTHER), pytest.raises(XputriageError, match=r"list\.txt"):
        write_text(path, "new")
    assert (path.read_text(), path.stat().st_uid) == ("old text", 0)


@linux_only
def test_an_acl_and_attributes_stay_and_the_change_is_atomic(path):
    set_attribute(path, "user.origin", b"nightly")
    set_attribute(path, "system.posix_acl_access", ACL)
    before = metadata(path)
    with path.open() as reader:
        write_text(path, "new")
        assert reader.read() == "old text"
    assert (path.read_text(), metadata(path)) == ("new", before)


@linux_only
def test_a_private_file_is_never_open_to_others(path):
    path.chmod(0o600)
    set_attribute(path.parent, "system.posix_acl_default", ACL)
    before = metadata(path)
    with open_atomically(path) as out:
        assert os.fstat(out.fileno()).st_mode & 0o077 == 0
    assert metadata(path) == before


@linux_only
def test_a_new_file_is_like_any_other(path):
    write_text(path.with_name("new"), "new")
    assert metadata(path.with_name("new")) == metadata(path)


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
