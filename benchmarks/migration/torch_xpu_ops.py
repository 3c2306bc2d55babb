"""Takes pull requests through torch-xpu-ops' migrated jobs, and asks its bot about each."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from . import guide, issues
from .actions import Job, Run
from .reports import passes, write_report

REPOSITORY = "intel/torch-xpu-ops"
LINUX, WINDOWS = (f".github/workflows/_{system}_ut.yml" for system in ("linux", "windows"))
BOT = ".github/scripts/bot_ut_check.py"
SAFE, UNSAFE, UNSURE = "Safe to merge", "Not safe to merge", "Investigate before merging"
_RUN = 31665166867
_TESTS = "third_party.torch-xpu-ops.test"
_OPS = f"{_TESTS}.xpu.test_ops_xpu.TestCommonXPU"
_EXTENDED = f"{_TESTS}.xpu.extended.test_ops_xpu.TestCommonXPU"
_UPSTREAM, _OWN = "../../../../test/distributed/test_api.py", "distributed/test_c10d_xccl.py"
_CHANGED = ["test/xpu/test_ops_xpu.py", f"test/xpu/{_OWN}"]
# Each job's reports, with their classes and sizes. The pull request changes the last one's file.
_REPORTS = {
    "op_ut": [("op_ut_with_skip.test_ops_xpu", _OPS, 178_548)],
    "basic": [
        ("op_regression", f"{_TESTS}.regressions.test_copy.TestCopy", 268),
        ("op_regression_dev1", f"{_TESTS}.regressions.test_operation_on_device_1.TestOne", 1),
        ("op_extended", _EXTENDED, 5349),
    ],
    "windows": [("op_extended", _EXTENDED, 5349)],
}
ISSUES = {
    1624: ("", f"# distributed\n{_UPSTREAM}::TestDistributed::test_it\n"),
    1: ("skipped", f"Cases:\nop_extended,{_EXTENDED},test_known\n"),
    2: ("skipped_bmg", f"Cases:\nop_ut,{_OPS},test_known\n"),
}


class Case(NamedTuple):
    job: str
    # What happens in each attempt. Even where it passes, a job has a known failure.
    attempts: tuple[str, ...]
    verdict: str

    @property
    def has_list(self) -> bool:
        """Whether the bot hears of a failure without the guide's change to it."""
        return self.job != "windows" and self.attempts[-1] != "build fails"


CASES = (
    *(
        Case(job, attempts, verdict)
        for job in ("op_ut", "basic", "xpu_distributed")
        for attempts, verdict in ((("passes",), SAFE), (("fails",), UNSAFE))
    ),
    *(Case(job, ("fails", "passes"), SAFE) for job in (*_REPORTS, "xpu_distributed")),
    Case("basic", ("passes", "fails"), UNSAFE),
    Case("basic", ("fails", "passes", "fails"), UNSAFE),
    Case("basic", ("fails", "cut report", "passes"), SAFE),
    Case("basic", ("fails", "summary only"), UNSAFE),
    Case("basic", ("fails", "few tests"), UNSAFE),
    Case("basic", ("fails", "no report"), UNSAFE),
    Case("basic", ("no xputriage", "summary only"), SAFE),
    Case("basic", ("cut report",), UNSURE),
    Case("basic", ("few tests",), UNSURE),
    Case("basic", ("no report",), UNSURE),
    Case("basic", ("no xputriage",), UNSURE),
    Case("basic", ("build fails",), UNSURE),
    Case("windows", ("passes",), SAFE),
    Case("windows", ("fails",), UNSURE),
)


def follow(checkout: Path, python: Path, scratch: Path) -> bool:
    right = True
    print(f"  {'job':16} {'attempts':27} {'ends':7} {'bot, unchanged':22} bot, changed")
    with issues.serving(REPOSITORY, ISSUES) as api:
        for number, case in enumerate(CASES):
            run = start(scratch / f"pull-{number}", checkout, python, case.job, api)
            for attempt, event in enumerate(case.attempts, 1):
                run.attempt = attempt
                passed = _attempt(run, case.job, event)
            before, after = (_verdict(run, passed, is_changed) for is_changed in (False, True))
            holds = after == case.verdict and passed == (case.verdict == SAFE)
            if case.has_list or passed:
                holds &= before != SAFE if case.verdict == UNSURE else before == case.verdict
            story, end = ", ".join(case.attempts), "green" if passed else "red"
            print(f"  {case.job:16} {story:27} {end:7} {before:22} {after}", flush=True)
            if not holds:
                print(f"    WRONG: it should be '{case.verdict}'. The steps printed:\n{run.log}")
            right &= holds
    return right


def start(folder: Path, checkout: Path, python: Path, job: str, api: str) -> Run:
    context = {
        "github.event_name": "pull_request",
        "github.event.pull_request.number": 77,
        "github.repository": REPOSITORY,
        "github.run_id": _RUN,
        "github.token": "made-up",
        "inputs.ut": "op_extended,test_xpu" if job == "windows" else job,
        "inputs.runner": "distributed" if job == "xpu_distributed" else "bmg-test",
        "needs.parse-command.outputs.pr_number": 77,
    }
    run = Run(folder, checkout, python, context)
    run.environment["GITHUB_API_URL"] = api
    run.provide("gh", sys.executable, Path(__file__).with_name("gh.py"), folder)
    return run


