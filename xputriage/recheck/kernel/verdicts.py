"""Decides what is wrong with the launches of a failed test.

The interpreter says what the source means, and replays say what the device makes of it. The
compiler is blamed only where the device disagrees with itself between two settings, the source
leaves nothing open that would explain it, and the interpreter sides with the other setting.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from xputriage.recheck.kernel.capture import Capture, CapturedLaunch, CaptureRunner, Setting
from xputriage.recheck.kernel.replays import Change, Replay, ReplayRunner
from xputriage.recheck.kernel.settings import find_nearest_fit, list_other_builds
from xputriage.util.text import fit_on_line, format_count

Verdict = Literal["compiler", "out-of-bounds", "race", "too-large", "not-the-compiler", ""]
# How a bundle's script shows the fault: by an error, a wrong result, replays, or the interpreter.
Symptom = Literal["error", "result", "replays", "order", "bounds", ""]

# A difference between a launch's tolerance and this many times that decides nothing.
WRONG_FACTOR = 4
REPLAYS = 100
_CUDA_GRID_LIMIT = 65535


@dataclass(frozen=True)
class Finding:
    """A verdict and its evidence. With no verdict, `detail` says why there is none."""

    verdict: Verdict
    detail: str
    launch: CapturedLaunch | None = None
    advice: str = ""
    symptom: Symptom = ""
    # Only where it is not the kernel's own.
    location: str = ""
    # The one that works.
    setting: Setting | None = None


@dataclass(frozen=True)
class KernelAnalyzer:
    """Examines one capture."""

    capture: Capture
    capturer: CaptureRunner
    replayer: ReplayRunner

    def examine(self) -> Finding:
        if self.capture.failed:
            return self._examine_failed_launch(self.capture.failed)
        return self._examine_results()

    # A launch raised, or ended the process.

    def _examine_failed_launch(self, launch: CapturedLaunch) -> Finding:
        facts = launch.facts
        error = facts.get("error") or self.capture.trial.ending.describe()
        # Its first sentence is enough.
        error = fit_on_line(error.partition(". ")[0], 160)
        failure = f"`{launch.name}` fails ({error.rstrip('.')})"
        finding = _find_wrong_call(launch, failure, self.replayer.target.kind)
        if finding:
            return finding
        if "unsaved" in facts:
            return Finding("", f"{failure}, and was not replayed: {facts['unsaved']}.", launch)

        self.replayer.announce(f"interpreting {launch.name}")
        (source,) = self.replayer.interpret([launch])
        if "OutOfResources" in facts.get("error_types", ()):
            return self._find_smaller_setting(launch, failure)
        is_fault = self.capture.is_interpreted or "is_built" in facts
        # Memory within a storage is mapped, so no access to it faults.
        wild = [access for access in source.accesses if access["leaves_storage"]]
        if wild and is_fault:
            return _report_access(launch, wild, f"It fails with {error.rstrip('.')}.")
        if _is_same_refusal(launch, source):
            detail = f"{failure}. The interpreter, which compiles nothing, fails alike."
            advice = "Look in the kernel's source, and at the arguments that its caller gives."
            if self.capture.is_interpreted:
                detail = f"{failure} in Triton's interpreter, which compiles nothing."
                advice += " The interpreter also lacks some of what a GPU can do."
            return Finding("not-the-compiler", detail, launch, advice, "error")
        if source.error:
            detail = f"{failure}. The interpreter cannot run it either ({source.error})."
            return Finding("", detail, launch, symptom="error")
        if self.capture.is_interpreted:
            return Finding("", f"{failure} in Triton's interpreter, but not in ours.", launch)

        self.replayer.announce(f"replaying {launch.name}")
        (replay,) = self.replayer.repeat([launch], REPLAYS)
        if replay.notes.get("is_not_run"):
            return Finding("", f"{failure}, and was not replayed: {replay.error}.", launch)
        if not replay.error:
            detail = f"{failure} in the test, but not alone, and it stays within its arguments."
            return Finding("", detail, launch, "Suspect a kernel that ran before it.")
        if source.is_partial and is_fault:
            detail = f"{failure}. {_describe_share(source)}, so it may be out of bounds."
            return Finding("", detail, launch, symptom="error")
        return self._blame_compiler(launch, failure, "error") or Finding("", failure, launch)

    def _find_smaller_setting(self, launch: CapturedLaunch, failure: str) -> Finding:
        self.replayer.announce(f"searching for a setting of {launch.name} that fits")
        fit, tried = find_nearest_fit(launch, self.replayer)
        finding = Finding("too-large", "", launch, symptom="error")
        if fit is None:
            detail = f"{failure}. None of {format_count(tried, 'smaller setting')} runs."
            return replace(finding, detail=detail, advice="Skip this case on this card.")
        detail = f"{failure}. The nearest setting that runs is {fit.setting}."
        if fit.is_right is False:
            detail += " It changes the result, so the caller must change with it."
            advice = "Split the work into such tiles in the caller, or skip this case on this card."
            return replace(finding, detail=detail, advice=advice)
        if fit.is_right:
            detail += " It gives the interpreter's result for the original."
        has_passed, sentence = self._try_in_test(launch, fit.setting)
        if not (has_passed or fit.is_right):
            return replace(finding, detail=f"{detail} {sentence}")
        advice = f"Launch it with {fit.setting} on this card."
        return replace(finding, detail=f"{detail} {sentence}", advice=advice, setting=fit.setting)

    # Every launch returned.

    def _examine_results(self) -> Finding:
        capture = self.capture
        # The time may not last for all, so the launch that the test's error points to goes first.
        ordered = sorted(capture.launches, key=lambda launch: launch != capture.compared)
        launches = [launch for launch in ordered if not _explain_no_result(launch)]
        self.replayer.announce(f"interpreting {format_count(len(launches), 'launch', 'launches')}")
        sources = self.replayer.interpret(launches)
        replays = [Replay({})] * len(launches)
        if not capture.is_interpreted:
            self.replayer.announce(f"replaying {format_count(len(launches), 'launch', 'launches')}")
            replays = self.replayer.repeat(launches, REPLAYS)

        findings = []
        # A wrong launch spoils the inputs of later ones, so the earliest fault is the cause.
        examined = sorted(zip(launches, sources, replays, strict=True), key=lambda e: e[0].folder)
        for launch, source, replay in examined:
            finding = self._examine_result(launch, source, replay)
            if finding:
                findings.append(finding)
        for verdict in ("compiler", "out-of-bounds", "race"):
            for finding in findings:
                if finding.verdict == verdict:
                    return finding
        findings += self._list_gaps()
        tuning = self._examine_tuning()
        if tuning and (tuning.verdict == "race" or not findings):
            return tuning
        if not findings:
            return self._clear_compiler(launches, sources)
        doubt = max(findings, key=lambda finding: bool(finding.symptom))
        cleared = len(ordered) - sum(finding.launch is not None for finding in findings)
        others = f"{cleared:,} of {len(ordered):,} launches compute what their source says."
        return replace(doubt, detail=f"{doubt.detail} {others}")

    def _examine_tuning(self) -> Finding | None:
        """Report a result that the autotuner's launches spoiled, since they ran on its tensors."""
        launches = self.capture.untuned
        if not launches:
            return None
        self.replayer.announce("replaying on the inputs from before tuning")
        if self.capture.is_interpreted:
            replays = self.replayer.interpret(launches)
        else:
            replays = self.replayer.repeat(launches, REPLAYS)
        findings = list(filter(None, map(self._examine_untuned, launches, replays)))
        # One kernel that lacks `restore_value` must not hide another's race, or a doubt.
        order = ("race", "", "not-the-compiler")
        return min(findings, key=lambda finding: order.index(finding.verdict), default=None)

    def _examine_untuned(self, launch: CapturedLaunch, replay: Replay) -> Finding | None:
        if replay.error:
            detail = f"`{launch.name}` was not replayed on its inputs from before tuning"
            return Finding("", f"{detail}: {replay.error}.", launch)
        if replay.get_difference("spread") > WRONG_FACTOR * launch.tolerance:
            return _find_race(launch, replay)
        if replay.get_difference("recorded") > launch.tolerance:
            return self._explain_tuning(launch, replay.describe_difference("recorded"))
        return None

    def _explain_tuning(self, launch: CapturedLaunch, difference: str) -> Finding:
        detail = (
            f"The autotuner's launches of `{launch.name}` changed its result: one launch on the "
            f"inputs from before them differs in {difference}."
        )
        (source,) = self.replayer.interpret([launch])
        is_whole = not (source.error or source.is_partial)
        if is_whole and self._interpret_otherwise(launch, "again"):
            detail += " In the interpreter, too, a second launch changes the result of the first."
            advice = "Name that argument in the autotuner's `restore_value` or `reset_to_zero`."
            return Finding("not-the-compiler", detail, launch, advice)
        advice = (
            "Suspect a rare race, such as a load after a store with no `tl.debug_barrier()`, or a "
            "configuration that gives a wrong result or writes other elements."
        )
        return Finding("", detail, launch, advice)

    def _examine_result(
        self, launch: CapturedLaunch, source: Replay, replay: Replay
    ) -> Finding | None:
        """Return a fault or a doubt, or None for a launch that computed what its source says."""
        wrong = WRONG_FACTOR * launch.tolerance
        distance = source.get_difference("recorded")
        if source.is_partial and launch.uses_atomics:
            distance = math.nan
        finding = self._find_harmful_access(launch, source, distance > wrong)
        finding = finding or _find_race(launch, replay)
        if finding:
            return finding
        agrees = distance <= launch.tolerance
        if agrees and not self.capture.is_interpreted:
            return None
        finding = self._find_undefined_result(launch, source, agrees)
        if finding or agrees:
            return finding

        if math.isnan(distance):
            reason = source.error or "it has atomics, and too many programs"
            state = f"The interpreter cannot run `{launch.name}` ({fit_on_line(reason, 120)})"
        else:
            difference = source.describe_difference("recorded")
            state = f"`{launch.name}` differs from the interpreter in {difference}"
        if self.capture.is_interpreted:
            advice = "Triton's interpreter gets bfloat16 and `and` of blocks wrong. Use a GPU."
            if math.isnan(distance):
                advice = "Use a GPU, where replays need no interpreter."
            return Finding("", f"{state.replace('the interpreter', 'its source')}.", launch, advice)
        if not replay.get_difference("recorded") <= launch.tolerance:
            reason = replay.error or "it gives another result"
            return Finding("", f"{state}, and its replay fails ({reason}).", launch)
        return self._blame_compiler(launch, state, "result", distance)

    def _find_harmful_access(
        self, launch: CapturedLaunch, source: Replay, device_differs: bool
    ) -> Finding | None:
        """Report an access out of bounds, unless it is a load whose value the kernel discards."""
        if not source.accesses:
            return None
        stores = [access for access in source.accesses if access["access"] == "store"]
        if stores:
            return _report_access(launch, stores, "")
        changed = self._interpret_otherwise(launch, "outside")
        if changed:
            return _report_access(launch, source.accesses, f"What it reads changes {changed}.")
        # Within a storage the interpreter read what the device did, which explains no difference.
        wild = [access for access in source.accesses if access["leaves_storage"]]
        # Triton's interpreter gets bfloat16 wrong without any such load.
        is_unreliable = self.capture.is_interpreted and "bfloat16" in launch.source
        if device_differs and wild and not is_unreliable:
            difference = source.describe_difference("recorded")
            effect = f"The result differs from one without that load in {difference}."
            return _report_access(launch, wild, effect)
        return None

    def _find_undefined_result(
        self, launch: CapturedLaunch, source: Replay, agrees: bool
    ) -> Finding | None:
        """Report a result that depends on something which the source leaves open."""
        if source.error or source.is_partial or launch.uses_atomics:
            return None
        if math.prod(launch.facts["grid"]) > 1:
            changed = self._interpret_otherwise(launch, "order")
            if changed:
                detail = (
                    f"The programs of `{launch.name}` share memory: in the interpreter, running "
                    f"them in reverse order changes {changed}."
                )
                advice = "Let one program write each element, or use atomics."
                return Finding("race", detail, launch, advice, "order")
        if agrees:
            return None
        changed = self._interpret_otherwise(launch, "masked")
        if changed:
            detail = (
                f"`{launch.name}` uses the undefined lanes of a masked load, whose value changes "
                f"{changed}."
            )
            return Finding("", detail, launch, "Give its masked loads `other=`, and try again.")
        return None

    def _interpret_otherwise(self, launch: CapturedLaunch, change: Change) -> str:
        """Return what a change does to the interpreter's result, if it is more than rounding."""
        self.replayer.announce(f"interpreting {launch.name} again")
        (replay,) = self.replayer.interpret([launch], change)
        if replay.get_difference("interpreted") > launch.tolerance:
            return replay.describe_difference("interpreted")
        return ""

    def _blame_compiler(
        self, launch: CapturedLaunch, state: str, symptom: Symptom, distance: float = math.inf
    ) -> Finding | None:
        """Look for a setting under which the device does what the interpreter does."""
        settings = list_other_builds(launch, self.replayer.target.kind)
        self.replayer.announce(f"building {launch.name} with {len(settings)} other settings")
        replays = self.replayer.vary(launch, settings)
        ran = [pair for pair in zip(settings, replays, strict=True) if not pair[1].error]
        for setting, replay in ran:
            is_right = replay.get_difference("interpreted") <= launch.tolerance
            is_steady = replay.get_difference("spread") <= launch.tolerance
            if is_right and is_steady and distance > WRONG_FACTOR * launch.tolerance:
                return self._confirm_setting(launch, state, symptom, setting)
        for setting, replay in ran:
            if replay.get_difference("recorded") > launch.tolerance:
                difference = replay.describe_difference("recorded")
                detail = (
                    f"{state}. {setting} changes {difference}, but neither is shown to be right."
                )
                return Finding("", detail, launch)
        if symptom == "error":
            detail = f"{state}, and none of {len(settings)} other settings gives a right result."
            return Finding("", detail, launch, symptom=symptom)
        # Every build gives one result, which is near the interpreter's.
        if ran and distance <= WRONG_FACTOR * launch.tolerance:
            return None
        return Finding("", f"{state}, and {len(ran)} other settings give the same result.", launch)

    def _confirm_setting(
        self, launch: CapturedLaunch, state: str, symptom: Symptom, setting: Setting
    ) -> Finding:
        has_passed, sentence = self._try_in_test(launch, setting)
        original = f"num_warps={launch.facts['warps']}, num_stages={launch.facts['stages']}"
        if launch.facts["warps"] and launch.facts["stages"]:
            state = f"With {original}, {state}"
        detail = f"{state}. With {setting} it agrees with the interpreter. {sentence}"
        # Once a launch that raised is out of the way, the test may meet the next such launch.
        if not has_passed and symptom == "result":
            return Finding("", detail, launch, symptom=symptom, setting=setting)
        advice = f"Use {setting} for now, and report the kernel to the compiler's team."
        return Finding("compiler", detail, launch, advice, symptom, setting=setting)

    def _try_in_test(self, launch: CapturedLaunch, setting: Setting) -> tuple[bool, str]:
        """Run the test with a setting. Return whether it passed, and a sentence that says so."""
        self.replayer.announce(f"running the test with {setting}")
        again = self.capturer.try_setting(self.capture, launch, setting)
        if again.trial.result == "passes-alone":
            return True, "The test then passes."
        if again.failed and again.failed.name != launch.name:
            return False, f"The test then fails in `{again.failed.name}`."
        return False, "The test still fails."

    def _list_gaps(self) -> Iterator[Finding]:
        for launch in self.capture.launches:
            reason = _explain_no_result(launch)
            if reason:
                yield Finding("", f"`{launch.name}` was not replayed: {reason}.", launch)
        if self.capture.attempt.notes.get("has_hidden_launch"):
            yield Finding("", "Launches in a graph, or from a precompiled cache, were not saved.")

    def _clear_compiler(
        self, launches: Sequence[CapturedLaunch], sources: Sequence[Replay]
    ) -> Finding:
        count = format_count(len(launches), "launch", "launches")
        total = self.capture.attempt.notes["launches"]
        if total > len(launches):
            count += f" (of {total:,}; the others repeat their kernels and constants)"
        if self.capture.is_interpreted:
            detail = f"It ran in Triton's interpreter, which compiles nothing. In {count}"
            detail += " the checks of bounds and order show no fault."
        else:
            detail = f"The device computes what the source says. In {count} it agrees with the"
            detail += " interpreter, and neither replays nor bounds checks show a fault."
        slowest = min(sources, key=lambda source: source.notes["share"])
        if slowest.is_partial:
            detail += f" {_describe_share(slowest)} of one launch."
        launch = self.capture.compared
        if launch:
            detail += f" `{launch.name}` wrote a tensor that the test compared."
        elif len({each.name for each in launches}) == 1:
            launch = launches[-1]
        advice = (
            "Look in the kernel's logic and rounding, its caller, or the test. PyTorch's own "
            "operators were not checked."
        )
        if any(each.facts.get("is_inductor") for each in launches):
            advice += " For a kernel that Inductor wrote, try --probe layers."
        return Finding("not-the-compiler", detail, launch, advice)


