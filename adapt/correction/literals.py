"""Finding code and addresses in a transcript. They are right as they stand, however they are spelt."""

import re
from collections.abc import Iterator

from adapt.languages.base import Language

_CHUNK = re.compile(r"\S+")
_LEADING_PUNCTUATION = "\"'“‘(["
_TRAILING_PUNCTUATION = "\"'”’)].,;:!?…"
_SIGN_OF_CODE = re.compile(
    r"""
    [@=\\]|::|://
    | \w[._]\w | ^_\w | \w[(\[]  # names, files and calls
    | ^(?:--|[$#/~.])[a-zA-Z_/]  # options, variables, tags and paths
    | \w/[^/]*/
    | ^[a-z]{2,}[A-Z][a-z]
    """,
    re.VERBOSE,
)
_PHRASE_OF_CODE = re.compile(
    r"""
    `[^`\n]{1,200}`
    | \b[a-z]{1,30}(?:-[a-z]{1,30}){1,3}:\ ?[a-z]+  # CSS
    | \b[a-z]{1,30}:\ ?\w{1,30};
    """,
    re.VERBOSE,
)


def find_literals(text: str, language: Language) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each URL, mail address, path, identifier or line of code. They may overlap."""
    for chunk in _CHUNK.finditer(text):
        opened = chunk[0].lstrip(_LEADING_PUNCTUATION)
        bare = opened.rstrip(_TRAILING_PUNCTUATION)
        if not bare.isalpha() or not bare.islower():
            start = chunk.end() - len(opened)
            if _SIGN_OF_CODE.search(bare):
                yield start, start + len(bare)
    for pattern in filter(None, (_PHRASE_OF_CODE, language.spoken_code)):
        yield from (phrase.span() for phrase in pattern.finditer(text))
