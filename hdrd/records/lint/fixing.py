"""`hdr lint --fix`: the mends that have one right answer, written together or not at all."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.lint.context import Mend
from hdrd.records.model import Mention, Record
from hdrd.records.names import parse_name, slug_of, spelled
from hdrd.records.writing import amend
from hdrd.records.writing.session import Session
from hdrd.records.writing.supersede import mark_successor


def apply(collection: Collection, mends: Iterable[Mend]) -> list[str]:
    """The paths that changed. The caller holds `numbers.one_writer`."""
    session = Session(collection)
    # Links go first: they are found by line number, and the other mends add lines.
    for mend in sorted(mends, key=lambda mend: not isinstance(mend, Relink)):
        try:
            mend(Session(collection))  # A trial, so that a mend that is refused leaves no half behind.
        except HdrError:
            continue
        mend(session)
    return session.commit()


class Relink:
    """Gives a link another target, and its label the target's number. The anchor stays."""

    def __init__(self, path: str, link: Mention, target: str) -> None:
        self._path, self._link, self._target = path, link, target

    def __call__(self, session: Session) -> None:
        lines = session.changes.edit(self._path).lines
        old = re.split("[#?]", self._link.value)[0]
        spellings = "|".join(map(re.escape, {old, quote(old)}))
        inline = re.compile(rf"(\]\(\s*<?|<|:doc:`|\b(?:link|xref|image)::?)(?:{spellings})(?=[)#?>\[\s`,])")
        defined = re.compile(rf"^(\s*(?:\[[^\]]+\]:|\.\. [^:]+::?)\s*<?)(?:{spellings})(?=[#?>\s]|$)")
        target = self._target.replace(" ", "%20")
        for at, line in enumerate(lines):
            # A label may run over a few lines before its target comes.
            pattern = inline if 0 <= at + 1 - self._link.line < 3 and inline.search(line) else defined
            lines[at] = pattern.sub(lambda found: found[1] + target, line)
        was, now = (parse_name(slug_of(each)).digits for each in (old, self._target))
        if was and now and (label := self._link.label):
            renumbered = re.sub(
                rf"(?<![\d.])0*{int(was)}(?!\d)", lambda found: spelled(int(now), found[0]), label, count=1
            )
            text, to = re.escape(label), re.escape(target)
            labelled = rf"{text}(?=\]\(<?{to}| <{to})|({to}(?:#[\w-]*)?(?:\[|, *)){text}"
            lines[self._link.line - 1] = re.sub(
                labelled, lambda found: (found[1] or "") + renumbered, lines[self._link.line - 1]
            )


def index_row(record: Record) -> Mend:
    """A session refreshes the rows of each record that it has opened."""
    return lambda session: session.edit(record)


def missing_side(old: Record, new: Record, clause: str, *, old_says_so: bool) -> Mend:
    if old_says_so:
        return lambda session: mark_successor(session.collection, session.edit(new), old, clause)
    return lambda session: amend.supersede(session, old, new, clause, "")
