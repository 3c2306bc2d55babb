"""What the tests of console logs share."""

import xputriage
from tests.support import run_pytest, write

PLUGINS = {
    " -n": "xdist.plugin",
    " --reruns": "pytest_rerunfailures",
    " --timeout": "pytest_timeout",
    " --session-timeout": "pytest_timeout",
    " --instafail": "pytest_instafail",
    " --force-sugar": "pytest_sugar",
    " --flake-finder": "pytest_flakefinder",
}
# What CI systems and launchers put before a line. `n` counts the lines, and `s` the seconds.
LINE_PREFIXES = {
    "none": "",
    "github": "2026-08-01T10:00:{s:02}.1234567Z ",
    "gitlab": "2026-08-01T10:00:{s:02}.123456Z 01O ",
    "jenkins": "12:00:{s:02}  ",
    "buildx": "#12 {n}.25 ",
    "compose": "tests-1  | ",
    "ts": "Dec 25 12:00:{s:02} ",
    "mpirun": "[1,0]<stdout>:",
    "intel-mpi": "[0] ",
    "srun": " 0: ",
    "torchrun": "[default0]:",
    "kubectl": "[pod/tests-7f9c/main] ",
    "logging": "2026-08-01 10:00:{s:02},{n:03} - INFO - ",
    "numbered": "{n:6}\t",
    "nested": "12:00:{s:02}  #7 {n}.5 ",
}


def add_prefix(text, name):
    lines = text.removesuffix("\n").split("\n")
    return "".join(
        LINE_PREFIXES[name].format(n=n, s=n % 60) + f"{line}\n" for n, line in enumerate(lines)
    )


def run(folder, options="", **env):
    """Run real pytest, which starts faster with only the plugins that it needs."""
    plugins = {f"-p{plugin}" for option, plugin in PLUGINS.items() if option in f" {options}"}
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "", "BUILD_NUMBER": "", **env}
    return run_pytest(folder, *options.split(), *sorted(plugins), env=env)


def console(folder, options="", **env):
    return run(folder, options, **env).stdout


def read(tmp_path, text, name="run.log"):
    return xputriage.triage(write(tmp_path / "logs" / name, text))


def causes(report):
    return {f.id: group.rule or group.id for group in report.groups for f in group.failures}


def messages(report):
    return {failure.id: failure.message for failure in report.failures()}


def session(*lines, closing="", rootdir="/r"):
    """A log with pytest's first lines, and its closing line where one is given."""
    end = [f"===== {closing} ====="] if closing else []
    start = ["===== test session starts =====", f"rootdir: {rootdir}", "collected 9 items", ""]
    return "\n".join([*start, *lines, *end, ""])


def stack(file, function, error="Segmentation fault"):
    frame = f'  File "/r/{file}", line 3 in {function}'
    return f"Fatal Python error: {error}\n\nCurrent thread 0x1:\n{frame}\n"


def triage_three_ways(tmp_path, source, options, **env):
    write(tmp_path / "test_a.py", source)
    logged = read(tmp_path, console(tmp_path, f"{options} --junitxml=logs/run.xml", **env))
    return xputriage.triage(tmp_path / "logs/run.xml"), logged, xputriage.triage(tmp_path / "logs")


def assert_agree(reported, *others):
    assert reported.groups
    for other in others:
        assert (causes(other), other.problems) == (causes(reported), ())
        assert (other.totals.total, other.totals.passed) == (
            reported.totals.total,
            reported.totals.passed,
        )


PLUGIN_SUITE = """
import pytest

@pytest.fixture
def late():
    yield
    raise OSError("teardown")

def test_first(): print("said"); raise ValueError("first")
def test_fine(): ...
def test_late(late): ...
class TestBox:
    def test_long(self): raise KeyError("so long that the summary leaves out its end " * 3)
def test_last(): ...
"""
