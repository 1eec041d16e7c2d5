"""From a query to the ways in which each of its parts may have been written. The site's `search.js` does the same."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from adapt.errors import AdaptError
from adapt.text.tokenize import UNSPACED

MOST_WORDS = 30
_POSSESSIVE = re.compile(r"['’][sS]\b")
_QUOTED = re.compile('["“”„«»]([^"“”„«»]*)["“”„«»]')
_SHORTEST_PART = 3  # Of a word that may have been written as two.
# British and American spellings. Each needs enough letters around it that four does not find for.
VARIANTS = (
    (r"(?<=\w{3})our(?=(?:s|ed|ing|ful|al|ite|able|hood)?s?$)", "or"),
    (r"(?<=\w{3})or(?=(?:s|ed|ing|ful|al|ite|able|hood)?s?$)", "our"),
    (r"(?<=\w{3}[iy])s(?=e|ing|ation)", "z"),
    (r"(?<=\w{3}[iy])z(?=e|ing|ation)", "s"),
    (r"(?<=\w{2}[bt])re(?=s?$)", "er"),
    (r"(?<=\w{2}[bt])er(?=s?$)", "re"),
    (r"[ao]e(?=\w{3})", "e"),
    (r"(?<=^\w)e(?=m\w{3}|d\w{4}|t\w{2})", "ae"),
    (r"(?<=\w{2}[ef])ence(?=s?$)", "ense"),
    (r"(?<=\w{2}[cf])ense(?=s?$)", "ence"),
    (r"(?<=\w{3})ogue(?=s?$)", "og"),
    (r"(?<=\w{3})og(?=s?$)", "ogue"),
    (r"(?<=\w{3}e)ll(?=ing|ed|er)", "l"),
    (r"(?<=\w{3}e)l(?=ing|ed|er)", "ll"),
)


class Vocabulary(Protocol):
    def terms_of(self, text: str) -> list[str]:
        """Split a text into terms as the index does."""

    def is_stop_word(self, word: str) -> bool: ...

    def has(self, term: str) -> bool: ...

    def near(self, term: str, slips: int) -> list[str]:
        """List the terms that are fewest edits from one, up to `slips`."""


@dataclass(frozen=True)
class Phrase:
    """Words that must stand together. Each has the terms that it may be."""

    slots: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Part:
    """A word or a quotation of the query, which any of its `phrases` matches. A quotation `is_required`."""

    phrases: Sequence[Phrase]
    is_required: bool = False


def searchable(text: str) -> str:
    """Drop possessive endings, and part the characters of scripts without spaces."""
    text = _POSSESSIVE.sub("", text)
    return text if text.isascii() else re.sub(f"[{UNSPACED}]", r" \g<0> ", text)


def slips_allowed(word: str) -> int:
    return 0 if len(word) < 5 or not word.isalpha() else 1 if len(word) < 8 else 2


def parse(query: str, vocabulary: Vocabulary) -> list[Part]:
    """Read quotations and loose words. Two loose words may also have been written as one."""
    parts = [
        Part(list(_phrases(words, vocabulary)), True) for text in _QUOTED.findall(query) if (words := _words(text))
    ]
    loose = [words for chunk in _QUOTED.sub(" ", query).split() for words in _units(chunk)]
    if len(_words(query)) > MOST_WORDS:
        raise AdaptError(f"the query has {len(_words(query))} words; the limit is {MOST_WORDS}")
    parts += [
        Part(list(_phrases(words, vocabulary)))
        for words in loose
        if len(words) > 1 or not vocabulary.is_stop_word(words[0])
    ]
    for first, second in pairwise(loose):
        joined = vocabulary.terms_of("".join([*first, *second]))
        if len(joined) == 1 and vocabulary.has(joined[0]):
            parts.append(Part([Phrase([joined])]))
    return parts


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", searchable(text).lower())


def _units(chunk: str) -> list[list[str]]:
    """Split what stands between spaces into its words. Without spaces, its characters must stay together."""
    words = _words(chunk)
    return [words] if words and re.search(f"[{UNSPACED}]", chunk) else [[word] for word in words]


def _phrases(words: Sequence[str], vocabulary: Vocabulary) -> Iterator[Phrase]:
    """Yield the words as they are, and then written as one, or as two. Only what is not found is a misspelling."""
    letters = "".join(words)
    others = [vocabulary.terms_of(letters)] if len(words) > 1 else []
    if len(words) == 1:
        cuts = range(_SHORTEST_PART, len(letters) - _SHORTEST_PART + 1)
        others = [vocabulary.terms_of(f"{letters[:cut]} {letters[cut:]}") for cut in cuts]
    yield Phrase([_spellings(word, vocabulary) for word in words])
    yield from (Phrase([[term] for term in terms]) for terms in others if terms and all(map(vocabulary.has, terms)))


def _spellings(word: str, vocabulary: Vocabulary) -> list[str]:
    variants = dict.fromkeys([word, *(re.sub(pattern, other, word, count=1) for pattern, other in VARIANTS)])
    terms = list(dict.fromkeys(term for variant in variants for term in vocabulary.terms_of(variant)))
    found = list(filter(vocabulary.has, terms))
    return found or (vocabulary.near(terms[0], slips_allowed(word)) if terms and slips_allowed(word) else [])
