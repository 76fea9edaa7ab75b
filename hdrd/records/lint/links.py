"""The rule about links."""

import os
import re
from collections.abc import Iterator

from hdrd.files.view import is_within
from hdrd.records.lint.context import Context, Fault, bases
from hdrd.records.model import Record

_NOT_A_FILE = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|//|#|@|www\.|$|.*\{[{%]")


def broken(context: Context) -> Iterator[Fault]:
    for record in context.records:
        for link in record.links:
            if not _NOT_A_FILE.match(link.value) and not _exists(context, record, link.value):
                # A published site may serve paths that the repository does not have.
                is_for_site = link.value.startswith("/") and not link.value.endswith(".md")
                message = f"links to {link.value}, which does not exist"
                yield Fault(record.path, link.line, message, "warning" if is_for_site else "error")
        for link in record.wikilinks:
            if link.value and not _is_known(context, record, link.value):
                yield Fault(
                    record.path, link.line, f"links to [[{link.value}]], which names no record, rule or file"
                )


def _exists(context: Context, record: Record, target: str) -> bool:
    target = re.split("[#?]", target)[0]
    for base in bases(record) if target.startswith("/") else [record.folder]:
        path = os.path.normpath(f"{context.root}/{base}/{target}")
        if not is_within(path, context.root) and not record.path.startswith("../"):
            return True  # `../../issues/7` is a page of the forge.
        page = path.removesuffix(".html")
        if any(map(os.path.exists, (path, f"{page}.md", f"{page}.mdx", re.sub(r":\d+(-\d+)?$", "", path)))):
            return True
    return False


def _is_known(context: Context, record: Record, name: str) -> bool:
    return bool(
        context.collection.matches(name, record.folder)
        or context.files.named(name, record)
        or context.files.named(f"{name}.md", record)
        or any(decision.id == name for decision in context.log.decisions)
    )
