"""Rules that teams really write stop what they should, and let a near miss through."""

import json
import shutil

import pytest

from tests.directives.catalogue import DIRECTIVES, level_of, take
from tests.guard.agent import Agent
from tests.support import SHARED, Repo

SOURCE = SHARED / "directives.jsonl"


def prepare(directive, path):
    """A topic branch that has just left a main branch with the directive's rules."""
    repo = Repo(path)
    ids = directive.install(repo)
    for name, text in directive.given.items():
        repo.write(name, text)
    repo.git("init", "-q", "-b", "main", "--template=")
    repo.commit("Start")
    repo.git("switch", "-qc", "topic")
    return ids


@pytest.mark.parametrize("directive", DIRECTIVES, ids=lambda directive: str(directive.id))
def test_a_directive_stops_its_breach_and_allows_a_near_miss(directive, workstation, tmp_path):
    ids = prepare(directive, tmp_path / "prepared")
    assert directive.stops
    assert directive.allows
    agent, fired = None, set()
    for at, steps in enumerate(directive.stops + directive.allows):
        if agent is None:
            repo = Repo(shutil.copytree(tmp_path / "prepared", tmp_path / str(at)))
            agent = Agent(workstation, repo, f"session-{at}")
            agent.start()
        *earlier, last = [[each for each in take(agent, step) if level_of(each)] for step in steps]
        assert not any(earlier), steps
        if at < len(directive.stops):
            assert [level_of(each) for each in last] == [directive.level], steps
            assert directive.says in "".join(last[0].objections + last[0].questions + last[0].context), steps
            fired.update(last[0].decisions)
        else:
            assert not last, steps
        was_refused = last and directive.level != "warn"
        if earlier or (steps[0].startswith("write ") and not was_refused):
            agent = None
    assert fired == set(ids)


def test_enough_directives_are_said_exactly():
    assert len({each.id for each in DIRECTIVES}) == len(DIRECTIVES)
    assert sum(not each.approximate for each in DIRECTIVES) >= 150


@pytest.mark.skipif(not SOURCE.exists(), reason="needs the shared directives")
def test_each_id_is_a_checkable_directive_in_other_words():
    rows = dict(enumerate(map(json.loads, SOURCE.read_text(encoding="utf-8").splitlines()), 1))
    for directive in DIRECTIVES:
        assert rows[directive.id]["class"] in ("a", "b", "c"), directive.id
        assert rows[directive.id]["paraphrase"].lower() not in directive.says.lower(), directive.id
