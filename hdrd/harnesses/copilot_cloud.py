"""Copilot's cloud agent runs one job of one workflow before it starts."""

import codecs
from typing import Any

from hdrd.files.strict_json import decode_text
from hdrd.harnesses.settings.notice import INSTALL_SCRIPT

FILE = ".github/workflows/copilot-setup-steps.yml"
_JOB = "copilot-setup-steps"
_CHECKOUT = "- uses: actions/checkout@v4"
_NEW = f"""\
name: Copilot setup steps
on: workflow_dispatch
jobs:
  {_JOB}:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      {_CHECKOUT}
"""


def with_install(content: bytes, optional: bool) -> bytes:
    """The workflow with a last step that installs hdr, and every other line as it was.

    A failed step does not keep the agent from starting, so `optional` is left to the hooks.
    """
    import yaml  # Slow to import.

    text = decode_text(content) if content.strip() else _NEW
    if INSTALL_SCRIPT in text:
        return content
    try:
        steps = _member(_member(_member(yaml.compose(text), "jobs"), _JOB), "steps")
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(steps, yaml.SequenceNode) or steps.flow_style:
        raise ValueError(f"it has no job {_JOB} with its steps listed one below another")
    actions = [str(getattr(_member(step, "uses"), "value", "")) for step in steps.value]
    lines = [] if any(action.startswith("actions/checkout@") for action in actions) else [_CHECKOUT]
    lines += ["- name: Install hdr", "  if: always()", f'  run: sh "$GITHUB_WORKSPACE/{INSTALL_SCRIPT}"']
    newline = next((end for end in ("\r\n", "\r") if end in text), "\n")
    # The list ends where the next key begins, or with the text.
    end = steps.end_mark.index
    end = end if end == len(text) else end - steps.end_mark.column
    head = text[:end] if text[:end].endswith(("\n", "\r")) else text[:end] + newline
    added = "".join(" " * _dash_column(text, steps.value[0]) + line + newline for line in lines)
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return bom + (head + added + text[end:]).encode()


def _member(node: Any, name: str) -> Any:
    pairs = node.value if node is not None and node.id == "mapping" else ()
    return next((value for key, value in pairs if key.value == name), None)


def _dash_column(text: str, step: Any) -> int:
    dash = text.rindex("-", 0, step.start_mark.index)
    return dash - max(text.rfind(end, 0, dash) for end in "\r\n") - 1
