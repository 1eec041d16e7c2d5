"""Matching spans of a draft, by sound and across word boundaries, with terms of the glossary."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import nlargest

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from adapt.correction.draft import Draft, Edit
from adapt.correction.glossary import Among, Glossary
from adapt.correction.spans import MOST_CELLS, distances, letters_of

ODD = 3e-8  # The rate below which a word is more likely a misspelling.
_LONGEST_SPAN = 3
_MOST_MATCHES = 8
_MOST_SLIPS = 4
_UNSURE = -0.15  # A log confidence.
_GARBLED = -0.35
_OFTEN_IN_LOWER_CASE = 0.3
_MOST_INFLECTED = 3
_MOST_COMPOUNDS = 4
_SOUND_PART = 3e-7  # A rate.
_SOUND_COMPOUND = 1e-8
_DISTANCE_COST = 28.0  # In log rate.


@dataclass(frozen=True)
class _Reach:
    """How far a span is matched: in sound edits a letter, in sound and spelling together, and down in log rate."""

    slips: float
    distance: float
    fall: float
    among: Among


_Places = dict[_Reach, dict[str, list[tuple[int, int]]]]  # The first and stop of each use of a span.

_REACH_OF_ODD = _Reach(slips=0.34, distance=0.85, fall=16, among="all")
_REACH_OF_UNSURE = _Reach(slips=0.26, distance=0.65, fall=18, among="topical")
_REACH_OF_GARBLED = _Reach(slips=0.42, distance=1.0, fall=20, among="likely")
_REACH_OF_SURE = _Reach(slips=0.15, distance=0.45, fall=8, among="topical")
_REACH_OF_PART = _Reach(slips=0.3, distance=0.8, fall=16, among="likely")
_REACH_WITHOUT_AUDIO = _Reach(slips=0.15, distance=0.45, fall=8, among="own")


@dataclass(frozen=True)
class Proposal:
    """An edit that puts `term` in the place of `heard`. Both are folded, with spaces between words."""

    edit: Edit
    heard: str
    term: str


def propose(draft: Draft, glossary: Glossary, log_confidences: Sequence[float] | None = None) -> list[Proposal]:
    """Find the terms that each span may stand for. One that the recogniser was unsure of is matched more widely."""
    places: _Places = {
        reach: defaultdict(list) for reach in (_REACH_OF_ODD, _REACH_OF_UNSURE, _REACH_OF_SURE, _REACH_WITHOUT_AUDIO)
    }
    is_odd = [glossary.rate(word.folded) < ODD for word in draft.words]
    for first, stop in draft.spans(_LONGEST_SPAN, range(len(draft.words))):
        if any(is_odd[first:stop]):
            reach = _REACH_OF_ODD
        elif log_confidences is None:
            reach = _REACH_WITHOUT_AUDIO
        else:
            reach = _REACH_OF_UNSURE if sum(log_confidences[first:stop]) < _UNSURE else _REACH_OF_SURE
        places[reach][draft.folded(first, stop)].append((first, stop))
    return _proposals(places, draft, glossary)


def propose_widely(draft: Draft, glossary: Glossary, log_confidences: Sequence[float]) -> list[Proposal]:
    """Find all the changes to an engine's own draft that the audio might bear out."""
    loosely = _propose_for_garbled(draft, glossary, log_confidences)
    return list(dict.fromkeys([*propose(draft, glossary, log_confidences), *loosely]))


def _propose_for_garbled(draft: Draft, glossary: Glossary, log_confidences: Sequence[float]) -> list[Proposal]:
    """Match the most doubtful spans more loosely still, with the topic's likeliest terms."""
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for first, stop in draft.spans(_LONGEST_SPAN - 1, range(len(draft.words))):
        if sum(log_confidences[first:stop]) < _GARBLED:
            places[draft.folded(first, stop)].append((first, stop))
    return _proposals({_REACH_OF_GARBLED: places}, draft, glossary)


def _proposals(places: _Places, draft: Draft, glossary: Glossary) -> list[Proposal]:
    return [
        proposal_at(draft, first, stop, term, glossary)
        for reach, spans in places.items()
        for heard, term in _matches(list(spans), reach, glossary)
        for first, stop in spans[heard]
    ]


def proposal_at(draft: Draft, first: int, stop: int, term: str, glossary: Glossary) -> Proposal:
    return Proposal(Edit(first, stop, _in_place(term, draft, first, stop, glossary)), draft.folded(first, stop), term)


def _matches(spans: Sequence[str], reach: _Reach, glossary: Glossary) -> Iterator[tuple[str, str]]:
    """Pair spans with terms. A possessive is also matched without its ending, and words with the word they make."""
    language = glossary.language
    possessive = language.words.possessive
    odd = [span.replace(" ", "") for span in spans if span.count(" ") < 2] if reach == _REACH_OF_ODD else []
    compounds = _compounds(odd, glossary)
    found = _nearest(list(dict.fromkeys([*spans, *map(glossary.stem_of, spans)])), reach, glossary)
    for span in spans:
        terms = list(found[span])
        joined = span.replace(" ", "")
        if joined in glossary.rates or language.derived_rate(joined, glossary.rate) > _SOUND_COMPOUND:
            terms.append(joined)
        if span.endswith(possessive):
            terms += [term + possessive for term in found[glossary.stem_of(span)][:3] if not term.endswith(possessive)]
        terms += [form for term in found[span][:_MOST_INFLECTED] for form in language.forms_like(term, span)]
        for term in dict.fromkeys([*terms, *compounds.get(joined, ())]):
            # To drop a compound's first part is to drop a word.
            is_part = f" {term} " in f" {span} " or any(
                last == term and glossary.rate(first) > _SOUND_PART for first, last in language.compound_cuts(span)
            )
            is_redundant = _shares_an_end(span, term) and not glossary.is_listed(term)
            if not is_part and not is_redundant and not language.are_variants(span, term) and glossary.can_spell(term):
                yield span, term


