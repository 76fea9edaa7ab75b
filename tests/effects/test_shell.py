"""What a prediction says besides the changed files, and commands that tests cannot run."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK, Overwritten, Removed, Touched, Written

READ_ONLY = [
    "ls -la && cat README.md | head -5",
    "rg -n 'int' migrations | sort | uniq -c",
    "grep -r int . || echo none",
    "sed -n '1,20p;/a/,/b/p' README.md",
    'sed -n "${START},${END}p" README.md',
    "find . -name '*.sql' -exec wc -l {} +",
    "find . -type f | xargs grep -l int",
    "jq .mode config.json; wc -l *.md; diff a b; sleep 1",
    "awk -F, '$2 > 1 { print $1 }' todo.txt",
    "git status && git -C src log -3 && git diff HEAD && git add -A && git branch x && git stash list",
    "hdr --root . status --json; hdr validate; hdr why -- rm -rf migrations; hdr retire --help",
    'cd "$SOMEWHERE" && cat "$FILE" 2>/dev/null',
    'for f in src/*; do echo "== $f"; nl -ba "$f"; done',
    "python3 --version; which uv; pip list; gh pr view 1; source .venv/bin/activate",
    "",
]
OPAQUE = [
    "pytest",
    "./ls",
    "bin/test",
    "sh script.sh",
    "source env.sh",
    'rm "$FILE"',
    'echo x > "$OUT"',
    'cd "$SOMEWHERE" && rm x',
    '"$TOOL" x',
    'eval "$(ssh-agent)"',
    "git checkout main",
    "git commit -m x",
    "git pull",
    "git an-alias",
    "hdr restore",
    "find . -exec tool {} +",
    "cat 'unclosed",
]


@pytest.mark.parametrize("commands", [READ_ONLY, OPAQUE])
def test_only_unknown_programs_and_paths_are_opaque(effects_of, commands):
    effects = {command: effects_of(command) for command in commands}
    expected = commands is OPAQUE
    assert [command for command, each in effects.items() if each.opaque != expected or each.changes] == []


def test_background(effects_of, project):
    outliving = [
        "a &",
        "nohup a",
        "setsid a",
        "a & disown",
        "(a &); wait",
        "a & b & wait $!",
        "coproc a",
        "tmux new a",
    ]
    collected = ["a && b", "a & b & wait", "a & wait $!", "a &> log", "echo '&'"]
    assert [command for command in outliving + collected if effects_of(command).background] == outliving
    assert predict(Shell("a", background=True), str(project), DISK, "/home").background


def test_reads_and_folders(effects_of, project):
    effects = effects_of("head -n 3 COPYING; grep -A 2 x todo.txt; cd src; sed 1q app.py < ../list.txt")
    assert effects.reads == [
        f"{project}/{name}" for name in ("LICENSE", "todo.txt", "list.txt", "src/app.py")
    ]
    effects = effects_of("git -C src pull; make -C docs; (cd sql && x)")
    assert effects.folders == [f"{project}/{name}" for name in ("src", "docs", "migrations")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -r migrations", {"migrations": Removed()}),
        ("tool > LICENSE", {"LICENSE": Overwritten()}),
        ("format LICENSE > t && mv t LICENSE", {"LICENSE": Touched()}),
        ('[ "$CI" ] && rm LICENSE', {"LICENSE": Touched()}),
        ("tool || rm LICENSE", {"LICENSE": Touched()}),
        ("sudo -u root tee LICENSE <<< x", {"LICENSE": Written(b"x\n")}),
        ("sort -r todo.txt | sponge todo.txt", {"todo.txt": Written(b"pear\nint\napple\n")}),
        ("curl -fsSLo LICENSE https://example.com/x", {"LICENSE": Overwritten()}),
        ("npx rimraf migrations", {"migrations": Removed()}),
        ("rsync -an --delete out/ migrations", {}),
        ("rsync -a migrations host:backup", {}),
        ("rsync todo.txt LICENSE", {"LICENSE": Written(b"pear\napple\nint\n")}),
        (
            "rsync -a --delete --exclude '*.md' scratch/ src",
            {"src/app.py": Removed(), "src/idea.txt": Written(b"y\n")},
        ),
        ("rsync -a --filter=x out/ migrations", {"migrations": Touched()}),
    ],
)
def test_changes(effects_of, project, command, expected):
    assert effects_of(command).changes == {f"{project}/{path}": change for path, change in expected.items()}


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("-l '\\bint\\b' docs todo.txt", "docs/guide.md todo.txt"),
        ("-li 'SELECT [24]'", "out/001_init.sql out/new.sql"),
        ("-l select -g '!migrations/**' -g '!new.*'", "out/001_init.sql"),
        (
            "-l select -g 'migrations/**/0*d.sql' .",
            "./migrations/003 spaced.sql ./migrations/old/000_seed.sql",
        ),
        ("-l 'started|^x$|cache/|^y$'", "scratch/idea.txt"),
        ("-lF --hidden cache/ -g '!.git'", ".gitignore"),
        ("--files -g '*.log'", "run.log"),
        ("--files out", "out/001_init.sql out/new.sql"),
    ],
)
def test_the_files_that_ripgrep_lists(effects_of, project, search, found):
    listed = effects_of(f"rg {search} > ../found").changes[f"{project.parent}/found"]
    assert " ".join(sorted(listed.content.decode().splitlines())) == found


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("yq -i '.spec.replicas = 3'", Written(b"spec:\n  replicas: 3 # two\n  images: [a]\n")),
        ("""yq e -i '.spec.images[0] = "b"'""", Written(b'spec:\n  replicas: 2 # two\n  images: ["b"]\n')),
        ("yq -i '.spec.replicas = 2'", Touched()),
        ("yq -i '.spec.replicas += 1'", Touched()),
        ("yq -i '.spec.port = 1'", Touched()),
    ],
)
def test_yq(effects_of, project, command, expected):
    (project / "a.yaml").write_text("spec:\n  replicas: 2 # two\n  images: [a]\n")
    assert effects_of(f"{command} a.yaml").changes == {f"{project}/a.yaml": expected}


@pytest.mark.parametrize(
    ("lock", "then", "expected"),
    [
        ("uv.lock", "uv lock", Touched()),
        ("pnpm-lock.yaml", "pnpm install", Touched()),
        ("Cargo.lock", "cargo build", Touched()),
        ("pnpm-lock.yaml", "npm install", Removed()),
        ("uv.lock", "uv pip list", Removed()),
    ],
)
def test_a_package_manager_may_bring_back_its_lock_file(effects_of, project, lock, then, expected):
    (project / lock).touch()
    assert effects_of(f"rm {lock} && {then}").changes == {f"{project}/{lock}": expected}


def test_the_home_folder(effects_of, isolated):
    assert effects_of('rm ~/.gitconfig; cd; echo > "$HOME/a"').changes == {
        f"{isolated}/.gitconfig": Removed(),
        f"{isolated}/a": Written(b"\n"),
    }


def test_threads_do_not_share_a_parser(effects_of):
    commands = [f"true && {{ echo {number} > n; }}" + " && :" * number for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(effects_of, commands)) == list(map(effects_of, commands))
