"""Every status code, in each way that programs print it."""

import re
import signal
import sys
from pathlib import Path

import pytest

from xputriage.messages import status_codes as codes
from xputriage.messages.status_codes import find_codes
from xputriage.rules.authoring import explain_error

SPELLINGS = {
    codes.LEVEL_ZERO: ["Triton Error [ZE]: {:#x}", "Triton Error [ZE]: {}", "L0 error code:{:x}"],
    codes.UNIFIED_RUNTIME: ["Native API returns: {}", "level_zero backend failed with error: {}"],
    codes.PI: ["Native API failed. Native API returns: {}"],
    codes.OPENCL: ["OpenCL error {}", "clFinish returned {}"],
    codes.SIGNAL: ["killed by signal {}"],
    codes.WINDOWS: ["exit code {}", "Windows fatal exception: code {:#x}"],
}
NO_FAILURE = re.compile(r"SUCCESS|NOT_READY|WARNING|RTAS_BUILD|QUERY_(TRUE|FALSE)")
FAILURES = [code for code in codes.load_codes().values() if not NO_FAILURE.search(code.name)]
ZE_HEADER = Path("/usr/include/level_zero/ze_api.h")


@pytest.mark.parametrize("api", SPELLINGS)
def test_every_code_is_named_and_has_a_category(pack, api):
    codes_of_api = [code for code in FAILURES if code.api == api]
    for code in codes_of_api:
        for text in (code.name, *(spelling.format(code.value) for spelling in SPELLINGS[api])):
            assert list(find_codes(text.encode())) == [code.name], text
            assert pack.diagnose(f"RuntimeError: {text}").category != "other", text


def test_every_bare_code_is_explained(pack):
    for code in FAILURES:
        assert code in explain_error(pack, code.name).codes
        if code.api != codes.SIGNAL:
            assert code in explain_error(pack, str(code.value)).codes


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("exitcode  : -11 (pid: 7)", "SIGSEGV"),
        ("returned non-zero exit status 134.", "SIGABRT"),
        ("Got exit code -6 (SIGIOT)", "SIGABRT"),
        ("Process finished with exit code -1073741819", "STATUS_ACCESS_VIOLATION"),
        ("Native API returns: 20 (UR_RESULT_ERR...", "UR_RESULT_ERROR_DEVICE_LOST"),
        ("RuntimeError: ZE_RESULT_ERROR_MODULE_BU...", "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"),
        ("Triton Error [ZE]:\n0x70000004", "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"),
        ("EXCEPTION_ACCESS_VIOLATION", "STATUS_ACCESS_VIOLATION"),
        ("-5 (PI_OUT_OF_RESOURCES)", "PI_ERROR_OUT_OF_RESOURCES"),
        ("clBuildProgram failed: BUILD_PROGRAM_FAILURE", "CL_BUILD_PROGRAM_FAILURE"),
        ("zeMemAllocDevice -> 0x1879048195", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"),
        ("Native API returns: 20 (UR_RESULT_ERROR_INVALID_VALUE)", "UR_RESULT_ERROR_INVALID_VALUE"),
    ],
)
def test_other_spellings(text, name):
    assert list(find_codes(text.encode())) == [name]


@pytest.mark.parametrize(
    "text", ["seed 2013265937", "at 0x78000011", "exit code 1", "exit code -1", "input signal 11"]
)
def test_a_number_needs_words_that_name_its_api(text):
    assert find_codes(text.encode()) == {}


def test_a_code_that_no_table_has_is_still_a_runtime_error(pack):
    for text in ("Triton Error [ZE]: 0x7800ffff", "UR_RESULT_ERROR_OF_NEXT_YEAR"):
        assert pack.diagnose(f"RuntimeError: {text}").category == "runtime"


@pytest.mark.skipif(sys.platform != "linux", reason="the table has Linux's numbers")
def test_signals_agree_with_python():
    for number in signal.Signals:
        if number < 32:
            assert codes.get_code_by_value(codes.SIGNAL, number).name == number.name


@pytest.mark.skipif(not ZE_HEADER.exists(), reason="needs Level Zero's header (libze-dev)")
def test_level_zero_codes_agree_with_the_header():
    defined = re.findall(r"(ZE_RESULT_ERROR_\w+) = (0x\w+)", ZE_HEADER.read_text("utf-8"))
    assert len(defined) > 30
    for name, value in defined:
        assert codes.load_codes()[name].value == int(value, 0), name


@pytest.mark.parametrize(
    ("wildcard", "names"),
    [
        ("SIGKILL", ["SIGKILL"]),
        ("ZE_*_DEVICE_LOST", ["ZE_RESULT_ERROR_DEVICE_LOST"]),
        ("SIGKIL", []),
        ("SIGKIL.", []),
    ],
)
def test_only_a_star_is_a_wildcard(wildcard, names):
    assert codes.match_code_names(wildcard) == names