def _explain_no_result(launch: CapturedLaunch) -> str:
    """Return why a launch has no result to compare with, and otherwise ""."""
    if "error" in launch.facts:
        return f"it raised an error that was caught ({fit_on_line(launch.facts['error'], 120)})"
    return str(launch.facts.get("unsaved", ""))


def _find_wrong_call(launch: CapturedLaunch, failure: str, kind: str) -> Finding | None:
    """Report a launch that the device refuses before the kernel runs."""
    facts = launch.facts
    if kind == "cuda" and max(facts.get("grid", ())[1:], default=0) > _CUDA_GRID_LIMIT:
        detail = (
            f"{failure}. Its grid is {tuple(facts['grid'])}, and CUDA takes at most "
            f"{_CUDA_GRID_LIMIT:,} programs along the second and third axis."
        )
        advice = "Have the caller fold that axis into the first."
        return Finding("too-large", detail, launch, advice, "error")
    if kind != "cpu" and "on_host" in facts and "ValueError" in facts.get("error_types", ()):
        detail = f"{failure}. Its argument `{facts['on_host']}` is on the CPU."
        return Finding("not-the-compiler", detail, launch, "Have the caller move it to the GPU.")
    return None


def _report_access(
    launch: CapturedLaunch, accesses: Sequence[dict[str, Any]], effect: str
) -> Finding:
    access = max(accesses, key=lambda each: each["leaves_storage"])
    location, statement = launch.locate_line(access["line"])
    verb = {"load": "loads", "store": "stores"}[access["access"]]
    detail = (
        f"`{launch.name}` {verb} element {access['element']:,} of `{access['argument']}`, which "
        f"spans {access['extent']:,}, in program {tuple(access['program'])}: "
        f"`{fit_on_line(statement, 120)}`. {effect}"
    ).strip()
    if 0 <= access["element"] < access["extent"]:
        detail += " That is between the elements of a strided view."
    elif not access["leaves_storage"]:
        detail += " The element is outside that view, but in its storage."
    others = sorted({launch.locate_line(each["line"])[0] for each in accesses} - {location})
    if others:
        lines = ", ".join(place.rpartition("/")[2] for place in others[:3])
        detail += f" It also leaves an argument at {lines}."
    advice = "Check that line's mask, and the strides and sizes that the caller gives."
    return Finding("out-of-bounds", detail, launch, advice, "bounds", location)


