"""When calls and background jobs end, and what is in doubt meanwhile."""

import os
import signal
import subprocess
import time

import psutil
import pytest

from hdrd.effects.model import Shell
from hdrd.events import Moment, ToolCall
from hdrd.workspace.processes import Processes
from tests.guard.agent import RETIRE, SILENT, is_calm

LAX = '{"mode": "lax"}\n'


def is_in_doubt(verdict):
    told = "".join(verdict.context)
    return not verdict.objections and "Leave it as it is" in told


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def jobs_of(agent):
    (slot,) = agent.workstation.guard._pool.loaded()
    with slot.lock:
        return list(slot.loaded[0].ledger.sessions[agent.session].jobs)


@pytest.fixture
def detach(agent, repo, tmp_path):
    """Starts a real process with `&`, and returns a function that ends it."""
    pid_file = tmp_path / "pid"

    def end():
        if pid_file.exists():
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
            pid_file.unlink()

    def start():
        agent.shell(f"python3 -c 'import time; time.sleep(600)' >/dev/null 2>&1 & echo $! > {pid_file}")
        return end

    yield start
    end()


def test_a_hand_edit_after_an_interrupt_is_the_persons(agent, repo):
    agent.before("Bash", Shell("make test"))
    agent.interrupt()
    repo.write("config.json", LAX)
    assert is_calm(agent.look())
    assert is_calm(agent.stop())


def test_what_an_interrupted_call_had_done_is_the_agents(agent, repo):
    agent.before("Bash", Shell("./tidy"))
    repo.write("config.json", LAX)
    agent.interrupt()
    assert agent.stop().objections


def test_a_change_while_a_job_runs_is_in_doubt(agent, repo):
    agent.start_job()
    agent.stop(running_jobs={"b1": True})
    repo.write("config.json", LAX)
    assert is_in_doubt(agent.before("Bash", Shell("ls")))
    assert agent.after() == SILENT
    stop = agent.stop(running_jobs={"b1": True})
    assert not stop.objections
    assert "hdr confirm" in stop.notices[0]
    assert "config.json" in repo.hdr("restore", env={"CLAUDECODE": "1"}).stdout
    assert repo.read("config.json") == LAX
    repo.hdr("restore", "HDR-002", env={"CLAUDECODE": "1"})
    assert "strict" in repo.read("config.json")


def test_doubt_outlives_a_commit_the_job_and_the_session(agent, repo):
    agent.start_job()
    agent.run(f"{RETIRE} && git commit -qam Tidy")
    agent.stop(running_jobs={})
    agent.workstation.restart()
    later = agent.other("later")
    assert is_in_doubt(later.start())
    assert not later.stop().objections
    assert not later.may_fetch()
    repo.hdr("confirm", env={"CLAUDECODE": "1"}, code=2)
    assert "HDR-005" in repo.hdr("confirm").stdout
    assert later.may_fetch()


def test_an_agents_harmless_edit_does_not_make_a_doubtful_change_its_own(agent, repo):
    agent.start_job()
    repo.write("config.json", LAX)
    agent.look()
    assert not agent.write("config.json", '{"mode": "lax", "port": 81}\n').objections
    assert not agent.stop(running_jobs={"b1": True}).objections


def test_a_job_that_the_harness_no_longer_lists_is_blamed_for_nothing(agent, repo):
    agent.start_job()
    agent.stop(running_jobs={})
    repo.write("config.json", LAX)
    assert is_calm(agent.look())


def test_a_call_that_was_moved_to_the_background_drops_no_rule(agent):
    agent.before("Bash", Shell("./slow"))
    agent.call.job = "b2"
    agent.after()
    agent.run("rm .hdr/decisions/HDR-005.json")
    assert not agent.may_fetch()


def test_a_listed_job_that_hdr_never_saw_start_counts(agent, repo):
    agent.stop(running_jobs={"monitor": True})
    repo.write("config.json", LAX)
    assert is_in_doubt(agent.before("Bash", Shell("ls")))


def test_a_stop_does_not_end_the_call_of_a_background_subagent(agent):
    agent.before("Bash", Shell("./slow"))
    agent.stop(running_jobs={"helper": False})
    agent.stop(running_jobs={"helper": False})
    agent.run(RETIRE)
    assert not agent.may_fetch()


