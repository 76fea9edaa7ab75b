"""CPU time to predict ordinary commands, and how it grows with large ones."""

import tempfile
import time
from pathlib import Path

from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK
from tests.support import Repo

ORDINARY = [
    "git status",
    "cat README.md",
    "grep -rn 'order' src | head -20",
    "cd src && pytest -q tests/test_app.py 2>&1 | tail -20",
    'git add -A && git commit -m "Validate orders"',
    "rm -f migrations/001_init.sql",
    "sed -i 's/80/81/' config.json",
    "cat > notes.md <<'EOF'\n# Notes\nSome text.\nEOF",
]
HEREDOC_LINES = {
    "quoted": ("'E'", "plain text\n"),
    "expanded": ("E", "text with $HOME\n"),
    "one line": ("E", "$a "),
}


def seconds(action, rounds):
    """The best of five runs, for one round."""
    times = []
    for _ in range(5):
        start = time.process_time()
        for _ in range(rounds):
            action()
        times.append((time.process_time() - start) / rounds)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder))
        for path in ("README.md", "src/app.py", "migrations/001_init.sql"):
            repo.write(path, "text\n")
        repo.write("config.json", {"port": 80})

        def predicting(command):
            return lambda: predict(Shell(command), repo.root, DISK, folder)

        for command in ORDINARY:
            print(f"{seconds(predicting(command), 200) * 1e6:8.0f} µs  {command!r}")
        for name, (marker, line) in HEREDOC_LINES.items():
            for size in (250_000, 1_000_000):
                command = f"cat > big <<{marker}\n{line * (size // len(line))}\nE"
                print(f"{seconds(predicting(command), 1) * 1e3:8.1f} ms  heredoc, {name}, {size:,} bytes")
        patterns = PatternSet([f"tool{number} run" for number in range(500)] + ["git push --force"])
        spent = seconds(lambda: patterns.matching(("git", "push", "origin", "main")), 1000)
        print(f"{spent * 1e6:8.1f} µs  one command against 501 patterns")


if __name__ == "__main__":
    main()
