"""Triages the output of native runners, and looks into the report."""

import tempfile
from pathlib import Path

import xputriage
from tests.support import write

GTEST = "./units --gtest_output=xml:XML"
CTEST = "ctest --output-on-failure --output-junit XML"
LIT = "lit -v . --xunit-xml-output XML"


def triage_files(files, **options):
    """Triage a folder that holds these texts, by name."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            write(Path(folder, name), text)
        return xputriage.triage(folder, **options)


def triage_log(log, **options):
    return triage_files({"units.log": log}, **options)


def triage_xml(xml, **options):
    return triage_files({"units.xml": xml}, **options)


def triage_three_ways(log, xml):
    """Return the reports for the log, for the XML, and for both."""
    return triage_log(log), triage_xml(xml), triage_files({"job.log": log, "units.xml": xml})


def get_causes(report):
    return {f.id: group.id for group in report.groups for f in group.failures}


def get_rules(report):
    return {f.id: group.rule for group in report.groups for f in group.failures}


def get_outcomes(report):
    return {str(test): outcome for suite in report.suites for test, outcome in suite.results()}


def get_failure(report, test):
    (failure,) = (f for f in report.failures() if f.id == test)
    return failure


def get_problem_kinds(report):
    return {problem.kind for problem in report.problems}