def _load(run: Run, file: str) -> dict:
    return yaml.safe_load((run.checkout / file).read_bytes())


def _attempt(run: Run, job: str, event: str) -> bool:
    if event == "build fails":
        return False
    run.install_xputriage(works=event != "no xputriage")
    file = WINDOWS if job == "windows" else LINUX
    workflow = _load(run, file)
    if event != "summary only":
        _test(run, workflow, job, event)
    summary = Job(run, workflow)
    passed = summary.run(guide.migrated(workflow, file)["steps"])
    # Their step makes this of the exported files, and their comment waits for it.
    is_collected = summary.output("new-failures", "has_new_failures") == "true"
    if file == LINUX and event in ("fails", "cut report", "few tests") and not is_collected:
        raise guide.Mismatch(f"Their step collected no new failure:\n{run.log}")
    return passed


def _test(run: Run, workflow: dict, job: str, event: str) -> None:
    """Stand in for the tests, and run the test job's steps that follow them."""
    name = {"windows": "ut_test", "xpu_distributed": "test-in-baremetal"}.get(job)
    steps = workflow["jobs"][name or "test-in-container"]["steps"]
    later = [step for step in steps if "upload-artifact" in step.get("uses", "")]
    # op_ut goes without check-ut.py, and the others keep it.
    if job in ("basic", "xpu_distributed"):
        summary = _load(run, ".github/actions/linux-uttest/action.yml")["runs"]["steps"][-1]
        later = [{"uses": "actions/checkout"}, summary, *later]
    tests = Job(run, workflow)
    if job == "xpu_distributed":
        _run_distributed(tests.workspace, event)
    elif event != "no report":
        write_reports(tests.workspace / "ut_log", job, event, run.attempt)
    if not tests.run(later):
        raise guide.Mismatch(f"The test job's own steps failed:\n{run.log}")


def write_reports(folder: Path, job: str, event: str, attempt: int) -> None:
    *others, (name, classname, size) = _REPORTS[job]
    for other, its_class, its_size in others:
        write_report(folder / f"{other}.xml", its_class, passes(its_size), attempt)
    # Their bot drops a row that has three dashes.
    tests = {"test_known": "failed", "test_new[---1]": "failed" if event == "fails" else "passed"}
    tests |= passes(10 if event == "few tests" else size - len(tests))
    report = write_report(folder / f"{name}.xml", classname, tests, attempt)
    if event == "cut report":
        report.write_bytes(report.read_bytes()[:-1000])
    if job != "windows":
        (folder / job).mkdir()
        (folder / job / f"{job}_test_error.log").write_text("A warning\n", encoding="utf-8")


def _run_distributed(workspace: Path, event: str) -> None:
    """Their check reads this job's log, so real pytest writes it, from the folder that they use."""
    here, logs = workspace / "pytorch/third_party/torch-xpu-ops/test/xpu", workspace / "ut_log"
    (here / "distributed").mkdir(parents=True)
    (workspace / "pytorch/test/distributed").mkdir(parents=True)
    (workspace / "pytorch/pytest.ini").touch()
    (logs / "xpu_distributed").mkdir(parents=True)
    with (logs / "xpu_distributed/xpu_distributed_test.log").open("wb") as log:
        for file, is_right in ((_UPSTREAM, False), (_OWN, event != "fails")):
            source = f"class TestDistributed:\n def test_it(self): assert {is_right}\n"
            (here / file).write_text(source + " def test_other(self): pass\n", encoding="utf-8")
            report = f"op_ut_with_all.{file.removesuffix('.py').replace('/', '.')}.xml"
            command = [sys.executable, "-m", "pytest", "-v", f"--junit-xml=./{report}", file]
            environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            subprocess.run(command, cwd=here, env=environment, stdout=log, check=False)
            (here / report).rename(logs / report)


def _verdict(run: Run, passed: bool, is_changed: bool) -> str:
    """Run the bot's first steps, with a folder of this run in the place of their /tmp."""
    pull = {"run": _RUN, "files": _CHANGED, "conclusion": "success" if passed else "failure"}
    (run.folder / "pull.json").write_text(json.dumps(pull), encoding="utf-8")
    workflow = _load(run, ".github/workflows/bot.yml")
    checkout, collect = workflow["jobs"]["ut-check"]["steps"][:2]
    job = Job(run, workflow)
    job.run([checkout])
    script, own = job.workspace / BOT, f"{job.workspace}/"
    source = script.read_text(encoding="utf-8").replace("/tmp/", own)
    script.write_text(guide.patched(source, BOT) if is_changed else source, encoding="utf-8")
    if not job.run([collect | {"run": collect["run"].replace("/tmp/", own)}]):
        return "(it failed)"
    return json.loads((job.workspace / "ut_data.json").read_bytes())["verdict"]
