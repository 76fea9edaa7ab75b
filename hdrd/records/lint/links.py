"""Rules about links."""

import posixpath
import re
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.lint.context import Context, Fault, bases, missing
from hdrd.records.lint.fixing import Relink
from hdrd.records.model import Mention, Record
from hdrd.records.reader import parse_page

_NOT_A_FILE = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|//|#|@|www\.|$|.*(?:\{[{%\w]|\$\{)")
_HOST = re.compile(r"(?i)(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|gov|edu)(?:/|$)")
_CITATION_OR_CONTENTS = re.compile(r"(?i)\d{1,2}|_?to[cs]p?_?")
_NAMED_NUMBER = re.compile(r"(?i)(?<![\w-])ADR[-_ #]{0,2}(?:[a-z]+-)?(\d{1,6})\b|^(0\d{2,5})\b(?![.,]\d)")


def broken(context: Context) -> Iterator[Fault]:
    for record in context.records:
        for link in record.links:
            target = re.split("[#?]", link.value)[0]
            if not _NOT_A_FILE.match(link.value) and not _exists(context, record, target):
                yield _broken(context, record, link, target)
        for link in record.wikilinks:
            is_no_link = _CITATION_OR_CONTENTS.fullmatch(link.value) or f"[[{link.value}]](" in record.body
            if link.value and not is_no_link and not _is_known(context, record, link.value):
                message = f"links to [[{link.value}]], which names no record, rule or file"
                yield Fault(record.path, link.line, message, cause=("page", link.value))


def mislabelled(context: Context) -> Iterator[Fault]:
    pages = [(record.path, record.folder, record.links) for record in context.records]
    pages += [
        (index.path, index.folder, tuple(parse_page(index.lines, index.path).links))
        for index in context.collection.indexes
    ]
    for path, folder, links in pages:
        for link in links:
            target = _record_at(context, posixpath.join(folder, link.value.partition("#")[0]))
            named = _NAMED_NUMBER.search(link.label.strip("*_` "))
            if not named or not target or target.number is None or target.path == path:
                continue
            if target.number not in map(int, re.findall(r"\d{1,9}", link.label)) and int(
                named[1] or named[2]
            ) not in map(int, re.findall(r"\d{1,9}", target.title_prefix + target.title)):
                message = f"a link labelled {named[0]} leads to {target.path}; mend the label or the target"
                yield Fault(path, link.line, message, cause=("label", named[0], target.path))


def _record_at(context: Context, path: str) -> Record | None:
    stem = posixpath.normpath(path).removesuffix(".html")
    found = (context.collection.by_path.get(stem + ending) for ending in ("", *names.EXTENSIONS))
    return next(filter(None, found), None)


def _broken(context: Context, record: Record, link: Mention, target: str) -> Fault:
    message = f"links to {link.value}, which does not exist"
    path = posixpath.normpath(posixpath.join(record.folder, target))
    better = _meant(context, record, target, path)
    mend = Relink(record.file, link, better) if better and not record.is_in_log else None
    if _HOST.match(target):
        message = f"links to {link.value}, which without https:// is read as a file's name"
        return Fault(record.path, link.line, message, cause=("host", record.file), also=target, mend=mend)
    # A published site may serve paths that the repository does not have.
    is_for_site = target.startswith("/") and not target.endswith(names.EXTENSIONS)
    return Fault(
        record.path,
        link.line,
        message + (f"; write {better}" if better else ""),
        "warning" if is_for_site else "error",
        cause=missing(context, path),
        identity=posixpath.basename(path),
        mend=mend,
    )


def _meant(context: Context, record: Record, target: str, path: str) -> str:
    """The target that a broken link must have meant, if there is exactly one."""
    if _HOST.match(target):
        return f"https://{target}"
    if target.startswith("/"):
        return ""
    found = [each for each in context.files.paths if each.lower() == path.lower()]
    if not found and "/" in target and posixpath.normpath(target) in context.files.paths:
        found = [posixpath.normpath(target)]
    is_bare = len(names.endings_of(target, record.file)) > 1
    if not found and (renamed := successor_file(context, path + ".rst" * is_bare)):
        found = [renamed]
    if len(found) != 1 or found[0] == record.file:
        return ""
    relative = posixpath.relpath(f"/{found[0]}", f"/{record.folder}")
    relative = posixpath.splitext(relative)[0] if is_bare else relative
    return "./" * (target.startswith("./") and not relative.startswith(".")) + relative


def successor_file(context: Context, path: str) -> str:
    """The one record that has a missing file's name in another folder, or its words under another number."""
    slug = names.slug_of(path)
    name = names.parse_name(slug)
    if not path.lower().endswith(names.EXTENSIONS) or not name.is_serial:
        return ""
    # A page of the same name outside the records' folder is another document.
    homes = [home for home in context.collection.folders if not home or path.startswith(f"{home}/")]
    records = context.collection.below(max(homes, key=len)) if homes else []
    found = [each for each in records if each.slug == slug] or [
        each
        for each in records
        if name.words
        and each.folder == posixpath.dirname(path)
        and names.parse_name(each.slug).words == name.words
    ]
    return found[0].path if len(found) == 1 else ""


def _exists(context: Context, record: Record, target: str) -> bool:
    if target.startswith("/"):
        return _is_on_site(context, record, target)
    folders = [record.folder]
    if not target.lower().endswith(names.EXTENSIONS):
        # A site serves `a/b.md` as `a/b/`, and Antora keeps images beside the pages' folder.
        folders += [posixpath.splitext(record.file)[0]] * target.startswith("../")
        if record.file.endswith((".adoc", ".asciidoc")) and context.files.ending_with(target):
            return True
    for folder in folders:
        path = posixpath.normpath(posixpath.join(folder, target))
        if path.startswith("..") and not record.path.startswith("../"):
            return True  # `../../issues/7` is a page of the forge.
        if any(map(context.exists, _spellings(path))):
            return True
    is_route = posixpath.splitext(target.rstrip("/"))[1] in ("", ".html")
    return is_route and bool(
        context.collection.matches(posixpath.basename(target.rstrip("/")), record.folder)
    )


def _is_on_site(context: Context, record: Record, target: str) -> bool:
    """A site's root can be any folder, such as `public/` or `static/`, and its routes need have no file."""
    if posixpath.splitext(target)[1] in ("", ".html") or target.endswith("/"):
        return True
    path = posixpath.normpath(target).lstrip("/")
    return any(
        context.files.ending_with(each) or any(context.exists(base + each) for base in bases(record))
        for each in _spellings(path)
    ) or bool(re.search(r"/(?:blob|tree|raw)/", target))


def _spellings(path: str) -> list[str]:
    page = path.removesuffix(".html")
    return [path, re.sub(r":\d+(-\d+)?$", "", path), *(page + ending for ending in names.EXTENSIONS)]


def _is_known(context: Context, record: Record, name: str) -> bool:
    return bool(
        context.collection.matches(name, record.folder)
        or context.files.named(name, record)
        or context.files.named(f"{name}.md", record)
        or any(decision.id == name for decision in context.log.decisions)
    )
