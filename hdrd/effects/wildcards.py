"""Words in which `*` stands for any text."""


def fits(pattern: str, word: str) -> bool:
    """Each part is looked for once, from where the one before ended, so nothing is tried twice."""
    if "*" not in pattern:
        return pattern == word
    head, *middle, tail = pattern.split("*")
    at, end = len(head), len(word) - len(tail)
    if at > end or not (word.startswith(head) and word.endswith(tail)):
        return False
    for part in middle:
        if (found := word.find(part, at, end)) < 0:
            return False
        at = found + len(part)
    return True
