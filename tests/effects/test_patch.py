import subprocess
from pathlib import Path

import pytest

from hdrd.effects.model import Patch, Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK, Folder, Overwritten, Removed, Written

UPDATES = [
    ("a\nb\nc\n", "@@\n a\n-b\n+B\n c", "a\nB\nc\n"),
    ("a\nb", "-a\n+A", "A\nb\n"),
    ("x\ndef g\nx\n", "@@ def g\n-x\n+y", "x\ndef g\ny\n"),
    ("x\nm\nx\n", "@@\n-x\n+y\n*** End of File", "x\nm\ny\n"),
    ("x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n2\n"),
    ("a\n", "@@\n+end", "a\nend\n"),
    ("  a  \nb\n", "@@\n a\n-b\n+c", "  a  \nc\n"),
    (" a\na\n", "@@\n-a\n+b", " a\nb\n"),
    ("it’s — so\n", "@@\n-it's - so\n+ok", "ok\n"),
    ("a\n\nb\n", "@@\n a\n\n-b\n+c", "a\n\nc\n"),
    ("a\n", "@@\n-a\n+b\n ", "b\n"),
    ("a\n*** Delete File: f\n", "@@\n-a\n+b\n *** Delete File: f", "b\n*** Delete File: f\n"),
]
LINE_ENDINGS = [
    ("a\r\nb\nc", "@@\n b\n+x"),
    ("a\rb\r", "@@\n-a\n+A"),
    ("a\r\nb\r\nc\r\n", "@@\n a\n-b\n+B"),
    ("\ufeffa\nb\n", "@@\n-b\n+B"),
    ("a\n\n", "@@\n+b"),
    ("a\nb\n\n", "@@\n-a\n+A"),
    ("a\n", "@@\n-a"),
    ("", "@@\n+a"),
    ("a\nb\nc\n", "@@ a\n+x"),
    ("a\nb\n", "@@\n-a\n+A\n@@\n-b\n+B\n*** End of File\n"),
]


def envelope(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def changes(repo, action):
    effects = predict(action, repo.root, DISK, "/home")
    assert not effects.opaque
    return {path.removeprefix(repo.root + "/"): change for path, change in effects.changes.items()}


@pytest.mark.parametrize(("before", "chunks", "after"), UPDATES)
def test_update(repo, before, chunks, after):
    repo.write("f", before)
    assert changes(repo, Patch(envelope(f"*** Update File: f\n{chunks}"))) == {"f": Written(after.encode())}


@pytest.mark.parametrize(("before", "chunks"), [update[:2] for update in UPDATES] + LINE_ENDINGS)
def test_update_agrees_with_codex(repo, tmp_path, before, chunks):
    codex = next(Path(__file__).parents[1].glob("e2e/node_modules/@openai/codex-*/vendor/*/bin/codex"), None)
    if codex is None:
        pytest.skip("codex is not installed: run `npm install --prefix tests/e2e`")
    # Under this name, codex is the patch tool.
    (tmp_path / "apply_patch").symlink_to(codex)
    file, patch = repo.write("f", before), envelope(f"*** Update File: f\n{chunks}")
    predicted = changes(repo, Patch(patch))
    subprocess.run([tmp_path / "apply_patch", patch], cwd=repo.path, check=True, capture_output=True)
    assert predicted == {"f": Written(file.read_bytes())}


def test_add_move_and_delete(repo):
    for name in ("old", "gone", "taken"):
        repo.write(name, "a\n")
    body = "*** Add File: taken\n+new\n*** Delete File: gone\n"
    body += "*** Update File: old\n*** Move to: d/new\n@@\n-a\n+b"
    assert changes(repo, Patch(envelope(body).replace("\n", "\r\n"))) == {
        "taken": Written(b"new\n"),
        "gone": Removed(),
        "old": Removed(),
        "d": Folder(),
        "d/new": Written(b"b\n"),
    }


@pytest.mark.parametrize("chunks", ["@@\n-absent\n+x", "@@ absent\n-a\n+x", "not a diff"])
def test_an_update_that_does_not_fit_still_rewrites_its_file(repo, chunks):
    repo.write("f", "a\n")
    assert changes(repo, Patch(envelope(f"*** Update File: f\n{chunks}"))) == {"f": Overwritten()}


def test_text_that_names_no_file_is_opaque(repo):
    assert predict(Patch("diff --git a b"), repo.root, DISK, "/home").opaque


@pytest.mark.parametrize(
    "frame",
    [
        "cd d && apply_patch <<'EOF'\n{}EOF",
        "cd d && applypatch <<EOF\n{}EOF\n",
        "cd d; apply_patch '{}'",
        "cd d && cat <<'EOF' | apply_patch\n{}EOF",
        "cd d && apply_patch \"$(cat <<'EOF'\n{}EOF\n)\"",
    ],
)
def test_through_the_shell(repo, frame):
    repo.write("d/f", "a\n")
    command = frame.format(envelope("*** Update File: f\n@@\n-a\n+$b"))
    assert changes(repo, Shell(command)) == {"d/f": Written(b"$b\n")}
