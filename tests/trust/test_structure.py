import datetime

import pytest

from hdrd.trust.subjects import Claim
from tests.trust.samples import CACHE, opened

CLAIMS = """Claims:
  - observable: "p99 latency of /api/search"
    threshold: "< 200ms"
    verify_after: 2026-05-15

  - observable: "cache hit rate"
    threshold: "> 85%"
    verify_after: 2026-05-01
"""
EXPECTED_CLAIMS = (
    Claim("p99 latency of /api/search", "< 200ms", datetime.date(2026, 5, 15)),
    Claim("cache hit rate", "> 85%", datetime.date(2026, 5, 1)),
)


def structure(repo, text):
    repo.write(CACHE, text if text.startswith("---") else f"# Cache\n\n{text}\n\n## Notes\n\n- not/this.py\n")
    return opened(repo)[1].structure


@pytest.mark.parametrize(
    "text",
    [
        CLAIMS,
        CLAIMS.replace("\n", "\r\n"),
        f"## Decision\n\nCache.\n\n{CLAIMS}\nThat is all.",
        f"---\n{CLAIMS.lower()}---\n# Cache\n",
        f"---\n{CLAIMS.replace(chr(34), '')}---\n# Cache\n",
        f"## Decision\n\n```yaml\n{CLAIMS}```",
        f"## Claims\n\n```yaml\n{CLAIMS}```",
        f"## Claims\n\n{CLAIMS.removeprefix('Claims:').replace(chr(34), '')}",
        "## Claims\n\n| Observable | Threshold | Verify after |\n|---|---|---|\n"
        "| p99 latency of /api/search | `< 200ms` | 15 May 2026 |\n| cache hit rate | > 85% | 2026/05/01 |",
        CLAIMS.replace('"p99 latency of /api/search"', ">-\n      p99 latency of\n      /api/search"),
        CLAIMS.replace('"cache hit rate"', "cache hit\n      rate"),
        "## Claims\n\n| # | What | Threshold | Verify after |\n|---|---|---|---|\n"
        "| 1 | p99 latency of /api/search | < 200ms | 2026-05-15 |\n"
        "| 2 | cache hit rate | > 85% | 2026-05-01 |",
        "## Claims\n\n- **p99 latency of /api/search** — threshold: < 200ms, verify after: 2026-05-15\n"
        "- cache hit rate: verify after: 2026-05-01, threshold: > 85%",
        "## Claims\n\n### p99 latency of /api/search\n\n- Threshold: < 200ms\n- Source: the dashboard\n"
        "- Verify after: 2026-05-15\n\n### cache hit rate\n\n- Threshold: > 85%\n- Verify after: 2026-05-01",
        "### Predictions\n\n1. **Observable:** p99 latency of /api/search; **Threshold:** < 200ms; "
        "**Verify after:** 2026-05-15\n2. **Observable**: cache hit rate\n   - threshold: > 85%\n"
        "   - verify-after: May 1, 2026",
    ],
)
def test_claims_in_each_spelling(repo, text):
    found = structure(repo, text)
    assert (found.claims, found.problems) == (EXPECTED_CLAIMS, ())


