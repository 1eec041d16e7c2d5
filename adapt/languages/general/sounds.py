"""How alike two texts sound, judged by their spelling. Outside English, spelling says most of that."""

import re
from collections.abc import Sequence

from anyascii import anyascii

Rules = Sequence[tuple[str, str]]

# Letters that sound the same in most languages that have them.
_SHARED_RULES: Rules = (("ph", "f"), ("th", "t"), ("c(?=[eiy])", "s"), ("ck|c(?!h)|q", "k"), ("x", "ks"), ("y", "i"))
_MERGED_LETTERS = str.maketrans("eioubdgvwzm", "aaaaptkffsn", "h")
_REPEATS = re.compile(r"([a-z])(?=\1)")
_NOT_LETTERS = re.compile(r"[^a-z\n]+")


class _Transliteration(dict[int, str]):
    """A table for `str.translate` that fills itself, which is far quicker than transliterating a long text."""

    def __missing__(self, letter: int) -> str:
        self[letter] = anyascii(chr(letter)).lower()
        return self[letter]


_TO_LATIN = _Transliteration()


def sounds_of(texts: Sequence[str], rules: Rules) -> list[str]:
    """Respell folded texts in Latin letters, about one to a sound, after a language's own `rules`."""
    return _respelt(texts, rules).split("\n")[: len(texts)]


def rough_sounds(texts: Sequence[str], rules: Rules) -> list[str]:
    """The same, with all vowels alike and no voicing."""
    return _REPEATS.sub("", _respelt(texts, rules).translate(_MERGED_LETTERS)).split("\n")[: len(texts)]


def _respelt(texts: Sequence[str], rules: Rules) -> str:
    joined = _applied(rules, "\n".join(texts)).translate(_TO_LATIN)
    return _REPEATS.sub("", _NOT_LETTERS.sub("", _applied(_SHARED_RULES, joined)))


def _applied(rules: Rules, text: str) -> str:
    for pattern, sound in rules:
        text = re.sub(pattern, sound, text, flags=re.MULTILINE)
    return text
