"""The one tokeniser: what a written word is, in any language that parts its words by spaces."""

import re
import unicodedata
from collections.abc import Iterator

LONGEST_WORD = 45
WORD = re.compile(r"\w+(?:'[^\W\d]+)*")
# Scripts that put no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # Of accents, Hebrew, Arabic and India.
_LETTER = rf"[^\W_{UNSPACED}]"
# A word of text that has not been tidied, where a letter such as C may also carry a sign: C++.
# Each character of a script without spaces counts as one.
_UNTIDY_WORD = re.compile(
    rf"{_LETTER}(?:{_LETTER}|[{_MARKS}]|['’](?=[^\W\d_]))*(?:(?<=\b[A-Za-z])(?:\+\+|#)(?!\w))?|(?=\w)[{UNSPACED}]"
)
_REPLACED = {"’": "'", "ʼ": "'", "_": " ", "\u00ad": "", "\u200b": "", "\ufeff": ""}
_LINE_END_HYPHENS = ("-\n", "- \n", "\r", "\u00ad", "\u2010")
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})[-\u2010\u00ad][ \t]*\r?\n[ \t]*(?=[a-z]{2})")


def tidy(text: str) -> str:
    """Undo what typesetting does to words: ligatures, curly apostrophes, soft and line-end hyphens."""
    if any(sign in text for sign in _LINE_END_HYPHENS):  # Far quicker than the pattern.
        text = _BROKEN_WORD.sub("", text)
    if text.isascii():
        return text.replace("_", " ")
    for odd, plain in _REPLACED.items():
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFKC", text.replace("™", " "))


def written_words(text: str) -> list[str]:
    return WORD.findall(tidy(text))


def placed_words(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Find the words in part of a text that must stay as it is, with their offsets."""
    return _UNTIDY_WORD.finditer(text, start, end)


def term_key(written: str) -> str:
    """Return what makes two terms the same: their Unicode form, whatever its case. Spaces become underscores."""
    return "_".join(unicodedata.normalize("NFC", written).lower().replace("’", "'").split())


def capitals_of(written: str) -> list[bool]:
    """Say for each letter or digit whether it is a capital."""
    return [letter.isupper() for letter in written if letter.isalnum()]
