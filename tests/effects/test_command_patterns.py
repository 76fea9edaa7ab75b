import pytest

from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK

# For each pattern: commands that match it, and commands that do not.
CASES = {
    "pip install": (
        [
            "pip3.12 install x",
            "pip -q --cache-dir /c install x",
            "python3 -Im pip install x",
            "python -W ignore -mpip install x",
            '"$VENV/bin/python3" -m pip install x',
            '"$PYTHON" -m pip install x',
            "$(which python3) -m pip install x",
            "sudo -H -u me pip install x",
            "uv run --with y python -m pip install x",
            "poetry run pip install x",
            "conda run -n env pip install x",
            "cat r.txt | xargs -n1 pip install",
            "find . -name r.txt -exec pip install -r {} \\;",
            "cd missing && pip install x",
            "cd missing || exit 1; pip install x",
            "[ -f missing ] && pip install x",
            "for p in $UNKNOWN; do pip install $p; done",
            "while read p; do pip install $p; done < missing",
            "env -C missing pip install x",
            "xargs -a missing pip install",
            "p=pip; $p install x",
            'f() { pip "$@"; }; f install x',
            "cat <(pip install x)",
            "cat <<E\n$(pip install x)\nE",
            "bash <<E\npip install $X\nE",
            "echo 'pip install x' | sh",
            "trap 'pip install x' EXIT",
            "su -c 'pip install x' me",
            "tmux new -d -s s 'pip install x'",
            "pip install x; if then",
            "for i in {1..999}; do for j in {1..999}; do :; done; done; sudo pip install x",
        ],
        [
            "uv pip install x",
            "pip -q show install",
            "pip download x # pip install",
            "python app.py -m pip install",
            "python -c 'pip install'",
            "echo pip install | cat",
            "command -v pip install",
            "cat <<'E'\n$(pip install x)\nE",
            "pip $WHAT x",
        ],
    ),
    "pip install requests": (["pip install -U flask requests"], ["pip install -r requests", "pip install x"]),
    "pip3": (["pip3.11 list"], ["pip list"]),
    "git push --force": (
        ["git -C src --no-pager push origin main --force", "git --git-dir .git push --force=x"],
        ["git push -- --force", "git push -o --force", "git --force log push", "git stash push --force"],
    ),
    "git commit -n": (
        ["git commit -anm x", "git commit -u -n"],
        ["git commit -m -n", "git commit -mn", "git commit -am -n", "git commit -uno -m x"],
    ),
    "prisma migrate reset": (
        ["pnpm prisma migrate reset", "pnpm -F db prisma migrate reset", "yarn prisma migrate reset -f"],
        ["pnpm add prisma migrate reset", "pnpm prisma migrate dev"],
    ),
    "git commit --no-verify": (
        ['git commit -m "$(date)" --no-verify'],
        ["git commit -m --no-verify", "git commit --message --no-verify"],
    ),
    "git reset --hard": (["git reset HEAD~1 --hard"], ["git reset --soft HEAD~1"]),
    "rm -rf": (["rm -fr x", "rm -r x -f", "rm -vrf x"], ["rm -r x", "rm -- -rf", "pnpm rm -rf x"]),
    "npm": (
        ["npx npm@9 ci", "corepack npm ci", "env -S 'npm ci'", "watch -n1 npm ls"],
        ["npx tsc", "yarn npm audit"],
    ),
    "npm publish": (["npm --prefix web publish", "npm -w a publish"], ["npm run publish"]),
    "sudo": (["sudo ls", "ls | sudo -E tee x"], ["echo sudo"]),
    "make proto": (["make -C api -j 4 V=1 clean proto"], ["make protos", "make -f proto"]),
    "cargo publish": (["cargo +nightly publish"], ["cargo help publish"]),
    "terraform apply -auto-approve": (
        ["terraform -chdir=x apply --auto-approve"],
        ["terraform apply -out auto-approve"],
    ),
    "kubectl delete -n prod": (
        ["kubectl -n prod delete pod x", "kubectl delete x -nprod"],
        ["kubectl delete -n dev"],
    ),
    "docker compose down -v": (["docker compose -f a.yml down -v"], ["docker compose logs down -v"]),
    "deploy --env prod": (
        ["deploy --env=prod", "deploy app --env prod"],
        ["deploy --env dev", "deploy prod"],
    ),
    "deploy now": (["deploy --region eu now"], ["deploy not now"]),
    "./scripts/gen.sh": (["scripts/gen.sh a", "bash -e scripts/gen.sh"], ["cat scripts/gen.sh"]),
    "python tools/gen.py": (["uv run python3 -u ./tools/gen.py"], ["python other.py tools/gen.py"]),
    "hdr confirm": (
        ["hdr --root . confirm", "uvx hdr confirm"],
        ["hdr why -- hdr confirm", "hdr show confirm"],
    ),
}


@pytest.mark.parametrize("pattern", CASES)
def test_pattern(tmp_path, pattern):
    patterns = PatternSet(CASES)
    (tmp_path / "src").mkdir()

    def matches(command):
        commands = predict(Shell(command), str(tmp_path), DISK, "/home").commands
        return any(pattern in patterns.matching(words) for words in commands)

    hits, misses = CASES[pattern]
    assert [command for command in hits + misses if matches(command)] == hits


def test_odd_patterns_and_commands_match_nothing():
    patterns = PatternSet(["", "  ", "it's"])
    assert [patterns.matching(command) for command in [(), ("",), ("\0", "x")]] == [[], [], []]
