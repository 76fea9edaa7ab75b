import os
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrd.advice import catalog
from hdrd.advice.adviser import Advice
from hdrd.advice.pattern_index import PatternIndex
from hdrd.advice.wording import MAX_TEXT_CHARS
from hdrd.files.globs import Glob
from hdrd.trust import record_cache
from hdrd.trust.path_patterns import Pattern
from hdrd.trust.recording import measure
from tests.trust.samples import CACHE, cached, opened, record

STORE = "src/cache/store.py"
DUE_CLAIM = "Claims:\n  - observable: hit rate\n    threshold: '> 85%'\n    verify_after: 2020-05-01\n"


@pytest.fixture(params=["inotify", "poll"])
def advice(request, repo, monkeypatch):
    monkeypatch.setenv("HDR_WATCH", request.param)
    advice = Advice(repo.root)
    yield advice
    advice.close()


def keys(advice, *paths):
    return [key for key, _ in advice.governing(paths)]


def settle():
    """Let the files grow old enough for their stamps to be believed."""
    time.sleep(0.07)


def test_the_text_gives_the_record_its_decision_and_invariants(repo, advice):
    cached(repo)
    assert advice.governing([STORE, "src/cache/other.py", "src/cached.py"]) == [
        (
            CACHE,
            f'Decision record 0001 "Cache prices in Redis" ({CACHE}) applies here.\n'
            "Decision: We do this: Cache prices in Redis.\nInvariants:\n- Every key has a TTL.",
        )
    ]
    assert keys(advice, "src/cached.py", "README.md") == []


def test_guard_tests_and_code_references_govern(repo, advice):
    cached(repo, "Guard tests: `tests/cache_*.py`\n\nSee api/prices.py:12.\n\nEnforced by: HDR-004\n")
    for path in ("tests/cache_ttl.py", "api/prices.py", "src/api/prices.py"):
        assert keys(advice, path) == [CACHE]
    assert keys(advice, "src/myapi/prices.py") == []
    assert (advice.records_behind("HDR-004"), advice.records_behind("HDR-005")) == ([CACHE], [])


@pytest.mark.parametrize("status", ["Superseded by 0002", "Rejected", "Deprecated"])
def test_an_ended_record_is_never_offered(repo, advice, status):
    cached(repo)
    settle()
    assert keys(advice, STORE) == [CACHE]
    repo.write(CACHE, record(status=status, more=DUE_CLAIM))
    assert keys(advice, STORE) == []
    assert advice.due(1000) == ""


def test_a_record_that_only_its_successor_ends_is_not_offered(repo, advice):
    cached(repo)
    assert keys(advice, STORE) == [CACHE]
    repo.write("docs/adr/0002-no-cache.md", record("No cache", status="Accepted\n- **Supersedes:** 0001"))
    assert keys(advice, STORE) == ["docs/adr/0002-no-cache.md"]


@pytest.mark.parametrize("folder", ["docs/adr", "packages/api/docs/decisions", "notes", ".adr"])
def test_a_records_folder_that_appears_later_is_seen(repo, advice, folder):
    repo.write("packages/api/main.py", "")
    settle()
    assert keys(advice, STORE) == []
    (repo / folder).mkdir(parents=True)
    settle()
    assert keys(advice, STORE) == []
    repo.write(f"{folder}/0001-cache.md", record())
    assert keys(advice, STORE) == [f"{folder}/0001-cache.md"]


def test_edits_moves_and_removals_are_seen_at_once(repo, advice):
    cached(repo)
    for folder in ("aaa", "bbb", "ccc"):
        repo.write(CACHE, record(affected=f"{folder}/**"))
        assert (keys(advice, f"{folder}/x"), keys(advice, STORE)) == ([CACHE], [])
    settle()
    os.rename(repo / "docs", repo / "doc")
    assert keys(advice, "ccc/x") == ["doc/adr/0001-cache-prices.md"]
    repo.write("doc/adr/0001-cache-prices.md", record())
    assert keys(advice, STORE) == ["doc/adr/0001-cache-prices.md"]
    shutil.rmtree(repo / "doc")
    assert keys(advice, STORE) == []
    cached(repo)
    assert keys(advice, STORE) == [CACHE]


def test_the_index_page_and_the_settings_are_followed(repo, advice):
    cached(repo)
    settle()
    assert keys(advice, "tests/ttl.py") == []
    table = (
        "| ADR | Title | Guard test |\n|--|--|--|\n"
        "| [0001](0001-cache-prices.md) | Cache | `tests/ttl.py` |\n"
    )
    repo.write("docs/adr/README.md", table)
    assert keys(advice, "tests/ttl.py") == [CACHE]
    repo.write(".hdr/config.toml", "[records\n")
    assert keys(advice, STORE) == []
    assert "config.toml" in advice.due(1000)
    repo.write(".hdr/config.toml", '[records]\ndir = "docs/adr"\n')
    assert keys(advice, STORE) == [CACHE]


