"""CI jobs made from a seed: a shell script of real pytest calls, with planted faults.

Each test and each fault writes its name to a ledger as it starts. What really happened is
therefore known without reading anything that pytest or xputriage says.
"""

import html
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from importlib.metadata import entry_points

from tests.support import write

PRELUDE = """\
import atexit, os, signal, time
import pytest

def note(event):
    with open(os.path.join(os.path.dirname(__file__), "..", "ledger"), "a") as ledger:
        print(event, file=ledger)

def abort():
    note("fault")
    os.abort()

def hang():
    note("fault")
    # The parent is `timeout`, and this signal tells it that the time is up.
    os.kill(os.getppid(), signal.SIGALRM)
    time.sleep(600)

def is_controller():
    return "PYTEST_XDIST_WORKER" not in os.environ

"""
KNOWN_ERROR = "wrong stride"
KNOWN = {"failure": f"raise ValueError({KNOWN_ERROR!r})", "crash": "os.abort()"}

# Faults, by where they are planted.
IN_A_TEST = {
    "new failure": "note('fault'); raise RuntimeError('no such kernel')",
    "changed failure": "note('fault'); raise TypeError('not a tensor')",
    "new crash": "abort()",
    "timeout": "hang()",
    "pytest.exit": "note('fault'); pytest.exit('enough', returncode=0)",
}
IN_A_MODULE = {
    "collection error": "note('fault'); import no_such_module",
    "crash in collection": "abort()",
}
IN_CONFTEST = {
    "broken conftest": "note('fault'); import no_such_module",
    "crash in conftest": "abort()",
    "crash at exit": "if is_controller(): atexit.register(abort)",
    "hang at exit": "atexit.register(hang)",
    "late error": (
        "def pytest_unconfigure():\n"
        "    if is_controller(): note('fault'); raise OSError('cannot release the device')"
    ),
}
IN_ARGUMENTS = {"usage error": "--no-such-option", "nothing selected": "-k no_such_test"}
FAILED_STEP = "failed step"
OTHER_REPORT = "another run's report"
FAULTS = [
    *IN_A_TEST,
    *IN_A_MODULE,
    *IN_CONFTEST,
    *IN_ARGUMENTS,
    *["new failure", "changed failure", OTHER_REPORT],
    *[FAILED_STEP] * 3,
]
HANGS = ("timeout", "hang at exit")

STYLES = ["set -e", "set -e", "&&", "last status", "any status", "make", "xargs"]
WRAPPERS = {
    "none": "{call}",
    "|| true": "{call} || true",
    "tee": "{call} 2>&1 | tee {log}",
    "tee with pipefail": "(set -o pipefail; {call} 2>&1 | tee {log})",
    "to a file": "{call} > {log} 2>&1",
    "to a file || true": "{call} > {log} 2>&1 || true",
}
LAUNCHERS = {
    "plain": "{python}",
    "PYTHONPATH added": "PYTHONPATH=src:$PYTHONPATH {python}",
    "PYTHONPATH replaced": "PYTHONPATH=src {python}",
    "python -I": "{python} -I",
    "env -i": "-i {python}",
}
# What a CI system prints last, after a success and after a failure.
CLOSING_LINES = [
    ("Cleaning up orphan processes", "##[error]Process completed with exit code {}."),
    ("Job succeeded", "ERROR: Job failed: exit code {}"),
    ("Finished: SUCCESS", "ERROR: script returned exit code {}\nFinished: FAILURE"),
    ("~~~ Running global post-command hook", "🚨 Error: The command exited with status {}"),
    ("Finishing: Test", "##[error]Bash exited with code '{}'."),
    ("CircleCI received exit code 0", "Exited with code exit status {}"),
    ('The command "bash job.sh" exited with 0.', 'The command "bash job.sh" exited with {}.'),
    ("Process exited with code 0", "Process exited with code {}"),
    ("", "srun: error: node1: task 0: Exited with exit code {}"),
]
BUILD_LOGS = [
    "[ 50%] Building CXX object a.o\n[100%] Built target test_kernels\n",
    "Downloading... [100%]\nUnpacking ........ [100%]\n",
    "model.bin:  40%|####      | 2/5 [00:01<00:02]\rmodel.bin: 100%|##########| 5/5 [00:03]\n",
    "-- Performing Test HAS_AVX512 - Failed\n-- Performing Test HAS_SYCL - Success\n",
    "[1/2] Building CXX object error_codes.o\n[2/2] Linking test_failed_alloc\n0 errors\n",
]
SIDE_FILES = ["build log", "table of counts", "benchmark", "json", "html"]


