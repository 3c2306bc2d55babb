"""The Action, and the workflows that its page shows."""

import re

import yaml

from tests.support import REPO

ACTION = yaml.safe_load((REPO / "action.yml").read_bytes())
PAGE = (REPO / "docs/guides/github-actions.md").read_text(encoding="utf-8")
USES = "OWNER/xputriage@REF"
DOCUMENTED = dict(
    zip(
        ("same-repository", "fork-tests", "fork-comment", "nightly"),
        re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL),
        strict=True,
    )
)


def list_steps(name):
    jobs = yaml.safe_load(DOCUMENTED[name])["jobs"].values()
    return [step for job in jobs for step in job["steps"]]


def get_inputs(name):
    (step,) = (step for step in list_steps(name) if step.get("uses") == USES)
    return step["with"]
