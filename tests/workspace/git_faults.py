"""Ways in which git really fails, and programs that it must not run."""

import contextlib
import os
import shutil

import pytest

from hdrd.workspace import git_process

CAUSES = {
    "exit 128": "fatal: out of luck",
    "silent": "status 1 and no message",
    "killed": "status -9",
    "missing": "not on hdr's PATH",
    "hangs": "no answer within",
    "ownership": "git config --global --add safe.directory",
}
_SCRIPTS = {
    "exit 128": "echo 'fatal: out of luck' >&2; exit 128",
    "silent": "exit 1",
    "killed": "kill -9 $$",
    "hangs": f"exec {shutil.which('sleep')} 30",
}


@contextlib.contextmanager
def broken_git(how):
    """Git fails for this process and its children until the block ends."""
    folder = f"{os.environ['HOME']}/bin-{how.replace(' ', '')}"
    os.makedirs(folder, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        if how == "ownership":
            patch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        else:
            patch.setenv("PATH", folder)
        if how in _SCRIPTS:
            with open(f"{folder}/git", "w") as script:
                script.write(f"#!/bin/sh\n{_SCRIPTS[how]}\n")
            os.chmod(f"{folder}/git", 0o755)
        if how == "hangs":
            patch.setattr(git_process, "_TIMEOUT_SECONDS", 0.05)
            patch.setattr(git_process, "_PROBE_SECONDS", 0.05)
        yield


def marking_filter(repo, pattern, name="rot"):
    """Store matching files in ROT13. Returns a file that appears if this process's git runs the filter."""
    mark = repo.path.parent / "filter-ran"
    # Only hdr's own calls have this variable.
    command = f'test -z "$GIT_NO_LAZY_FETCH" || touch {mark}; tr a-z n-za-m'
    for part in ("clean", "smudge"):
        repo.git("config", f"filter.{name}.{part}", command)
    repo.git("config", f"filter.{name}.required", "true")
    repo.write(".gitattributes", f"{pattern} filter={name}\n")
    return mark
