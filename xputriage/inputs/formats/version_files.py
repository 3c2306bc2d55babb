"""The device and versions that CI jobs write beside their reports."""

import posixpath
import re
from collections import defaultdict

from xputriage.support.files import decode
from xputriage.support.text import one_line

DEVICE = "device"
ENVIRONMENT_FILES = {
    "gpu.txt": DEVICE,
    "agama_driver_version.txt": "driver",
    "libigc1_version.txt": "igc",
    "level-zero_version.txt": "level_zero",
    "cmplr_version.txt": "compiler",
    "mkl_version.txt": "mkl",
    "triton_version.txt": "triton",
    "pytorch_version.txt": "pytorch",
    "python_version.txt": "python",
    "triton_commit_id.txt": "commit",
    "tests_commit_id.txt": "tests_commit",
}
# The compiler's and oneMKL's files hold the folder in which they are installed.
_VERSION_FOLDER = re.compile(r"[/\\](\d[\d.]*)[/\\]?$")


class Environments:
    def __init__(self) -> None:
        self._by_folder: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, folder: str, file_name: str, content: bytes) -> None:
        value = one_line(decode(content).strip().partition("\n")[0], 200)
        if installed := _VERSION_FOLDER.search(value):
            value = installed[1]
        if value and value.lower() != "not installed":
            self._by_folder[folder][ENVIRONMENT_FILES[file_name]] = value

    def of(self, folder: str) -> dict[str, str]:
        """Return the values for a folder; the nearest file at or above it wins."""
        values = dict(self._by_folder.get(folder, {}))
        while folder != (folder := posixpath.dirname(folder)):
            values = self._by_folder.get(folder, {}) | values
        return dict(sorted(values.items()))
