import collections
import contextlib
import functools
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from hdrd.checks.base import Files, Unsearchable
from hdrd.checks.fields import Name, Valid
from hdrd.checks.text import BanCheck, Unless, counting, example_text, text_at
from hdrd.errors import HdrError
from hdrd.files import strict_json
from hdrd.files.globs import GlobSet
from hdrd.files.view import MAX_READ_BYTES
from hdrd.syntax import languages, queries, search
from hdrd.text import one_line

_MAX_CODE_BYTES = 2 << 20
_ERRORS = queries.query_for({"kind": "ERROR"})
_Language = Annotated[
    Name,
    Valid(languages.fault),
    Meta(description="The files' language, such as python. By default, each file's extension says."),
]


class CodeAbsent(BanCheck, frozen=True, tag="code_absent"):
    """No file that the globs match holds code that an ast-grep pattern or rule matches."""

    pattern: (
        Annotated[Name, Meta(description="An ast-grep pattern: code, with $A and $$$ for any.")] | UnsetType
    ) = UNSET
    rule: (
        Annotated[dict[str, Any], Meta(description="An ast-grep rule object. The flag takes JSON or YAML.")]
        | UnsetType
    ) = UNSET
    language: _Language | UnsetType = UNSET
    unless: Unless | UnsetType = UNSET

    example = "--path 'src/**/*.ts' --pattern 'console.log($$$)'"
    since_schema = 3

    @property
    def searched_pattern(self) -> str:
        return self._query.prefilter

    @property
    def banned(self) -> str:
        return f"`{one_line(self.pattern, 120)}`" if self.pattern else "code that its rule describes"

    @property
    def excuse(self) -> str | None:
        return self.unless or None

    def duty(self) -> str:
        return (
            f"some code is banned in {GlobSet(self.paths)}{', unless marked as needed' * bool(self.unless)}"
        )

    def matching_lines(self, path: str, files: Files) -> list[int]:
        language = languages.of_file(path, self.language or None, self.named_paths)
        return self._lines_in(text_at(path, files, MAX_READ_BYTES), language) if language else []

    def stops(self, example: str, files: Files) -> bool:
        """The example is read in the likeliest language in which it is valid code."""
        present = collections.Counter(
            languages.of_file(path, None, self.named_paths) for path in files.listed(self.scopes(files))
        )
        likely = self._languages() or [name for name, _ in present.most_common() if name] or languages.CODE
        with contextlib.suppress(search.SearchError, Unsearchable):
            fitting = [name for name in likely if not search.fault_of(self._query.config(name), name)]
            texts = {name: example_text(queries.as_source(example, name)) for name in fitting}
            valid = (name for name in fitting if not search.search(_ERRORS.config(name), name, texts[name]))
            if fitting:
                language = next(valid, fitting[0])
                return bool(self._lines_in(texts[language], language))
        return False

    def faults(self) -> Iterator[tuple[str, str]]:
        faults = list(super().faults())
        if (self.pattern is UNSET) == (self.rule is UNSET):
            faults.append(("", "takes either `pattern` or `rule`"))
        # If ast-grep cannot be run, the rule is not to blame: each search says so, and so does `warnings`.
        with contextlib.suppress(search.SearchError):
            if not faults and (cause := self._query_fault()):
                faults.append(("pattern" if self.pattern else "rule", cause))
        return iter(faults)

    def warnings(self) -> Iterator[str]:
        for glob in () if self.language else self.named_paths:
            if unknown := languages.unknown_extensions(glob):
                yield f"{glob!r}: no language is known for .{unknown[0]} files; give `language`, or ban text"
        try:
            self._query_fault()
        except search.SearchError as error:
            yield str(error)

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        replaced = {"pattern", "rule"} if given.keys() & {"pattern", "rule"} else set()
        fields = {name: value for name, value in earlier.items() if name not in replaced} | given
        if "rule" in given:
            fields["rule"] = _read_rule(given["rule"])
        if not fields.keys() & {"pattern", "rule"}:
            raise HdrError(f"{cls.__struct_config__.tag} needs --pattern or --rule.")
        return fields

    @classmethod
    def schema_extras(cls) -> dict[str, Any]:
        return {"oneOf": [{"required": ["pattern"]}, {"required": ["rule"]}]}

    @property
    def _query(self) -> queries.Query:
        return _query_from(json.dumps({"pattern": self.pattern} if self.pattern else self.rule or {}))

    def _languages(self) -> list[str]:
        """Those that the rule itself names. Empty if a glob leaves that open."""
        if self.language:
            return [languages.canonical(self.language)]
        named = [languages.of_glob(glob) for glob in self.named_paths]
        return list(dict.fromkeys(name for names in named for name in names)) if all(named) else []

    def _query_fault(self) -> str | None:
        """It need only be valid in one of the languages: `*.{js,ts}` may ban a type."""
        if self.pattern and _has_open_bracket(self.pattern):
            return "is not whole code: its brackets do not pair up"
        causes = []
        for name in self._languages() or [*languages.CODE, *languages.DATA]:
            if not (cause := search.fault_of(self._query.config(name), name)):
                return None
            causes.append(f"ast-grep refuses it as {name}: {cause}")
        return causes[0]

    def _lines_in(self, text: bytes, language: str) -> list[int]:
        query = self._query
        if not query.may_match(text):
            return []
        if len(text) > _MAX_CODE_BYTES:
            raise Unsearchable(
                f"it is larger than {_MAX_CODE_BYTES >> 20} MB; a person can exclude it with !"
            )
        try:
            config = query.config(language)
            lines = [] if search.fault_of(config, language) else search.search(config, language, text)
        except search.SearchError as error:
            raise Unsearchable(str(error)) from None
        return counting(lines, text, self.excuse)


@functools.lru_cache(maxsize=4096)
def _query_from(written: str) -> queries.Query:
    return queries.query_for(json.loads(written))


def _read_rule(flag: str) -> Any:
    with contextlib.suppress(ValueError):
        return strict_json.loads(flag)
    from hdrd.checks import yaml_values

    try:
        return yaml_values.loads(flag)
    except ValueError as error:
        raise HdrError(f"--rule is neither JSON nor YAML: {error}") from None


def _has_open_bracket(pattern: str) -> bool:
    """ast-grep accepts such a pattern, and then never matches it."""
    unquoted = re.sub(r"""\\.|"[^"]*"|'[^']*'|`[^`]*`""", "", pattern)
    return any(
        all(text.count(opening) != text.count(closing) for text in (pattern, unquoted))
        for opening, closing in ("()", "[]", "{}")
    )
