"""json_equals and value_equals."""

import pytest

from hdrd.files.view import Removed, Written

PYPROJECT = """\
# Written by hand.
[project]
requires-python = '>=3.11'  # the floor
urls."Bug tracker" = "https://example.com/#issues"
[tool.uv]
exclude-newer = 2026-03-25T00:00:00Z
since = 2026-03-25
limit = 1_000
[[tool.mypy.overrides]]
module = ["re2",]
"""
WORKFLOW = """\
---
on: [push]
defaults: &defaults {retries: 3, country: no}
job:
  <<: *defaults
  retries: 5
  versions: [3.9, "3.10", 3.11.7]
  ports: [22:22]
  released: 2026-03-25
  404: ~
  cache: True
  bucket: !Ref Bucket
  tagged: [!!str 1, !!int "2", !!bool true]
  run: |
    make  # all
"""
CHAINED_MERGES = "m0: &m0 {k0: 1}\n" + "".join(
    f"m{n}: &m{n} {{<<: *m{n - 1}, k{n}: 1}}\n" for n in range(1, 15_000)
)
EMPTY_MERGES = "- &all [" + "{}, " * 1000 + "]\n" + "- <<: *all\n" * 1000
TSCONFIG = """\
// See https://example.com
{
  "compilerOptions": { /* "strict": false, */
    "strict": true, // don't "relax" it
    "paths": {"@/*": ["./src/*", "//cdn/*/,]",],},
  }, /* the end */
}
"""


@pytest.mark.parametrize("kind", ["json_equals", "value_equals"])
@pytest.mark.parametrize(
    ("content", "pointer", "expected", "status"),
    [
        ('{"a": 1.0}', "/a", 1, "PASS"),
        ('{"a": true}', "/a", 1, "FAIL"),
        ('{"a": [{"b": 0}]}', "/a", [{"b": False}], "FAIL"),
        ('{"a": "1"}', "/a", 1, "FAIL"),
        ('{"a": 9007199254740993}', "/a", 9007199254740992, "FAIL"),
        ('{"a": 1, "b": null}', "", {"b": None, "a": 1}, "PASS"),
        ("[1, 2]", "", [2, 1], "FAIL"),
        ('{"a/b": {"~1": {"": 1}}}', "/a~1b/~01/", 1, "PASS"),
        ('{"01": 1}', "/01", 1, "PASS"),
        ("[1, 2]", "/1", 2, "PASS"),
        *(("[1, 2]", pointer, 2, "ERROR") for pointer in ("/01", "/-1", "/-", "/2", "/١")),
        ('"ab"', "/0", "a", "ERROR"),
        ("{}", "/a", None, "ERROR"),
        ('{"a": 1, "b": {"c": 1, "c": 1}}', "/a", 1, "ERROR"),
        ('{"a": 1, "b": NaN}', "/a", 1, "ERROR"),
        ('{"a": 1', "/a", 1, "ERROR"),
        (None, "", None, "ERROR"),
    ],
)
def test_comparing(repo, finding, kind, content, pointer, expected, status):
    if content:
        repo.write("a.json", content)
    found = finding(kind, path="a.json", pointer=pointer, expected=expected)
    assert (found.label, found.paths) == (status, ["a.json"])


