"""Builds reports from grids, and checks a stated condition with none of the code that wrote it."""

import re
from dataclasses import replace
from itertools import product

from tests.builders import Error, run, suite
from xputriage.model.causes import Parameter
from xputriage.model.report import sort_by_urgency
from xputriage.parameters import add_conditions

SCOPE = "test_a.py"
NOT_CAUSES = ("passed", "flaky", "skipped", "xfailed")


def build_report(*runs, names=(), **suite_fields):
    """Each run maps test names or ids to a cause or one of `NOT_CAUSES`. Run N is on gpuN."""
    parts = (
        suite(
            {test: r if r in NOT_CAUSES else Error(r, "") for test, r in results.items()},
            "s",
            SCOPE,
            device=f"gpu{number}",
            **suite_fields,
        )
        for number, results in enumerate(runs)
    )
    report = run(*parts)
    parameters = {f"{SCOPE}::test_x": tuple(map(Parameter, names))} if names else {}
    return replace(report, groups=sort_by_urgency(report.groups), parameters=parameters)


def grid(result_of, **axes):
    """The cases of `test_x` over every combination; `result_of` may also return True or False."""
    results = {}
    for values in product(*axes.values()):
        result = result_of(**dict(zip(axes, values, strict=True)))
        name = f"test_x[{'-'.join(map(str, values))}]"
        results[name] = {True: "bug", False: "passed"}.get(result, result)
    return results


def list_conditions(report, cause="bug", root=None):
    (group,) = (group for group in add_conditions(report, root).groups if group.id == cause)
    return [f"{condition.test} {condition.text}" for condition in group.conditions]


def evaluate_condition(text, case):
    """Evaluate `a = 1 and b in (2, 3)` or `[*-2-...]` on a dict of a case's fields, in order."""
    return all(_evaluate_clause(clause, case) for clause in text.split(" and "))


def _evaluate_clause(clause, case):
    if clause.startswith("["):
        pattern = re.escape(clause[1:-1]).replace(r"\*", "[^-]*").replace(r"\.\.\.", ".*")
        pattern = pattern.replace(r"\{", "(").replace(r"\}", ")").replace(",", "|")
        return re.fullmatch(pattern, "-".join(case.values())) is not None
    label, relation, operand = re.fullmatch(
        r"(.+?) (=|!=|>=|<=|in|not in|is not a multiple of|is an?) (.+)", clause
    ).groups()
    fields = case | {f"field {at}": value for at, value in enumerate(case.values(), 1)}
    value = "-".join(fields[name] for name in label.split("-"))
    if relation in (">=", "<="):
        return (
            float(value) >= float(operand) if relation == ">=" else float(value) <= float(operand)
        )
    if relation.startswith("is not"):
        return int(value) % int(operand) != 0
    if relation.startswith("is a"):
        return {"integer type": "int", "floating-point type": "float"}[operand] in value
    listed = value in re.split(", | or ", operand.strip("()"))
    return listed if relation in ("=", "in") else not listed


def _iter_counted_terms(body):
    """Yield each alternative of a condition with the two numbers of its "3 of 4"."""
    label = ""
    for term, hits, size in re.findall(
        r"(?:, or | or |, |^)(.+?)(?: \(|: )(\d+) of (\d+)\)?", body
    ):
        if " " in term or term.startswith("["):
            label = term.partition(" = ")[0]
        else:
            term = f"{label} = {term}"
        yield term, int(hits), int(size)


def check(text, cases, cause):
    """Assert every claim of a condition. `cases` pairs the fields of each case with its result."""
    ran = [(case, result) for case, result in cases if result not in ("skipped", "xfailed")]
    failing = {at for at, (_, result) in enumerate(ran) if result == cause}
    passing = {at for at, (_, result) in enumerate(ran) if result in ("passed", "flaky")}
    if everything := re.fullmatch(r"fails in all (\d+) cases that ran", text):
        assert len(failing) == len(ran) == int(everything[1])
        return failing
    only, body, strays, no_other, others = re.fullmatch(
        r"fails (only )?(?:when|for) (.+?)(?:, and in (\d+) other cases?)?(, and no other case)?"
        r"(?:; (\d+) more fails? another way)?",
        re.sub(r"(?<=\d),(?=\d{3}\b)(?![^{]*\})", "", text),
    ).groups()
    covered = set()
    for term, hits, size in _iter_counted_terms(body):
        selected = {at for at, (case, _) in enumerate(ran) if evaluate_condition(term, case)}
        assert (len(selected & failing), len(selected)) == (hits, size), term
        covered |= selected
    assert len(failing - covered) == int(strays or 0)
    assert len(covered - failing - passing) == int(others or 0)
    assert only or strays or not covered & passing
    assert not no_other or covered == failing
    return covered & failing
