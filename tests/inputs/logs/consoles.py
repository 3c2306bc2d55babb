"""What the tests of console logs share."""

import xputriage
from tests.support import run_pytest, write

PLUGINS = {"-n": "xdist.plugin", "--reruns": "pytest_rerunfailures", "--timeout": "pytest_timeout"}


def console(folder, options="", **env):
    """Return the log of real pytest, which starts faster with only the plugins that it needs."""
    plugins = [f"-p{plugin}" for option, plugin in PLUGINS.items() if option in options]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "", "BUILD_NUMBER": "", **env}
    return run_pytest(folder, *options.split(), *plugins, env=env).stdout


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