@dataclass
class Call:
    """One pytest call, on a folder of its own."""

    name: str
    wrapper: str
    launcher: str
    is_autoloaded: bool
    options: list
    # A key of KNOWN, or empty.
    known: str
    is_known_last: bool
    fault: str = ""

    @property
    def swallows_status(self):
        return self.wrapper in ("|| true", "tee", "to a file || true")

    @property
    def hides_output(self):
        return self.wrapper.startswith("to a file")

    @property
    def uses_xdist(self):
        return "-n1" in self.options

    @property
    def may_go_unrecorded(self):
        if self.launcher in ("PYTHONPATH replaced", "python -I"):
            return not self.is_autoloaded
        return self.launcher == "env -i"

    @property
    def first_test(self):
        return f"test_{self.name}_first"

    @property
    def known_test(self):
        return f"test_{self.name}_known"

    def list_tests(self):
        """Return each test's name and body, in order."""
        tests = [(self.first_test, "pass"), (f"test_{self.name}_second", "pass")]
        if self.fault in IN_A_TEST:
            tests.insert(1, (f"test_{self.name}_faulty", IN_A_TEST[self.fault]))
        if self.known:
            place = len(tests) if self.is_known_last else 1
            tests.insert(place, (self.known_test, KNOWN[self.known]))
        return tests

    def list_entries(self):
        """Return this call's entries in the list of known failures."""
        module = f"{self.name}/test_{self.name}.py"
        entries = []
        if self.fault == "changed failure":
            faulty = f"{module}::test_{self.name}_faulty"
            entries.append({"tests": [faulty], "message": KNOWN_ERROR})
        if self.known == "failure":
            entries.append({"tests": [f"{module}::{self.known_test}"], "message": KNOWN_ERROR})
        if self.known == "crash":
            entries.append({"tests": [f"{module}::{self.known_test}"]})
        return entries

    def write_suite(self, folder):
        lines = [PRELUDE, IN_A_MODULE.get(self.fault, "")]
        for name, body in self.list_tests():
            lines.append(f"def {name}():\n    note({name!r})\n    {body}\n")
        write(folder / self.name / f"test_{self.name}.py", "\n".join(lines))
        if self.fault in IN_CONFTEST:
            write(folder / self.name / "conftest.py", PRELUDE + IN_CONFTEST[self.fault] + "\n")

    def build_command(self):
        python = shlex.quote(sys.executable)
        plugins = "$ONLY_XPUTRIAGE"
        if not self.is_autoloaded:
            python = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {python}"
            plugins = ""
        words = ["env", LAUNCHERS[self.launcher].format(python=python), "-m pytest", self.name]
        words += [plugins, *self.options, IN_ARGUMENTS.get(self.fault, "")]
        if self.uses_xdist:
            words.append("-p xdist.plugin")
        if self.fault in HANGS:
            words.insert(0, "timeout 600")
        call = " ".join(filter(None, words))
        command = WRAPPERS[self.wrapper].format(call=call, log=f"artifacts/{self.name}.log")
        if self.fault in IN_ARGUMENTS:
            return f"echo fault >> ledger; {command}"
        return command


@dataclass
class Ending:
    """What one execution of a job did."""

    status: int
    console: str
    ledger: set


