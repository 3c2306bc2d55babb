"""Rewrite a nightly from make_nightly.py in another shape that real CI produces.

    reshape_nightly.py SHAPE NIGHTLY_DIR OUT_DIR

output      every case has captured output, as with junit_logging=all
properties  every case has properties
attributes  file and line attributes and bare class names, as PyTorch's run_test.py writes them
log         one `pytest -v -s` console log, with a library's chatter after every test
"""

import re
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

CHATTER = (
    "onednn_verbose,v1,primitive,exec,gpu:0,matmul,jit:gemm:any,undef,"
    "src:f32::blocked:ab::f0,0.0312\n"
)
CHILDREN = {
    "output": f"<system-out>{' Captured Out '.center(80, '-')}\n{CHATTER * 3}</system-out>"
    f"<system-err>{' Captured Err '.center(80, '-')}\n\n</system-err>",
    "properties": '<properties><property name="device" value="xpu:0" /></properties>',
}
CASE = re.compile(r'<testcase classname="(third_party[^"]*)\.(\w+)" (name="[^"]*")')


def add_child(text: str, child: str) -> str:
    text = text.replace("</testcase>", child + "</testcase>")
    return re.sub(r"(<testcase [^>]*?) />", lambda case: f"{case[1]}>{child}</testcase>", text)


def add_attributes(text: str) -> str:
    return CASE.sub(
        lambda m: (
            f'<testcase classname="{m[2]}" {m[3]} file="{m[1].replace(".", "/")}.py" line="12"'
        ),
        text,
    )


def reshape_xml(text: str, shape: str) -> str:
    if shape == "attributes":
        return add_attributes(text)
    return add_child(text, CHILDREN[shape])


def write_log(reports: list[Path], path: Path) -> None:
    cases = [case for report in reports for case in ET.parse(report).iter("testcase")]
    counts: Counter[str] = Counter()
    sections, summary = [], []
    with path.open("w", encoding="utf-8") as log:
        log.write(f"{' test session starts '.center(80, '=')}\n")
        log.write(f"collecting ... collected {len(cases)} items\n\n")
        for case in cases:
            module, _, owner = case.attrib["classname"].rpartition(".")
            test = f"{module.replace('.', '/')}.py::{owner}::{case.attrib['name']}"
            fault = next((child for child in case if child.tag in ("failure", "error")), None)
            outcome = "passed"
            if fault is not None:
                outcome = "failed"
            elif len(case):
                outcome = "skipped"
            counts[outcome] += 1
            log.write(f"{test} {CHATTER * 5}{outcome.upper()}\n")
            if fault is not None:
                sections.append(f"____ {owner}.{case.attrib['name']} ____\n{fault.text}\n")
                summary.append(f"FAILED {test}\n")
        log.write(f"\n{' FAILURES '.center(80, '=')}\n{''.join(sections)}")
        log.write(f"{' short test summary info '.center(80, '=')}\n{''.join(summary)}")
        totals = ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
        log.write(f"==== {totals} in 9000.00s ====\n")


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[1] not in (*CHILDREN, "attributes", "log"):
        sys.exit(__doc__)
    shape = sys.argv[1]
    reports = sorted(Path(sys.argv[2]).glob("*.xml"))
    out = Path(sys.argv[3])
    out.mkdir(parents=True, exist_ok=True)
    if shape == "log":
        write_log(reports, out / "op_ut.log")
        return
    for report in reports:
        text = report.read_text(encoding="utf-8")
        (out / report.name).write_text(reshape_xml(text, shape), encoding="utf-8")


if __name__ == "__main__":
    main()
