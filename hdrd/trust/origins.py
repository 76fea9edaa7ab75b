"""Which file each result of a test report came from.

Few reporters name the file. Each result is therefore placed among all the files of the repository, not
only compared with the guard tests: that is what tells two tests of the same name apart.
"""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hdrd.trust.junit import Result
from hdrd.trust.sources import SCRIPTS, SourceFile

_NAMED_AS_TEST = re.compile(r"[._-](?:test|spec|cy|e2e)\.\w+$")
_IN_TEST_FOLDER = re.compile(r"(?:^|/)(?:__tests__|tests?|specs?|e2e)/")
# Reporters for these languages always name the module or the package, so a function's name proves nothing.
_ALWAYS_NAMED = (".py", ".go", ".rs")


class Origin(NamedTuple):
    files: tuple[str, ...] = ()
    """The files that it may have come from; none if nothing fits."""
    is_sure: bool = False


def _origin(sources: Iterable[SourceFile]) -> Origin:
    paths = tuple(source.path for source in sources)
    return Origin(paths, len(paths) == 1)


class Origins:
    def __init__(self, root: str, paths: Iterable[str], guards: Iterable[str], results: list[Result]) -> None:
        self._root, self._results = root, results
        self._guards = set(guards)
        self._sources = {path: SourceFile(root, path) for path in sorted({*paths, *self._guards})}
        self._by_stem: dict[str, list[SourceFile]] = defaultdict(list)
        self._by_extension: dict[str, list[SourceFile]] = defaultdict(list)
        for source in self._sources.values():
            self._by_stem[posixpath.basename(source.stem)].append(source)
            self._by_extension[source.extension].append(source)
        self._known: dict[Result, Origin] = {}
        self._named_by_class: dict[str, list[tuple[SourceFile, int, bool]]] = {}

    def of(self, result: Result) -> Origin:
        if result not in self._known:
            ways = (self._by_path, self._by_crate, self._by_go_package, self._by_module, self._by_title)
            self._known[result] = next(filter(None, (way(result) for way in ways)), Origin())
        return self._known[result]

    def _by_path(self, result: Result) -> Origin | None:
        for place in (result.file, result.classname, result.suite):
            parts = place.replace("\\", "/").removeprefix("./").split("/")
            stem, extension = posixpath.splitext(parts[-1])
            named = [
                each for each in self._by_stem.get(stem, ()) if extension and each.extension == extension
            ]
            if found := _closest(_tails(parts, named, lambda each: each.path), result):
                return found
        return None

    def _by_module(self, result: Result) -> Origin | None:
        """`tests.test_cache.TestReads` is in tests/test_cache.py: trailing class names may be dropped."""
        dotted = result.classname or result.name
        if dotted not in self._named_by_class:
            parts = re.split(r"[.$+\\]|::", dotted)
            found: list[tuple[SourceFile, int, bool]] = []
            while parts and not found:
                named = [each for each in self._by_stem.get(parts[-1], ()) if self._may_be_module(each)]
                found = _tails(parts, named, lambda each: each.stem)
                if not parts.pop()[:1].isupper():
                    break
            self._named_by_class[dotted] = found
        return _closest(self._named_by_class[dotted], result)

    def _may_be_module(self, source: SourceFile) -> bool:
        """A group of JavaScript tests is often named after the file that it tests."""
        is_code = source.extension in (".py", ".java", ".kt", ".cs", ".php", ".rb", ".scala", ".groovy")
        return source.path in self._guards or is_code

    def _by_go_package(self, result: Result) -> Origin | None:
        package = result.classname or result.suite
        parts = package.split("/")
        depths = {folder: _shared_tail(parts, folder.split("/")) for folder in self._go_packages}
        deepest = max(depths.values(), default=0)
        folders = [self._go_imports[package]] if package in self._go_imports else []
        if not folders and deepest and "/" in package:
            folders = [folder for folder, depth in depths.items() if depth == deepest]
        sources = [source for folder in folders for source in self._go_packages[folder]]
        if defining := [source for source in sources if source.defines(result.name)]:
            return _origin(defining)
        # A package that does not build fails under a name that no file has.
        return Origin(tuple(source.path for source in sources)) if sources else None

    @functools.cached_property
    def _go_packages(self) -> dict[str, list[SourceFile]]:
        found = defaultdict(list)
        for source in self._by_extension[".go"]:
            if source.stem.endswith("_test") or source.path in self._guards:
                found[posixpath.dirname(source.path)].append(source)
        return found

    @functools.cached_property
    def _go_imports(self) -> dict[str, str]:
        found = {}
        for folder in self._go_packages:
            module, below = self._project(f"{folder}/x".lstrip("/"), "go.mod", r"(?m)^module\s+\"?([^\s\"]+)")
            found[posixpath.dirname(f"{module}/{below}")] = folder
        return found

    def _by_crate(self, result: Result) -> Origin | None:
        """cargo-nextest gives the test binary as the class, and the module's path before the test's name."""
        modules = tuple(result.name.split("::")[:-1])
        known = self._rust_modules.get(result.classname.replace("-", "_"))
        for depth in range(len(modules), -1, -1) if known else ():
            if known and (sources := known.get(modules[:depth])):
                return _origin([each for each in sources if each.defines(result.name)] or sources)
        return None

    @functools.cached_property
    def _rust_modules(self) -> dict[str, dict[tuple[str, ...], list[SourceFile]]]:
        found: dict[str, dict[tuple[str, ...], list[SourceFile]]] = defaultdict(lambda: defaultdict(list))
        for source in self._by_extension[".rs"]:
            crate, below = self._project(
                source.stem, "Cargo.toml", r"(?ms)^\[package\].*?^name\s*=\s*.([\w-]+)"
            )
            for binary, modules in _rust_places(crate, below.split("/")) if crate else ():
                found[binary.replace("-", "_")][modules].append(source)
        return found

    def _project(self, path: str, manifest: str, name: str) -> tuple[str, str]:
        """The name in the nearest manifest above `path`, and the path from there."""
        folder = path
        while folder:
            folder = posixpath.dirname(folder)
            source = self._sources.get(posixpath.join(folder, manifest))
            if source and (found := re.search(name, source.text)):
                return found[1], path[len(folder) :].lstrip("/")
        return "", path

    def _by_title(self, result: Result) -> Origin | None:
        if result.file:
            return Origin((result.file,), True)  # It is not in this repository.
        if _is_from_jest(result):
            return self._jest_suites[result.suite_number]
        full = f"{result.suite} {result.classname} {result.name}"
        defining = [each for each in self._titled if each.defines(result.name) and _has_class(each, result)]
        return _origin(
            _best(defining, lambda each: sum(one.weight for one in each.groups if one.is_in(full)))
        )

    @functools.cached_property
    def _titled(self) -> list[SourceFile]:
        """The test files in the guard tests' languages, where a report may give nothing but titles."""
        extensions = {posixpath.splitext(path)[1] for path in self._guards}.difference(_ALWAYS_NAMED)
        extensions.update(() if extensions.isdisjoint(SCRIPTS) else SCRIPTS)
        return [
            source
            for extension in sorted(extensions)
            for source in self._by_extension[extension]
            if self._is_named_as_test(source) or _IN_TEST_FOLDER.search(source.path)
        ]

    def _is_named_as_test(self, source: SourceFile) -> bool:
        return source.path in self._guards or bool(_NAMED_AS_TEST.search(source.path))

    @functools.cached_property
    def _jest_suites(self) -> dict[int, Origin]:
        """jest-junit writes one suite for each file, without its name. All its tests are placed together."""
        suites = defaultdict(list)
        for result in filter(_is_from_jest, self._results):
            suites[result.suite_number].append(result)
        scripts = [source for source in self._titled if source.extension in SCRIPTS]
        return {number: self._jest_origin(suite, scripts) for number, suite in suites.items()}

    def _jest_origin(self, suite: list[Result], scripts: list[SourceFile]) -> Origin:
        traced = [
            each
            for path in {path for result in suite for path in result.traced}
            for each in _deepest(
                path.split("/"), self._by_stem.get(posixpath.splitext(path)[0].rpartition("/")[2], [])
            )
            if self._is_named_as_test(each)
        ]
        names, group = [result.name for result in suite], suite[0].suite
        has_group = names[0].startswith(f"{group} ")
        fitting = [each for each in scripts if not has_group or any(one.ends(group) for one in each.groups)]
        fits = {each: _fit(each, names) for each in traced or fitting}
        best = _best([each for each, fit in fits.items() if traced or fit[0]], fits.__getitem__)
        if not best:  # All that is left are files whose titles are made at run time.
            return Origin(tuple(each.path for each in fitting if all(map(each.may_have, names))))
        origin = _origin(best)
        # Titles that the file has and the suite lacks suggest another file, which is not here.
        is_partial = not traced and -fits[best[0]][1] * 2 > len(best[0].titles)
        return origin._replace(is_sure=False) if is_partial else origin


