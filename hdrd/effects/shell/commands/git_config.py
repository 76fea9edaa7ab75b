"""The aliases in git's settings, read through the view in git's own order."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from hdrd.effects.files import SimulatedFiles, child_of, decode, parent_of
from hdrd.effects.shell.process import known
from hdrd.effects.wildcards import fits
from hdrd.files.view import Kind

_MAX_INCLUDES = 50
_ENTRY = re.compile(
    r"""\[ (?P<section>[\w.-]++) (?:[ \t]++"(?P<subsection>(?:[^"\\\n]|\\.)*+)")? \]
    | (?P<key>[A-Za-z][\w-]*+) [ \t]*+ (?:=(?P<value>(?:[^"\\\n#;]|\\[\s\S]|"(?:[^"\\\n]|\\[\s\S])*+")*+))?
    | \S[^\n]*+""",
    re.VERBOSE,
)
_QUOTING = re.compile(r'"|\\([\s\S])')
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


class GitSettings:
    def __init__(self, files: SimulatedFiles, folder: str, env: Mapping[str, str], git_folder: str) -> None:
        self.aliases: dict[str, str] = {}
        self.root = ""
        """The top of the work tree, where an alias that starts with `!` runs."""
        self._files = files
        self._home = env.get("HOME", "")
        self._includes_left = _MAX_INCLUDES
        self._git = self._find_git_folder(folder)
        if named := git_folder or env.get("GIT_DIR"):
            self._git = _from(folder, named)
        xdg = env.get("XDG_CONFIG_HOME") or f"{self._home}/.config"
        paths = [] if env.get("GIT_CONFIG_NOSYSTEM") else [env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
        if "GIT_CONFIG_GLOBAL" in env:
            paths.append(_from(folder, env["GIT_CONFIG_GLOBAL"]))
        else:
            paths += [f"{xdg}/git/config", f"{self._home}/.gitconfig"]
        if self._git:
            common = _from(self._git, self._text(f"{self._git}/commondir").strip() or ".")
            paths += [f"{common}/config", f"{self._git}/config.worktree"]
        for path in paths:
            self._load(path)
        for name, key in sorted(env.items()):
            if name.startswith("GIT_CONFIG_KEY_"):
                self.put(key, env.get(name.replace("KEY", "VALUE"), ""))

    def put(self, key: str, value: str, source: str = "/") -> None:
        """Take in one setting, from the file `source`."""
        section, _, rest = key.partition(".")
        condition, _, name = rest.rpartition(".")
        if section.lower() == "alias":
            self.aliases[rest.lower()] = value
        elif name.lower() == "path" and self._includes(section.lower(), condition, source):
            self._includes_left -= 1
            self._load(_from(parent_of(source), self._with_home(value)))

    def _includes(self, section: str, condition: str, source: str) -> bool:
        if self._includes_left <= 0 or section != "includeif":
            return self._includes_left > 0 and section == "include"
        kind, _, glob = condition.partition(":")
        glob += "*" * glob.endswith("/")
        if kind == "onbranch":
            return fits(glob, self._text(f"{self._git}/HEAD").strip().removeprefix("ref: refs/heads/"))
        if kind not in ("gitdir", "gitdir/i"):
            return True  # It depends on the remotes. An alias that is typed probably exists.
        glob = parent_of(source) + glob[1:] if glob.startswith("./") else self._with_home(glob)
        glob = (glob if glob.startswith("/") else f"*/{glob}").replace("**/", "*")
        return fits(glob.lower(), self._git.lower()) if kind == "gitdir/i" else fits(glob, self._git)

    def _with_home(self, path: str) -> str:
        return self._home + path[1:] if path.startswith("~/") else path

    def _find_git_folder(self, folder: str) -> str:
        while folder:
            path = child_of(folder, ".git")
            if kind := self._files.kind(path):
                self.root = folder
                named = self._text(path).removeprefix("gitdir:").strip() if kind is Kind.FILE else ""
                return _from(folder, named) if named else path
            folder = "" if folder == "/" else parent_of(folder)
        return ""

    def _load(self, path: str) -> None:
        for key, value in _entries(self._text(path)):
            self.put(key, value, path)

    def _text(self, path: str) -> str:
        """Empty for a file that is missing or unreadable, which git skips too."""
        if path.startswith("/") and known(path):
            with contextlib.suppress(OSError):
                real = self._files.real(path)
                if self._files.kind(real) is Kind.FILE and isinstance(
                    data := self._files.content(real), bytes
                ):
                    return decode(data).replace("\r\n", "\n").removeprefix("\ufeff")
        return ""


def _from(folder: str, path: str) -> str:
    return path if path.startswith("/") else child_of(folder, path)


def _entries(text: str) -> Iterator[tuple[str, str]]:
    section = ""
    for found in _ENTRY.finditer(text):
        if found["section"]:
            section = ".".join(filter(None, [found["section"], found["subsection"]]))
        elif found["value"] is not None:
            value = _QUOTING.sub(lambda it: _ESCAPES.get(it[1], it[1] or ""), found["value"].strip(" \t"))
            yield f"{section}.{found['key']}", value