def _shares_an_end(span: str, term: str) -> bool:
    """Whether a change of several words keeps its first or last, and so would only rival a shorter one."""
    old, new = span.split(), term.split()
    return len(old) > 1 and len(new) > 1 and (old[0] == new[0] or old[-1] == new[-1])


def _compounds(words: Sequence[str], glossary: Glossary) -> dict[str, list[str]]:
    """Mend each word as a compound: keep a part that is a word, and match the other with the topic's words."""
    cuts = [(word, *parts) for word in words for parts in glossary.language.compound_cuts(word)]
    with_first = [(word, first, last) for word, first, last in cuts if glossary.rate(first) > _SOUND_PART]
    with_last = [(word, first, last) for word, first, last in cuts if glossary.rate(last) > _SOUND_PART]
    doubted = [*(last for _, _, last in with_first), *(first for _, first, _ in with_last)]
    found = _nearest(list(dict.fromkeys(doubted)), _REACH_OF_PART, glossary) if doubted else {}
    compounds: dict[str, list[str]] = defaultdict(list)
    for word, first, last in with_first:
        compounds[word] += [first + part for part in found[last] if " " not in part]
    for word, first, last in with_last:
        compounds[word] += [part + last for part in found[first] if " " not in part]

    def worth(word: str, compound: str) -> float:
        return math.log(glossary.rate(compound)) - _DISTANCE_COST * Levenshtein.normalized_distance(word, compound)

    return {
        word: nlargest(_MOST_COMPOUNDS, dict.fromkeys(own), partial(worth, word)) for word, own in compounds.items()
    }


def _nearest(texts: Sequence[str], reach: _Reach, glossary: Glossary) -> dict[str, list[str]]:
    """Find the best terms for each text, best first. Texts of one length meet only terms of about that length."""
    table = glossary.table
    sounds = np.array(glossary.language.rough_sounds(texts), object)
    lengths = np.fromiter(map(len, sounds), np.int32)
    letters = np.array(letters_of(texts), object)
    bars = np.array([glossary.log_rate_of_span(text) - reach.fall for text in texts])
    found: dict[str, list[str]] = defaultdict(list)
    for length in np.unique(lengths).tolist():
        slips = min(int(reach.slips * (length + 1)), _MOST_SLIPS)
        group = np.flatnonzero(lengths == length)
        near = np.flatnonzero((np.abs(table.sound_lengths - length) <= slips) & table.rows[reach.among])
        for batch in np.array_split(group, 1 + len(group) * len(near) // MOST_CELLS):
            edits = cdist(
                sounds[batch], table.sounds[near], scorer=Levenshtein.distance, score_cutoff=slips, dtype=np.uint8
            )
            rows, columns = np.nonzero(edits <= slips)
            apart = edits[rows, columns] / np.maximum(table.sound_lengths[near[columns]], max(length, 1))
            rows = batch[rows]
            terms = near[columns]
            # Letters are compared only for the pairs that their sounds leave a chance.
            is_hopeful = table.log_rates[terms] - _DISTANCE_COST * apart > bars[rows]
            rows = rows[is_hopeful]
            terms = terms[is_hopeful]
            apart = apart[is_hopeful] + distances(letters[rows], table.letters[terms])
            worth = table.log_rates[terms] - _DISTANCE_COST * apart
            kept = np.flatnonzero((apart <= reach.distance) & (worth > bars[rows]))
            for place in kept[np.argsort(-worth[kept], kind="stable")].tolist():
                best = found[texts[rows[place]]]
                if len(best) < _MOST_MATCHES:
                    best.append(table.terms[terms[place]])
    return found


def _in_place(term: str, draft: Draft, first: int, stop: int, glossary: Glossary) -> str:
    """Give a term its own written form, with the capitals and apostrophes of the text that it replaces."""
    written = glossary.written(term) or " ".join(_written_word(word, glossary) for word in term.split())
    # The table may know a common word best as a surname, but the recogniser heard no name.
    is_often_lower = glossary.language.lower_case_share(term) > _OFTEN_IN_LOWER_CASE and written.isascii()
    if (
        is_often_lower
        and glossary.language.capitals_mean_names
        and draft.written(first, stop).islower()
        and not glossary.is_listed(term)
    ):
        written = term
    return draft.fitted(written, first, stop)


def _written_word(word: str, glossary: Glossary) -> str:
    stem = glossary.stem_of(word)
    usual = glossary.written(stem) or glossary.language.usual_case([stem], {})[0]
    return glossary.written(word) or usual + word[len(stem) :]
