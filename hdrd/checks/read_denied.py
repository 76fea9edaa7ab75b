import functools
from collections.abc import Iterable, Mapping
from typing import Self

from hdrd.checks.base import CallCheck, Files, Gate, ToolUse
from hdrd.checks.fields import Globs
from hdrd.effects.model import Shell
from hdrd.files.globs import GlobSet, compile_glob, sieve
from hdrd.files.view import Kind, is_within

_ANY_FILE = "\x01"
"""A name that only a wildcard matches. If a rule covers it, the rule covers the whole folder."""


class ReadDenied(CallCheck, frozen=True, tag="read_denied"):
    """Agents aim no file tool, search or shell command at these files' content.

    Listing them is fine. So is a recursive search from further up, and a program that loads them by itself.
    An example is a path or a command.
    """

    paths: Globs

    example = "--path '**/.env*' --path '!**/.env.example'"
    since_schema = 3

    def summary(self) -> str:
        return f"agents do not read {GlobSet(self.paths)}"

    def duty(self) -> str:
        return f"do not read, search, copy or edit {GlobSet(self.paths)}; listing them is fine"

    def remedy(self) -> str:
        return "Do the work without that content, or ask the person for the part that you need."

    def lockout(self) -> str | None:
        return "reading its own file" if GlobSet(self.paths).matches(".hdr/decisions/HDR-001.json") else None

    def stops(self, example: str, files: Files) -> bool:
        from hdrd.effects.predict import predict

        if len(example.split()) > 1:
            effects = predict(Shell(example), files.root, files.view, "")
            if any(self.gate({"": self})(ToolUse("", effects, files))):
                return True
            if "/" not in example.split()[0]:
                return bool(files.view.kind(f"{files.root}/{example}")) and GlobSet(self.paths).matches(
                    example
                )
        name = example.removeprefix("./")
        return GlobSet(self.paths).matches(name + _ANY_FILE * name.endswith("/"))

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        # The shell reader is slow to import, and every command loads this module.
        from hdrd.effects.content_reads import content_reads
        from hdrd.effects.git_repository import real_path

        globs = {rule_id: GlobSet(check.paths) for rule_id, check in checks.items()}
        included = {glob for each in globs.values() for glob in each.included}
        may_match = sieve(included)

        @functools.lru_cache(maxsize=4096)
        def denials(name: str) -> dict[str, str]:
            if not may_match(name):
                return {}
            matching = {glob for glob in included if compile_glob(glob).matches(name)}
            return {
                rule_id: f"the content of {min(matching.intersection(each.included))} is read"
                for rule_id, each in globs.items()
                if not matching.isdisjoint(each.included) and each.matches(name)
            }

        def breaches(use: ToolUse) -> Iterable[tuple[str, str]]:
            files, found = use.files, {}
            for path in content_reads(use.effects, files.view):
                if not is_within(path, files.root):
                    continue
                as_file, as_folder = denials(files.name(path)), denials(files.name(f"{path}/{_ANY_FILE}"))
                if as_file or as_folder:
                    is_folder = files.view.kind(real_path(files.view, path, None) or path) is Kind.FOLDER
                    found.update(as_folder if is_folder else as_file)
            return found.items()

        return breaches
