"""Duplicate detection on public collections: python -m tests.benchmarks.duplicates [CORPORA...] [--misses]

Exits with 1 if a group of collections misses a bar. docs/recall.md gives the method.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from hdrd.records.reader import read_record
from hdrd.records.search.duplicates import check
from tests.support import SHARED

REWORDINGS = Path(__file__).parent / "rewordings"
GROUPS = {
    "tuning": ["adr-tools", "get-shit-done", "log4brains", "madr", "mcpx"],
    "held out": ["jabref", "modernisation-platform"],
}
# One decision in two files: neither is a distinct neighbour of the other.
TWINS = [
    {"0010-skill-surface-budget-module.md", "0011-skill-surface-budget-module.md"},
    {"0011-review-default-reviewers-prd.md", "0011-review-default-reviewers.md"},
]


def trials(corpus, rewordings, scratch):
    """Yields the kind of trial, the file, the draft's title and the result."""
    expected = json.loads((corpus / "expected.json").read_text())
    source, folder = corpus / expected["dir"], scratch / "docs/adr"
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    for name in (record["file"] for record in expected["records"]):
        same = next((twins for twins in TWINS if name in twins), {name})
        for draft in rewordings[name]:
            yield "reworded", same, draft["title"], check(str(scratch), None, draft["title"], draft["body"])
        record = read_record(str(source), name)
        for file in same:
            (folder / file).unlink()
        yield "distinct", same, record.title, check(str(scratch), None, record.title, record.body)
        for draft in rewordings[name]:
            yield "distinct, reworded", same, draft["title"], check(str(scratch), None, **draft)
        for file in same:
            shutil.copyfile(source / file, folder / file)


def measure(corpus, show_misses):
    counts = defaultdict(Counter)
    rewordings = tomllib.loads((REWORDINGS / f"{corpus.name}.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = f"{scratch}/state"
        for kind, files, title, result in trials(corpus, rewordings, Path(scratch, "repo")):
            nearest = result.candidates[0]
            counts[kind].update(["all", result.recommendation])
            counts[kind]["first"] += Path(nearest.path).name in files
            if show_misses and (result.recommendation == "clear") == (kind == "reworded"):
                print(f"  {kind}: {title!r} got {result.recommendation}, {nearest.score} for {nearest.slug}")
    return counts


def report(name, counts):
    def share(count, kind):
        return f"{count}/{counts[kind]['all']} ({count / counts[kind]['all']:.0%})"

    reworded = counts["reworded"]
    cells = [
        f"rewordings flagged {share(reworded['all'] - reworded['clear'], 'reworded')}",
        f"original first {share(reworded['first'], 'reworded')}",
        *(
            f"{kind} clear {share(counts[kind]['clear'], kind)}, blocked {counts[kind]['block']}"
            for kind in ("distinct", "distinct, reworded")
        ),
    ]
    print(f"{name:22}", "; ".join(cells))


def meets_bars(counts):
    reworded, distinct = counts["reworded"], counts["distinct"]
    return (
        1 - reworded["clear"] / reworded["all"] >= 0.9
        and distinct["clear"] / distinct["all"] >= 0.8
        and distinct["block"] / distinct["all"] <= 0.02
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path, help="further folders that hold collections")
    parser.add_argument("--misses", action="store_true", help="list each wrong recommendation")
    options = parser.parse_args()
    totals = []
    for group, names in GROUPS.items():
        total = defaultdict(Counter)
        for name in names:
            places = (folder / name for folder in (*options.corpora, SHARED / "adr-corpora"))
            corpus = next(filter(Path.is_dir, places), None)
            if corpus is None:
                print(f"{name:22} not found; docs/recall.md says where it comes from")
                continue
            counts = measure(corpus, options.misses)
            report(name, counts)
            for kind in counts:
                total[kind].update(counts[kind])
        if total:
            report(group.upper(), total)
            totals.append(total)
    sys.exit(2 if not totals else 0 if all(map(meets_bars, totals)) else 1)


if __name__ == "__main__":
    main()