def _is_from_jest(result: Result) -> bool:
    return result.classname == result.name


def _fit(source: SourceFile, names: list[str]) -> tuple[int, int]:
    """How many characters of the names its titles explain; then, negated, how many titles match none."""
    explained, unused = 0, {title for title in source.titles if title.weight}
    for name in names:
        if ending := [title for title in source.titles if title.ends(name)]:
            explained += max(title.weight for title in ending)
            explained += sum(title.weight for title in set(source.groups) if title.is_in(name))
            unused.difference_update(ending)
    return explained, -len(unused)


def _has_class(source: SourceFile, result: Result) -> bool:
    last = re.split(r"[.$+\\]", result.classname)[-1]
    return (
        source.extension in SCRIPTS or not (last.isidentifier() and last[0].isupper()) or last in source.text
    )


def _rust_places(crate: str, parts: list[str]) -> list[tuple[str, tuple[str, ...]]]:
    """The test binaries that Cargo's layout gives a file, each with the file's module path in it."""
    top, *rest = parts
    if top == "src" and rest[:1] == ["bin"]:
        top, rest = "bin", rest[1:]
    if not rest:
        return []
    modules = tuple(rest[:-1] if rest[-1] in ("mod", "lib", "main") else rest)
    if top == "src":
        binaries = {"lib": [crate], "main": [f"{crate}::bin/{crate}"]}
        return [(each, modules) for each in binaries.get(rest[-1], binaries["lib"] + binaries["main"])]
    kind = {"tests": "", "bin": "bin/", "benches": "bench/", "examples": "example/"}.get(top)
    return [] if kind is None else [(f"{crate}::{kind}{rest[0]}", modules[1:])]


