"""How well a search of the transcripts finds the rare words that were spoken."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from adapt.evaluation.statistics import Estimate, ratio
from adapt.finding.passages import PASSAGE_WORDS
from adapt.languages.base import Language, open_language
from adapt.search.provider import Query
from adapt.search.providers.local_index import LocalIndex, terms_of, write_index
from adapt.text.context import Document
from adapt.utils.folders import scratch_folder


class SearchScores(NamedTuple):
    recall: Estimate
    precision: Estimate


class _Passage(NamedTuple):
    recording: int
    number: int


def score_search(
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[Sequence[str]],
    queries: Collection[str],
    language: Language | None = None,
) -> SearchScores:
    """Search the hypotheses' passages for each word of `queries`. A passage is right if the word was spoken in it."""
    language = language or open_language()
    possessive = language.words.possessive
    code = language.code

    def index_terms(word: str) -> tuple[str, ...]:
        return tuple(terms_of(word.removesuffix(possessive), code))

    texts: dict[_Passage, str] = {}
    spoken_in = defaultdict[tuple[str, ...], set[_Passage]](set)
    for recording, (reference, hypothesis) in enumerate(zip(references, hypotheses, strict=True)):
        for number, first in enumerate(range(0, len(hypothesis), PASSAGE_WORDS)):
            texts[_Passage(recording, number)] = " ".join(hypothesis[first : first + PASSAGE_WORDS])
        for word, place in zip(reference, _aligned_places(reference, hypothesis), strict=True):
            spoken_in[index_terms(word)].add(_Passage(recording, place // PASSAGE_WORDS))

    # Words that the index takes for one are asked for once.
    distinct = {index_terms(query): query.removesuffix(possessive) for query in sorted(queries)}
    spoken: list[_Passage] = []
    returned: list[_Passage] = []
    right: list[_Passage] = []
    for terms, found in zip(distinct, _search(texts, list(distinct.values()), code), strict=True):
        spoken += spoken_in[terms]
        returned += found
        right += found & spoken_in[terms]

    def by_recording(passages: Sequence[_Passage]) -> np.ndarray:
        return np.bincount(np.array([passage.recording for passage in passages], int), minlength=len(references))

    return SearchScores(
        recall=ratio(by_recording(right), by_recording(spoken)),
        precision=ratio(by_recording(right), by_recording(returned)),
    )


def _search(texts: dict[_Passage, str], queries: Sequence[str], language: str) -> list[set[_Passage]]:
    """Index passages, and return all that each query finds."""
    by_url = {f"{passage.recording} {passage.number}": passage for passage in texts}
    documents = [Document(url, "", texts[passage]) for url, passage in by_url.items()]
    with scratch_folder() as scratch:
        folder = Path(scratch, "index")
        if not write_index(documents, folder, language):
            return [set() for _ in queries]
        index = LocalIndex(folder, depth=len(documents))
        results = (hits for query in queries for hits in index.search([Query(query)]))
        return [{by_url[document.url] for document in hits.documents} for hits in results]


def _aligned_places(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[int]:
    """Yield the place in the hypothesis of each word of the reference. A deleted word gets the place before it."""
    last = max(len(hypothesis) - 1, 0)
    for step in Levenshtein.opcodes(reference, hypothesis):
        for offset in range(step.src_end - step.src_start):
            yield max(step.dest_start - 1, 0) if step.tag == "delete" else min(step.dest_start + offset, last)