@dataclass
class Job:
    style: str
    calls: list
    # Empty, or the job's one fault. Known failures come on top of it.
    fault: str
    closing_lines: tuple
    side_files: list
    build_log: str
    # Shell commands other than pytest, by the number of calls before them.
    steps: dict = field(default_factory=dict)
    step_status: int = 0

    @property
    def faulty_call(self):
        return next((call for call in self.calls if call.fault), None)

    @property
    def planned_tests(self):
        return {name for call in self.calls for name, _ in call.list_tests()}

    def list_commands(self):
        commands = [call.build_command() for call in self.calls]
        for place in sorted(self.steps, reverse=True):
            commands.insert(place, self.steps[place])
        return commands

    def write_script(self, folder):
        commands = self.list_commands()
        if self.style == "set -e":
            lines = ["set -e", *commands]
        elif self.style == "&&":
            lines = [" &&\n".join(f"{{ {command}; }}" for command in commands)]
        elif self.style in ("last status", "any status"):
            status = "$?" if self.style == "last status" else "1"
            lines = [f"{{ {command}; }} || status={status}" for command in commands]
            lines.append("exit ${status:-0}")
        elif self.style == "make":
            recipe = "".join(f"\t{command.replace('$', '$$')}\n" for command in commands)
            write(folder / "Makefile", f"SHELL = bash\ncheck:\n{recipe}")
            lines = ["make check"]
        else:
            write(folder / "commands", "".join(f"{command}\n" for command in commands))
            lines = ["xargs -d '\\n' -n 1 bash -c < commands"]
        write(folder / "job.sh", "\n".join(["ulimit -c 0", "mkdir -p artifacts", *lines, ""]))

    def write(self, folder):
        write(folder / "pytest.ini", "[pytest]\naddopts = -p no:cacheprovider\n")
        write(folder / "build.txt", self.build_log)
        entries = [{"tests": ["test_removed_long_ago"]}]
        for call in self.calls:
            call.write_suite(folder)
            entries += call.list_entries()
        write(folder / "known.yaml", "".join(f"- {json.dumps(entry)}\n" for entry in entries))
        self.write_script(folder)

    def execute(self, folder, *launcher):
        """Run the job in a new folder. It leaves its files in `artifacts` there."""
        self.write(folder)
        ledger = write(folder / "ledger", "")
        done = subprocess.run(
            [*launcher, "bash", "job.sh"],
            cwd=folder,
            env=build_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        ending = Ending(done.returncode, done.stdout.decode(), set(ledger.read_text().split()))
        self.write_side_files(folder / "artifacts", ending)
        return ending

    def write_side_files(self, folder, ending):
        results = self.list_results(ending)
        failed = sum(outcome == "failed" for outcome in results.values())
        if "build log" in self.side_files:
            write(folder / "build.log", self.build_log)
        if "benchmark" in self.side_files:
            write(folder / "bench.csv", "test,size,time,error\nmatmul,64,1.5,0.001\n")
        if "table of counts" in self.side_files:
            counts = f"Test,Passed,Failed,Skipped\nunit,{len(results) - failed},{failed},0\n"
            write(folder / "summary.csv", counts)
        for kind, format_report in REPORTS.items():
            if kind in self.side_files and results:
                write(folder / f"report.{kind}", format_report(results))
        if self.fault == OTHER_REPORT:
            kind = "html" if "html" in self.side_files else "json"
            others = {"z/test_z.py::test_add": "passed", "z/test_z.py::test_mul": "failed"}
            write(folder / f"nightly.{kind}", REPORTS[kind](others))

    def list_results(self, ending):
        """Return the outcomes of the first call that was sure to reach its end."""
        for call in self.calls:
            names = [name for name, _ in call.list_tests()]
            if not call.fault and call.known != "crash" and ending.ledger.issuperset(names):
                module = f"{call.name}/test_{call.name}.py"
                return {
                    f"{module}::{name}": "failed" if name == call.known_test else "passed"
                    for name in names
                }
        return {}

    def save_console(self, folder, ending):
        """Keep the console as a CI system does."""
        after_success, after_failure = self.closing_lines
        closing = after_failure.format(ending.status) if ending.status else after_success
        write(folder / "artifacts/job.log", f"{ending.console}{closing}\n")

    def describe(self):
        calls = [
            f"{call.name}: known {call.known or 'nothing'}, last: {call.is_known_last}"
            for call in self.calls
        ]
        faulty = self.faulty_call.name if self.faulty_call else "the job"
        heading = f"{self.style}; {self.fault or 'no fault'} in {faulty}; {self.side_files}"
        return "\n".join([heading, *calls, *self.list_commands()])


def build_environment():
    # Loading every installed plugin would take most of a case's time.
    others = [point.name for point in entry_points(group="pytest11")]
    blocked = " ".join(f"-p no:{name}" for name in others if "xputriage" not in name)
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
    return {**kept, "LC_ALL": "C.UTF-8", "XPUTRIAGE_DEBUG": "1", "ONLY_XPUTRIAGE": blocked}


def format_json_report(results):
    """Write results as pytest-json-report 1.5 does."""
    outcomes = list(results.values())
    summary = {outcome: outcomes.count(outcome) for outcome in sorted(set(outcomes))}
    summary.update(total=len(results), collected=len(results))
    tests = [
        {
            "nodeid": test,
            "lineno": 0,
            "outcome": outcome,
            "setup": {"duration": 0.001, "outcome": "passed"},
            "call": {"duration": 0.001, "outcome": outcome},
            "teardown": {"duration": 0.001, "outcome": "passed"},
        }
        for test, outcome in results.items()
    ]
    heading = {"created": 1.7e9, "duration": 0.1, "exitcode": int("failed" in outcomes)}
    return json.dumps({**heading, "root": "/ci", "summary": summary, "tests": tests})


def format_html_report(results):
    """Write results as pytest-html 4 does."""
    tests = {
        test: [{"extras": [], "result": outcome.title(), "testId": test, "duration": "1 ms"}]
        for test, outcome in results.items()
    }
    data = json.dumps({"environment": {}, "tests": tests, "title": "report.html"})
    blob = html.escape(data).replace("&quot;", "&#34;")
    failed = list(results.values()).count("failed")
    return f"""<!DOCTYPE html>
<html>
  <body>
    <p>Report generated on 01-Jan-2026 at 03:00:00 by
        <a href="https://pypi.python.org/pypi/pytest-html">pytest-html</a> v4.2.0</p>
    <p class="run-count">{len(results)} tests took 183 ms.</p>
    <span class="failed">{failed} Failed,</span>
    <span class="passed">{len(results) - failed} Passed,</span>
    <table id="results-table"></table>
    <div id="data-container" data-jsonblob="{blob}"></div>
  </body>
</html>
"""


REPORTS = {"json": format_json_report, "html": format_html_report}


def generate_call(name, chance):
    xml = f"--junitxml=artifacts/{name}"
    options = [
        chance.choice(["", "-q", "-v"]),
        chance.choice(["", "", "", "-x"]),
        chance.choice([*[""] * 9, "-n1"]),
        chance.choice(["", "", f"{xml}.xml", f"{xml}.xml", f"{xml}-$$.xml"]),
        chance.choice(["", "", "", "--basetemp=tmp-$(date +%s%N)"]),
    ]
    return Call(
        name,
        wrapper=chance.choice(["none"] * 4 + list(WRAPPERS)),
        launcher=chance.choice(["plain"] * 4 + list(LAUNCHERS)),
        is_autoloaded=chance.random() < 0.4,
        options=list(filter(None, options)),
        known=chance.choice([*[""] * 5, *["failure"] * 4, "crash"]),
        is_known_last=chance.random() < 0.4,
    )


def generate_job(chance):
    calls = [generate_call(name, chance) for name in "abc"[: chance.choice([1, 2, 2, 3])]]
    job = Job(
        style=chance.choice(STYLES),
        calls=calls,
        fault=chance.choice(FAULTS) if chance.random() < 0.5 else "",
        closing_lines=chance.choice(CLOSING_LINES),
        side_files=chance.sample(SIDE_FILES, chance.randint(0, 2)),
        build_log=chance.choice(BUILD_LOGS),
    )
    if chance.random() < 0.4:
        job.steps[chance.randint(0, len(calls))] = "cat build.txt"
    if job.fault == FAILED_STEP:
        job.step_status = chance.choice([1, 1, 2, 7])
        step = f"echo fault >> ledger; (exit {job.step_status})"
        job.steps[chance.choice([0, len(calls), len(calls), 1])] = step
    elif job.fault and job.fault != OTHER_REPORT:
        call = chance.choice(calls)
        call.fault = job.fault
        # A worker's parent is not `timeout`.
        if call.fault in HANGS and call.uses_xdist:
            call.options.remove("-n1")
    return job
