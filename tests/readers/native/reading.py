import tempfile
from pathlib import Path

import xputriage
from tests.support import write

GTEST = "./units --gtest_output=xml:XML"
CTEST = "ctest --output-on-failure --output-junit XML"
LIT = "lit -v . --xunit-xml-output XML"


def read(files, **options):
    """Triage a folder that holds these texts, by name."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            write(Path(folder, name), text)
        return xputriage.triage(folder, **options)


def of_log(log, **options):
    return read({"units.log": log}, **options)


def of_xml(xml, **options):
    return read({"units.xml": xml}, **options)


def three_ways(log, xml):
    return of_log(log), of_xml(xml), read({"job.log": log, "units.xml": xml})


def causes(report):
    return {f.id: group.id for group in report.groups for f in group.failures}


def rules(report):
    return {f.id: group.rule for group in report.groups for f in group.failures}


def outcomes(report):
    return {str(test): outcome for suite in report.suites for test, outcome in suite.results()}


def failure(report, test):
    (found,) = (f for f in report.failures() if f.id == test)
    return found


def kinds(report):
    return {problem.kind for problem in report.problems}
