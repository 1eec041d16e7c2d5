"""The ways to rank candidates: ours, and those of the three papers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from adapt.errors import AdaptError
from adapt.lexicon.entries import LECTURE_WORDS
from adapt.ranking.arrays import Values, unit
from adapt.ranking.candidates import Candidates
from adapt.ranking.classifier import LONGEST_FIRST_PASS, SHORTEST_FIRST_PASS, Classifier
from adapt.ranking.features import describe
from adapt.ranking.frequencies import FEATURES, Pool
from adapt.ranking.fusion import load_fusion
from adapt.resources import ModelPack
from adapt.text.background import TAG_NAMES

LEFT_OUT = np.float32(-np.inf)  # The score of a word that a method does not list.
# Two standard deviations below the mean word posterior of first passes on the tuning recordings.
_OHTSUKI_LEAST_CONFIDENCE = 0.44
_POOL_SHARE = 0.1
_LEAST_IN_CLOSEST = 0.005  # The least expected count of a word of the closest document.
# By the share of unknown words that have each tag in Liu et al.
_TAG_SCORES = {"NOUN": 4, "PROPN": 4, "VERB": 3, "ADJ": 2, "ADV": 1, "OTHER": 1, "UNTAGGED": 0}


@dataclass(frozen=True)
class Scores:
    """A score for each candidate, higher for better. Our classifier's are expected counts, with `probabilities`."""

    values: Values
    probabilities: Values | None = None


@dataclass(frozen=True)
class Method:
    """A way to score candidates, and what it does with the chosen words."""

    name: str
    score: Callable[[Candidates, Pool | None], Scores]
    # Our topic mixture, one class shared by the new words, or the documents appended to the base text.
    language_model: Literal["topic", "class", "appended"] = "topic"
    uses_pool: bool = False
    pools_counts: bool = False  # Its own expected counts, beside the documents' statistics.
    searches: bool = True
    ranks_known: bool = False  # Words that the base model has, as well as those that it lacks.
    learns_voice: bool = False  # The papers' methods are left as they were published.
    takes_all: bool = False  # Whatever size is asked for.
    keeps_size: bool = False  # The rarest base words make way for the new ones.
    least_confidence: float = 0.0  # A first pass below it leaves the recording unadapted.


def find_method(name: str, classifier: Classifier, pack: ModelPack) -> Method:
    """Look a method up by the name that `--method` takes."""
    name = name.lower()
    family, _, subset = name.partition(":")
    features = subset.split("+") if subset else list(FEATURES)
    if family == "fusion" and set(features) <= set(FEATURES):
        return Method(name, partial(_by_fusion, pack, features), uses_pool=True)
    methods = {method.name: method for method in _named_methods(classifier)}
    if name in methods:
        return methods[name]
    if name == "oracle":
        raise AdaptError("the oracle reads the reference transcript, so only 'adapt evaluate words' offers it")
    raise AdaptError(
        f"there is no method '{name}'. Choose {', '.join(methods)}, fusion, "
        f"or fusion with some of {', '.join(FEATURES)}, as in fusion:tf+tfidf+pos"
    )


def _named_methods(classifier: Classifier) -> list[Method]:
    return [
        Method(
            "default",
            partial(_by_classifier, classifier),
            uses_pool=True,
            pools_counts=True,
            ranks_known=True,
            learns_voice=True,
        ),
        Method("null", _by_count_in_about, searches=False, takes_all=True),
        Method("greedy", partial(_by_feature, "tf"), takes_all=True),
        *(Method(name, partial(_by_feature, name), uses_pool=True) for name in FEATURES if name != "pos"),
        Method("pos", _by_tag),
        Method("ohtsuki", _by_concept, language_model="class", least_confidence=_OHTSUKI_LEAST_CONFIDENCE),
        Method("kemp", _by_retrieval_order, language_model="appended", keeps_size=True),
        Method("interpolation", _by_background_count, language_model="class", keeps_size=True),
    ]


def _by_classifier(classifier: Classifier, candidates: Candidates, pool: Pool | None) -> Scores:
    """Score words by their expected counts in a lecture."""
    topic = candidates.topic
    if not candidates.evidence.documents:
        return Scores(np.full(len(candidates.ids), LEFT_OUT), np.zeros(len(candidates.ids), np.float32))
    prediction = classifier.predict(describe(candidates))
    expected = prediction.expected_counts
    heard_words = topic.in_first_pass_and_material.sum()
    if heard_words:
        # Counts are predicted for a recording as long as the first pass, and wanted for a whole lecture.
        expected = expected * LECTURE_WORDS / np.clip(heard_words, SHORTEST_FIRST_PASS, LONGEST_FIRST_PASS)
    # Training shows few searches of a handful of pages, whose every word deserves a place before any guess.
    closest = candidates.best_document_score(topic.relevance)
    expected = np.maximum(expected, _LEAST_IN_CLOSEST * closest**4)
    if pool:
        expected = expected + _POOL_SHARE * pool.expected_elsewhere(candidates, expected)
    return Scores(expected, prediction.probabilities)


def _by_count_in_about(candidates: Candidates, _: Pool | None) -> Scores:
    return Scores(np.where(candidates.is_in_about, candidates.select(candidates.topic.in_about), LEFT_OUT))


def _by_feature(name: str, candidates: Candidates, pool: Pool | None) -> Scores:
    pool = pool or Pool([candidates.evidence])
    return _only_retrieved(candidates, pool.paper_features(candidates)[name])


def _by_tag(candidates: Candidates, _: Pool | None) -> Scores:
    scores = np.array([_TAG_SCORES[tag] for tag in TAG_NAMES], np.float32)
    return _only_retrieved(candidates, scores[candidates.facts["tag"]])


def _by_fusion(pack: ModelPack, subset: list[str], candidates: Candidates, pool: Pool | None) -> Scores:
    pool = pool or Pool([candidates.evidence])
    features = pool.paper_features(candidates)
    # A handful of documents gives frequencies that saturate the network, so TF breaks the ties.
    scores = load_fusion(pack, pool.size).score(features, subset) + features["tf"] / 100
    return _only_retrieved(candidates, scores.astype(np.float32))


def _by_concept(candidates: Candidates, _: Pool | None) -> Scores:
    """Score words by the cosine of their smoothed vector to the mean concept vector of what was heard, or of ABOUT."""
    topic = candidates.topic
    background = candidates.background
    counts = topic.in_first_pass_and_material if topic.has_segments else topic.in_about
    mean = (candidates.selector(background.concept_ids) @ counts) @ background.concept_vectors
    vectors = candidates.table.concepts_of(candidates.ids)
    return Scores(np.where(vectors.any(1), unit(vectors) @ unit(mean), LEFT_OUT))


def _by_retrieval_order(candidates: Candidates, _: Pool | None) -> Scores:
    """Take every word of each query's best document, then of each one's second best, and so on."""
    best_rank = candidates.best_document_score(candidates.topic.reciprocal_ranks.max(0))
    tie_break = 1e-6 * np.log1p(candidates.counts.sum(1))
    return _only_retrieved(candidates, best_rank + tie_break)


def _by_background_count(candidates: Candidates, _: Pool | None) -> Scores:
    """Take a whole collection's commonest unknown words, as interpolating its counts with the base's would."""
    counts = candidates.facts["count"]
    return Scores(np.where(counts > 0, counts, LEFT_OUT))


def _only_retrieved(candidates: Candidates, scores: Values) -> Scores:
    return Scores(np.where(candidates.is_retrieved, scores, LEFT_OUT))
