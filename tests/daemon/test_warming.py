import queue
import shutil
import threading

import pytest

from hdrd.daemon import warming
from tests.daemon.support import eventually


class WatchedGuard:
    def __init__(self, root):
        self.root = root
        self.warmed = queue.SimpleQueue()
        self.is_over = False

    def roots(self):
        if self.is_over:
            threading.Event().wait()
        return [self.root]

    def warm(self, root):
        self.warmed.put(root)


@pytest.fixture
def guard(repo, monkeypatch):
    for name, value in {"_STEP_MS": 10, "_REVIEW_SECONDS": 1, "_RETRY_SECONDS": 0.01}.items():
        monkeypatch.setattr(warming, name, value)
    guard = WatchedGuard(repo.stock().root)
    yield guard
    guard.is_over = True


def warmed_by_a_new_rule(guard, repo):
    guard.warmed = queue.SimpleQueue()
    eventually(
        lambda: repo.rule("HDR-010", {"kind": "path_exists", "path": "a"}) and not guard.warmed.empty()
    )
    return guard.warmed.get()


def test_changed_decisions_are_warmed_even_in_a_folder_that_was_replaced(guard, repo):
    threading.Thread(target=warming.keep_warm, args=[guard], daemon=True).start()
    assert warmed_by_a_new_rule(guard, repo) == repo.root
    shutil.rmtree(repo / ".hdr")
    for _ in range(2):  # The first may be the report of the removal.
        assert warmed_by_a_new_rule(guard, repo) == repo.root


def test_warming_resumes_after_the_watches_were_used_up(guard, repo, monkeypatch):
    watch = warming.watchfiles.watch

    def exhausted_once(*paths, **options):
        monkeypatch.setattr(warming.watchfiles, "watch", watch)
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(warming.watchfiles, "watch", exhausted_once)
    threading.Thread(target=warming.keep_warm, args=[guard], daemon=True).start()
    assert warmed_by_a_new_rule(guard, repo) == repo.root
