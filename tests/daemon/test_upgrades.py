import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hdr_client import build
from hdrd.daemon import control
from tests.daemon.support import Installation, allowed, daemons, eventually, forbidden


@pytest.fixture
def older(tmp_path):
    return Installation(tmp_path / "older").restamp(1)


@pytest.fixture
def newer(tmp_path):
    return Installation(tmp_path / "newer").restamp(2)


def running_major():
    return int(control.probe().build[:4])


def test_a_newer_installation_takes_over_under_load_with_no_wrong_answer(repo, older, newer):
    repo.stock()
    upgraded = threading.Event()

    def keep_asking(_):
        verdicts = set()
        while not upgraded.is_set():
            verdicts.add((older.ask(allowed(repo)), older.ask(forbidden(repo))))
        return verdicts

    older.ask(allowed(repo))
    assert running_major() == 1
    with ThreadPoolExecutor(4) as pool:
        asked = pool.map(keep_asking, range(4))
        try:
            eventually(lambda: control.probe().events > 20)
            assert newer.ask(forbidden(repo)) == "denied"
        finally:
            upgraded.set()
        assert set().union(*asked) == {("passed", "denied")}
    assert running_major() == 2
    eventually(lambda: len(daemons()) == 1)


def test_two_installations_do_not_fight(repo, older, newer):
    newer.ask(allowed(repo.stock()))
    for hook in (older, newer) * 3:
        assert hook.ask(forbidden(repo)) == "denied"
    eventually(lambda: control.probe().events == 7)


def test_a_downgrade_in_place_replaces_the_daemon_too(repo, newer):
    newer.ask(allowed(repo.stock()))
    assert newer.restamp(1).ask(forbidden(repo)) == "denied"
    assert running_major() == 1


def test_across_protocol_versions_the_newer_serves_and_the_older_judges_alone(repo, older, tmp_path):
    twin = tmp_path / "twin"
    build.write_twin(twin, "0002")
    twin.write_text(twin.read_text().replace("PROTOCOL = 1", "PROTOCOL = 2"))
    future = Installation(tmp_path / "future", twin, "from hdr_client import hook\nhook.PROTOCOL = 2")
    older.ask(allowed(repo.stock()))
    for hook in (future, older, future):
        assert (hook.ask(allowed(repo)), hook.ask(forbidden(repo))) == ("passed", "denied")
        eventually(lambda: len(daemons()) == 1)
        assert str(future.hdrd) in daemons()[0].cmdline()
