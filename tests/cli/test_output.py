"""Users' text never starts a line of output, whatever line breaks it holds."""

import json
import re

import pytest

from hdrd.cli.main import COMMANDS
from hdrd.text import escaped_line, with_margin
from tests.released import probe
from tests.released.session import Session
from tests.support import Repo

BREAKS = ["\n", "\r", "\r\n", "\v", "\f", "\x1c", "\x85", "\u2028", "\u2029"]
TEXT = "Fine" + "".join(f"{each}FORGED" for each in BREAKS)
NAME = "a\nFORGED\rFORGED\u2028FORGED\x85FORGED"
RECORD = f"docs/adr/{NAME}/0002-cache.md"
NOTE = f"Staging is rebuilt every night. {TEXT}"
# In order. Each call quotes the text above, in its output or in its error.
CALLS = [
    ("list",),
    ("try",),
    ("pack", "add", TEXT),
    ("import", f"{NAME}.json"),
    ("show", "HDR-001"),
    ("show", "HDR-002"),
    ("show", RECORD),
    ("show", TEXT),
    ("check",),
    ("inspect",),
    ("inspect", "--base", TEXT),
    ("trace",),
    ("doctor",),
    ("status",),
    ("log",),
    ("log", "--since", TEXT),
    ("why", f"data/{NAME}"),
    ("why", "--", "rm", f"data/intact-{NAME}"),
    ("lint",),
    ("lint", "--format", "github"),
    ("recall", "cache"),
    ("record", "list", "--dir", f"docs/adr/{NAME}"),
    ("record", "show", "2"),
    ("record", "status", "2"),
    ("record", "correct", "2", "--reason", "A typo."),
    ("spec", "HDR-001"),
    ("spec", RECORD),
    ("baseline", TEXT),
    ("measure", TEXT, "--verdict", "failed"),
    ("evidence", "add", "HDR-001", "--verdict", "failed", "--test", TEXT),
    ("evidence", "list"),
    ("verify", "scan"),
    ("note", NOTE),
    ("note", "--list"),
    ("decide", "--title", "Cache prices"),
    ("explain", "--no-open", "--root", TEXT),
    ("init", "--harness", TEXT),
    ("install", TEXT, "--project"),
    ("uninstall", "claude", "--project", "--root", TEXT),
    ("restore", f"data/{NAME}"),
    ("confirm",),
    ("add", "path_exists", "--path", NAME, "--title", TEXT, "--why", TEXT),
    ("revise", "HDR-002", "--level", "ask", "--instead", TEXT, "--note", TEXT, "--path", f"data/{NAME}"),
    ("revise", "HDR-002", "--note", TEXT, "--stops", TEXT),
    ("show", "HDR-002"),
    ("list",),
    ("approve", "HDR-002"),
    ("level", "warn", "HDR-002"),
    ("revise", "HDR-001", "--why", TEXT),
    ("retire", "HDR-001", "--why", TEXT),
]
CALLS_ON_AN_INVALID_LOG = [("validate",), ("list",), ("check",), ("status",), ("verify", "scan")]
NAMES = [call[0] for call in CALLS + CALLS_ON_AN_INVALID_LOG]
QUOTE_NOTHING = {"demo", "schema", "daemon", "service", "hook"}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    top = tmp_path_factory.mktemp("breaks").resolve()
    with probe.instance(top):
        repo = Repo.create(top / "repo")
        repo.rule("HDR-001", {"kind": "path_exists", "path": f"missing/{NAME}"}, TEXT, TEXT)
        repo.rule("HDR-002", {"kind": "append_only", "path": "data"}, TEXT, TEXT)
        repo.write(f".hdr/decisions/{NAME}.txt", "")
        repo.write(f"data/{NAME}", "1")
        repo.write(f"data/{NAME}2", "2")
        repo.write(f"data/intact-{NAME}", "3")
        front = f"---\ntitle: {json.dumps('Cache prices ' + TEXT)}\nstatus: accepted\n---\n"
        body = "# Cache prices\n\n## Decision\n\nSee [this](gone.md).\n\n## Affected paths\n\n- `data/**`\n"
        repo.write(RECORD, front + body)
        repo.hdr("note", NOTE)
        repo.commit(TEXT)
        Session(repo, "agent").run_unforeseen('for file in data/a*; do echo 3 > "$file"; done')
        done = [repo.hdr(*call, code=None) for call in CALLS]
        repo.write(f".hdr/decisions/{NAME}.json", {TEXT: 1})
        done += [repo.hdr(*call, code=None) for call in CALLS_ON_AN_INVALID_LOG]
    return [each.stdout + each.stderr for each in done]


def test_every_command_is_tried():
    assert set(NAMES) | QUOTE_NOTHING == {name for group in COMMANDS.values() for name in group}


@pytest.mark.parametrize("position", range(len(NAMES)), ids=NAMES)
def test_no_line_is_forged(outputs, position):
    output = outputs[position]
    assert "FORGED" in output
    assert [line for line in output.splitlines() if re.match(r"\s*FORGED", line)] == []


@pytest.mark.parametrize("line_break", BREAKS)
def test_each_line_break_is_spelled_out(line_break):
    assert escaped_line(f"é{line_break}\tb") == f"é{ascii(line_break)[1:-1]}\tb"


def test_a_message_keeps_its_lines_behind_a_margin():
    assert with_margin("a\u2028b\nRun this.") == "a\\u2028b\n  | Run this."
