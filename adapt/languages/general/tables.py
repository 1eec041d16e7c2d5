"""What English has trained files for, estimated from a list of word frequencies alone."""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from adapt.lexicon.base_model import BaseModel
from adapt.lexicon.model_files import ModelFiles
from adapt.lm.ngram import END, NO_NGRAMS, START, NgramModel, Ngrams
from adapt.text.background import UNTAGGED, Background

_MOST_WORDS = 200_000
# The collection that is imagined: of about the size of English's.
_DOCUMENTS = 60_000
_DOCUMENT_WORDS = 1200
_USES_A_DOCUMENT = 2  # Words come in bursts.
_KNOWN_RATE = 10 ** (2.495 - 9)  # A Zipf value of 2.5, from which a word is not rare.
_SENTENCE_END_RATE = 0.06


def background_of(frequencies: Mapping[str, float]) -> Background:
    """Estimate document counts from rates. There are no tags, written forms or concept vectors."""
    words = [word for word in islice(frequencies, _MOST_WORDS) if word[0].isalpha()] or [START]
    uses = _DOCUMENT_WORDS * np.array([frequencies.get(word, 0) for word in words])
    return Background(
        words=words,
        written=[""] * len(words),
        names=[],
        totals=np.array([_DOCUMENTS, _DOCUMENTS * _DOCUMENT_WORDS]),
        document_counts=np.ceil(_DOCUMENTS * -np.expm1(-uses / _USES_A_DOCUMENT)).clip(1).astype(np.int32),
        counts=np.ceil(_DOCUMENTS * uses).astype(np.int32),
        tags=np.full(len(words), UNTAGGED, np.uint8),
        smoothed_vectors=np.zeros((len(words), 1), np.int8),
        concept_ids=np.zeros(0, np.int32),
        concept_vectors=np.zeros((0, 1), np.int8),
    )


def base_model_of(frequencies: Mapping[str, float]) -> BaseModel:
    """Make a unigram of the words that are not rare. It has no phones, and so no recogniser can decode with it."""
    known = {word: rate for word, rate in frequencies.items() if rate >= _KNOWN_RATE and word[0].isalpha()}
    rates = np.array([0, _SENTENCE_END_RATE, *known.values()])
    unigrams = Ngrams(np.arange(len(rates)), rates / rates.sum(), np.ones(len(rates)))
    lm = NgramModel([START, END, *known], [unigrams, NO_NGRAMS, NO_NGRAMS])
    return BaseModel(ModelFiles(), frozenset(), {word: [] for word in known}, lm)
