import json

import msgspec
import pytest

from hdrd.places import Places
from hdrd.store.header import Header

MOVED = {"CLAUDE_CONFIG_DIR": "/a", "CODEX_HOME": "/b", "XDG_CONFIG_HOME": "/c", "PI_CODING_AGENT_DIR": "/d"}


@pytest.mark.parametrize(
    ("stored", "env"),
    [
        (["/h", "/h/.claude", "/h/.codex", "/h/.config", "/h/.pi/agent"], {}),
        (["/h", "/a", "/b", "/c", "/d"], MOVED),
    ],
)
def test_a_header_of_the_first_release_opens_whole(stored, env):
    row = {"root": "/repo", "identity": "1:2", "places": [stored], "patterns": ["x"]}
    header = msgspec.json.decode(json.dumps(row), type=Header)
    assert header == Header("/repo", "1:2", places=(Places.of(env | {"HOME": "/h"}),), patterns=("x",))
    assert msgspec.json.decode(msgspec.json.encode(header), type=Header) == header


def test_only_settings_folders_tell_sessions_apart():
    plain = Places.of({"HOME": "/h"})
    assert {plain, Places.of({"HOME": "/h", "CLAUDE_PROJECT_DIR": "/repo", "TOKEN": "x"})} == {plain}
    assert Places.of({"HOME": "/h", "CODEX_HOME": "/b"}) != plain
