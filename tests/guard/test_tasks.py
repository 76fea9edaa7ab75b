"""The team's scripts and tasks are its approved way. An agent's are looked into."""

import json
import subprocess

import pytest

from hdrd.effects.model import Shell
from tests.guard.agent import Agent, is_calm

MAKEFILE = """\
PIP = pip
GENERATE = sh generate.sh
deps:
\t$(PIP) install -r requirements.txt $(ARGS)
build: proto
proto:
\t$(GENERATE)
run:
\t$(CMD)
test: prepare
\t@true
prepare:
\ttrue
"""


@pytest.fixture
def agent(workstation, repo):
    repo.stock()
    repo.rule("HDR-010", {"kind": "command_denied", "commands": ["pip install"]})
    repo.rule("HDR-011", {"kind": "agent_read_only", "paths": ["gen/**"], "written_by": ["make proto"]})
    repo.write("Makefile", MAKEFILE)
    repo.write("generate.sh", "echo y >> gen/orders.py\n")
    repo.write("setup.sh", "pip install -e .\n")
    repo.write("with-env.sh", 'export A=1\nexec "$@"\n')
    repo.write("scribble.py", "open('gen/orders.py', 'a').write('# by hand')\n")
    repo.write("gen/orders.py", "x = 1\n")
    scripts = {"deps": "pip install x", "test": "true", "gen": "make proto"}
    repo.write("package.json", json.dumps({"scripts": scripts}))
    repo.commit()
    agent = Agent(workstation, repo)
    agent.start()
    return agent


def person(agent, command):
    subprocess.run(["bash", "-c", command], cwd=agent.repo.root, check=True, capture_output=True)


def publish(agent):
    origin = f"{agent.repo.root}.git"
    person(
        agent,
        f"git init -q --bare {origin} && git remote add origin {origin} && git push -q origin HEAD:main",
    )


def unforeseen(command):
    """The same command, in a form whose effects cannot be predicted."""
    return f"python3 -c 'import os; os.system(bytes.fromhex(\"{command.encode().hex()}\"))'"


MORE = r"printf 'more:\n\tpip install httpx\n' >> Makefile"


def test_the_teams_own_is_never_denied_for_its_contents(agent):
    for command in ("make", "make deps ARGS=-q", "bash setup.sh", "./setup.sh", ". setup.sh", "npm run deps"):
        assert agent.denies(command) == [], command


def test_what_an_agent_passes_in_is_the_agents(agent):
    for command in (
        "make run CMD='pip install x'",
        "CMD='pip install x' make run",
        "sh with-env.sh pip install x",
    ):
        assert agent.denies(command) == ["HDR-010"], command
    assert agent.denies("make run CMD=ls") == []


@pytest.mark.parametrize("how", [str, unforeseen])
def test_an_agents_task_is_looked_into_task_by_task(agent, how):
    agent.shell(how(MORE))
    person(agent, "echo '# A comment' >> Makefile")
    agent.workstation.restart()
    assert (agent.denies("make more"), agent.denies("make deps")) == (["HDR-010"], [])
    assert agent.denies("make -n more") == []


