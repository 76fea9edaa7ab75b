"""Real repositories and real commands for tests."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent
SHARED = Path(__file__).resolve().parents[2] / "shared"


def stop_daemon(runtime):
    if any(Path(runtime).iterdir()):
        env = os.environ | {"XDG_RUNTIME_DIR": str(runtime)}
        subprocess.run([BIN / "hdr", "daemon", "stop"], env=env, capture_output=True, timeout=30)


def decision(decision_id, check, title="A rule", rationale="A reason."):
    return {
        "schema_version": 2,
        "id": decision_id,
        "history": [{"title": title, "rationale": rationale, "check": check}],
    }


class Repo:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.root = str(self.path)

    @classmethod
    def create(cls, path):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main")
        return repo

    def __truediv__(self, relative):
        return self.path / relative

    def write(self, relative, content):
        path = self.path / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2) + "\n"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, relative):
        return (self.path / relative).read_bytes().decode()

    def rule(self, decision_id, check, title="A rule", rationale="A reason."):
        return self.write(
            f".hdr/decisions/{decision_id}.json", decision(decision_id, check, title, rationale)
        )

    def rule_3(self, decision_id, check, **fields):
        """A rule of schema 3; `fields` are its entry's, such as `level`."""
        document = decision(decision_id, check) | {"schema_version": 3}
        document["history"][0] |= fields
        return self.write(f".hdr/decisions/{decision_id}.json", document)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def hdr(self, *arguments, stdin="", code=0, env=None):
        """Run the installed `hdr`; `code=None` accepts any exit code."""
        done = subprocess.run(
            [BIN / "hdr", *map(str, arguments)],
            cwd=self.path,
            input=stdin,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def hdr_json(self, *arguments, **options):
        return json.loads(self.hdr(*arguments, "--json", **options).stdout)

    def stock(self):
        """Commit a small project with one rule of each common kind."""
        self.write("migrations/001_init.sql", "create table orders (id int);\n")
        self.write("config.json", '{"mode": "strict", "port": 80}\n')
        self.write("README.md", "# Orders\n")
        self.write("src/app.py", "print('orders')\n")
        pinned = hashlib.sha256(self.write("LICENSE", "Free to use.\n").read_bytes()).hexdigest()
        strict = {"kind": "json_equals", "path": "config.json", "pointer": "/mode", "expected": "strict"}
        self.rule(
            "HDR-001", {"kind": "append_only", "path": "migrations"}, "Migrations are final", "They have run."
        )
        self.rule("HDR-002", strict, "Orders are validated", "Bad orders cost money.")
        self.rule(
            "HDR-003", {"kind": "file_sha256", "path": "LICENSE", "sha256": pinned}, "The licence stays"
        )
        self.rule("HDR-004", {"kind": "path_exists", "path": "README.md"}, "A README exists")
        self.rule(
            "HDR-005", {"kind": "tool_denied", "tools": ["WebFetch"]}, "No fetching", "Builds are offline."
        )
        self.commit("Start")
        return self
