"""Small folders of records, one in each convention."""

from hdrd.records.collection import load_collection
from hdrd.records.lint import lint
from hdrd.records.reader import parse_record

BODY = (
    "## Context\n\nOrders arrive in bursts.\n\n## Decision\n\nWe queue them.\n\n"
    "## Alternatives considered\n\nA bigger server.\n\n## Consequences\n\nReplies come later.\n"
)
HEADS = {
    "list": "# ADR-{n:04}: {title}\n\n- **Status:** Accepted\n- **Date:** 2024-03-0{n}\n\n",
    "madr": "---\nstatus: accepted\ndate: 2024-03-0{n}\n---\n\n# {title}\n\n",
    "dated": (
        '---\ntitle: "{title}"\nstatus: accepted\ndate: 2024-03-0{n}\nsuperseded_by: []\n---\n\n# {title}\n\n'
    ),
    "fenced": (
        "# {n:04} — {title}\n\n```\nnumber:   {n:04}\nstatus:   accepted\ndate:     2024-03-0{n}\n```\n\n"
    ),
    "table": "# {title}\n\n| | |\n|---|---|\n| Status | Accepted |\n| Date | 2024-03-0{n} |\n\n",
    "across": "# {title}\n\n| Status | Date | Owner |\n|---|---|---|\n| Accepted | 2024-03-0{n} | Ops |\n\n",
    "nygard": "# {n}. {title}\n\nDate: 2024-03-0{n}\n\n## Status\n\nAccepted\n\n",
    "lines": "# ADR {n:03} - {title}\n\n**Status:** ✅ Accepted  \n**Date:** 2024-03-0{n}  \n\n",
    "one-line": "# {title}\n\nDate: 2024-03-0{n} · Status: accepted\n\n",
    "setext": "{title}\n===\n\nStatus\n------\n\nAccepted\n\nDate\n----\n\n2024-03-0{n}\n\n",
    "toml": '+++\ntitle = "{title}"\nstatus = "accepted"\ndate = "2024-03-0{n}"\n+++\n\n',
}
TITLES = {1: "Use MySQL", 2: "Cache in Redis"}
FIRST, SECOND = "docs/adr/0001-use-mysql.md", "docs/adr/0002-cache-in-redis.md"
INDEX = "docs/adr/README.md"


def text(n, title="A title", style="list", body=BODY, **fields):
    """A record. Extra fields suit the list style."""
    extra = "".join(
        f"- **{name.replace('_', ' ').capitalize()}:** {value}\n"
        for name, value in fields.items()
        if name != "status"
    )
    head = HEADS[style].format(n=n, title=title)
    head = head.replace("Accepted", fields.get("status", "Accepted"))
    return head[:-1] + extra + "\n" + body


def stock(repo, style="list", encode=str.encode):
    """Commit two records and an index with a hand-written column. Returns the records' paths."""
    rows, paths = [], []
    for n, title in TITLES.items():
        name = (f"2024-03-0{n}" if style == "dated" else f"{n:04}") + f"-{title.lower().replace(' ', '-')}.md"
        repo.write(f"docs/adr/{name}", encode(text(n, title, style)))
        paths.append(f"docs/adr/{name}")
        label = name[:-3] if style == "dated" else name[:4]
        rows.append(f"| [{label}]({name}) | {title} | Accepted | ask ops {n} |\n")
    table = "| ADR | Title | Status | Notes |\n|---|---|---|---|\n" + "".join(rows)
    repo.write(INDEX, encode(f"# Decisions\n\n{table}\nKeep this.\n"))
    repo.commit("Start")
    return paths


def read(content, name="0007-use-go.md"):
    return parse_record(f"docs/adr/{name}", content.split("\n"))


def records(repo):
    return load_collection(repo.root)


def faults(repo, base=None):
    """Each finding as (rule, path, line)."""
    return [(each.rule, each.path, each.line) for each in lint(records(repo), base)]


def rules(repo, base=None):
    return sorted({rule for rule, _, _ in faults(repo, base)})
