"""A stand-in is as good as the real thing, in all of hdr's files."""

import ast
import importlib
import subprocess
import sys
import types
from pathlib import Path

import hdrd

SOURCE = Path(hdrd.__file__).parent
COMMANDS_USE = {f"hdrd.daemon.{name}" for name in ("address", "claim", "control", "installation", "locks")}
FILE = """
import re, sys
import colorsys
from graphlib import TopologicalSorter
from hdrd.text import some, counted

WORD = re.compile("a+")
assert "graphlib" in sys.modules and not {"colorsys", "hdrd.text"} & {*sys.modules}
assert type(WORD) is not re.Pattern
table = {"some": some}
assert counted(2, "rule") == "2 rules" and colorsys.rgb_to_hsv(0, 0, 0) == (0, 0, 0)
assert re.sub(WORD, "b", "caa") == "cb" and WORD.match("a")
assert type(WORD) is re.Pattern and colorsys is sys.modules["colorsys"]
assert counted is sys.modules["hdrd.text"].counted
assert sys.modules["hdrd.text"].some in {table["some"]} and table["some"](["x"]) == "x"
"""


def run_late(code):
    start = "from hdrd.cli.late_imports import late_imports\nwith late_imports():\n    "
    done = subprocess.run([sys.executable, "-c", start + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def files():
    for path in sorted(SOURCE.rglob("*.py")):
        name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
        if name.replace(".", "_").isidentifier():
            yield name, ast.parse(path.read_bytes())


def test_modules_functions_and_patterns_wait_for_their_first_use():
    run_late(f"exec({FILE!r}, {{'__name__': 'hdrd.sample'}})")


def test_every_file_loads_late():
    names = [name for name, _ in files() if not name.startswith(("hdrd.daemon", "hdrd.cli."))]
    run_late(f"import importlib; list(map(importlib.import_module, {names}))")


def test_what_would_be_a_stand_in_is_used_only_in_ways_that_one_serves():
    """It cannot be iterated, indexed, set as a method, assigned to, or compared with `is`."""
    for name, tree in files():
        if name.startswith("hdrd.daemon.") and name not in COMMANDS_USE:
            continue
        module = importlib.import_module(name)
        late = {
            alias.asname or alias.name
            for node in tree.body
            if isinstance(node, ast.ImportFrom) and node.module.startswith("hdrd")
            if all(alias.name.islower() for alias in node.names)
            for alias in node.names
        }
        for each in late - {"__version__"}:
            value = getattr(module, each)
            assert callable(value) or isinstance(value, types.ModuleType), (name, each)
        late |= {alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names}
        late -= {"builtins", "re", "sys"}  # These are loaded before any stand-in is made.
        for node in ast.walk(tree):
            suspects = []
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
                suspects = [node.left, *node.comparators]
            elif isinstance(node, ast.ClassDef):
                suspects = [part.value for part in node.body if isinstance(part, ast.Assign | ast.AnnAssign)]
            elif isinstance(node, ast.Subscript) or isinstance(getattr(node, "ctx", None), ast.Store):
                suspects = [getattr(node, "value", None)]
            assert not late & {each.id for each in suspects if isinstance(each, ast.Name)}, (
                name,
                node.lineno,
            )
