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


def trials(corpus, rewordings, root):
    """Yields the kind of trial, the files of the decision, the draft's title and the result."""
    expected = json.loads((corpus / "expected.json").read_text())
    source, folder = corpus / expected["dir"], root / "docs/adr"
    names = [record["file"] for record in expected["records"]]
    templates = {path.name for path in source.glob("*template.md")}

    def against(files, kind, same, drafts):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for file in {*files} | templates:
            shutil.copyfile(source / file, folder / file)
        for draft in drafts:
            yield kind, same, draft["title"], check(str(root), None, **draft)

    for at, name in enumerate(names):
        same = next((twins for twins in TWINS if name in twins), {name})
        others = [other for other in names[at:] + names[:at] if other not in same]
        record = read_record(str(source), name)
        itself = [{"title": record.title, "body": record.body}]
        yield from against(names, "reworded", same, rewordings[name])
        yield from against(others, "distinct", same, itself)
        yield from against(others, "distinct, reworded", same, rewordings[name])
        yield from against([name], "reworded, one record", same, rewordings[name])
        yield from against(others[:1], "distinct, one record", same, itself)


def measure(corpus, show_misses):
    counts = defaultdict(Counter)
    rewordings = tomllib.loads((REWORDINGS / f"{corpus.name}.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = f"{scratch}/state"
        for kind, files, title, result in trials(corpus, rewordings, Path(scratch, "repo")):
            nearest = result.candidates[0]
            right = (result.recommendation == "clear") == kind.startswith("distinct")
            first = Path(nearest.path).name in files
            counts[kind].update(all=1, right=right, first=first, block=result.recommendation == "block")
            if show_misses and not right:
                print(f"  {kind}: {title!r} got {result.recommendation}, {nearest.score} for {nearest.slug}")
    return counts


def report(name, counts):
    print(name)
    for kind, count in counts.items():
        wanted = "clear" if kind.startswith("distinct") else "warn or block"
        share = f"{count['right']}/{count['all']} ({count['right'] / count['all']:.0%})"
        first = f", original first {count['first']:d}" if kind == "reworded" else ""
        print(f"  {kind:22}{share:16}{wanted}; blocked {count['block']:d}{first}")


def meets_bars(counts):
    reworded, distinct = counts["reworded"], counts["distinct"]
    return (
        reworded["right"] / reworded["all"] >= 0.9
        and distinct["right"] / distinct["all"] >= 0.8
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
                print(f"{name}: not found; docs/recall.md says where it comes from")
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
