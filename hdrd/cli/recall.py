from typing import TYPE_CHECKING, Annotated

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.parameters import Option, Words
from hdrd.cli.shapes.records import HitJson
from hdrd.records.discovery import existing
from hdrd.records.search.recall import Hit, recall
from hdrd.text import one_line

if TYPE_CHECKING:
    from pathlib import Path

# `hdr recall --force` asks about a flag.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}
_NEIGHBOURS_SHOWN = 6


def command(
    query: Annotated[list[str], Words(help="Words to search for; nothing in them is syntax.")],
    limit: Annotated[int, Option("--limit", "The most results to give.", bounds=(1, 100_000))] = 10,
    folder: Annotated["Path | None", Option("--dir", "The folder that holds the records.")] = None,
    as_json: JsonOption = False,
    root: RootOption = None,
) -> None:
    # In an ASCII locale, the bytes of other characters arrive undecoded.
    text = " ".join(query).encode(errors="surrogateescape").decode(errors="replace")
    top = project_root(root)
    found = recall(top, existing(top, folder), text, limit)
    if as_json:
        results = list(map(HitJson.of, found.results))
        print_json({"query": found.query, "results": results, "problems": found.problems})
        return
    for problem in found.problems:
        warn(f"not searched: {problem}")
    lines = [line for hit in found.results for line in ("", *_describe(hit))]
    say(*lines[1:] or [f"No record or rule matches: {one_line(found.query)}"])


def _describe(hit: Hit) -> list[str]:
    lines = [_named(hit.label, hit.title, hit.status), hit.path + (f" ({hit.date})" if hit.date else "")]
    if hit.summary:
        lines.append(hit.summary)
    if hit.via:
        lines.append(f"replaces the match: {hit.via}")
    lines += [f"now: {_named(new.label, new.title, new.status)}" for new in hit.successors]
    others = [each for each in hit.neighbours if each not in hit.successors]
    for other in others[:_NEIGHBOURS_SHOWN]:
        relation = other.relation.replace("_", " ") + (f" ({one_line(other.clause)})" if other.clause else "")
        lines.append(f"{relation}: {_named(other.label, other.title, other.status)}")
    if len(others) > _NEIGHBOURS_SHOWN:
        lines.append(f"and {len(others) - _NEIGHBOURS_SHOWN} more, which --json lists")
    return [lines[0], *(f"    {line}" for line in lines[1:])]


def _named(label: str, title: str, status: str | None) -> str:
    return f"{label}  {one_line(title)}" + (f" [{status}]" if status else "")
