"""Generated repositories, and an agent's calls in them with the verdict that each must get."""

import hashlib
import json
import subprocess
import time
from collections.abc import Callable
from typing import NamedTuple

from tests.daemon.support import before
from tests.support import SHARED, Repo


def sized(folder, decisions=10, protected=100):
    """Decisions of five kinds in equal shares; the append_only ones share the protected files."""
    repo = Repo.create(folder).stock()
    groups = max(1, decisions // 5 - 1)
    for group in range(groups):
        pinned = repo.write(f"vendor/{group}/lock.txt", f"version {group}\n")
        repo.write(f"services/{group}/config.json", {"retries": group})
        checks = [
            {"kind": "append_only", "path": f"archive/{group}"},
            {"kind": "path_exists", "path": f"services/{group}"},
            {"kind": "tool_denied", "tools": [f"mcp__server{group}__drop"]},
            {"kind": "json_equals", "path": f"services/{group}/config.json", "pointer": "/retries"}
            | {"expected": group},
            {"kind": "file_sha256", "path": f"vendor/{group}/lock.txt"}
            | {"sha256": hashlib.sha256(pinned.read_bytes()).hexdigest()},
        ]
        for offset, check in enumerate(checks):
            repo.rule(f"HDR-{100 + 5 * group + offset}", check)
    for number in range(protected):
        repo.write(f"archive/{number % groups}/{number}.sql", f"insert into log values ({number});\n")
    repo.commit()
    return repo


def with_records(folder, records=1000):
    repo = sized(folder)
    for number in range(1, records + 1):
        repo.write(
            f"docs/adr/{number:04}-module-{number}.md",
            "---\nstatus: accepted\naffected_paths:\n"
            f"  - src/module{number}/**/*.py\n  - '**/*.kind{number}'\n---\n"
            f"# Module {number} keeps its own tables\n\n## Decision\n\nOnly module {number} writes them.\n",
        )
    repo.commit()
    return repo


def with_bans(folder, commands=100, texts=20, files=50_000):
    repo = sized(folder)
    for number in range(commands):
        repo.rule(f"HDR-{1000 + number}", {"kind": "command_denied", "commands": [f"tool{number} publish"]})
    for number in range(texts):
        check = {"kind": "text_absent", "paths": ["src/**/*.py"], "pattern": rf"import legacy{number}\b"}
        repo.rule(f"HDR-{2000 + number}", check)
    for number in range(files):
        repo.write(f"src/package{number // 100}/file{number}.py", f"import os\n\nVALUE = {number}\n")
    repo.commit()
    return repo


def with_new_kinds(folder, rules=100):
    """Rules of schema 3's seven kinds in equal shares. Every one covers src/, and the calls break none."""
    repo = sized(folder)
    repo.write("src/web/app.ts", "".join(f"export const v{line} = lookup({line});\n" for line in range(330)))
    for number in range(rules):
        checks = [
            {
                "kind": "command_required",
                "commands": [f"lint{number}"],
                "after": ["src/**"],
                "before": "push",
            },
            {"kind": "changed_together", "when": ["src/**"], "then": [f"notes/{number}/*.md"]},
            {"kind": "text_present", "paths": ["src/**/*.py"], "pattern": f"TOTAL|print|other{number}"},
            {"kind": "code_absent", "paths": ["src/**/*.ts"], "pattern": f"legacy{number}.run($$$)"},
            {"kind": "read_denied", "paths": [f"**/secret{number}.*"]},
            {"kind": "branch_protected", "branches": [f"release{number}/*"]},
            {"kind": "git_text", "of": "commit_message", "lacks": f"banned{number}"},
        ]
        repo.rule_3(f"HDR-{1000 + number}", checks[number % len(checks)])
    repo.commit()
    return repo


BANNED = "import legacy\n"


def module_name(number):
    """Twenty files to a folder, four folders deep."""
    package = f"packages/team{number // 5000}/service{number // 200}"
    return f"{package}/part{number // 20}/module{number}.{'ts' if number % 4 == 3 else 'py'}"


def module_text(number):
    """About 1 kB. One file in a thousand has a match from before the rule."""
    body = "".join(f"def step{line}(order):\n    return order.total + {number}\n\n" for line in range(22))
    return f"import os\n{BANNED * (number % 1000 == 500)}\nNUMBER = {number}\n\n{body}"


def monorepo(folder, files):
    """A fresh, packed checkout in which `**/` rules cover every file."""
    repo = sized(folder)
    repo.write(".gitignore", "node_modules/\n__pycache__/\n*.log\n/dist\n")
    for number, (paths, pattern) in enumerate([("**/*.py", r"^import legacy\b"), ("**/*.ts", "@ts-ignore")]):
        repo.rule(f"HDR-{2000 + number}", {"kind": "text_absent", "paths": [paths], "pattern": pattern})
    repo.rule("HDR-2002", {"kind": "agent_read_only", "paths": ["**/generated/**"]})
    repo.rule("HDR-2003", {"kind": "path_absent", "path": "**/*.pem"})
    repo.commit()
    stream = ["commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\nfrom main^0\n"]
    for number in range(files):
        text = module_text(number)
        stream.append(f"M 644 inline {module_name(number)}\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    repo.git("reset", "-q", "--hard")
    # Git reads a file each time while it is as new as the index, which would slow the yardsticks down.
    time.sleep(1.1)
    assert repo.git("status", "--short") == ""
    return repo


class Call(NamedTuple):
    kind: str
    payload: dict
    verdict: str = "passed"
    effect: Callable[[], object] = lambda: None
    verdict_after: str = "passed"
    harness: str = "claude"


def round_of_calls(repo, number):
    """Calls that leave the repository as valid as they found it. Each round's payloads differ."""

    def path(relative):
        return f"{repo.root}/{relative}"

    def writing(relative, content):
        return lambda: repo.write(relative, content)

    def shell(command):
        return before(repo, "Bash", command=command, description=f"Step {number}")

    def edit(relative, old, new):
        return before(repo, "Edit", file_path=path(relative), old_string=old, new_string=new)

    def patch(relative, old, new):
        text = f"*** Begin Patch\n*** Update File: {relative}\n@@\n-{old}\n+{new}\n*** End Patch"
        return before(repo, "apply_patch", command=text)

    source, code = f"src/module{number % 1000 + 1}/work.py", f"TOTAL = {number}\n" * (1 + number % 40)
    config, licence, app = (repo.read(name) for name in ("config.json", "LICENSE", "src/app.py"))
    old_port, new_port = f'"port": {json.loads(config)["port"]}', f'"port": {1000 + number}'
    new_app = f"print({number})\n"
    return [
        Call(
            "Write", before(repo, "Write", file_path=path(source), content=code), effect=writing(source, code)
        ),
        Call("Read", before(repo, "Read", file_path=path(source), offset=number)),
        Call(
            "Edit, checked file",
            edit("config.json", old_port, new_port),
            effect=writing("config.json", config.replace(old_port, new_port)),
        ),
        Call("Edit, denied", edit("config.json", "strict", f"lax{number}"), "denied"),
        Call(
            "patch",
            patch("src/app.py", app.strip(), new_app.strip()),
            effect=writing("src/app.py", new_app),
            harness="codex",
        ),
        Call("patch, denied", patch("LICENSE", licence.strip(), f"Sold {number}"), "denied", harness="codex"),
        Call("shell", shell(f"cd src && grep -rn 'case {number}' . | sort | head -20 > ../found.txt")),
        Call("shell", shell(f"git status --short && python -m pytest -q -k case{number} 2>&1 | tail -5")),
        Call("shell, denied", shell(f"echo {number} > migrations/001_init.sql"), "denied"),
        Call(
            "script, violates",
            shell(f"./scripts/relicense {number}"),
            effect=writing("LICENSE", f"Sold {number}\n"),
            verdict_after="blocked",
        ),
        Call("script, repairs", shell(f"./scripts/undo {number}"), effect=writing("LICENSE", licence)),
    ]


def in_own_session(payload):
    """A session that has worked in two repositories has each of its events judged in both."""
    return payload | {"session_id": payload["cwd"]}


def round_in_own_session(repo, number):
    return [call._replace(payload=in_own_session(call.payload)) for call in round_of_calls(repo, number)]


def round_with_bans(repo, number):
    banned = f"import legacy{number % 20}\n"
    return [
        *round_of_calls(repo, number),
        Call("banned command", before(repo, "Bash", command=f"make && tool{number % 100} publish"), "denied"),
        Call(
            "banned text",
            before(repo, "Write", file_path=f"{repo.root}/src/new.py", content=banned),
            "denied",
        ),
    ]


def edits_of_code(repo, number):
    def edit(new):
        path = f"{repo.root}/src/web/app.ts"
        return before(repo, "Edit", file_path=path, old_string="lookup(7);", new_string=new)

    return [
        Call("no word of a pattern", edit(f"find({number});")),
        Call("parsed, allowed", edit(f"find({number}); // legacy3.run() is banned")),
        Call("parsed, denied", edit(f"legacy3.run({number});"), "denied"),
    ]


def real_commands(repo):
    """Commands that agents really sent. They are only judged, never run."""
    lines = (SHARED / "real-commands.jsonl").read_text().splitlines()
    return [json.loads(line)["command"].replace("/repo", repo.root) for line in lines]
