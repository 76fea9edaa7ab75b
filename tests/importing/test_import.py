import json

import pytest

from hdrd.decisions.log import load_log
from hdrd.importing.plan import plan
from hdrd.importing.sources import read_sources

SETTINGS = ".claude/settings.json"
RULES = ".codex/rules/team.rules"
HOOKIFY = ".claude/hookify.a.local.md"


def steps(repo):
    sources = read_sources(repo.root, [])
    assert [source.fault for source in sources] == [""]
    return plan(repo.root, load_log(repo.root), sources, lambda _: None)


def brief(step):
    """The kind and its first field, after a ~ if it is not exact."""
    if step.status == "skipped":
        assert step.differences
        return None
    kind, names, *_ = step.entry["check"].values()
    return f"{'~' * bool(step.differences)}{kind} {', '.join(names)}"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("Bash(git push --force:*)", "command_denied git push --force"),
        ("Bash(npm publish *)", "command_denied npm publish"),
        ("Bash(git push*)", "command_denied git push*"),
        ("Bash(git push --force*)", "command_denied git push --force*"),
        ("Bash(sudo:*)", "command_denied sudo"),
        ("Bash(rm -rf /*)", "command_denied rm -rf /*"),
        ("Bash(npm run deploy:*)", "command_denied npm run deploy"),
        ("Bash(git\N{NO-BREAK SPACE}stash:*)", "~command_denied git stash"),
        ("Bash(git stash)", "~command_denied git stash"),
        ("Bash(git push * --force)", "~command_denied git push --force"),
        ("Bash(git push*--force*)", "~command_denied git push --force*"),
        ("Bash(*--no-verify*)", "~command_denied * --no-verify*"),
        ("Bash(curl * | sh)", None),
        ("Bash(run_in_background:true)", None),
        ("Bash(echo 'a)", None),
        ("Bash(:*)", None),
        ("Bash(*)", "tool_denied Bash"),
        ("WebFetch", "tool_denied WebFetch"),
        ("mcp__db", "tool_denied mcp__db__*"),
        ("mcp__db__drop", "tool_denied mcp__db__drop"),
        ("WebFetch(domain:example.com)", None),
        ("Agent(Explore)", None),
        ("Read(./.env)", "read_denied **/.env"),
        ("Read(/.env)", "read_denied .env"),
        ("Read(secrets/**)", "read_denied **/secrets/**"),
        ("Read(config/keys/*.pem)", "read_denied config/keys/*.pem"),
        ("Read(//**/.env)", "~read_denied **/.env"),
        ("Read(~/.ssh/**)", None),
        ("Read(../other/**)", None),
        ("Read(!.env.example)", None),
        ("Edit(/dist/)", "agent_read_only dist/**"),
        ("Edit(/app/\\[id\\]/{a}.ts)", "agent_read_only app/[[]id]/[{]a}.ts"),
        ("Write(*.lock)", "~agent_read_only **/*.lock"),
        ("__ A heading __", None),
        (7, None),
        (None, None),
    ],
)
def test_a_permission_of_claude_code(repo, entry, expected):
    repo.write(SETTINGS, {"permissions": {"deny": [entry], "allow": ["Bash(ls)"]}})
    assert list(map(brief, steps(repo))) == [expected]


def test_a_negation_reopens_earlier_entries_only(repo):
    deny = ["Read(.env*)", "Read(*.pem)", "Read(secrets/**)", "Read(!.env.example)", "Read(*.example)"]
    repo.write(SETTINGS, {"permissions": {"deny": deny}})
    paths = [step.check.paths for step in steps(repo)]
    assert paths == [("**/.env*", "!**/.env.example"), ("**/*.pem",), ("**/secrets/**",), ("**/*.example",)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('prefix_rule(["git", ["push", "pull"]], "forbidden")', ["command_denied git push, git pull"]),
        ('prefix_rule(pattern=["ls"])\nprefix_rule(["cat"], "allow")\nhost_executable("a", [])', []),
        ('G = ["git"]\nfor w in ["gc"]:\n  prefix_rule(G + [w], "prompt")', ["command_denied git gc"]),
        ('G = ["git"]\nG.append("gc")\nprefix_rule(G, "forbidden")', [None, None]),
        ('prefix_rule(["gh", "pr"], "prompt", not_match=["gh -R a/b pr view"])', ["~command_denied gh pr"]),
        ('network_rule(host="example.com", protocol="https", decision="deny")', [None]),
        ('def no(x):\n  prefix_rule([x], "forbidden")\nno("rm")', [None, None]),
        (
            'prefix_rule([], "forbidden")\nprefix_rule(["a"], "Deny")\nprefix_rule(["a"], decison="x")',
            [None] * 3,
        ),
        ('prefix_rule([open("ran", "w").name], "forbidden")', [None]),
    ],
)
def test_a_rules_file_of_codex(repo, monkeypatch, source, expected):
    monkeypatch.chdir(repo.path)
    repo.write(RULES, source)
    assert list(map(brief, steps(repo))) == expected
    assert not (repo / "ran").exists()


def test_codex_s_reason_and_examples_are_kept(repo):
    given = 'justification="Costly.", match=[["rm", "-r", "a b"]], not_match=["rm a"]'
    repo.write(RULES, f'prefix_rule(["rm", "-r"], "prompt", {given})')
    entry = steps(repo)[0].entry
    assert (entry["level"], entry["rationale"]) == ("ask", "Costly.")
    assert entry["examples"] == {"stops": ["rm -r 'a b'"], "allows": ["rm a"]}


