"""The languages that ast-grep reads, and which one a file is in."""

import functools
import re

CODE = {
    "typescript": "ts mts cts",
    "python": "py pyi py3 bzl",
    "javascript": "js jsx mjs cjs",
    "tsx": "tsx",
    "rust": "rs",
    "go": "go",
    "java": "java",
    "ruby": "rb rbw rake gemspec",
    "php": "php",
    "c": "c h",
    "cpp": "cpp cc cxx c++ hpp hh hxx cu ino",
    "csharp": "cs",
    "kotlin": "kt kts",
    "swift": "swift",
    "scala": "scala sc sbt",
    "bash": "sh bash bats zsh ksh",
    "dart": "dart",
    "elixir": "ex exs",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "lua": "lua",
    "nix": "nix",
    "solidity": "sol",
}
"""Each language's extensions."""
DATA = {
    "css": "css scss",
    "html": "html htm xhtml",
    "json": "json",
    "markdown": "md markdown",
    "yaml": "yaml yml",
}
"""Any word is valid in most of these, so they are searched only where a rule asks for them."""
_BY_EXTENSION = {extension: name for name, listed in (CODE | DATA).items() for extension in listed.split()}
_NAMES = {**_BY_EXTENSION, **{name: name for name in CODE | DATA}, "golang": "go", "c#": "csharp"}
_DIALECTS = ({"javascript", "typescript", "tsx"}, {"c", "cpp"})
_EXTENSIONS = re.compile(r"\.(?:([\w+]+)(?=[,}]|$)|\{([\w+,]+)\}$)")


def fault(name: str) -> str | None:
    if name.lower() in _NAMES:
        return None
    return f"{name[:40]!r} is not a language; the languages are {', '.join(sorted(CODE | DATA))}"


def canonical(name: str) -> str:
    return _NAMES[name.lower()]


def of_glob(glob: str) -> list[str]:
    """The languages whose extensions the glob spells out."""
    return [_BY_EXTENSION[extension] for extension in _extensions(glob) if extension in _BY_EXTENSION]


def unknown_extensions(glob: str) -> list[str]:
    """Without a wildcard, `conf.d` may be a folder."""
    named = _extensions(glob) if "*" in glob.rpartition("/")[2] else ()
    return [extension for extension in named if extension not in _BY_EXTENSION]


def of_file(path: str, given: str | None, globs: tuple[str, ...]) -> str | None:
    """The language to read the file in, under a rule with these globs. None if it is not searched."""
    _, dot, extension = path.rpartition("/")[2].lower().rpartition(".")
    own = _BY_EXTENSION.get(extension) if dot else None
    is_named = any(extension in _extensions(glob) for glob in globs)
    if not given:
        return own if is_named or own in CODE else None
    given = canonical(given)
    if own == "tsx" and given in ("typescript", "javascript"):
        return own  # Neither of those grammars reads both types and markup.
    is_alike = own in (None, given) or any({own, given} <= dialects for dialects in _DIALECTS)
    return given if is_named or is_alike else None


@functools.lru_cache(maxsize=4096)
def _extensions(glob: str) -> tuple[str, ...]:
    found = _EXTENSIONS.findall(glob.rpartition("/")[2].lower())
    return tuple(extension for one, many in found for extension in (one or many).split(","))