def _find_race(launch: CapturedLaunch, replay: Replay) -> Finding | None:
    wrong = WRONG_FACTOR * launch.tolerance
    if replay.get_difference("spread") > wrong:
        detail = f"{replay.notes['replays']} replays of `{launch.name}` differ from each other in "
        detail += f"{replay.describe_difference('spread')}, on the same inputs."
    elif replay.get_difference("recorded") > wrong and not launch.facts.get("is_inductor"):
        detail = f"The replays of `{launch.name}` differ from the test's own launch in "
        detail += f"{replay.describe_difference('recorded')}, on the same inputs."
    else:
        return None
    if launch.uses_atomics:
        return Finding(
            "", f"{detail} It uses atomics, whose order may vary.", launch, "", "replays"
        )
    advice = "Look for programs or warps that write what another reads, without a barrier."
    return Finding("race", detail, launch, advice, "replays")


def _is_same_refusal(launch: CapturedLaunch, source: Replay) -> bool:
    """Return whether the interpreter raises the launch's error, or fails an assertion as it did."""
    if not source.error or "NotImplementedError" in source.notes.get("error_types", ()):
        return False
    asserts = "CompileTimeAssertionFailure" in launch.facts.get("error_types", ())
    asserts = asserts or "device-side assert" in launch.facts.get("error", "")
    if asserts and "AssertionError" in source.notes.get("error_types", ()):
        return True
    return source.error == launch.facts.get("error")


def _describe_share(source: Replay) -> str:
    return f"The interpreter had time for only {source.notes['share']:.1%} of the programs"
