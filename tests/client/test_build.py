"""hdr as people install it: outside the checkout, with a compiler or without."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hdr_client import build
from tests.support import BIN, Repo

CHECKOUT = Path(__file__).resolve().parents[2]
# Taken before the tests' own HOME is set: installers keep their index settings and caches there.
INSTALLER_ENVIRONMENT = dict(os.environ)


def run(*command, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env=INSTALLER_ENVIRONMENT | variables)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The files that a build needs, as they are now."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("hdrd", "hdr_client", "systemd"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    return folder


def build_wheel(source, output, **variables):
    """By way of the source archive, which must therefore be complete."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", output, source, **variables)
    return next(output.glob("*.whl"))


def demo_client_after_installing(requirement, installer, folder):
    python = folder / "bin/python"
    run(sys.executable, "-m", "venv", *(["--without-pip"] if installer == "uv" else []), folder)
    if installer == "uv":
        run(BIN / "uv", "pip", "install", "--python", python, requirement)
    else:
        run(python, "-m", "pip", "install", "--no-compile", requirement)
    bare = os.environ | {"PATH": os.path.dirname(shutil.which("git"))}
    demo = subprocess.run([folder / "bin/hdr", "demo", "--json"], cwd=folder, env=bare, capture_output=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert (folder / "share/hdr/systemd/hdrd.socket").is_file()
    client = json.loads(demo.stdout)["client"]
    assert client["path"] == str(folder / "bin/hdr-hook")
    return client["kind"]


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_wheel_runs_the_demo_on_the_native_client(source, tmp_path, installer):
    wheel = build_wheel(source, tmp_path / "dist")
    assert not wheel.name.endswith("-any.whl")
    assert demo_client_after_installing(wheel, installer, tmp_path / "venv") == "native"


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_git_url_runs_the_demo_on_the_native_client(source, tmp_path, installer):
    origin = Repo.create(shutil.copytree(source, tmp_path / "origin"))
    origin.commit()
    assert demo_client_after_installing(f"git+file://{origin.root}", installer, tmp_path / "venv") == "native"


def test_without_a_compiler_the_python_client_is_installed(source, tmp_path):
    wheel = build_wheel(source, tmp_path / "dist", CC=str(tmp_path / "no-compiler"))
    assert wheel.name.endswith("-py3-none-any.whl")
    assert demo_client_after_installing(wheel, "uv", tmp_path / "venv") == "python"


@pytest.mark.skipif(
    sys.platform != "linux" or os.uname().machine not in ("x86_64", "aarch64"), reason="uses libc here"
)
def test_the_client_needs_no_libc(tmp_path):
    # An install would hide a new libc call by falling back to a slower kind of program.
    build.compile_client(tmp_path / "client", "1", (*build.BARE, "-Wall", "-Wextra", "-Werror"))
    assert subprocess.run([tmp_path / "client", "-h"], capture_output=True).stderr.startswith(b"usage:")


def test_stamps_sort_by_version_then_by_build_time(monkeypatch):
    stamps = []
    for version, built in [("0.9", 500), ("0.10.0rc1", 99), ("0.10.0", 100), ("1.0.0", 1)]:
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(built))
        stamps.append(build.build_stamp(version))
    assert stamps == sorted(set(stamps))
