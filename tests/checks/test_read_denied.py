import pytest

from hdrd.effects.model import Edit, Opaque, Patch, Read, Replacement, Write
from tests.checks.calls import breaches, cases, check_of, run

CHECK = check_of("read_denied", paths=["**/.env*", "!**/.env.example", "secrets/**", "**/*.pem", "vault"])
CASES = cases(
    """
cat .env
cat .env.missing
make env && less .env.new
cd src && grep KEY ../.e*
cat innocent
cat .env.linked
sed -n 1p .env.linked
sort < .env.linked
cat vault/a
grep -r KEY vault
ln -s .env b && cat b
cat secrets/*
grep -r KEY secrets
rg KEY secrets/
cd secrets && rg KEY
cd secrets && grep -rn KEY .
grep -r --include='.env*' KEY .
rg -g '*.{pem,key}' KEY
find . -name '.env*' | xargs grep KEY
find . -name '*.pem' -exec grep KEY {} +
find secrets -type f -exec cat {} +
for f in .env*; do cat "$f"; done
cp -r secrets /tmp/a
tar czf a.tgz secrets
git grep KEY secrets
git show HEAD:secrets/a
diff .env .env.example
export $(grep -v '^#' .env | xargs)
xargs -a .env echo
set -a; . ./.env
python3 -c "print(open('.env').read())"
""",
    """
cat .env.example
cp .env.example .env
cp -n .env.example .env.local
ls -la .env* secrets
tree secrets
rg --files secrets
find secrets -type f
find . -name '.env*'
find . -name '.env*' | wc -l
grep -r KEY .
rg KEY
rg -n .env src
grep -e .env -r src
grep -rn secrets src
rg -g '!.env*' KEY
grep -r --exclude=.env --include='*.py' KEY .
grep -r --exclude-dir secrets KEY .
find . -type f | xargs grep KEY
find . -type f -exec grep -l KEY {} +
find . -type f -not -name .env | xargs grep KEY
cat .gitignore | grep .env
git check-ignore -v .env
git diff
git status secrets
git ls-files secrets
git log --oneline -- .env
git commit -m 'cat .env'
gh pr create --title .env --body secrets/a
echo 'cat .env' > notes
cat > .env <<E⏎A=1⏎E
cat > notes <<E⏎cat .env⏎E
pytest -k secrets
mkdir -p secrets && touch secrets/b
cat ../outside/.env
[[ -s .env ]] && echo yes
python3 -c "import os; print(os.path.exists('.env'))"
python3 -c "print(open('.gitignore').read().count('.env'))"
python3 -c "open('.env', 'a').write('A=1')"
zip -r a.zip . -x .env secrets/a
openssl genrsa -out src/a.pem
docker compose --env-file .env up
docker run -v .env:/app/.env app
""",
)
TOOLS = [
    (Read((".env",)), True),
    (Read(("src/../.env.missing",)), True),
    (Read(("innocent",)), True),
    (Read((".env.linked",)), True),
    (Read(("secrets",), ("*",)), True),
    (Read((), ("**/.env*",)), True),
    (Read((), ("secrets/**",)), True),
    (Read(("src",), ("*.py,*.pem",)), True),
    (Opaque((".env",)), True),
    (Edit(".env", (Replacement("KEY", "A"),)), True),
    (Patch("*** Begin Patch\n*** Update File: .env\n@@\n-KEY=1\n+KEY=2\n*** End Patch\n"), True),
    (Read((".env.example",)), False),
    (Read(("secrets",)), False),
    (Read((), ("*",)), False),
    (Read((".",), ("*.py",)), False),
    (Read((), (".env.example",)), False),
    (Write(".env.new", "A=1"), False),
    (Opaque(), False),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reads").resolve()
    run(
        folder,
        "mkdir outside; touch outside/a outside/.env; git init -q repo; cd repo; mkdir src secrets;"
        "echo KEY=1 | tee .env .env.example secrets/a src/a.pem src/a.py; echo .env > .gitignore;"
        "ln -s .env innocent; ln -s ../outside/a .env.linked; ln -s ../outside vault",
    )
    return folder / "repo"


@pytest.mark.parametrize(("call", "is_denied"), CASES + TOOLS)
def test_a_call_aimed_at_the_content_is_denied(root, call, is_denied):
    assert bool(breaches(CHECK, root, call)) == is_denied


def test_a_breach_names_the_glob_and_not_the_call(root):
    assert breaches(CHECK, root, "cat .env.production .env") == ["the content of **/.env* is read"]


def test_an_example_is_a_path_or_a_command(repo):
    repo.write(".hdr/.gitignore", "runs/\n")
    examples = ("--stops", "a/.env", "--stops", "cat .env", "--allows", "ls a/.env", "--allows", "env")
    repo.hdr("add", "read_denied", "--path", "**/.env", "--title", "T", "--why", "W", *examples)
