import copy
import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.checks import KINDS
from hdrd.decisions.model import InvalidDecision
from hdrd.decisions.parse import MAX_FILE_BYTES, parse_decision, render_decision
from hdrd.decisions.schema import decision_schema
from tests.support import decision

CHECKS = [
    {"kind": "agent_read_only", "paths": ["gen/**"], "written_by": ["make proto"]},
    {"kind": "append_only", "path": "migrations"},
    {"kind": "claude_hook", "event": "Stop"},
    {"kind": "claude_hook", "events": ["Stop", "PreToolUse"]},
    {"kind": "command_denied", "commands": ["pip install", "psql -c 'a; b'"]},
    {"kind": "file_sha256", "path": "LICENSE", "sha256": "0a" * 32},
    {"kind": "hdr_hooks", "harnesses": ["claude", "codex", "opencode", "pi"], "events": ["SessionStart"]},
    {"kind": "json_equals", "path": "a..b.json", "pointer": "", "expected": None},
    {"kind": "path_absent", "path": "**/*.{orig,rej}"},
    {"kind": "path_exists", "path": "./!docs\\"},
    {"kind": "text_absent", "paths": ["src"], "pattern": "^import requests"},
    {"kind": "tool_denied", "tools": ["Bash", "mcp__cua_repl__js", "cua_repl.js"]},
    {"kind": "value_equals", "path": "a.toml", "pointer": "/a~1b/~0/0", "expected": {"a": [1.5]}},
]
RULING = {"title": "A rule", "rationale": "A reason.", "check": CHECKS[1]}
RETIREMENT = {"status": "retired", "rationale": "No longer."}
FLAT = {"schema_version": 1, "id": "HDR-001", **RULING}
VALIDATOR = jsonschema.Draft202012Validator(decision_schema())


def history(*entries, **fields):
    return {"schema_version": 2, "id": "HDR-001", "history": list(entries)} | fields


def check(kind, **fields):
    return decision("HDR-001", next(each for each in CHECKS if each["kind"] == kind) | fields)


def parse(document):
    return parse_decision(
        document if isinstance(document, bytes) else json.dumps(document).encode(), "a.json"
    )


def refusal(document):
    with pytest.raises(InvalidDecision) as caught:
        parse(document)
    return str(caught.value)


