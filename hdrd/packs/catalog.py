"""The packs that come with hdr. Each is a folder of decision files in `shipped`."""

import os
from typing import NamedTuple

from hdrd.files.view import DISK


class Shipped(NamedTuple):
    summary: str
    signs: tuple[str, ...]
    """Names at the top of a repository, any of which shows that the pack suits it."""


SHIPPED = {
    "git-safety": Shipped("History, uncommitted work and commit hooks are kept.", (".git",)),
    "secrets": Shipped(
        "Secrets are not read, printed or written into the repository.",
        (".env", ".env.local", ".env.example", ".env.sample", ".env.template", ".dev.vars"),
    ),
    "uv": Shipped("Python packages are managed with uv.", ("uv.lock",)),
    "pnpm": Shipped("JavaScript packages are managed with pnpm.", ("pnpm-lock.yaml", "pnpm-workspace.yaml")),
    "tests-stay-on": Shipped(
        "Tests are not skipped, focused or quietly removed.",
        (
            *("tests", "test", "__tests__", "src/test", "conftest.py", "pytest.ini", "go.mod", "Cargo.toml"),
            *(f"{tool}.config.{end}" for tool in ("jest", "vitest", "playwright") for end in ("js", "ts")),
        ),
    ),
}


def shipped_folder(name: str) -> str:
    return os.path.join(os.path.dirname(os.path.realpath(__file__)), "shipped", name)


def suggested(root: str) -> list[str]:
    """The shipped packs that suit the files at `root`, without those that it has already."""
    added = DISK.names(f"{root}/.hdr/packs")
    return [
        name
        for name, pack in SHIPPED.items()
        if name not in added and any(os.path.lexists(f"{root}/{sign}") for sign in pack.signs)
    ]
