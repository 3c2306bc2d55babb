"""As much of GitHub Actions as the jobs need: expressions, shell steps and artifacts."""

import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from .guide import PAGE, Mismatch

_TOKEN = re.compile(r"'(?:[^']|'')*'|[A-Za-z_][\w.*-]*\(?|&&|\|\||[!=]=|\S")
_WORDS = {"&&": "and", "||": "or", "!": "not", "true": "True", "false": "False"}
_SHELLS = {"": "bash -e {0}", "bash": "bash --noprofile --norc -eo pipefail {0}"}


class Run:
    """One run of a workflow, with its artifacts. Nothing of the user's environment reaches it."""

    def __init__(self, folder: Path, checkout: Path, python: Path, context: dict[str, object]):
        self.folder, self.checkout, self.python, self.context = folder, checkout, python, context
        self.artifacts, self.programs = folder / "artifacts", folder / "bin"
        self.artifacts.mkdir(parents=True)
        self.programs.mkdir()
        self.attempt, self.log = 1, ""
        self._uploaded_in: dict[str, int] = {}
        self.environment = {
            "PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        self.install_xputriage()
        self.provide("python", python)
        for installer in ("pip", "uv"):
            self.provide(installer, "true")

    def install_xputriage(self, works: bool = True) -> None:
        command = (sys.executable, "-m", "xputriage") if works else ("false",)
        self.provide("xputriage", *command, PYTHONPATH=PAGE.parents[1])

    def provide(self, name: str, *command: object, **variables: object) -> None:
        words = [*(f"{key}={value}" for key, value in variables.items()), *map(str, command)]
        program = self.programs / name
        program.write_text(f'#!/bin/sh\nexec env {shlex.join(words)} "$@"\n', encoding="utf-8")
        program.chmod(0o755)

    def upload(self, name: str, patterns: list[str], overwrite: bool) -> None:
        found = [Path(path) for each in patterns for path in glob.glob(each)]  # noqa: PTH207
        files = [f for path in found for f in (path, *path.rglob("*")) if f.is_file()]
        if not files:
            return
        if self._uploaded_in.get(name) == self.attempt and not overwrite:
            raise Mismatch(f"This attempt has an artifact {name} already.")
        top = os.path.commonpath([path if path.is_dir() else path.parent for path in found])
        shutil.rmtree(self.artifacts / name, ignore_errors=True)
        for file in files:
            target = self.artifacts / name / file.relative_to(top)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
        self._uploaded_in[name] = self.attempt

    def download(self, pattern: str, folder: Path, merged: bool) -> bool:
        """A lone artifact gets no folder of its own."""
        found = [each for each in self.artifacts.iterdir() if fnmatchcase(each.name, pattern)]
        for each in found:
            target = folder if merged or len(found) == 1 else folder / each.name
            shutil.copytree(each, target, dirs_exist_ok=True)
        return bool(found)


class Job:
    """One job, in a workspace of its own."""

    def __init__(self, run: Run, workflow: dict):
        self._run, self._workflow, self.failed = run, workflow, False
        self._files = Path(tempfile.mkdtemp(dir=run.folder))
        self.workspace = self._files / "workspace"
        self.workspace.mkdir()
        self._context = run.context | {
            "github.workspace": self.workspace,
            "github.run_attempt": run.attempt,
        }
        self._variables = self._filled_in(workflow.get("env", {}))

    def run(self, steps: list[dict]) -> bool:
        """Return whether the job has succeeded so far."""
        for step in steps:
            outcome = "skipped"
            if self._is_due(str(step.get("if", "true"))):
                self._run.log += f"--- {step.get('name')}\n"
                succeeded = self._shell(step) if "run" in step else self._action(step)
                outcome = "success" if succeeded else "failure"
                self.failed |= not (succeeded or step.get("continue-on-error"))
            self._context[f"steps.{step.get('id')}.outcome"] = outcome
        return not self.failed

    def output(self, step: str, name: str) -> object:
        return self._context.get(f"steps.{step}.outputs.{name}")

    def _is_due(self, condition: str) -> bool:
        if self.failed and not re.search(r"(cancelled|always|failure)\(\)", condition):
            return False
        return bool(self._evaluate(condition.strip().removeprefix("${{").removesuffix("}}")))

    def _evaluate(self, expression: str) -> object:
        def translated(token: str) -> str:
            if token.startswith("'"):
                return repr(token[1:-1].replace("''", "'"))
            is_name = token[0].isalpha() and not token.endswith("(")
            return _WORDS.get(token) or (f"context.get({token!r}, '')" if is_name else token)

        names = {
            "context": self._context,
            "contains": lambda whole, part: part in whole,
            "format": str.format,
            "cancelled": lambda: False,
            "always": lambda: True,
            "failure": lambda: self.failed,
        }
        return eval(" ".join(map(translated, _TOKEN.findall(expression))), names)

    def _text(self, value: object) -> str:
        return re.sub(
            r"(?s)\$\{\{(.*?)\}\}", lambda found: str(self._evaluate(found[1])), str(value)
        )

    def _filled_in(self, mapping: dict) -> dict[str, str]:
        return {name: self._text(value) for name, value in mapping.items()}

    def _shell(self, step: dict) -> bool:
        script, output, exported = (self._files / name for name in ("step.sh", "output", "env"))
        script.write_text(self._text(step["run"]), encoding="utf-8")
        output.write_bytes(b"")
        exported.touch()
        default = self._workflow.get("defaults", {}).get("run", {}).get("shell", "")
        shell = step.get("shell", default)
        own = {
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_ENV": str(exported),
            "GITHUB_STEP_SUMMARY": str(self._files / "summary"),
        }
        stated = self._variables | _assignments(exported) | self._filled_in(step.get("env", {}))
        done = subprocess.run(
            [word.format(script) for word in shlex.split(_SHELLS.get(shell, shell))],
            cwd=self.workspace,
            env=self._run.environment | own | stated,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        self._run.log += done.stdout
        for name, value in _assignments(output).items():
            self._context[f"steps.{step.get('id')}.outputs.{name}"] = value
        return done.returncode == 0

    def _action(self, step: dict) -> bool:
        action, given = step["uses"].partition("@")[0], self._filled_in(step.get("with", {}))
        if action == "actions/checkout":
            shutil.copytree(self._run.checkout / ".github", self.workspace / ".github")
        elif action == "actions/upload-artifact":
            patterns = [str(self.workspace / line) for line in given["path"].splitlines()]
            self._run.upload(given["name"], patterns, given.get("overwrite") == "True")
        elif action == "actions/download-artifact":
            pattern, folder = given.get("name") or given["pattern"], self.workspace / given["path"]
            found = self._run.download(pattern, folder, given.get("merge-multiple") == "True")
            return found or "name" not in given
        elif not action.endswith("/setup-python"):
            raise Mismatch(f"There is no stand-in for {action}.")
        return True


def _assignments(file: Path) -> dict[str, str]:
    return dict(line.split("=", 1) for line in file.read_text(encoding="utf-8").splitlines())