def test_json_equals_reads_plain_json_only(repo, finding):
    repo.write("tsconfig.json", TSCONFIG)
    assert (
        "JSON has no comments" in finding("json_equals", path="tsconfig.json", pointer="", expected=1).message
    )


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(
    ("name", "content", "pointer", "expected"),
    [
        ("pyproject.toml", PYPROJECT, "/project/requires-python", ">=3.11"),
        ("pyproject.toml", PYPROJECT, "/project/urls/Bug tracker", "https://example.com/#issues"),
        (
            "pyproject.toml",
            PYPROJECT,
            "/tool/uv",
            {"exclude-newer": "2026-03-25T00:00:00Z", "since": "2026-03-25", "limit": 1000},
        ),
        ("Pipfile", PYPROJECT, "/tool/mypy/overrides/0/module", ["re2"]),
        ("Cargo.toml", 'serde = {\n  version = "1",\n}\n', "/serde/version", "1"),
        ("ci.YML", WORKFLOW, "/on", ["push"]),
        (
            "ci.yaml",
            WORKFLOW,
            "/job",
            {
                "retries": 5,
                "country": "no",
                "versions": [3.9, "3.10", "3.11.7"],
                "ports": ["22:22"],
                "released": "2026-03-25",
                "404": None,
                "cache": True,
                "bucket": "Bucket",
                "tagged": ["1", 2, True],
                "run": "make  # all\n",
            },
        ),
        ("k8s.yaml", "kind: Service\n---\nkind: Pod\n---\n", "/1/kind", "Pod"),
        ("a.jsonc", '// Lines end in CR.\r{"a": 1}', "/a", 1),
        (".clang-format", "IndentWidth: 4\n", "/IndentWidth", 4),
        (".python-version", "3.11.7\n", "", "3.11.7"),
        ("tsconfig.json", TSCONFIG, "/compilerOptions/strict", True),
        (".eslintrc", TSCONFIG, "/compilerOptions/paths/@~1*", ["./src/*", "//cdn/*/,]"]),
    ],
)
def test_files_as_people_write_them(repo, finding, name, content, pointer, expected, encoding, newline):
    repo.write(name, content.replace("\n", newline).encode(encoding))
    found = finding("value_equals", path=name, pointer=pointer, expected=expected)
    assert found.status == "PASS", found.message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", "a = 1\na = 2\n", "line 2"),
        ("a.yaml", "a: 1\na: 2\n", "duplicate key 'a' at line 2"),
        ("a.yaml", "a:\n\tb: 1\n", "invalid YAML at line 2"),
        ("a.yaml", "a: *gone\n", "unknown alias"),
        ("a.yaml", "a: \x01\n", "control character"),
        ("a.jsonc", '/* one\ntwo */ {"a" 1}', "line 2, column 13"),
        ("a.jsonc", '{"a": 1} /* never closed', "comment at line 1 is never closed"),
        (".rc", "{]", "neither JSON, TOML nor YAML"),
        pytest.param("a.yaml", "[" * 50_000, "nest", id="deep yaml"),
        pytest.param(
            "a.yaml", CHAINED_MERGES, "merges (<<) copy more than 500,000 keys", id="chained merges"
        ),
        pytest.param("a.yaml", EMPTY_MERGES, "merges (<<) copy more than", id="empty merges"),
        pytest.param("a.toml", "a" + ' . "b"' * 250 + " = 1", "nested deeper", id="dotted key"),
        pytest.param("a.toml", "[[a" + ".b" * 250 + "]]", "nested deeper", id="dotted table"),
        pytest.param("a.toml", "a = " + "9" * 5000, "thousands of digits", id="long toml number"),
        pytest.param("a.yaml", "a: " + "9" * 5000, "thousands of digits", id="long yaml number"),
        pytest.param("a.toml", "a = " + "[" * 50_000, "nested", id="deep toml"),
    ],
)
def test_an_unreadable_file_is_an_error_with_its_cause(repo, finding, name, content, cause):
    repo.write(name, content)
    found = finding("value_equals", path=name, pointer="/a", expected=1)
    assert found.status == "ERROR" and found.message.startswith(name) and cause in found.message


def test_yaml_aliases_are_not_expanded(repo, finding):
    repo.write(
        "a.yaml", "n0: &n0 [1]\n" + "".join(f"n{n + 1}: &n{n + 1} [*n{n}, *n{n}]\n" for n in range(99))
    )
    assert finding("value_equals", path="a.yaml", pointer="/n99", expected=[[1], [1]]).status == "FAIL"


def test_a_mapping_wins_over_its_merges_and_an_earlier_merge_over_a_later(repo, finding):
    repo.write("a.yaml", "a: &a {x: 1, y: 1}\nb: &b {x: 2, y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}\n")
    assert (
        finding("value_equals", path="a.yaml", pointer="/c", expected={"x": 0, "y": 1, "z": 2}).status
        == "PASS"
    )


def test_a_long_chain_of_aliases_is_read(repo, finding):
    repo.write("a.yaml", "n0: &n0 [1]\n" + "".join(f"n{n + 1}: &n{n + 1} [*n{n}]\n" for n in range(15_000)))
    assert finding("value_equals", path="a.yaml", pointer="/n15000", expected=[[1]]).status == "FAIL"


def test_a_finding_never_holds_the_value_found(repo, finding):
    repo.write("a.json", {"token": "hunter2"})
    assert (
        finding("json_equals", path="a.json", pointer="/token", expected="").message
        == '/token in a.json is not ""'
    )


@pytest.mark.parametrize(
    ("before", "change", "is_breach"),
    [
        ("a = 1", Written(b"# Kept.\na = 1.0\nb = 2"), False),
        ("a = 1", Written(b"a = 2"), True),
        ("a = 1", Written(b"# a = 1"), True),
        ("a = 1", Written(b"a = 1\n["), True),
        ("a = 1", Removed(), True),
        ("a = 2", Written(b"a = 3"), False),
    ],
)
def test_only_a_change_that_breaks_a_passing_check_is_a_breach(repo, breach, before, change, is_breach):
    repo.write("a.toml", before)
    assert (
        bool(breach("a.toml", change, "value_equals", path="a.toml", pointer="/a", expected=1)) == is_breach
    )
