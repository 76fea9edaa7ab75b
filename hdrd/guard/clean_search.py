"""Searching the files that git vouches for, a few at a time, for matches that are older than their rule.

Only a verdict on code that may have been moved waits for this. Any other change is compared with git's copy.
"""

from hdrd.checks.text import searchable
from hdrd.guard.work_tree import WorkTree


def search_some(tree: WorkTree) -> None:
    """Search one part of the last folder in `tree.unsearched`. If this raises, drop the tree."""
    folder, clean, scopes = tree.unsearched[-1], tree.tracker.clean, tree.searched_scopes
    for number, part in enumerate(clean.parts(folder)):
        if part.searched_for != tree.search_key:
            names = tree.tracker.scopes.covered(folder, part.listed(), scopes)
            found = [
                path
                for path, content in clean.contents(folder, number, names)
                if content is None or tree.book.has_occurrences(searchable(content))
            ]
            tree.baseline.recall(found)
            clean.note_searched(folder, number, tree.search_key)
            return
    tree.unsearched.pop()