def test_a_command_without_an_after_event_goes_on_until_that_comes(agent, repo):
    agent.before("Bash", Shell("./slow"))
    slow = agent.call
    agent.stop(open_calls_go_on=True)
    agent.run(RETIRE)
    assert is_in_doubt(agent.send(Moment.AFTER_TOOL, slow))
    assert not agent.may_fetch()
    repo.write("config.json", LAX)
    assert is_calm(agent.look())


def test_a_command_without_an_after_event_is_over_when_its_process_was_seen_and_is_gone(agent, repo):
    marked = os.environ | {"CLAUDE_CODE_SESSION_ID": agent.marker}
    agent.send(Moment.BEFORE_TOOL, ToolCall("Bash", "slow", Shell("./slow")), open_calls_go_on=True)
    (slot,) = agent.workstation.guard._pool.loaded()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=marked):
        slot.loaded[0].processes.probe(f"CLAUDE_CODE_SESSION_ID={agent.marker}", 0)
    agent.stop(open_calls_go_on=True)
    repo.write("config.json", LAX)
    assert is_calm(agent.look())


def test_a_detached_process_counts_while_it_lives(agent, repo, detach):
    end = detach()
    agent.stop(running_jobs={})
    agent.workstation.restart()
    agent.run(RETIRE)
    assert is_in_doubt(agent.before("Bash", Shell("ls")))
    end()
    wait_until(lambda: not jobs_of(agent))
    repo.write("config.json", LAX)
    assert is_calm(agent.look())
    assert not agent.may_fetch()


def test_a_processs_last_change_is_its_own_although_no_event_came(agent, detach):
    end = detach()
    agent.run(RETIRE)
    end()
    wait_until(lambda: not jobs_of(agent))
    assert not agent.may_fetch()


def test_a_process_is_found_although_the_clock_was_ahead_when_its_call_began(agent, detach, monkeypatch):
    detach()
    agent.repo.hdr("confirm")
    with monkeypatch.context() as patch:
        later = time.time() + 7200
        patch.setattr(time, "time", lambda: later)
        agent.before("Bash", Shell("./slow &"))
    agent.after()
    agent.run(RETIRE)
    assert not agent.may_fetch()


def test_a_persons_edit_from_before_git_failed_is_not_laid_on_a_later_call(agent, repo):
    repo.commit()
    settings = repo.read(".git/config")
    repo.write(".git/config", "[broken")
    repo.write("config.json", LAX)
    time.sleep(0.1)
    assert not agent.before("Bash", Shell("git pull")).objections
    assert "git" in agent.after().notices[0]
    repo.write(".git/config", settings)
    assert not agent.stop().objections


def test_a_detached_process_that_ended_with_its_call_leaves_no_job(agent, repo):
    agent.shell("python3 -c pass & wait")
    repo.write("config.json", LAX)
    assert is_calm(agent.look())


def test_another_sessions_call_is_in_doubt_until_that_session_speaks(agent, repo):
    other = agent.other("second")
    agent.before("Bash", Shell("./tidy"))
    repo.write("config.json", LAX)
    assert is_in_doubt(other.before("Bash", Shell("ls")))
    assert not other.stop().objections
    assert "hdr restore" in agent.after().objections[0]


def test_a_call_that_gets_no_after_event_ends_with_the_next_event(agent, repo):
    agent.send(Moment.BEFORE_TOOL, ToolCall("Bash", "inline", Shell("./status"), is_unreported=True))
    agent.look()
    repo.write("config.json", LAX)
    assert is_calm(agent.look())


def test_a_subagent_gets_the_brief(agent):
    assert "HDR-001" in agent.send(Moment.SUBAGENT_START, subagent="helper").context[0]


def test_a_process_that_is_just_starting_another_program_is_found(monkeypatch):
    environ, looks = psutil.Process.environ, []

    def late(process):
        looks.append(process.pid)
        return environ(process) if looks.count(process.pid) > 2 else {}

    marker = f"starting-{os.getpid()}"
    busy = subprocess.Popen(["sh", "-c", "while :; do :; done"], env=os.environ | {"MARK": marker})
    try:
        monkeypatch.setattr(psutil.Process, "environ", late)
        assert Processes().any_alive(f"MARK={marker}", time.time() - 60)
    finally:
        busy.kill()
        busy.wait()
