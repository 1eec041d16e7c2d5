"""The words that are worth a score: unknown ones, and the topic's uncommon known ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from adapt.languages.base import Language
from adapt.lexicon.base_model import BaseModel
from adapt.ranking.arrays import Ids, Values, distinct_ids, one_hot, row_maxima, row_sizes, top, with_values
from adapt.ranking.evidence import NO_COLUMN, Evidence
from adapt.ranking.prior import SpokenPrior
from adapt.ranking.topic import Topic
from adapt.ranking.word_table import Facts, WordTable
from adapt.search.provider import Hits
from adapt.text.background import TAGS, UNTAGGED, Background
from adapt.text.context import TalkContext

_INFLECTED_NOUNS = 250
_CONCEPT_NEIGHBOURS = 3000
_KNOWN_TERMS = 1500
_NOUN_TAGS = (TAGS.index("NOUN"), TAGS.index("PROPN"), UNTAGGED)  # An untagged word is most often a name.


@dataclass(frozen=True)
class Candidates:
    """The words to rank, with the topic that they were drawn from."""

    topic: Topic
    ids: Ids
    lecture_counts: csr_array  # The prior's counts: [lectures, columns].
    courses: NDArray[np.int32]  # Of those lectures.

    @property
    def evidence(self) -> Evidence:
        return self.topic.evidence

    @property
    def talk(self) -> TalkContext:
        return self.topic.talk

    @property
    def table(self) -> WordTable:
        return self.evidence.table

    @property
    def language(self) -> Language:
        return self.table.language

    @property
    def base(self) -> BaseModel:
        return self.table.base

    @property
    def background(self) -> Background:
        return self.table.background

    @cached_property
    def facts(self) -> Facts:
        return self.table.facts(self.ids)

    @cached_property
    def words(self) -> list[str]:
        return self.table.spell(self.ids)

    @cached_property
    def counts(self) -> csr_array:
        """How often each candidate is in each document: [candidates, documents]."""
        return self.selector(self.ids) @ self.evidence.by_word

    @property
    def is_retrieved(self) -> NDArray[np.bool_]:
        return row_sizes(self.counts) > 0

    @property
    def is_in_about(self) -> NDArray[np.bool_]:
        return self.select(self.topic.in_about + self.topic.in_speaker) > 0

    def counts_in(self, texts: Sequence[str]) -> Values:
        """Count each candidate in some of the talk's own texts."""
        return self.select(self.evidence.count(texts).sum(0))

    def best_document_score(self, scores: Values) -> Values:
        """Give each candidate the highest score of the documents that have it."""
        return row_maxima(with_values(self.counts, scores[self.counts.indices]))

    def select(self, values: Values) -> Values:
        """Turn a value for each column into one for each candidate. Those without a column get 0."""
        return np.asarray(self.selector(self.ids) @ values)

    def selector(self, ids: Ids) -> csr_array:
        """Make a matrix [ids, columns] with a one in each word's own column."""
        columns = self.evidence.columns(ids)
        has_column = columns != NO_COLUMN
        ones = np.ones(has_column.sum(), np.float32)
        row_starts = np.append(0, has_column.cumsum())
        return csr_array((ones, columns[has_column], row_starts), (len(ids), len(self.evidence.ids)))

    def relatives(self, shared: Literal["stem", "prefix"]) -> csr_array:
        """Make a matrix [candidates, columns] with a one for every word of the same stem or prefix."""
        hashes = np.concatenate([self.facts[shared], self.evidence.facts[shared]])
        families, family_numbers = np.unique(hashes, return_inverse=True)
        of_candidates, of_columns = np.split(family_numbers, [len(self.ids)])
        return one_hot(of_candidates, len(families)) @ one_hot(of_columns, len(families)).T


def find_candidates(table: WordTable, talk: TalkContext, hits: Sequence[Hits], prior: SpokenPrior) -> Candidates:
    """Gather the unknown words of the documents, talk and past lectures, with unseen inflections and near concepts."""
    prior_ids = table.ids(prior.words)
    topic = Topic(table, talk, hits, prior_ids)
    evidence = topic.evidence
    lecture_counts = _in_columns(prior.counts, evidence.columns(prior_ids), len(evidence.ids))

    in_talk = topic.in_about + topic.in_speaker + topic.in_first_pass_and_material
    mentioned = evidence.ids[evidence.document_counts + in_talk + lecture_counts.sum(0) > 0]
    inflections = table.ids(table.language.inflect(_topical_nouns(topic)))
    ids = distinct_ids(mentioned, inflections, _concept_neighbours(topic))
    return Candidates(topic, ids[table.facts(ids)["is_new"]], lecture_counts, prior.courses)


def known_terms(candidates: Candidates) -> Candidates:
    """Gather the topic's uncommon words that the base model knows. Another recogniser may still get them wrong."""
    topic = candidates.topic
    evidence = topic.evidence
    weights = (topic.query + topic.core + topic.centre) * evidence.facts["is_known_term"]
    best = top(weights, _KNOWN_TERMS)
    return replace(candidates, ids=np.sort(evidence.ids[best[weights[best] > 0]]))


def _in_columns(counts: csr_array, columns: Ids, width: int) -> csr_array:
    """Move each column of a matrix to its place in a wider one."""
    return csr_array((counts.data, columns[counts.indices], counts.indptr), (counts.shape[0], width))


def _concept_neighbours(topic: Topic) -> NDArray[np.intp]:
    background = topic.evidence.table.background
    if not len(background.concept_ids):
        return np.zeros(0, np.intp)
    closeness = background.smoothed_vectors @ topic.concepts.sum(0)
    return np.argpartition(-closeness, _CONCEPT_NEIGHBOURS)[:_CONCEPT_NEIGHBOURS]


def _topical_nouns(topic: Topic) -> list[str]:
    evidence = topic.evidence
    weights = (topic.query + topic.centre) * np.isin(evidence.facts["tag"], _NOUN_TAGS)
    return [word for word in evidence.top_words(weights, _INFLECTED_NOUNS) if word.isalpha()]
