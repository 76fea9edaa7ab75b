"""Reports of the tests in reports/project.txt, as their runners wrote them but for paths and library frames.

The runners were jest 30 with jest-junit 17, vitest 4, pytest and cargo-nextest. For jest-files.xml,
jest-junit was told to name files and to report suites that do not load.
"""

import re
from pathlib import Path

import pytest

from hdrd.trust.guard_tests import Report
from hdrd.trust.junit import read_results
from tests.trust.samples import REPORT, cached, opened, standing

REPORTS = Path(__file__).parent / "reports"
JEST = (REPORTS / "jest.xml").read_text()
UNTRACED = re.sub(r"(?m)^ +at [^<\n]*", "", JEST)


def project(repo, *guards):
    _, *pieces = re.split(r"(?m)^==> (.*)\n", (REPORTS / "project.txt").read_text())
    for path, source in zip(pieces[::2], pieces[1::2], strict=True):
        repo.write(path, source)
    return cached(repo, f"Guard tests: {', '.join(f'`{guard}`' for guard in guards)}\n")


def tally(repo, content):
    repository, subject = opened(repo)
    results = read_results(str(repo.write("report.xml", content)))
    share = Report(repository.files, [subject], results).share(subject)
    outcomes = [result.outcome for result in share.results]
    return outcomes.count("passed"), outcomes.count("failed"), len(share.doubtful)


def add(repo, content):
    return repo.hdr("evidence", "add", "1", "--junit", str(repo.write("report.xml", content)))


@pytest.mark.parametrize("name", ["jest", "untraced", "jest-files", "vitest"])
@pytest.mark.parametrize(
    ("guard", "passed", "failed"),
    [
        ("test/cache.test.js", 6, 3),
        ("test/cart.test.js", 1, 2),
        ("test/other/cache.test.js", 1, 1),
        ("test/cache.test.js::works", 1, 0),
    ],
)
def test_javascript_results_go_to_their_own_file(repo, name, guard, passed, failed):
    content = UNTRACED if name == "untraced" else (REPORTS / f"{name}.xml").read_text()
    assert tally(project(repo, guard), content) == (passed, failed, 0)


@pytest.mark.parametrize(
    ("name", "guard", "passed", "failed"),
    [
        ("vitest", "test/broken.test.js::loads", 0, 1),
        ("jest-files", "test/broken.test.js::loads", 0, 2),
        ("pytest", "tests/test_cache.py", 3, 1),
        ("pytest", "tests/test_cache.py::test_keeps", 1, 1),
        ("pytest", "tests/api/test_cache.py", 0, 1),
        ("pytest", "tests/test_broken.py::test_a", 0, 1),
        ("nextest", "src/cache.rs", 1, 0),
        ("nextest", "src/cart.rs::starts_empty", 0, 1),
        ("nextest", "src/lib.rs", 0, 0),
        ("nextest", "tests/cache.rs", 1, 1),
        ("nextest", "tests/cache.rs::works", 1, 0),
        ("nextest", "tests/cart.rs::works", 0, 1),
    ],
)
def test_other_results_go_to_their_own_file(repo, name, guard, passed, failed):
    assert tally(project(repo, guard), (REPORTS / f"{name}.xml").read_text()) == (passed, failed, 0)


def test_a_module_with_the_same_ending_is_another_file(repo):
    project(repo, "api/tests/test_cache.py").write("api/tests/test_cache.py", "def test_other(): ...\n")
    assert tally(repo, (REPORTS / "pytest.xml").read_text()) == (0, 0, 0)


def test_a_failure_that_two_files_could_have_counts_until_it_passes(repo):
    project(repo, "test/cart.test.js", "test/other/cache.test.js")
    repo.write("test/copy.test.js", repo.read("test/cart.test.js"))
    said = add(repo, UNTRACED)
    assert "4 test results (3 failed" in said.stdout
    assert "2 failed tests (cart starts empty, works) may be from a guard test" in said.stderr
    assert "1 passed test (cart adds) may be from a guard test or from another file: not" in said.stderr
    add(repo, re.sub(r'(?s)<failure>.*?</failure>| failures="\d+"', "", UNTRACED))
    assert standing(repo).r_eff == 1.0


def test_a_failure_from_no_known_file_and_a_silent_guard_file_are_said(repo):
    project(repo, "test/cache.test.js::works", "test/broken.test.js")
    (repo / "test/cart.test.js").unlink()
    said = add(repo, JEST)
    assert "1 test result (0 failed" in said.stdout
    assert "cannot tell which file 2 failed tests (cart starts empty, works) came from" in said.stderr
    assert "the report has nothing from test/broken.test.js" in said.stderr


def test_a_failure_with_a_built_title_outlives_a_report_that_lacks_it(repo):
    project(repo, "test/cache.test.js")
    add(repo, JEST)
    partial = REPORT.format('<testcase classname="works" name="works" file="test/cache.test.js"/>')
    add(repo, partial)
    assert sum(item.evidence.verdict == "failed" for item in standing(repo).active) == 3
    repo.write("test/cache.test.js", 'it("works", () => {});\n')
    add(repo, partial)
    assert standing(repo).r_eff == 1.0


def test_a_file_that_failed_to_load_counts_until_it_loads(repo):
    add(project(repo, "test/broken.test.js"), (REPORTS / "vitest.xml").read_text())
    assert standing(repo).r_eff == 0.0
    add(repo, REPORT.format('<testcase classname="test/broken.test.js" name="loads"/>'))
    assert standing(repo).r_eff == 1.0


@pytest.mark.parametrize(("count", "inside"), [(' errors="1"', ""), ("", "<error/>")])
def test_a_suite_that_fails_outside_its_tests_is_a_failure(repo, count, inside):
    suite = '<testsuite name="test/cart.test.js"{}>{}<testcase classname="cart" name="adds"/></testsuite>'
    add(project(repo, "test/cart.test.js"), suite.format(count, inside))
    assert standing(repo).r_eff == 0.0
    add(repo, suite.format("", ""))
    assert standing(repo).r_eff == 1.0
