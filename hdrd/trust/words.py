"""Words in any script, for comparing one text with another."""

import itertools
import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces between words.
_UNSPACED = re.compile(
    "([\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+)"
)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")


def words(text: str) -> list[str]:
    """Case-folded words. A run of an unspaced script gives its overlapping pairs of characters."""
    folded = _APOSTROPHE.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("i\u0307", "i")
    found: list[str] = []
    for run in "".join(map(_letter_or_space, folded)).split():
        for at, piece in enumerate(_UNSPACED.split(run)):
            if at % 2 and len(piece) > 1:
                found += map("".join, itertools.pairwise(piece))
            elif any(map(str.isalnum, piece)):
                found.append(piece)
    return found


def _letter_or_space(character: str) -> str:
    # `\w` leaves out combining marks, and so would cut Hindi or Tamil words at every vowel.
    return character if unicodedata.category(character)[0] in "LMN" else " "
