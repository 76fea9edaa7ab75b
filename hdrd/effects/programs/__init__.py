"""What a program's words mean: `read(["git", "push", "-uf"])` says that it pushes, with `--force`.

Each program's options and subcommands are data in `tables/`, in the format that `table.py` describes.
"""

from hdrd.effects.programs.line import Line
from hdrd.effects.programs.reader import read, read_outline

__all__ = ["Line", "read", "read_outline"]
