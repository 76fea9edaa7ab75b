"""Records and reports for the trust tests."""

from hdrd.trust.overview import Repository

CACHE = "docs/adr/0001-cache-prices.md"
REPORT = '<testsuites><testsuite name="pytest">{}</testsuite></testsuites>'


def record(title="Cache prices in Redis", affected="src/cache/**", status="Accepted", more="", decision=None):
    return (
        f"# {title}\n\n- **Status:** {status}\n- **Date:** 2026-01-05\n\n## Context\n\nReads are slow.\n\n"
        f"## Decision\n\n{decision or f'We do this: {title}.'}\n\n## Affected paths\n\n- `{affected}`\n\n"
        f"## Invariants\n\n- Every key has a TTL.\n\n{more}"
    )


def cached(repo, more=""):
    """A repository with one record and the code it governs."""
    repo.write(CACHE, record(more=more))
    repo.write("src/cache/store.py", "TTL = 60\n")
    return repo


def report(**outcomes):
    inside = {"passed": "", "failed": "<failure/>", "error": "<error/>", "skipped": "<skipped/>"}
    cases = (
        f'<testcase classname="tests.test_cache" name="{name}">{inside[outcome]}</testcase>'
        for name, outcome in outcomes.items()
    )
    return REPORT.format("".join(cases))


def opened(repo, ref="1"):
    repository = Repository(repo.root)
    return repository, repository.find(ref)


def standing(repo, ref="1"):
    repository, subject = opened(repo, ref)
    return repository.standing(subject)
