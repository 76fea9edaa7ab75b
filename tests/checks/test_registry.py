"""A kind is one module and one line in the registry."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import hdrd
from hdrd.checks import KINDS

SOURCE = Path(hdrd.__file__).parent
TOY = '''
from typing import Annotated

from msgspec import Meta

from hdrd.checks.base import FileCheck, Outcome
from hdrd.checks.fields import Path
from hdrd.checks.text import text_at
from hdrd.files.scope import Reach, Scope


class MaxLines(FileCheck, frozen=True, tag="max_lines"):
    """The file is no longer than this."""

    path: Path
    lines: Annotated[int, Meta(ge=1, description="The most lines.")]
    skip_blank: Annotated[bool, Meta(description="Do not count blank lines.")] = False

    example = "--path notes.md --lines 2 --skip-blank"

    def summary(self):
        return f"{self.path} has at most {self.lines} lines"

    def remedy(self):
        return "Split the file."

    def scopes(self, files):
        return [Scope(Reach.PATH, self.path)]

    def evaluate(self, files):
        lines = text_at(files.real(self.path), files).splitlines()
        if sum(bool(line) or not self.skip_blank for line in lines) > self.lines:
            return Outcome("FAIL", f"{self.path} is too long", (self.path,))
        return Outcome("PASS", self.summary(), (self.path,))
'''
TOY_SAMPLE = 'SAMPLES["max_lines"] = Sample("seq 2 > notes.md", "echo 3 >> notes.md", "echo >> notes.md")\n'


def kinds_named_in(path):
    """By class, module or tag. Comments and docstrings may mention a kind, as an example."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    words = set(re.findall(r"\w+", ast.unparse(tree)))
    return {name for name, kind in KINDS.items() if words & {name, kind.__name__}}


def test_no_kind_is_named_outside_its_module_and_the_registry():
    offenders = {}
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "checks/__init__.py"}:
        own = {path.stem} if path.parent == SOURCE / "checks" else set()
        if named := kinds_named_in(path) - own:
            offenders[path.relative_to(SOURCE).as_posix()] = sorted(named)
    assert offenders == {}


def test_a_new_kind_keeps_the_contract_with_one_file_and_one_line(tmp_path):
    project = tmp_path / "project"
    shutil.copytree(SOURCE, project / "hdrd")
    shutil.copytree(Path(__file__).parents[1], project / "tests", ignore=shutil.ignore_patterns("e2e"))
    (project / "hdrd/checks/max_lines.py").write_text(TOY)
    registry = project / "hdrd/checks/__init__.py"
    registry.write_text(registry.read_text().replace("_NAMES = (\n", '_NAMES = (\n    "max_lines",\n'))
    with (project / "tests/checks/samples.py").open("a") as samples:
        samples.write(TOY_SAMPLE)
    options = ["-q", "--import-mode=importlib", f"--basetemp={tmp_path}/run", "-k", "max_lines"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/checks/test_contract.py"],
        cwd=project,
        env=os.environ | {"PYTHONPATH": str(project)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout + done.stderr
