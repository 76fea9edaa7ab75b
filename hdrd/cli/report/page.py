"""A report as HTML. Every value is escaped, so titles, paths and messages stay text."""

import json
import os
import time
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from hdrd import __version__
from hdrd.cli.counts import OUTCOMES, in_words
from hdrd.cli.report.content import Report
from hdrd.text import counted, printable, some


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hdrd.cli.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        some=some,
        in_words=in_words,
        inline_code=_inline_code,
        as_json=lambda value: json.dumps(msgspec.to_builtins(value), ensure_ascii=False),
        minute=lambda seconds: time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)),
    )
    shared: dict[str, Any] = {
        "report": report,
        "name": os.path.basename(report.overview.root),
        "version": __version__,
        "OUTCOMES": OUTCOMES,
        "decision_ids": {row.now["id"] for row in report.decisions},
        "records": {row.record.path: row for row in report.records},
        "anchors": {row.record.path: f"record-{at}" for at, row in enumerate(report.records, 1)},
    }
    environment.globals.update(shared)
    return printable(environment.get_template("report.html").render().replace("\r\n", "\n"))


def _inline_code(message: str) -> Markup:
    """One of hdr's messages, with what it puts between backticks as code."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        parts = [message]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else part for at, part in enumerate(parts))
