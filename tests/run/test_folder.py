"""Only one run at a time uses a folder."""

import errno

import filelock
import pytest

from xputriage.errors import XputriageError
from xputriage.run.folder import claim_folder


def claim(folder):
    return claim_folder(folder, ["pytest"], commit="", resume=False)


def test_a_folder_is_locked_until_its_run_ends(tmp_path):
    with claim(tmp_path), pytest.raises(XputriageError, match="another run"), claim(tmp_path):
        pass
    with claim(tmp_path):
        pass


def test_a_run_goes_on_where_the_file_system_has_no_locks(tmp_path, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    with claim(tmp_path):
        pass