@pytest.mark.parametrize(
    "text",
    [
        '---\naffected_paths: ["**/*.sql", .github/ci.yml, "src/{a,b}/**"]\n---\n# Cache\n',
        "---\naffected-files:\n  - **/*.sql\n  - .github/ci.yml\n  - src/{a,b}/**\n---\n# Cache\n",
        "---\npaths: [**/*.sql, .github/ci.yml, src/{a,b}/**]\n---\n# Cache\n",
        "- **Status:** Accepted\n"
        "- **Affected paths:** `**/*.sql`, `.github/ci.yml` and `src/{a,b}/**`\n- **Date:** 2026-01-01",
        "## Affected paths\n\n- **/*.sql\n- **.github/ci.yml** - CI\n- src/{a,b}/**",
        "**Affects:** **/*.sql, .github/ci.yml, src/{a,b}/**",
        "```\nstatus: accepted\naffected: **/*.sql .github/ci.yml src/{a,b}/**\n```",
        "| Field | Value |\n|--|--|\n| Status | Accepted |\n"
        "| Affected files | `**/*.sql`, `.github/ci.yml`, `src/{a,b}/**` |",
        "## Affected Files\n\nThese are governed:\n\n- `**/*.sql` — the `Order` schema\n"
        "- ./.github/ci.yml (and so on)\n* src\\{a,b}\\**",
        "## Affected paths\n\n```\n**/*.sql\n.github/ci.yml  # CI\nsrc/{a,b}/**\n```",
        "## Affected paths\n\n| Path | Why |\n|--|--|\n| `**/*.sql` | a/b |\n"
        "| [.github/ci.yml](../../x) | CI |\n| src/{a,b}/\\*\\* | code |",
    ],
)
def test_affected_paths_in_each_spelling(repo, text):
    found = structure(repo, text)
    assert [pattern.text for pattern in found.affected] == ["**/*.sql", ".github/ci.yml", "src/{a,b}/**"]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Invariants", "invariants"),
        ("Post-conditions", "post_conditions"),
        ("postconditions", "post_conditions"),
        ("Admissibility constraints", "admissibility"),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        "---\n{}:\n  - Keys expire, always\n  - Prices: never negative\n---\n# Cache\n",
        "---\n{}: |\n  - Keys expire, always\n  - Prices: never negative\n---\n# Cache\n",
        "## {}\n\nThese hold:\n\n1. Keys expire,\n   always\n2. Prices: never negative",
        "## {}\n\nKeys expire, always\n\nPrices: never negative",
        "- **Status:** Accepted\n- **{}:**\n  - Keys expire, always\n  - Prices: never negative\n"
        "- **Date:** 2026-01-01",
        "## Decision\n\n{}:\n\n- [ ] Keys expire, always\n- [x] Prices: never negative\n\nMore prose.",
    ],
)
def test_statements_in_each_spelling(repo, form, label, name):
    assert getattr(structure(repo, form.format(label)), name) == (
        "Keys expire, always",
        "Prices: never negative",
    )


def test_a_key_inside_quotes_is_text(repo):
    found = structure(repo, 'Claims:\n  - observable: "metric: cpu # cores"\n    threshold: "target: 5"')
    assert (found.claims, found.problems) == ((Claim("metric: cpu # cores", "target: 5", None),), ())


def test_a_dated_sentence_is_a_claim_among_keyed_ones(repo):
    found = structure(repo, "## Claims\n\n- Builds halve by 2026-05-15\n- Memory, threshold: 1 GB")
    assert list(map(str, found.claims)) == ["Builds halve by 2026-05-15", "Memory 1 GB"]


def test_the_decision_ends_where_its_claims_begin(repo):
    assert structure(repo, f"## Decision\n\nCache.\n\nSo:\nsoon.\n\n{CLAIMS}").decision == "Cache. So: soon."


def test_examples_comments_and_other_meanings_are_not_structure(repo):
    found = structure(
        repo,
        "## Claims\n\n- sub\n- exp\n\n## Affected paths\n\nNone.\n\n## Invariants\n\n"
        "<!-- - one -->\n\n## Example\n\n"
        "```python\ninvariants: list\n```\n\n```yaml\npaths:\n  - src/**\n```",
    )
    assert (found.affected, found.invariants, found.claims, found.problems) == ((), (), (), ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLAIMS.replace("2026-05-01", "01/05/2026"), '"01/05/2026" is not one date'),
        ("Claims:\n  - threshold: 5", "no observable"),
        ("Affected paths: `../other/**`", "relative to the repository root"),
        ("Affected paths: `src/{a`", "unclosed {"),
        ("Affected paths: `src/**`, `!src/gen/**`", "exclusion"),
    ],
)
def test_what_cannot_be_read_is_named(repo, text, cause):
    (problem,) = structure(repo, text).problems
    assert cause in problem
