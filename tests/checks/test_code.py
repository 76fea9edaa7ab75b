"""Code by its syntax tree."""

import json
import subprocess
import sys

import pytest

from hdrd.checks import KINDS
from hdrd.checks.base import Files
from hdrd.files.view import DISK, Overlay, Written
from hdrd.syntax import languages, search
from tests.checks.schema_3 import add_rule

CodeAbsent = KINDS["code_absent"]
WHY = ("--title", "T", "--why", "W")
ANY = {"kind": "predefined_type", "regex": "^any$"}


@pytest.fixture
def is_stopped(repo):
    def judge(name, text, **fields):
        content = text if isinstance(text, bytes) else text.encode()
        check = CodeAbsent(**{"paths": ("**",)} | fields)
        assert list(check.faults()) == []
        path = str(repo / name)
        views = (DISK, Overlay(DISK, {path: Written(content)}))
        return check.breach(path, *(Files(repo.root, view, ()) for view in views))

    return judge


@pytest.mark.parametrize(
    ("name", "pattern", "code"),
    [
        ("a.ts", "console.log($$$)", "console\n  .log(1)"),
        ("a.tsx", "$A as any", "const a = <b>{c as any}</b>"),
        ("a.JS", "debugger", "debugger"),
        ("a.py", "print($$$)", "print(1, 2)"),
        ("a.rs", "$A.unwrap()", "fn f() { a.unwrap(); }"),
        ("a.go", "fmt.Println($$$)", "package a\nfunc f() { fmt.Println(1) }"),
        ("a.go", "time.Sleep($A)", "package a\nfunc f() { time.Sleep(a) }"),
        ("a.c", "printf($$$)", 'void f() { printf("a", 1); }'),
        ("a.cpp", "strcpy($A, $B)", "void f() { strcpy(a, b); }"),
        ("A.java", "System.out.println($$$)", "class A { void f() { System.out.println(1); } }"),
        ("A.cs", "Console.WriteLine($$$)", "class A { void F() { Console.WriteLine(1); } }"),
        ("a.rb", "binding.pry", "binding.pry"),
        ("a.php", "var_dump($$$)", "<?php var_dump($a);"),
        ("a.kt", "println($$$)", "fun f() { println(1) }"),
    ],
)
def test_code_matches_and_a_comment_does_not(is_stopped, name, pattern, code):
    assert "gains a match" in is_stopped(name, f"{code}\n", pattern=pattern)
    mark = "#" if name.endswith(("py", "rb")) else "//"
    comment = "<?php " * name.endswith("php") + "".join(f"{mark} {line}\n" for line in code.split("\n"))
    assert is_stopped(name, comment, pattern=pattern) is None


def test_ast_grep_knows_every_language():
    config = json.dumps({"rule": {"kind": "ERROR"}})
    assert [name for name in languages.CODE | languages.DATA if search.fault_of(config, name)] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_files_as_people_save_them(is_stopped, encoding):
    content = "// café\r\nlet a: any\r\n".encode(encoding)
    assert is_stopped("a.ts", content, rule=ANY).startswith("a.ts:2 gains")


def test_the_language_is_the_extensions_unless_given(is_stopped):
    assert [is_stopped(name, "pry\n", pattern="pry") for name in ("a.md", "a.yaml", "a.txt", "a")] == [
        None
    ] * 4
    assert is_stopped("a.yaml", "pry\n", pattern="pry", paths=("*.{yml,yaml}",))
    assert is_stopped("tool", "pry\n", pattern="pry", language="Python")
    assert is_stopped("a.rb", "pry\n", pattern="pry", language="python") is None
    assert is_stopped("a.js", "let any\n", rule=ANY, paths=("*.{js,ts}",)) is None


def test_unless_and_constraints(is_stopped):
    assert is_stopped("a.ts", "// needed: a library\nlet a: any", rule=ANY, unless="needed: .") is None
    rule = {"rule": {"pattern": "$F($$$)"}, "constraints": {"F": {"regex": "^(eval|exec)$"}}}
    assert is_stopped("a.py", "exec(a)", rule=rule) and not is_stopped("a.py", "run(a)", rule=rule)
    either = {"any": [{"pattern": "alert($$$)"}, {"kind": "debugger_statement"}]}
    assert is_stopped("a.js", "debugger", rule=either)


def test_a_file_without_the_patterns_words_is_not_parsed(is_stopped, monkeypatch):
    monkeypatch.setattr("hdrd.syntax.search.search", None)
    assert is_stopped("a.ts", "console.error(1)\n" * 200_000, pattern="console.log($$$)") is None


