"""The texts that git and gh are given."""

import re
from typing import Literal

Subject = Literal["commit_message", "branch_name", "pull_request_title", "pull_request_body"]


def tidied(message: str) -> str:
    """Without the blanks and empty lines that git drops from a commit message."""
    lines = "\n".join(line.rstrip(" \t\r") for line in message.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip("\n")