@pytest.mark.parametrize("how", [str, unforeseen])
def test_an_agents_script_is_looked_into(agent, how, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "fetch"
    agent.shell(how(f"mkdir tools; echo 'pip install x' | tee tools/fetch > {outside}"))
    agent.workstation.restart()
    for command in ("bash tools/fetch", "cd tools && ./fetch", "source tools/fetch", f"sh {outside}"):
        assert agent.denies(command) == ["HDR-010"], command


def test_a_task_written_in_the_same_call_is_the_agents(agent):
    assert agent.denies(f"{MORE} && make more") == ["HDR-010"]
    assert agent.denies(f"{MORE} && make more; git checkout Makefile") == ["HDR-010"]
    assert agent.denies(f"{MORE} && make deps") == []


def test_a_changed_prerequisite_variable_or_pre_script_is_looked_into(agent):
    agent.write(
        "Makefile", MAKEFILE.replace("\ttrue", "\tpip install x").replace("sh generate.sh", "pip install y")
    )
    scripts = {"deps": "pip install x", "test": "true", "pretest": "pip install x"}
    agent.write("package.json", json.dumps({"scripts": scripts}))
    for command in ("make test", "make build", "npm test"):
        assert agent.denies(command) == ["HDR-010"], command
    assert agent.denies("make deps && npm run deps") == []


def test_an_agents_task_may_call_the_teams(agent):
    agent.shell(r"printf 'mine: deps\n\tbash setup.sh\n' >> Makefile")
    assert agent.denies("make mine") == []


@pytest.mark.parametrize("has_remote", [True, False])
def test_an_agents_commit_does_not_make_it_the_teams(agent, has_remote):
    if has_remote:
        publish(agent)
    agent.shell("git switch -qc side")
    agent.shell(
        unforeseen(f"{MORE}; echo 'pip install x' > go; git add .; git commit -qm More; git switch -q -")
    )
    person(agent, "git switch -q side")
    assert agent.denies("make more") == agent.denies("sh go") == ["HDR-010"]


def test_arriving_on_the_remote_main_branch_does(agent):
    publish(agent)
    agent.shell(f"{MORE} && git commit -qam More && git push -q origin HEAD:topic")
    assert agent.denies("make more") == ["HDR-010"]
    person(agent, "git push -q origin HEAD:main")
    assert agent.denies("make more") == []


def test_with_no_remote_a_persons_commit_adopts_it(agent):
    agent.shell(MORE)
    assert agent.denies("make more") == ["HDR-010"]
    person(agent, "git commit -qam More")
    assert agent.denies("make more") == []


def test_a_persons_edit_is_not_an_agents(agent):
    publish(agent)
    agent.shell("python3 -c pass")
    person(agent, f"{MORE}; echo 'pip install x' > mine.sh")
    agent.shell(r"printf 'other:\n\ttrue\n' >> Makefile; chmod +x mine.sh; git add .; git commit -qm All")
    assert agent.denies("make more; ./mine.sh") == []


def test_a_persons_local_commit_is_not_an_agents_when_the_agent_switches_to_it(agent):
    publish(agent)
    person(agent, f"git switch -qc side; {MORE}; git commit -qam More; git switch -q -")
    agent.shell("git switch -q side")
    assert agent.denies("make more") == []


def test_a_generator_reached_through_the_teams_task_is_the_generator(agent):
    assert is_calm(agent.shell("make build"))


@pytest.mark.parametrize(
    "command",
    [
        r"printf 'mine: proto\n\tpython3 scribble.py\n' >> Makefile; make mine",
        r"printf 'build: extra\nextra:\n\tpython3 scribble.py\n' >> Makefile; make build",
        "echo 'python3 scribble.py' > generate.sh; make build",
        "echo 'make proto; python3 scribble.py' > mine.sh; sh mine.sh",
    ],
)
def test_an_agents_task_is_not_followed_to_the_generator(agent, command):
    assert agent.shell(command).decisions == ["HDR-011"]


@pytest.mark.parametrize(
    "code",
    [
        "python3 -c \"open('gen/orders.py', 'a').write('# patched')\"",
        "node -e \"fs.appendFileSync('./gen/orders.py', 'x')\"",
        "cd gen && ruby -e 'File.write(\"orders.py\", 1)'",
        "python3 - <<E\nfrom pathlib import Path\n(Path('gen') / 'orders.py').write_text('')\nE",
    ],
)
def test_inline_code_does_not_hide_behind_the_generator(agent, code):
    assert agent.denies(f"make proto && {code}") == agent.denies(f"make build && {code}") == ["HDR-011"]


def test_inline_code_may_read_what_was_generated(agent):
    assert is_calm(agent.shell("make proto && python3 -c \"print(open('gen/orders.py').read())\""))


HOOK = (
    "printf '#!/bin/sh\\npython3 scribble.py\\ngit add gen\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*"
)


def test_the_teams_commit_hook_may_format_what_was_generated(agent):
    person(agent, HOOK)
    agent.shell("make proto")
    assert is_calm(agent.shell("git add -A && git commit -qm Regenerate"))
    assert "by hand" in agent.repo.git("show", "HEAD:gen/orders.py")


def test_nothing_else_hides_behind_the_commit_hook(agent):
    person(agent, HOOK)
    assert agent.denies("date > gen/orders.py && git commit -qam Patch") == ["HDR-011"]
    assert agent.shell("python3 scribble.py && git commit -qam Patch").decisions == ["HDR-011"]


def test_an_agents_commit_hook_is_no_generator(agent):
    agent.shell(HOOK)
    assert agent.shell("git commit -q --allow-empty -m Patch").decisions == ["HDR-011"]


def test_a_report_says_how_to_keep_a_formatter_away(agent):
    person(agent, r"printf 'format:\n\t./prettier --write .\n' >> Makefile")
    person(agent, "echo 'python3 scribble.py' > prettier; chmod +x prettier")
    verdict = agent.shell("make format")
    assert verdict.decisions == ["HDR-011"]
    assert "add `gen/` to .prettierignore" in str(verdict)


def test_no_git_process_is_started_for_a_task_seen_before(agent, monkeypatch):
    agent.shell(MORE)
    assert agent.denies("make deps; make more")
    monkeypatch.setattr("hdrd.workspace.git_process._start", None)
    assert agent.before("Bash", Shell("make deps; make more")).decisions == ["HDR-010"]


def test_a_required_command_counts_in_the_teams_task_and_not_in_an_agents(workstation, repo):
    repo.stock()
    check = {"kind": "command_required", "commands": ["lint"], "after": ["src/**"], "before": "commit"}
    entry = {"title": "Lint first", "rationale": "CI is slow.", "check": check | {"must_pass": True}}
    repo.write(
        ".hdr/decisions/HDR-010.json", json.dumps({"schema_version": 3, "id": "HDR-010", "history": [entry]})
    )
    repo.write("Makefile", "check:\n\t./lint\ntry:\n\t-./lint\n")
    repo.write("lint", "#!/bin/sh\n").chmod(0o755)
    repo.commit()
    agent = Agent(workstation, repo)
    agent.start()
    agent.shell(r"printf 'mine:\n\t./lint\n' >> Makefile")
    for task, denials in {"try": ["HDR-010"], "mine": ["HDR-010"], "check": []}.items():
        assert agent.denies(f"echo x >> src/app.py; make {task} && git commit -am x") == denials


def test_old_calls_are_merged_and_not_forgotten(agent, monkeypatch):
    monkeypatch.setattr("hdrd.guard.authorship._MAX_PERIODS", 8)
    agent.shell(unforeseen("echo 'pip install x' > fetch"))
    for _ in range(30):
        agent.ask("Bash", Shell("tool"))
    agent.workstation.restart()
    assert agent.denies("sh fetch") == ["HDR-010"]
    assert len(agent.workstation.guard._pool.loaded()[0].loaded[0].ledger.periods) <= 9


def test_an_exception_covers_one_command_of_a_script(agent):
    check = {"kind": "command_denied", "commands": ["uv run"], "unless": ["uv run --frozen"]}
    history = [{"title": "Frozen", "rationale": "Locks drift.", "check": check}]
    decision = {"schema_version": 3, "id": "HDR-012", "history": history}
    agent.repo.write(".hdr/decisions/HDR-012.json", json.dumps(decision))
    agent.write("good.sh", "uv run --frozen a\n")
    agent.write("bad.sh", "uv run --frozen a\nuv run b\nuv run --frozen c\n")
    assert (agent.denies("sh good.sh"), agent.denies("sh bad.sh")) == ([], ["HDR-012"])
