import sys

import pytest

from hdr_client import build
from hdrd.daemon.installation import installed_build
from tests.daemon.support import Installation
from tests.support import BIN

STRICT = ("-Wall", "-Wextra", "-Wshadow", "-Werror")
SANITIZED = ("-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@pytest.fixture(scope="session")
def clients(tmp_path_factory):
    """The installed client, the same source on libc under ASan and UBSan, and the Python twin."""
    folder = tmp_path_factory.mktemp("clients")
    build.compile_client(folder / "sanitized", installed_build(), (*STRICT, *SANITIZED))
    twin = folder / "python"
    build.write_twin(twin, installed_build())
    twin.write_text(twin.read_text().replace("/usr/bin/env python3", f"{sys.executable} -IS", 1))
    return {"native": BIN / "hdr-hook", "sanitized": folder / "sanitized", "python": twin}


@pytest.fixture(autouse=True)
def no_leak_check(monkeypatch):
    # The client allocates nothing, and the leak checker needs ptrace, which containers often deny.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture(params=["native", "sanitized", "python"])
def hook(request, clients, tmp_path):
    return Installation(tmp_path / "bin", clients[request.param])