def _shared_tail(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((at for at, (left, right) in enumerate(pairs) if left != right), min(len(one), len(other)))


def _tails(
    parts: list[str], sources: list[SourceFile], path_of: Callable[[SourceFile], str]
) -> list[tuple[SourceFile, int, bool]]:
    """A report's paths may start above the root or below it. Gives each fit's length, and if it is exact."""
    paths = ((source, path_of(source).split("/")) for source in sources)
    return [
        (source, depth, own == parts)
        for source, own in paths
        if (depth := _shared_tail(parts, own)) == min(len(parts), len(own))
    ]


def _deepest(parts: list[str], sources: list[SourceFile]) -> list[SourceFile]:
    depths = {source: depth for source, depth, _ in _tails(parts, sources, lambda each: each.path)}
    return _best(list(depths), depths.__getitem__)


def _closest(tails: list[tuple[SourceFile, int, bool]], result: Result) -> Origin | None:
    if len(tails) < 2:
        return _origin(source for source, _, _ in tails) if tails else None
    ranks = {source: (depth, source.defines(result.name), is_exact) for source, depth, is_exact in tails}
    return _origin(_best(list(ranks), ranks.__getitem__))


def _best(sources: list[SourceFile], rank: Callable[[SourceFile], int | tuple[int, ...]]) -> list[SourceFile]:
    ranks = [each if isinstance(each := rank(source), tuple) else (each,) for source in sources]
    top = max(ranks, default=())
    return [source for source, each in zip(sources, ranks, strict=True) if each == top]
