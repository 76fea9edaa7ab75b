"""A teammate clones the repository, with its committed settings, and has no hdr."""

import os
import shutil

import pytest


def remove_hdr_from_the_path(monkeypatch):
    folders = [folder for folder in os.get_exec_path() if not shutil.which("hdr-hook", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


def test_they_are_told_how_to_install_it_and_calls_are_blocked(agent, repo, monkeypatch):
    remove_hdr_from_the_path(monkeypatch)
    session = agent.run(agent.shell("touch ran"))
    assert session.news(0, "uv tool install")
    assert not (repo / "ran").exists()
    assert len(session.turns) == 2


def test_an_optional_registration_leaves_calls_unblocked(agent, repo, monkeypatch):
    repo.hdr("install", agent.name, "--project", "--optional")
    remove_hdr_from_the_path(monkeypatch)
    session = agent.run(agent.shell("touch ran"))
    assert session.news(0, "uv tool install")
    assert (repo / "ran").exists()
    assert len(session.turns) == 2


@pytest.mark.parametrize("agent", ["codex", "opencode", "pi"], indirect=True)
def test_the_command_names_the_pinned_source(agent, repo, monkeypatch):
    source = f"git+https://example.com/hdr.git@{'0' * 40}"
    repo.hdr("uninstall", agent.name, "--project")
    repo.hdr("init", "--source", source)
    remove_hdr_from_the_path(monkeypatch)
    (first,) = agent.run().turns
    assert f"`uv tool install {source}`" in first and "PATH_OR_GIT_URL" not in first
