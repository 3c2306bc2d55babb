import json

import pytest

from tests.support import FIXTURES, junit, write, xputriage

A770_LOG = FIXTURES / "a770" / "test_dot.log"
OVERRUN = (
    "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
    "Required: {}, Hardware limit: 65536. Reducing block sizes or `num_stages` may help."
)


def needs(present, what):
    if not present:
        pytest.skip(f"needs {what}; on Debian x86-64, run: source .ci/intel-stack")


def recheck_json(*args, **kwargs):
    done = xputriage("recheck", *args, "--format", "json", **kwargs)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rechecks(*args, **kwargs):
    return recheck_json(*args, **kwargs)["rechecks"]


def probe(name, *args, **kwargs):
    (result,) = rechecks("--probe", name, *args, **kwargs)
    assert result["probe"] == name
    return result


def failing_with(folder, *messages):
    cases = {f"test_{number}": message for number, message in enumerate(messages)}
    return write(folder / "report.xml", junit(cases))
