"""What the kernel probe concludes from given measurements. `test_kernel` makes real ones."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from xputriage.recheck.kernel.capture import CapturedLaunch
from xputriage.recheck.kernel.replays import Replay
from xputriage.recheck.kernel.settings import find_nearest_fit
from xputriage.recheck.kernel.verdicts import KernelAnalyzer
from xputriage.recheck.request import Target

NEAR, FAR = (0.001, "out"), (0.6, "out")
RIGHT = {"recorded": FAR, "interpreted": NEAR, "spread": NEAR}
UNCHANGED = {"recorded": NEAR, "interpreted": FAR, "spread": NEAR}
LOAD = {"access": "load", "line": 2, "argument": "x", "element": 9, "extent": 9}
LOAD |= {"program": [0, 0, 0], "leaves_storage": True}


def make_launch(folder, source="x = tl.load(bfloat16)", **facts):
    (folder / "kernel.py").write_text(f"def scan():\n    {source}\n")
    known = {"name": "scan", "warps": 4, "stages": 3, "constants": {}, "grid": [2]}
    return CapturedLaunch(folder, {**known, "origins": [[1, "ops.py", 7]], **facts}, folder)


@dataclass
class Measurements:
    """Answers as a `ReplayRunner` would."""

    interpreted: dict = field(default_factory=lambda: {"recorded": FAR})
    changed: dict = field(default_factory=dict)
    repeated: dict = field(default_factory=lambda: UNCHANGED)
    varied: object = lambda setting: UNCHANGED
    target: Target = field(default_factory=Target)

    def announce(self, text):
        pass

    def interpret(self, launches, change=""):
        if change:
            return [Replay({"interpreted": self.changed.get(change, NEAR)})]
        return [Replay({"share": 1, **self.interpreted})]

    def repeat(self, launches, repeats):
        return [Replay({"replays": 21, **self.repeated})]

    def vary(self, launch, settings):
        return [Replay(self.varied(setting)) for setting in settings]


def examine(launch, measurements, test_then="passes-alone", has_failed=False, **capture_fields):
    capture = SimpleNamespace(
        launches=[launch],
        failed=launch if has_failed else None,
        compared=None,
        untuned=[],
        is_interpreted=False,
        attempt=SimpleNamespace(notes={"launches": 1}),
    )
    vars(capture).update(capture_fields)
    again = SimpleNamespace(trial=SimpleNamespace(result=test_then), failed=None)
    return KernelAnalyzer(
        capture, SimpleNamespace(try_setting=lambda *_: again), measurements
    ).examine()


def right_without_igc(setting):
    return RIGHT if "TRITON_INTEL_DISABLE_IGC_OPT" in setting.variables else UNCHANGED


def test_the_compiler_is_blamed_with_the_setting_that_the_interpreter_sides_with(tmp_path):
    finding = examine(make_launch(tmp_path), Measurements(varied=right_without_igc))
    assert (finding.verdict, str(finding.setting)) == ("compiler", "TRITON_INTEL_DISABLE_IGC_OPT=1")


@pytest.mark.parametrize(
    ("measurements", "verdict"),
    [
        # The interpreter's word alone.
        (Measurements(), ""),
        # The settings disagree, and there is no reference.
        (Measurements({"error": "inline_asm"}, varied=lambda _: {"recorded": FAR}), ""),
        # The source leaves the result open.
        (Measurements(varied=right_without_igc, changed={"masked": FAR}), ""),
        (Measurements(varied=right_without_igc, changed={"order": FAR}), "race"),
        (Measurements(varied=right_without_igc, repeated={"spread": FAR}), "race"),
        (
            Measurements({"recorded": FAR, "outside": [LOAD]}, varied=lambda _: RIGHT),
            "out-of-bounds",
        ),
        # Only rounding, and a load whose value is discarded.
        (Measurements({"recorded": (0.02, "out")}), "not-the-compiler"),
        (Measurements({"recorded": NEAR, "outside": [LOAD]}), "not-the-compiler"),
    ],
)
def test_the_compiler_is_not_blamed_for_less(tmp_path, measurements, verdict):
    assert examine(make_launch(tmp_path), measurements).verdict == verdict


def test_a_setting_that_does_not_mend_the_test_is_no_verdict(tmp_path):
    finding = examine(make_launch(tmp_path), Measurements(varied=right_without_igc), "same-cause")
    assert finding.verdict == ""


def test_atomics_may_vary(tmp_path):
    launch = make_launch(tmp_path, "tl.atomic_add(x, 1.0)")
    assert examine(launch, Measurements(repeated={"spread": FAR})).verdict == ""


@pytest.mark.parametrize(
    ("untuned", "again", "verdict", "advice"),
    [
        (UNCHANGED, NEAR, "not-the-compiler", "logic"),
        ({"recorded": FAR, "spread": FAR}, NEAR, "race", "barrier"),
        ({"recorded": FAR, "spread": NEAR}, FAR, "not-the-compiler", "restore_value"),
        # One of the autotuner's many launches met a race that no replay meets.
        ({"recorded": FAR, "spread": NEAR}, NEAR, "", "rare race"),
        ({"error": "the time for replays ran out"}, NEAR, "", ""),
    ],
)
def test_a_right_launch_after_the_autotuners_own(tmp_path, untuned, again, verdict, advice):
    launch = make_launch(tmp_path)
    measurements = Measurements({"recorded": NEAR}, changed={"again": again})
    replays = iter([UNCHANGED, untuned])
    measurements.repeat = lambda *_: [Replay({"replays": 21, **next(replays)})]
    finding = examine(launch, measurements, untuned=[launch])
    assert (finding.verdict, advice in finding.advice) == (verdict, True)


@pytest.mark.parametrize(
    ("second", "verdict"), [({"recorded": FAR, "spread": FAR}, "race"), ({"error": "no time"}, "")]
)
def test_a_missing_restore_value_hides_no_later_tuned_launch(tmp_path, second, verdict):
    launch = make_launch(tmp_path)
    measurements = Measurements({"recorded": NEAR}, changed={"again": FAR})
    replays = iter([[UNCHANGED], [{"recorded": FAR, "spread": NEAR}, second]])
    measurements.repeat = lambda *_: [Replay({"replays": 21, **each}) for each in next(replays)]
    assert examine(launch, measurements, untuned=[launch, launch]).verdict == verdict


def test_a_launch_that_was_not_saved_keeps_the_compiler_in_doubt(tmp_path):
    launch = make_launch(tmp_path, unsaved="too large")
    measurements = SimpleNamespace(announce=str, interpret=lambda _: [], repeat=lambda *_: [])
    assert examine(launch, measurements).verdict == ""


def test_a_launch_whose_error_was_caught_is_not_replayed(tmp_path):
    launch = make_launch(tmp_path, error="ValueError: no power of 2")
    measurements = SimpleNamespace(announce=str, interpret=list, repeat=lambda each, _: each)
    finding = examine(launch, measurements)
    assert (finding.verdict, "no power of 2" in finding.detail) == ("", True)


def test_a_discarded_load_within_its_storage_does_not_hide_a_miscompile(tmp_path):
    source = {"recorded": FAR, "outside": [LOAD | {"leaves_storage": False}]}
    measurements = Measurements(source, varied=right_without_igc)
    assert examine(make_launch(tmp_path), measurements).verdict == "compiler"


def test_the_interpreters_wrong_bfloat16_is_not_put_down_to_a_discarded_load(tmp_path):
    measurements = Measurements({"recorded": FAR, "outside": [LOAD]})
    assert examine(make_launch(tmp_path), measurements, is_interpreted=True).verdict == ""


@pytest.mark.parametrize(
    ("kind", "verdict"), [("AssertionError", "not-the-compiler"), ("NotImplementedError", "")]
)
def test_a_kernel_that_raises_in_the_interpreter(tmp_path, kind, verdict):
    error = {"error": f"{kind}: no", "error_types": [kind]}
    launch = make_launch(tmp_path, **error)
    finding = examine(launch, Measurements(error), has_failed=True, is_interpreted=True)
    assert finding.verdict == verdict


def test_a_build_error_is_not_put_down_to_a_load_that_never_ran(tmp_path):
    error = {"error": "RuntimeError: PassManager::run failed"}
    measurements = Measurements({"outside": [LOAD]}, repeated=error)
    measurements.varied = lambda setting: RIGHT if setting.values == {"num_stages": 1} else error
    finding = examine(make_launch(tmp_path, **error), measurements, has_failed=True)
    assert (finding.verdict, str(finding.setting)) == ("compiler", "num_stages=1")


@pytest.mark.parametrize(
    ("limit", "expected", "is_right"),
    [
        (2 << 14, {"num_stages": 2}, True),
        (1 << 14, {"num_stages": 1}, True),
        (1 << 13, {"TILE": 64, "num_stages": 1}, True),
        (1 << 11, None, False),
    ],
)
def test_the_nearest_fit_keeps_the_sizes_of_the_data(tmp_path, limit, expected, is_right):
    def build(setting):
        values = {"HEAD": 128, "TILE": 128, "num_stages": 3, **setting.values}
        required = values["HEAD"] * values["TILE"] * values["num_stages"]
        if required > limit:
            return {"error": "OutOfResources", "required": required, "limit": limit}
        return RIGHT if values["HEAD"] == 128 else UNCHANGED

    tiles = [({"HEAD": size}, [2]) for size in (64, 32, 16)] + [({"TILE": 64}, [4])]
    constants = {"HEAD": "128", "TILE": "128"}
    launch = make_launch(tmp_path, constants=constants, tiles=tiles, required=3 << 14, limit=limit)
    fit, _ = find_nearest_fit(launch, Measurements(varied=build))
    assert fit.is_right == is_right
    if expected:
        assert fit.setting.values == expected


def test_a_fault_is_not_put_down_to_an_access_within_its_storage(tmp_path):
    error = {"error": "RuntimeError: an illegal memory access was encountered"}
    launch = make_launch(tmp_path, is_built=True, **error)
    for leaves_storage, verdict in ((True, "out-of-bounds"), (False, "")):
        source = {"outside": [LOAD | {"leaves_storage": leaves_storage}]}
        measurements = Measurements(source, repeated=error, varied=lambda _: error)
        assert examine(launch, measurements, has_failed=True).verdict == verdict
