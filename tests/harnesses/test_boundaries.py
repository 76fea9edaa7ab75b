"""What keeps a harness in one module, and the registry cheap to import."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import hdrd
from hdrd.harnesses import HARNESSES

SOURCE = Path(hdrd.__file__).parent
NAME = re.compile(rf"(?<![a-z])({'|'.join(HARNESSES)})(?![a-z])")
# The released rule kind `claude_hook` keeps its name, and many programs read CLAUDE.md.
KIND = re.compile(r"claude_hook|claude\.md")
EXCUSED = {
    "harnesses/__init__.py",
    "checks/claude_hook.py",
    "harnesses/copilot.py",  # It honours the switch in Claude Code's settings.
    "records/names.py",  # CLAUDE.md is a file name that is never a record.
}


def words_in(path):
    """The code of a file, in lower case. Comments and docstrings may say which harness a fact comes from."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return KIND.sub("", re.sub("(?<=[a-z])(?=[A-Z][a-z])", "_", ast.unparse(tree)).lower())


def test_no_harness_is_named_outside_its_own_modules_and_the_registry():
    offenders = {}
    for path in SOURCE.rglob("*.py"):
        relative = path.relative_to(SOURCE).as_posix()
        own = set(NAME.findall(relative)) if relative.startswith("harnesses/") else set()
        if relative not in EXCUSED and (named := set(NAME.findall(words_in(path))) - own):
            offenders[relative] = named
    assert offenders == {}


def test_importing_the_registry_loads_nothing_heavy():
    code = "import sys; before = set(sys.modules); import hdrd.harnesses; print(*set(sys.modules) - before)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    packages = {name.partition(".")[0] for name in loaded if not name.startswith("_")}
    assert packages - sys.stdlib_module_names <= {"hdrd", "hdr_client", "msgspec", "typing_extensions"}
    assert not packages & {"asyncio", "sqlite3", "subprocess", "tomllib"}
    parts = {name.split(".")[1] for name in loaded if name.startswith("hdrd.")}
    assert parts <= {"harnesses", "events", "effects", "files", "caller", "places", "text", "errors"}
    assert {name for name in loaded if name.startswith("hdrd.effects.")} == {"hdrd.effects.model"}