def test_what_cannot_be_searched_is_refused_aloud(is_stopped, monkeypatch):
    assert "larger than 2 MB" in is_stopped("a.py", "# print\n" * 1_200_000, pattern="print($$$)")
    monkeypatch.setattr(search, "_SECONDS", 0.1)
    slow = {"kind": "expression_statement", "follows": {"kind": "class_declaration", "stopBy": "end"}}
    assert "takes too long" in is_stopped("a.ts", "f();" * 20_000, rule=slow)
    monkeypatch.undo()
    assert "gains a match" in is_stopped("a.py", "print(7)", pattern="print($$$)")


def test_the_searcher_is_started_again_after_it_ends(is_stopped):
    assert is_stopped("a.py", "print(8)", pattern="print($$$)")
    search._SEARCHER._process.kill()
    assert "gains a match" in is_stopped("a.py", "print(9)", pattern="print($$$)")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pattern": "a", "language": "cobol"}, "check.language: 'cobol' is not a language"),
        ({"pattern": "a; b"}, "check.pattern: ast-grep refuses it as typescript: Multiple AST nodes"),
        ({"pattern": "console.log($$$"}, "check.pattern: is not whole code"),
        ({"rule": {"kind": "nope"}}, "check.rule: ast-grep refuses it as typescript: Kind `nope` is invalid"),
        ({"rule": {"knd": "a"}}, "unknown field `knd`"),
        ({"rule": {"any": 3}}, "check.rule: "),
        ({"rule": {}}, "check.rule: "),
        ({"rule": ANY, "pattern": "a"}, "either `pattern` or `rule`"),
    ],
)
def test_bad_input_names_its_place_and_cause(repo, fields, message):
    repo.write(".hdr/.gitignore", "")
    flags = [
        f"--{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in fields.items()
    ]
    assert (
        message.removeprefix("check.")
        in repo.hdr("add", "code_absent", "--path=*.ts", *flags, *WHY, code=2).stderr
    )
    add_rule(repo, {"kind": "code_absent", "paths": ["*.ts"], **fields})
    done = repo.hdr("validate", code=2)
    assert message in done.stdout + done.stderr and "panicked" not in done.stderr


def test_add_takes_yaml_and_examples_and_refuses_an_unknown_extension(repo):
    repo.write(".hdr/.gitignore", "")
    add = ("add", "code_absent", *WHY, "--rule", "kind: predefined_type\nregex: ^any$")
    assert "no language is known for .vue" in repo.hdr(*add, "--path", "**/*.vue", code=2).stderr
    assert "let a: any" in repo.hdr(*add, "--path", "src", "--allows", "let a: any", code=2).stderr
    repo.hdr(*add, "--path", "src", "--stops", "let a: any", "--allows", "let any")
    assert json.loads(repo.read(".hdr/decisions/HDR-001.json"))["history"][0]["check"]["rule"] == ANY


@pytest.mark.parametrize(
    ("glob", "pattern", "call"),
    [
        ("**/*.go", "time.Sleep($$$)", "time.Sleep(time.Second)"),
        ("**/*.go", "panic($A)", "panic(err)"),
        ("**/*.c", "gets($A)", "gets(line)"),
        ("**/*.cpp", "strcpy($A, $B)", "strcpy(a, b);"),
    ],
)
def test_an_example_may_be_a_lone_call(repo, glob, pattern, call):
    check, files = CodeAbsent(paths=(glob,), pattern=pattern), Files(repo.root, DISK, ())
    assert check.stops(call, files)
    assert not check.stops(f"other_{call}", files)


def test_a_rule_object_is_described_in_a_whole_phrase(repo):
    repo.write(".hdr/.gitignore", "")
    added = repo.hdr("add", "code_absent", *WHY, "--path", "*.ts", "--rule", json.dumps(ANY))
    assert ": no code that its rule describes in *.ts" in added.stdout


def test_without_such_a_rule_ast_grep_is_neither_imported_nor_started(repo):
    repo.stock().rule("HDR-006", {"kind": "text_absent", "paths": ["src"], "pattern": "print"})
    program = """
import sys, hdrd.daemon.server, hdrd.guard.findings, hdrd.places, hdrd.syntax.search
assert hdrd.guard.findings.run_checks(sys.argv[1], hdrd.places.Places.of())
print([name for name in sys.modules if "ast_grep" in name], hdrd.syntax.search._SEARCHER._process)
"""
    assert subprocess.check_output([sys.executable, "-c", program, repo.root], text=True) == "[] None\n"
