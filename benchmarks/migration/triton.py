"""Runs Triton's reports job as it is and migrated, and compares the pass rates."""

import json
from pathlib import Path

import yaml

from . import guide
from .actions import Job, Run
from .reports import passes, write_report

WORKFLOW = ".github/workflows/reports-reusable.yml"
# What happens in each attempt, and how many tests have failed in the end.
CASES = ((("passes",), 0), (("fails",), 1), (("fails", "passes"), 0))
# Keys that describe the moment and the machine, not the results.
NOT_COMPARED = {"ts", "python_version"}
TOOL = "-c", "from triton_utils.entry_point import main; main()"
SOURCE = "scripts/triton_utils/src"
_MODES = ("default", "fp8_only", "skip_fp8")


def follow(checkout: Path, python: Path, scratch: Path) -> bool:
    workflow = yaml.safe_load((checkout / WORKFLOW).read_bytes())
    steps = workflow["jobs"]["reports"]["steps"]
    up_to_the_rate = steps[: [step.get("name") for step in steps].index("Pass rate") + 1]
    right = True
    for number, (attempts, failed) in enumerate(CASES):
        context = {"inputs.python_version": "3.10", "inputs.runner_label": "max1550"}
        run = Run(scratch / f"build-{number}", checkout, python, context)
        run.provide("triton-utils", python, *TOOL, PYTHONPATH=checkout / SOURCE)
        for attempt, event in enumerate(attempts, 1):
            run.attempt = attempt
            _test(run, event)
        before = Job(run, workflow)
        if not before.run(up_to_the_rate):
            raise guide.Mismatch(f"The reports job fails as it is:\n{run.log}")
        theirs = json.loads((before.workspace / "pass_rate.json").read_bytes())
        passed = Job(run, workflow).run(guide.migrated(workflow, WORKFLOW)["steps"])
        uploaded = run.artifacts.glob("pass_rate-*/pass_rate.json")
        ours = next((json.loads(path.read_bytes()) for path in uploaded), {})
        keys = {*ours, *theirs} - NOT_COMPARED
        differing = sorted(key for key in keys if ours.get(key) != theirs.get(key))
        print(
            f"  {', '.join(attempts):14} {ours.get('failed')} of {ours.get('total')} failed; "
            f"{len(keys) - len(differing)} of {len(keys)} values as before",
            flush=True,
        )
        if differing or not passed or ours["failed"] != failed:
            print(f"    WRONG: ours {ours}, theirs {theirs}. The steps printed:\n{run.log}")
            right = False
    return right


def _test(run: Run, event: str) -> None:
    """Upload what the test jobs would. Each job of tutorial 6 skips the other jobs' variants."""
    tests = passes(20) | {"test_dot": "failed" if event == "fails" else "passed"}
    jobs = {"language": ("language.xml", "python.test.unit.language.test_core", tests)}
    for mode in _MODES:
        variants = {
            f"test_06_fused_attention[{each}]": "passed" if each == mode else "skipped"
            for each in _MODES
        }
        report = f"test-report-tutorials-{mode.replace('_', '-')}/tutorials.xml"
        jobs[f"tutorial-{mode}"] = report, "python.test.tutorials.test_tutorials", variants
    for job, (report, classname, tests) in jobs.items():
        # Only the job that failed is run again.
        if run.attempt == 1 or job == "language":
            folder = run.folder / f"{job}-{run.attempt}"
            write_report(folder / report, classname, tests, run.attempt)
            run.upload(f"test-reports-{job}-3.10-max1550", [str(folder)], overwrite=False)
