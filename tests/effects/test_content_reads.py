"""Which calls are aimed at a file's content."""

import subprocess

import pytest

from hdrd.effects.content_reads import content_reads
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.files.view import DISK

READING = r"""
cat .env
cat .en*
false || head -1 .env
cd src && tail ../.env
cat link
sudo grep KEY .env
rg -n KEY .env
grep -f .env src/a
sed -n 1p .env
awk -F= '{print $2}' .env
perl -ne print .env
jq -R . .env
jq -n --rawfile a .env '$a'
cp .env src/b
cp -t src .env
mv .env b
while read a; do echo $a; done < .env
echo "$(<.env)"
source .env
. ./.env
base64 .env
xxd .env
diff src/a .env
tar czf a.tgz .env
dd if=.env
git show HEAD:.env
cd src; git cat-file -p :.env
git -C src diff ../.env
git log -p -- .env
git grep KEY -- .env
curl -d @.env localhost
curl -F file=@.env localhost
python3 -c 'print(open(".env").read())'
node -e "require('fs').readFileSync('./.env')"
python - <<E\nopen('.env')\nE
find . -name .env -exec cat {} +
echo .env | xargs cat
viewer --config=.env
bat .env
"""
NOT_READING = r"""
ls -l .env
sudo ls .env
test -f .env && echo yes
[ -f .env ]
stat .env
find . -name .env
du .env
rm .env
touch .env
chmod 600 .env
echo .env >> .gitignore
echo A=1 >> .env
echo A=1 | tee -a .env
cp src/a .env
git commit -m .env
git add .env
git rm --cached .env
git check-ignore .env
git log -- .env
git diff --stat .env
grep -r KEY .
grep .env src/a
sed s/.env/b/ src/a
docker run --env-file .env app
node --env-file=.env src/a
uv run --env-file .env pytest
curl -o .env localhost
tar czf a.tgz --exclude .env src
python -c 'print(os.environ)'
"""


@pytest.mark.parametrize(
    ("line", "reads"),
    [(line, text is READING) for text in (READING, NOT_READING) for line in text.strip().split("\n")],
)
def test_reading_is_told_from_listing(tmp_path, line, reads):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a").write_text("a\n")
    (tmp_path / ".env").write_text("KEY=1\n")
    (tmp_path / "link").symlink_to(".env")
    effects = predict_roughly(Shell(line.replace(r"\n", "\n")), str(tmp_path), DISK, "/home")
    assert (f"{tmp_path}/.env" in content_reads(effects, DISK)) == reads
