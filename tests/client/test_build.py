"""hdr as people install it: outside the checkout, with a compiler or without."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from hdr_client import build
from tests.installing.support import (
    CHECKOUT,
    INSTALLER_ENVIRONMENT,
    assert_valid_workflow,
    copy_source,
    required_program,
)
from tests.support import BIN, Repo

UV = BIN / "uv"
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
WORKFLOW = CHECKOUT / ".github/workflows/release.yml"
IMPORT_EVERYTHING = """
import importlib, pkgutil, hdrd
for module in pkgutil.walk_packages(hdrd.__path__, "hdrd."):
    module.name.endswith("__main__") or importlib.import_module(module.name)
"""


def run(*command, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env=INSTALLER_ENVIRONMENT | variables)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.tar.gz"))


def lowest(requirements):
    assert all(">=" in each for each in requirements)
    return [each.replace(">=", "==", 1) for each in requirements]


def build_wheel(archive, output, **variables):
    """From the source archive, as a release does, and with the oldest build tools that are declared."""
    output.mkdir()
    (oldest := output / "oldest.txt").write_text("\n".join(lowest(PROJECT["build-system"]["requires"])))
    options = ("--python", sys.executable, "--build-constraints", oldest, "--out-dir", output)
    run(UV, "build", "--wheel", *options, archive, **variables)
    return next(output.glob("*.whl"))


def install_with_pip(folder, requirement, **variables):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-compile", requirement, **variables)


def install_with_uv(folder, *arguments, python=sys.executable):
    run(python, "-m", "venv", "--without-pip", folder)
    run(UV, "pip", "install", "--python", folder / "bin/python", *arguments)


def client_in_the_demo(folder):
    bare = os.environ | {"PATH": os.path.dirname(shutil.which("git"))}
    demo = subprocess.run([folder / "bin/hdr", "demo", "--json"], cwd=folder, env=bare, capture_output=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert (folder / "share/hdr/systemd/hdrd.socket").is_file()
    client = json.loads(demo.stdout)["client"]
    assert client["path"] == str(folder / "bin/hdr-hook")
    return client["kind"]


def test_the_source_archive_installs_with_every_file_of_the_package(archive, tmp_path):
    def names(package):
        found = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package) for path in found}

    install_with_pip(tmp_path, archive)
    assert client_in_the_demo(tmp_path) == "native"
    assert names(next(tmp_path.glob("lib/*/site-packages/hdrd"))) == names(CHECKOUT / "hdrd")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="old versions have wheels only for old Pythons")
def test_the_lowest_declared_versions_have_wheels_and_run_the_demo(archive, tmp_path):
    wheel = build_wheel(archive, tmp_path / "dist")
    assert not wheel.name.endswith("-any.whl")
    requirements = lowest(PROJECT["project"]["dependencies"])
    install_with_uv(tmp_path / "venv", "--only-binary", ":all:", wheel, *requirements)
    assert client_in_the_demo(tmp_path / "venv") == "native"
    run(tmp_path / "venv/bin/python", "-I", "-c", IMPORT_EVERYTHING)


def test_the_newest_python_runs_the_demo(archive, tmp_path):
    install_with_uv(tmp_path, archive, python=required_program("python3.15", "HDR_TEST_NEWEST_PYTHON"))
    assert client_in_the_demo(tmp_path) == "native"
    run(tmp_path / "bin/python", "-I", "-c", IMPORT_EVERYTHING)


def test_a_copy_from_a_git_url_runs_the_demo_and_pins_its_commit(repo, tmp_path):
    origin = Repo.create(copy_source(tmp_path / "origin"))
    commit, url = origin.commit(), "https://someone:secret@example.com/hdr.git"
    origin.git("config", "--global", f"url.{origin.path.as_uri()}.insteadOf", url)
    only_here = {"GIT_CONFIG_GLOBAL": f"{os.environ['HOME']}/.gitconfig", "GIT_ALLOW_PROTOCOL": "file"}
    install_with_pip(tmp_path / "venv", f"git+{url}@main", **only_here)
    assert client_in_the_demo(tmp_path / "venv") == "native"
    subprocess.run([tmp_path / "venv/bin/hdr", "init"], cwd=repo.path, check=True)
    assert repo.read(".hdr/source") == f"git+https://example.com/hdr.git@{commit}\n"


def test_without_a_compiler_the_python_client_is_installed(archive, tmp_path):
    wheel = build_wheel(archive, tmp_path / "dist", CC=str(tmp_path / "no-compiler"))
    assert wheel.name.endswith("-py3-none-any.whl")
    install_with_uv(tmp_path / "venv", wheel)
    assert client_in_the_demo(tmp_path / "venv") == "python"


def test_the_release_workflow_builds_each_target_and_no_musl_wheel():
    assert_valid_workflow(WORKFLOW)
    matrix = yaml.safe_load(WORKFLOW.read_text())["jobs"]["wheel"]["strategy"]["matrix"]["include"]
    assert sorted(row["target"] for row in matrix) == sorted(build.RELEASE_TAGS)
    assert not any("musl" in tag for tag in build.RELEASE_TAGS.values())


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