def conditions(*triples):
    lines = (f"  - field: {field}\n    operator: {how}\n    pattern: {text}" for field, how, text in triples)
    return "\n".join(["conditions:", *lines])


@pytest.mark.parametrize(
    ("event", "front", "expected"),
    [
        ("bash", r"pattern: rm\s+-rf", "~command_denied rm -rf"),
        ("bash", r'pattern: "rm\\s+-rf"', "~command_denied rm -rf"),
        ("bash", r'pattern: "\brm\s+-rf"', "~command_denied rm -rf"),
        ("bash", r"pattern: sudo\s+|dd\s+if=|mkfs|>\s*/dev/", "~command_denied sudo, dd if=*, mkfs*"),
        ("bash", r"pattern: (^|&&)\s*(npm|yarn) add\b", "~command_denied npm add, yarn add"),
        ("bash", r"pattern: git\s+push.*--force", "~command_denied git push --force"),
        ("bash", r"pattern: curl.*\|\s*sh", None),
        ("bash", r"pattern: DROP\s+TABLE", None),
        ("bash", r"pattern: git push(?!.*lease)", None),
        ("bash", "pattern: (rm", None),
        ("bash", "pattern: rm\nenabled: false", None),
        ("bash", conditions(("command", "contains", "git clean"), ("command", "not_contains", "-i")),
         "~command_denied git clean"),
        ("file", r"pattern: console\.log\(", "text_absent **, !.hdr, !.claude/hookify.*.local.md"),
        ("file", r"pattern: (?<!a)b", None),
        ("file", conditions(("file_path", "regex_match", r"\.tsx?$"), ("new_text", "contains", "any")),
         "~text_absent **/*.tsx, **/*.ts"),
        ("file", conditions(("file_path", "regex_match", r"(^|/)dist/|credentials")),
         "~agent_read_only dist/**, **/dist/**, **/*credentials*"),
        ("file", conditions(("file_path", "ends_with", ".env")), "agent_read_only **/*.env"),
        ("file", conditions(("old_text", "contains", "a")), None),
        ("stop", "pattern: .*", None),
    ],
)  # fmt: skip
def test_a_hookify_file(repo, event, front, expected):
    repo.write(HOOKIFY, f"---\nname: a\nevent: {event}\n{front}\n---\n\nBecause.\n")
    (step,) = steps(repo)
    assert brief(step) == expected
    assert not expected or (step.entry["level"], step.entry["rationale"]) == ("warn", "Because.")


@pytest.fixture
def project(repo):
    repo.stock()
    lists = {
        "deny": ["Bash(git stash:*)", "Read(.env)", "WebFetch"],
        "ask": ["Bash(git stash *)", "Bash(rm:*)"],
    }
    repo.write(SETTINGS, b"\xef\xbb\xbf" + json.dumps({"permissions": lists}).encode())
    repo.write(
        HOOKIFY, "---\r\nname: no-eval\r\nevent: file\r\naction: block\r\npattern: eval\\(\r\n---\r\nUnsafe."
    )
    repo.commit()
    return repo


def statuses(repo, *flags, **options):
    return [(each["status"], each["id"]) for each in repo.hdr_json("import", *flags, **options)["entries"]]


def test_it_writes_only_when_told_and_only_once(project):
    assert "Would add 4 rules; 1 there already." in project.hdr("import").stdout
    assert project.git("status", "--porcelain") == ""
    assert statuses(project, "--write") == [
        ("new", "HDR-006"),
        ("new", "HDR-007"),
        ("known", "HDR-005"),
        ("repeated", None),
        ("new", "HDR-008"),
        ("new", "HDR-009"),
    ]
    assert [rule.level for rule in load_log(project.root).rules[5:]] == ["deny", "deny", "ask", "deny"]
    project.hdr("validate")
    project.hdr("revise", "HDR-006", "--command", "git stash drop", "--note", "Narrower.")
    project.hdr("retire", "HDR-007", "--why", "No secrets here.")
    project.commit()
    output = project.hdr("import", "--write").stdout
    assert "HDR-006 has been revised" in output and "HDR-007 is retired" in output
    assert project.git("status", "--porcelain") == ""


def test_an_agent_cannot_import_what_would_lock_it_out(repo):
    repo.stock()
    repo.write(SETTINGS, {"permissions": {"deny": ["Bash", "WebSearch"]}})
    assert statuses(repo, "--write", env={"CLAUDECODE": "1"}) == [("skipped", None), ("new", "HDR-006")]
    assert statuses(repo, "--write") == [("new", "HDR-007"), ("known", "HDR-006")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (SETTINGS, '{"permissions": {"deny": "Bash"}}', "must be a list"),
        (SETTINGS, '{"permissions": {"Deny": []}}', "write 'deny'"),
        (SETTINGS, "{", "line 1"),
        (RULES, "\nprefix_rule(", "line 2"),
        (RULES, "a = [1]\n" + "a = a + a\n" * 99, "steps"),
        (RULES, "#" * (2 << 20), "limit"),
        (HOOKIFY, "# Notes", "front matter"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unreadable_file_is_named_and_the_others_are_read(repo, name, content, cause):
    repo.write(name, content)
    repo.write(".codex/rules/other.rules", 'prefix_rule(["rm"], "forbidden")')
    done = repo.hdr("import", code=1)
    assert name in done.stderr and cause in done.stderr and "Would add 1 rule." in done.stdout
