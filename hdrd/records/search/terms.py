"""Text in any script as comparable terms."""

import re
import sys
import unicodedata
from functools import lru_cache

from hdrd.records.search import vocabulary

_LONGEST_WORD = 64
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a space does not mark where a word ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED += "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# `\w` leaves out the vowel signs of Indic scripts.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(\b[cfj](?:\+\+|#)(?!\w)|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+)")
_ASCII_WORD = re.compile(r"\b[cfj](?:\+\+|#)(?!\w)|[a-z0-9]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_BRITISH = re.compile(r"(?<=\w{3})is(?=(?:e[ds]?|ing|ations?|ers?)$)")

if sys.version_info < (3, 15):
    import Stemmer

    _stem = Stemmer.Stemmer("english", 0).stemWord
else:
    # The same algorithm in Python: PyStemmer has no wheel here, and its build downloads a library.
    from snowballstemmer.english_stemmer import EnglishStemmer

    def _stem(word: str) -> str:
        return str(EnglishStemmer().stemWord(word))  # An instance keeps state, so threads cannot share one.


def words(text: str) -> list[str]:
    """Without case or accents. A script without spaces gives each pair of neighbouring characters."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    found = []
    for run, word in _WORD.findall(unicodedata.normalize("NFC", bare)):
        if word:
            found.append(word)
        else:
            found += [run[start : start + 2] for start in range(len(run))]
    return found


def terms(text: str) -> list[str]:
    """Words by their stems, with one spelling for each."""
    return list(map(term, words(text)))


@lru_cache(maxsize=50_000)
def term(word: str) -> str:
    stem = _root(word)
    return _STANDS_FOR.get(stem, stem)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool((found := _WORD.match(word)) and found[1])


def quoted(phrase: str) -> str:
    """Terms as an FTS5 string, inside which nothing is syntax. No term holds a quotation mark."""
    return f'"{phrase}"'


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that stand for the bytes of a file name in another encoding."""
    return text.encode(errors="backslashreplace").decode()


def _root(word: str) -> str:
    return str(_stem(_BRITISH.sub("iz", word[:_LONGEST_WORD])))


_STANDS_FOR = {
    _root(word): _root(group[0])
    for group in map(str.split, vocabulary.SYNONYMS.splitlines())
    for word in group[1:]
}
EMPTY = frozenset(terms(vocabulary.FUNCTION_WORDS + vocabulary.RECORD_WORDS))
EVERYDAY = frozenset(terms(vocabulary.EVERYDAY_WORDS))
NEGATIONS = frozenset(terms(vocabulary.NEGATIONS))
