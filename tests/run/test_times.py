"""The JUnit files of `run` have the journals' times."""

from xml.etree import ElementTree

import pytest

from tests.support.recording import run, suite


@pytest.mark.slow
def test_times_survive_a_restart_and_another_root(tmp_path):
    code = """
        @pytest.fixture
        def slow(): time.sleep(0.05)
        def test_passes(slow): time.sleep(0.05)
        def test_dies(): os._exit(3)
        def test_fails(slow): assert 0
    """
    suite(tmp_path / "sub", code)
    run(tmp_path, "sub", "--junitxml=own.xml", ours=["--root", ".", "--device", "pvc"])
    for name in ("own.xml", "out/junit.xml"):
        [element] = ElementTree.parse(tmp_path / name).iter("testsuite")
        times = {case.get("name"): float(case.get("time")) for case in element.iter("testcase")}
        assert times["test_passes"] >= 0.09
        assert times["test_fails"] >= 0.04
        assert float(element.get("time")) == pytest.approx(sum(times.values()))