def test_only_changed_records_are_parsed_again_even_by_a_new_process(repo, advice, monkeypatch):
    for number in range(1, 31):
        repo.write(f"docs/adr/{number:04}-x.md", record(f"Choice {number}", f"src/{number}/**"))
    settle()
    assert keys(advice, "src/7/a") == ["docs/adr/0007-x.md"]
    parsed, parse = [], record_cache._outline
    monkeypatch.setattr(record_cache, "_outline", lambda *given: parsed.append(given[1]) or parse(*given))
    repo.write("docs/adr/0007-x.md", record("Choice 7", "lib/**"))
    other = Advice(repo.root)
    assert keys(advice, "lib/a") == keys(other, "lib/a") == ["docs/adr/0007-x.md"]
    other.close()
    assert parsed == ["docs/adr/0007-x.md"] * 2


def test_ordinary_work_starts_no_search(repo, advice, monkeypatch):
    cached(repo)
    settle()
    assert keys(advice, STORE) == [CACHE]
    monkeypatch.setattr(catalog, "discover", None)
    for path in (STORE, "src/new/module.py", "README.md", "docs/guide.md", ".hdr/evidence/x.json"):
        repo.write(path, "text\n")
        assert keys(advice, STORE) == [CACHE]
    assert advice.take_troubles() == []


def test_bad_files_spoil_nothing(repo, advice):
    cached(repo)
    repo.write("docs/adr/0002-binary.md", b"\0\xff\xfe" * 50)
    repo.write("docs/adr/0003-glob.md", record("Glob", "src/{a"))
    repo.write("docs/adr/0004-yaml.md", "---\nclaims: [{{\n---\n# Broken\n")
    os.mkfifo(repo / "docs/adr/0005-pipe.md")
    repo.write(".hdr/evidence/broken.json", "{")
    assert keys(advice, STORE) == [CACHE]
    assert all(name in advice.due(2000) for name in ("broken.json", "0003-glob.md"))


def test_a_long_record_keeps_to_the_size_and_shows_both_parts(repo, advice):
    more = "## Invariants\n\n" + "".join(f"- Rule {number} {'holds ' * 30}\n" for number in range(99))
    repo.write(CACHE, record("Long " * 200, decision="Words \x1b " * 5000, more=more))
    ((_, text),) = advice.governing([STORE])
    assert len(text) <= MAX_TEXT_CHARS
    assert all(part in text for part in (CACHE, "Decision: Words", "- Every key has a TTL.", "more items"))


def test_due_lists_the_worst_first_inside_any_budget(repo, advice):
    for number in range(1, 61):
        repo.write(f"docs/adr/{number:04}-x.md", record(f"Choice {number}", more=DUE_CLAIM))
    measure(*opened(repo, "42"), "failed", "", None)
    assert advice.due(600).splitlines()[1] == '- 0042 "Choice 42": failed: measurement'
    assert advice.due(600).endswith("more items.")
    assert all(len(advice.due(budget)) <= budget for budget in (0, 10, 100, 600, 5000))


def test_due_says_when_it_could_not_look_for_drift(repo, advice, monkeypatch):
    measure(*opened(cached(repo)), "accepted", "", None)
    assert advice.due(1000) == ""
    repo.write(STORE, "changed\n")
    assert f"{STORE} changed" in advice.due(1000)
    monkeypatch.setattr(catalog, "DRIFT_SECONDS", -1)
    assert "no time to check" in advice.due(1000)


def test_no_parser_is_loaded_without_records(repo):
    program = (
        "import sys; from hdrd.advice.adviser import Advice; advice = Advice(sys.argv[1]);"
        "advice.governing(['a']); advice.due(99); print({'yaml', 'pyromark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, repo.root], text=True) == "set()\n"


_PATHS = st.lists(st.sampled_from(["a", "b", "ab", "a.py"]), min_size=1, max_size=4).map("/".join)
_PARTS = st.sampled_from(["a", "b", "*", "**", "*.py", "a?", "[ab]", "{a,b/a}", "a*", "{a,b}.py"])


@given(st.lists(_PARTS, min_size=1, max_size=3).map("/".join), _PATHS)
def test_the_index_agrees_with_the_glob(glob, path):
    assert bool(PatternIndex([(Pattern.of(glob), "owner")]).owners(path)) == Glob(glob).matches(path)
