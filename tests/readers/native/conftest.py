"""Real lit, CTest and GoogleTest, on the staged failures in `compiler/`."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest


class NativeProject:
    def __init__(self, root, path):
        self.root = root
        self.path = path

    def run_shell(self, line, folder="build"):
        """Run a line as a user would, and return its status and all that it printed."""
        process = subprocess.run(
            ["bash", "-c", line],
            cwd=self.root / folder,
            env={**os.environ, "PATH": self.path, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        return process.returncode, process.stdout

    @cache  # noqa: B019
    def run(self, line):
        """Return the log and the report of a command, in which `XML` stands for the report."""
        xml = self.root / "report.xml"
        xml.unlink(missing_ok=True)
        folder = "test" if "lit " in line else "build"
        log = self.run_shell(line.replace("XML", str(xml)), folder)[1]
        return log, xml.read_text(encoding="utf-8") if xml.exists() else ""


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    llvm = sorted(map(str, Path("/usr/lib").glob("llvm-*/bin")), reverse=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], *llvm])
    tools = ("bash", "g++", "cmake", "ctest", "lit", "FileCheck")
    missing = [tool for tool in tools if not shutil.which(tool, path=path)]
    if not Path("/usr/include/gtest").is_dir():
        missing.append("libgtest-dev")
    if missing:
        stop = pytest.fail if os.environ.get("XPUTRIAGE_REQUIRE_NATIVE_RUNNERS") else pytest.skip
        stop(f"needs {', '.join(missing)}; see .ci/native-runners")
    root = tmp_path_factory.mktemp("native") / "compiler"
    shutil.copytree(Path(__file__).with_name("compiler"), root)
    built = NativeProject(root, path)
    status, printed = built.run_shell(
        "cmake -S . -B build && g++ units.cpp -o build/units -lgtest -lgtest_main -pthread"
        " && cp build/units test/Unit/DpasTests",
        folder=".",
    )
    assert status == 0, printed
    return built
