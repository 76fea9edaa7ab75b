import json

import pytest

from hdrd.effects.model import Edit, NotebookEdit, Opaque, Read, Replacement, Write
from hdrd.effects.predict import predict
from hdrd.files.view import DISK, Folder, Overwritten, Written


def changes(repo, action):
    effects = predict(action, repo.root, DISK, repo.root + "/home")
    assert not effects.opaque
    return {path.removeprefix(repo.root + "/"): change for path, change in effects.changes.items()}


def test_write_makes_folders_and_follows_links(repo):
    repo.write("real/a.txt", "old")
    (repo / "alias").symlink_to("real/a.txt")
    assert changes(repo, Write("alias", "new")) == {"real/a.txt": Written(b"new")}
    assert changes(repo, Write("~/b", "é")) == {"home": Folder(), "home/b": Written("é".encode())}


def test_a_lone_surrogate_is_written_as_the_replacement_character(repo):
    assert changes(repo, Write("a", "\ud83d")) == {"a": Written("\ufffd".encode())}


def test_a_write_that_must_fail_changes_nothing(repo):
    repo.write("folder/file", "")
    (repo / "loop").symlink_to("loop")
    for path in ("folder", "folder/file/below", "loop"):
        assert changes(repo, Write(path, "x")) == {}


@pytest.mark.parametrize(
    ("before", "replacements", "after"),
    [
        (b"a a", [("a", "b", True)], b"b b"),
        (b"one two", [("one", "1"), ("1 two", "12")], b"12"),
        (b"a\r\nb\r\n", [("a\nb", "x\ny")], b"x\r\ny\r\n"),
        (b"a\r\nb\r\n", [("a\r\nb", "x\r\ny")], b"x\r\ny\r\n"),
        (b"\xef\xbb\xbfa", [("a", "b")], b"\xef\xbb\xbfb"),
        ("\ufeffa".encode("utf-16-le"), [("a", "b")], "\ufeffb".encode("utf-16-le")),
        ("say “hi” now".encode(), [('"hi"', '"yo"')], "say “yo” now".encode()),
        (b"keep\ndrop\nkeep\n", [("drop", "")], b"keep\nkeep\n"),
        (b"\xff a", [("a", "$&\\1")], b"\xff $&\\1"),
        (b"\n", [("", "new")], b"new"),
        (None, [("", "new")], b"new"),
    ],
)
def test_edit(repo, before, replacements, after):
    if before is not None:
        repo.write("f", before)
    edit = Edit("f", tuple(Replacement(*each) for each in replacements))
    assert changes(repo, edit) == {"f": Written(after)}


def test_an_edit_that_does_not_fit_still_rewrites_an_existing_file(repo):
    repo.write("f", "text")
    assert changes(repo, Edit("f", (Replacement("absent", "x"),))) == {"f": Overwritten()}
    assert changes(repo, Edit("missing", (Replacement("absent", "x"),))) == {}
    assert changes(repo, NotebookEdit("f", "x")) == {"f": Overwritten()}


@pytest.mark.parametrize(
    ("fields", "sources"),
    [
        ({"cell_id": "b"}, ["1", "new"]),
        ({"cell_id": "cell-0"}, ["new", "2"]),
        ({"cell_id": "a", "mode": "insert"}, ["1", "new", "2"]),
        ({"mode": "insert"}, ["new", "1", "2"]),
        ({"cell_id": "a", "mode": "delete"}, ["2"]),
    ],
)
def test_notebook_edit(repo, fields, sources):
    cells = [{"id": "a", "cell_type": "code", "source": "1"}, {"id": "b", "cell_type": "code", "source": "2"}]
    repo.write("n.ipynb", {"cells": cells})
    written = changes(repo, NotebookEdit("n.ipynb", "new", **fields))["n.ipynb"]
    assert [cell["source"] for cell in json.loads(written.content)["cells"]] == sources


def test_reads_and_opaque_calls(repo):
    effects = predict(Read(("a", "/b")), repo.root, DISK, "/home")
    assert (effects.reads, effects.opaque) == ([f"{repo.root}/a", "/b"], False)
    assert predict(Opaque(), repo.root, DISK, "/home").opaque
