"""Statistics of a language at large, which a few search results cannot give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from adapt.resources import load_arrays, unpack_words

TAGS = ("OTHER", "NOUN", "PROPN", "ADJ", "VERB", "ADV")
TAG_NAMES = (*TAGS, "UNTAGGED")  # The last is for words outside the background.
UNTAGGED = len(TAGS)
VECTOR_SCALE = 127  # Unit vectors are stored as whole numbers, times this.

FORMAT = ("background", 1)  # The file has an array for each field of `Background`.
WORD_LISTS = ("words", "written", "names")  # The fields that are stored packed.


@dataclass(frozen=True)
class Background:
    """The words of a large collection, in falling order of document count, and arrays in the same order."""

    words: list[str]
    written: list[str]  # The usual form inside a sentence; empty where that is the word itself.
    names: list[str]  # Two-word names, such as New York, whose words alone may be lower case.
    totals: NDArray[np.int64]  # Documents and tokens.
    document_counts: NDArray[np.int32]
    counts: NDArray[np.int32]
    tags: NDArray[np.uint8]  # Indices into TAGS.
    smoothed_vectors: NDArray[np.int8]  # [words, dimensions]
    concept_ids: NDArray[np.int32]
    concept_vectors: NDArray[np.int8]  # [concept_ids, dimensions]

    @property
    def total_documents(self) -> int:
        return int(self.totals[0])

    @property
    def total_tokens(self) -> int:
        return int(self.totals[1])

    @cached_property
    def has_written_forms(self) -> bool:
        return any(self.written)

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def written_form(self, word: str) -> str:
        """Write a folded word as it usually is inside a sentence."""
        number = self.ids.get(word)
        return word if number is None else self.written[number] or word

    def rarity(self, word: str) -> float:
        """Return a folded word's inverse document frequency."""
        number = self.ids.get(word)
        documents = 1 if number is None else self.document_counts[number]
        return float(np.log(self.total_documents / documents))


def read_background(path: Path) -> Background:
    arrays = load_arrays(path, *FORMAT)
    words, written, names = (unpack_words(arrays.pop(name)) for name in WORD_LISTS)
    return Background(words, written, names, **arrays)
