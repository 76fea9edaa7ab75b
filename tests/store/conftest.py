import pytest

from hdrd.store import database, locks
from hdrd.store.ledger import Ledger


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(database, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.02)


@pytest.fixture
def ledgers(tmp_path):
    """Opens ledgers of one work tree. Each has its own connections and locks, as another process would."""
    opened = []

    def open_ledger(*, read_only=False):
        opened.append(Ledger(str(tmp_path), read_only=read_only))
        opened[-1].begin()
        return opened[-1]

    yield open_ledger
    for ledger in opened:
        ledger.close()