NEW_IN_3 = [
    RULING | {"level": "deny"},
    RULING | {"level": "ask", "instead": "Ask."},
    RULING | {"note": "Moved."},
    RULING | {"examples": {"stops": ["migrations/1.sql"], "allows": ["a"]}},
    RULING | {"check": {"kind": "text_absent", "paths": ["src", "!src/old"], "pattern": "a"}},
    RULING | {"check": {"kind": "agent_read_only", "paths": ["src", "!src/old"]}},
    RULING | {"check": {"kind": "changed_together", "when": ["src"], "then": ["docs"]}},
    RULING | {"check": {"kind": "command_required", "commands": ["a"], "after": ["b"], "must_pass": True}},
]
VALID = [
    *(history(entry, schema_version=3) for entry in (RULING, *NEW_IN_3)),
    history(RULING, RETIREMENT | {"note": "Over."}, schema_version=3),
    *(decision("HDR-001", each) for each in CHECKS),
    history(RULING | {"date": None}, RETIREMENT | {"date": "2024-02-29"}, RULING, id="HDR-0001000"),
    FLAT,
    FLAT | {"supersedes": ["HDR-002"]},
]
INVALID = [
    *((history(entry), "needs schema_version 3") for entry in NEW_IN_3),
    *((FLAT | {"check": entry["check"]}, "needs schema_version 3") for entry in NEW_IN_3[4:]),
    (history(RULING, RETIREMENT | {"note": "Over."}), "history[1].note: `note` needs schema_version 3"),
    *(
        (history(RULING | fields, schema_version=3), f"history[0].{message}")
        for fields, message in (
            ({"level": "Warn"}, "level: 'Warn' is not one of: deny, ask, warn"),
            ({"level": None}, "level: expected `str`, got `null`"),
            ({"instead": " "}, "instead: must not be empty"),
            ({"note": ""}, "note: must not be empty"),
            ({"examples": ["a"]}, "examples: expected `object`, got `array`"),
            ({"examples": {"stop": ["a"]}}, "examples: unknown field `stop`. Did you mean `stops`?"),
            ({"examples": {"allows": [""]}}, "examples.allows[0]: must not be empty"),
        )
    ),
    ([], "one JSON object"),
    *((history(RULING, schema_version=version), "schema_version: is") for version in ("2", True, 4, None)),
    *((history(RULING, id=bad), "id: ") for bad in ("HDR-01", "hdr-001", "HDR-٠٠١", "HDR-001a", 1)),
    (history(), "history: must begin with a decision"),
    (history(RETIREMENT, RULING), "history: must begin with a decision"),
    (history(RULING, supersedes=["HDR-002"]), "unknown field `supersedes`"),
    (history(RULING, RETIREMENT | {"title": "Over"}), "history[1]: unknown field `title`"),
    (
        history(RULING, RETIREMENT | {"status": "paused"}),
        "history[1].status: 'paused' is not one of: retired",
    ),
    (history(RULING | {"title": ""}, RULING), "history[0].title: must not be empty"),
    (history(RULING | {"rationale": " "}), "history[0].rationale: must not be empty"),
    (history(RULING | {"date": "1/2/2024"}), "history[0].date: '1/2/2024' is not a date written YYYY-MM-DD"),
    (history(RULING | {"check": {"path": "a"}}), "history[0].check: missing required field `kind`"),
    (
        history(RULING | {"check": {"kind": "run"}}),
        "check.kind: unknown check kind 'run'; the kinds are agent_",
    ),
    (history(RULING | {"check": {"kind": "claude_hook"}}), "either `events` or `event`"),
    (FLAT | {"date": "2024-01-01"}, "unknown field `date`"),
    (FLAT | {"supersedes": []}, "supersedes: must not be empty"),
    *((check("append_only", path=bad), "check.path: ") for bad in ("", " ", "/etc", "..", "a/../b", "a\0")),
    (check("append_only", unless="asked"), "check: unknown field `unless`"),
    (check("text_absent", paths=["src", "../lib"]), "check.paths: '../lib' must be relative"),
    (check("text_absent", paths=["!src/old"]), "only exclusions"),
    (check("path_absent", path="src\\gen"), "backslash"),
    *((check("file_sha256", sha256=bad), "64 lowercase hex") for bad in ("0A" * 32, "0a", "0a" * 32 + "\n")),
    *((check("json_equals", pointer=bad), "not an RFC 6901 pointer") for bad in ("mode", "/a~2", "/a~")),
    (check("hdr_hooks", harnesses=["pi", "pi"]), "harnesses: lists a value twice"),
    (check("hdr_hooks", events=["Stop", "Stop"]), "events: lists a value twice"),
    (check("hdr_hooks", harnesses=["newcomer"]), "harnesses[0]: 'newcomer' is not one of: claude, codex"),
    (check("hdr_hooks", events=["stop"]), "events[0]: 'stop' is not one of: SessionStart"),
    (check("claude_hook", events=["Stop"]), "not both"),
    (check("tool_denied", tools=[]), "tools: must not be empty"),
    (check("tool_denied", tools=[""]), "tools[0]: must not be empty"),
    (check("command_denied", commands=[" "]), "commands: must hold no blank item"),
    (check("command_denied", commands="pip"), "commands: expected `array`, got `str`"),
]
BEYOND_JSON_SCHEMA = [
    (history(RULING, schema_version=2.0), "schema_version: is 2.0"),
    (history(RULING, id="HDR-001\n"), "id: "),
    (history(RULING | {"date": "2023-02-29"}), "is not a date"),
    (check("text_absent", pattern="(?<!a)b"), "check.pattern: not an RE2 pattern"),
    (check("text_absent", pattern="a*"), "matches every file"),
    (check("text_absent", pattern="\ud800"), "check.pattern: holds half of a surrogate pair"),
    (check("path_absent", path="*.{a,b"), "unclosed {"),
    (check("command_denied", commands=["curl | sh"]), "one command"),
    (check("agent_read_only", written_by=["cd api && make"]), "one command"),
]


@pytest.mark.parametrize(
    ("document", "needs_upgrade", "suggestion"),
    [
        (history(RULING, schema_version=9), True, None),
        ({"schema_version": 9}, True, None),
        (history(RULING, owner="me"), True, None),
        (history(RULING, **{"a` - at `$.check": 1}), True, None),
        (history(RULING | {"severity": "warn"}), True, None),
        (history(RULING | {"level": "audit"}, schema_version=3), True, None),
        (history(RULING | {"level": "Warn"}, schema_version=3), True, "warn"),
        (check("hdr_hooks", harnesses=["newcomer"]), True, None),
        (check("hdr_hooks", events=["stop"]), True, "Stop"),
        (history(RULING, RETIREMENT | {"until": "May"}), True, None),
        (history(RULING | {"check": {"kind": "licence_header"}}), True, None),
        (FLAT | {"check": {"kind": "licence_header"}}, True, None),
        (check("append_only", since="v1"), True, None),
        (check("append_only", title="A title"), True, None),
        (history(RULING | {"check": {"kind": "Append-Only", "path": "a"}}), True, "append_only"),
        (history(RULING | {"check": {"kind": "tool_denied", "tool": ["a"]}}), True, "tools"),
        (history({"title": "T", "rational": "R", "check": CHECKS[1]}), True, "rationale"),
        *((history(RULING, schema_version=version), False, None) for version in (0, "9", 9.0, None)),
        (history(RULING, supersedes=["HDR-002"]), False, None),
        (history(RULING | {"check": {"kind": 1}}), False, None),
        (check("append_only", path="/etc"), False, None),
    ],
)
def test_what_a_newer_hdr_may_have_written_says_to_upgrade(document, needs_upgrade, suggestion):
    with pytest.raises(InvalidDecision) as caught:
        parse(document)
    (problem,) = caught.value.problems
    assert problem.needs_upgrade == ("upgrade" in problem.cause) == needs_upgrade
    assert re.findall("Did you mean `(.*)`", problem.cause) == ([suggestion] if suggestion else [])


