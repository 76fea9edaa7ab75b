import pytest

from hdrd.errors import HdrError
from hdrd.trust import notes
from hdrd.trust.overview import Repository
from tests.trust.samples import CACHE, record


def add(repo, text):
    repository = Repository(repo.root)
    note, overlaps = notes.add(repository.ledger, repository.subjects, text)
    return "rejected" if note is None else "warned" if overlaps else "silent"


@pytest.mark.parametrize("against", ["record", "rule", "note"])
@pytest.mark.parametrize(
    ("shared", "outcome"),
    [(49, "silent"), (50, "warned"), (70, "warned"), (71, "rejected"), (100, "rejected")],
)
def test_containment_thresholds(repo, against, shared, outcome):
    # Far longer than the note, so that Jaccard similarity would stay below one half.
    title = " ".join(f"t{number}" for number in range(210))
    if against == "record":
        repo.write(CACHE, record(title))
    elif against == "rule":
        repo.rule("HDR-001", {"kind": "path_exists", "path": "a"}, title)
    else:
        add(repo, title)
    text = " ".join(f"{'t' if number < shared else 'n'}{number}" for number in range(100))
    assert add(repo, text) == outcome
    assert (text in [note.text for note in notes.active_notes(Repository(repo.root).ledger)]) == (
        outcome != "rejected"
    )


@pytest.mark.parametrize(
    ("title", "same", "other"),
    [
        ("Use Redis for caching", "use REDIS, for caching!", "Redis restarts take a minute"),
        ("Кэшировать цены в Redis", "кэшировать ЦЕНЫ", "Сборка идёт долго"),
        ("使用缓存保存商品价格", "缓存保存商品价格", "构建速度很慢"),
        ("価格をキャッシュに保存する", "キャッシュに保存", "ビルドが遅い"),
        ("कीमतों को कैश में रखें", "कीमतों को कैश", "काम कम किया"),
        ("เก็บราคาไว้ในแคช", "ราคาไว้ในแคช", "ระบบทำงานช้า"),
        ("تخزين الأسعار مؤقتا", "تخزين الأسعار", "البناء بطيء"),
        ("Café Straße", "cafe\u0301 STRASSE", "Tee Weg"),
    ],
)
def test_any_script(repo, title, same, other):
    repo.write(CACHE, record(title))
    assert (add(repo, same), add(repo, other)) == ("rejected", "silent")


def test_ended_decisions_and_retired_notes_do_not_count(repo):
    repo.write(CACHE, record("Use Redis", status="Rejected"))
    assert add(repo, "Use Redis") == "silent"
    ledger = Repository(repo.root).ledger
    notes.retire(ledger, ledger.entries[0].id)
    assert add(repo, "Use Redis") == "silent"


@pytest.mark.parametrize("text", ["", " ?! ", "word " * 401])
def test_an_empty_or_huge_note_is_refused(repo, text):
    with pytest.raises(HdrError, match="The note"):
        add(repo, text)
