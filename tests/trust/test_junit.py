import pytest

from hdrd.errors import HdrError
from hdrd.trust.guard_tests import Report
from hdrd.trust.junit import Result, read_results
from hdrd.trust.recording import Details, attach_results, share_of
from tests.trust.samples import REPORT, cached, opened, report, standing

GUARDED = "Guard tests: `tests/test_cache.py`\n"


def results(repo, content):
    return read_results(str(repo.write("report.xml", content)))


def attach(repo, content):
    repository, subject = opened(repo)
    whole = Report(repository.files, [subject], results(repo, content))
    added = attach_results(repository, subject, whole, share_of(whole, subject).results, Details())
    return [(item.test, item.verdict) for item in added]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\n<?xml version='1.0'?>" + text,
        lambda text: "\ufeff" + text,
        lambda text: ("<?xml version='1.0' encoding='utf-8'?>" + text).encode("utf-16"),
        lambda text: text.replace("<testsuites>", "<testsuites xmlns='urn:junit'>"),
        lambda text: text.replace("<failure/>", "<failure>\x1b[31mred&#27;</failure>"),
        lambda text: text.removeprefix("<testsuites>").removesuffix("</testsuites>"),
    ],
)
def test_outcomes(repo, saved):
    found = results(repo, saved(report(a="passed", b="failed", c="error", d="skipped")))
    assert [result.outcome for result in found] == ["passed", "failed", "failed", "skipped"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not well-formed"),
        (report(a="passed")[:-9], "line 1"),
        ("<coverage/>", "no <testcase>"),
        (REPORT.format("<testcase/>"), "no name"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><x/>', "entities"),
    ],
)
def test_a_bad_report_is_refused_with_the_cause(repo, content, cause):
    with pytest.raises(HdrError, match=f"report.xml: .*{cause}"):
        results(repo, content)


@pytest.mark.parametrize(
    ("guard", "source", "own", "other"),
    [
        ("tests/test_cache.py", "", ("t", "tests.test_cache.TestReads"), ("t", "tests.test_cache_keys")),
        ("api/tests/test_cache.py", "", ("t", "tests.test_cache"), ("t", "web.test_cache")),
        (
            "tests/test_cache.py::test_a",
            "",
            ("test_a[1]", "tests.test_cache"),
            ("test_ab", "tests.test_cache"),
        ),
        ("src/test/java/shop/CacheTest.java", "", ("t()", "shop.CacheTest$Reads"), ("t()", "shop.CartTest")),
        (
            "engine/cache/a_test.go",
            "func TestTTL(t *T)",
            ("TestTTL/sub", "x.io/engine/cache"),
            ("TestTTL", "x.io/engine/cart"),
        ),
        ("web/cache.test.ts", "", ("expires", "web/cache.test.ts"), ("expires", "web/cart.test.ts")),
        (
            "web/cache.test.js",
            "it('expires keys', f)",
            ("cache expires keys", "cache"),
            ("cache holds", "cache"),
        ),
        ("Shop/Reads.cs", "class Cache { void Hit() {} }", ("Hit", "Shop.Cache"), ("Hit", "Shop.Cart")),
    ],
)
def test_guard_tests_are_found_as_each_reporter_names_them(repo, guard, source, own, other):
    cached(repo, f"Guard tests: `{guard}`\n").write(guard.partition("::")[0], source)
    both = [Result(*names, "", "", "passed") for names in (own, other)]
    repository, subject = opened(repo)
    assert Report(repository.files, [subject], both).share(subject).results == both[:1]


def test_a_skip_is_no_evidence_and_a_repeated_test_keeps_its_failure(repo):
    twice = report(a="failed", b="passed", c="skipped").replace('name="b"', 'name="a"')
    assert attach(cached(repo), twice) == [("tests.test_cache::a", "failed")]


def test_a_failure_outlives_a_run_that_leaves_it_out_but_not_its_test(repo):
    cached(repo, GUARDED).write("tests/test_cache.py", "def test_a(): ...\ndef test_b(): ...\n")
    attach(repo, report(test_a="passed", test_b="failed"))
    attach(repo, report(test_a="passed"))
    attach(repo, report(test_a="passed", test_b="skipped"))
    assert standing(repo).r_eff == 0.0
    repo.write("tests/test_cache.py", "def test_a(): ...\ndef test_c(): ...\n")
    attach(repo, report(test_a="passed", test_c="passed"))
    assert standing(repo).r_eff == 1.0


def test_a_module_that_failed_to_load_counts_until_it_loads(repo):
    cached(repo, GUARDED).write("tests/test_cache.py", "def test_a(): ...\n")
    attach(repo, REPORT.format('<testcase classname="" name="tests.test_cache"><error/></testcase>'))
    assert standing(repo).r_eff == 0.0
    attach(repo, report(test_a="passed"))
    assert standing(repo).r_eff == 1.0