def test_hdr_schema_prints_a_valid_schema(repo):
    printed = json.loads(repo.hdr("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(printed)
    assert printed == json.loads(json.dumps(VALIDATOR.schema))


@pytest.mark.parametrize("document", VALID)
def test_valid_files_load_fit_the_schema_and_survive_rewriting(document):
    VALIDATOR.validate(document)
    loaded = parse(document)
    assert parse(render_decision(loaded.id, loaded.history, 3)).history == loaded.history


@pytest.mark.parametrize(("document", "message"), INVALID)
def test_the_loader_and_the_schema_refuse_the_same(document, message):
    assert message in refusal(document)
    assert not VALIDATOR.is_valid(document)


@pytest.mark.parametrize(("document", "message"), BEYOND_JSON_SCHEMA)
def test_the_loader_refuses_more_than_a_schema_can(document, message):
    assert message in refusal(document)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b'{\n"a": 1,\n}', "line 3, column 1: JSON allows no comma after the last item"),
        (b"{\n// why\n}", "line 2, column 1: JSON has no comments"),
        ("{“id”: 1}".encode(), "straight double quotes"),
        (b"```json\n{}\n```", "remove the Markdown code fence"),
        (b"{\n<<<<<<< HEAD\n", "merge conflict markers"),
        (b'{\n"title": "caf\xe9"}', "line 2 is not UTF-8"),
        (b'{"a": {"k": 1},\n"expected": [{"k": "\\"k\\":",\n"\\u006b": 1}]}', 'duplicate key "k" at line 3'),
        (b'{"a": "NaN",\n"expected": NaN}', "NaN is not a finite number at line 2"),
        (b'{"expected": -Infinity}', "-Infinity is not a finite number at line 1"),
        (b'{"expected": 1e999}', "1e999 is not a finite number at line 1"),
        pytest.param(b"9" * 5000, "thousands of digits", id="long number"),
        pytest.param(b"[" * 100_000, "nested deeper", id="deep"),
        pytest.param(b"[" * 201 + b"]" * 201, "nested deeper", id="just too deep"),
        pytest.param(b" " * (MAX_FILE_BYTES + 1), "limit of 1 MB", id="large"),
    ],
)
def test_bad_json_is_explained(content, message):
    assert refusal(content).startswith("a.json: ") and message in refusal(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(encoding):
    document = history(RULING | {"title": "Größe"})
    content = json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    assert parse(content) == parse(document)


@pytest.mark.parametrize(
    ("old", "new", "is_append"),
    [
        (history(RULING), history(RULING, RETIREMENT), True),
        (FLAT, history(RULING | {"date": "2026-01-01"}, RETIREMENT), True),
        (history(RULING), history(RULING | {"date": None}), True),
        (history(RULING), history(RULING | {"date": "2026-01-01"}), False),
        (history(RULING, RETIREMENT), history(RULING), False),
        (FLAT, history(RULING | {"title": "Another"}), False),
        (FLAT, FLAT | {"supersedes": ["HDR-002"]}, False),
        (check("json_equals", expected=1), check("json_equals", expected=True), False),
    ],
)
def test_what_counts_as_an_append(old, new, is_append):
    assert parse(new).extends(parse(old)) is is_append


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


TEXT = st.text(st.sampled_from("a/.*[]{},!-\\(~\n\0 é\ud800"), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(list(KINDS)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT | st.just("kind"), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=600)
@given(st.sampled_from(VALID), st.data(), TEXT | VALUES)
def test_any_value_anywhere_is_refused_or_fits_the_schema(sample, data, value):
    document = copy.deepcopy(sample)
    holder, key = data.draw(st.sampled_from(list(slots(document))))
    holder[key] = value
    try:
        loaded = parse(document)
    except InvalidDecision as error:
        assert error.problems and all(found.source == "a.json" and found.cause for found in error.problems)
    else:
        # Whether `supersedes` names real ids is a question for the whole log.
        assert loaded.supersedes or VALIDATOR.is_valid(document)


@settings(max_examples=300)
@given(st.sampled_from(VALID), st.integers(0, 200), st.integers(0, 200), st.binary(max_size=6))
def test_damaged_bytes_never_crash_the_reader(sample, start, length, noise):
    content = json.dumps(sample).encode()
    try:
        assert parse(content[:start] + noise + content[start + length :]).history
    except InvalidDecision as error:
        assert str(error).startswith("a.json: ")
