import os
import time
from pathlib import Path

import pytest

from hdrd.files.folders import state_folder
from tests.records.samples import stock

DAY = 24 * 3600


@pytest.mark.parametrize(
    ("folder", "command"), [("search", ("recall", "redis")), ("outlines", ("show", "1"))]
)
def test_a_cache_unused_for_a_month_is_removed(repo, folder, command):
    stock(repo)
    caches = Path(state_folder(), folder)
    caches.mkdir(0o700, parents=True)
    for name, days in (("old", 31), ("recent", 29)):
        (caches / name).touch()
        os.utime(caches / name, (0, time.time() - days * DAY))
    repo.hdr(*command)
    assert ((caches / "old").exists(), (caches / "recent").exists()) == (False, True)


def test_reading_a_cache_counts_as_using_it(repo):
    stock(repo)
    repo.hdr("recall", "redis")
    (cache,) = Path(state_folder(), "search").iterdir()
    os.utime(cache, (0, 0))
    with cache.open() as held:
        repo.hdr("recall", "redis")
        assert os.fstat(held.fileno()).st_mtime > time.time() - DAY
