"""Whether a change to a transcript is right."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from adapt.correction.draft import Draft
from adapt.correction.proposals import Proposal
from adapt.engines.whisper.rivals import normaliser_of
from adapt.languages.base import Language
from adapt.options import Options
from adapt.transcript import differing_stretches


@dataclass(frozen=True)
class Change:
    """The replacement of a transcript's words from `first` up to `stop`."""

    first: int
    stop: int
    words: Sequence[str]


def effects(heard: Sequence[str], changes: Iterable[Change], reference: Sequence[str]) -> Iterator[int]:
    """Judge each change as if it were made alone: 1 if it is right, -1 if it harms, and else 0."""
    errors = Levenshtein.distance(reference, heard)
    matches = LCSseq.similarity(reference, heard)
    for change in changes:
        changed = [*heard[: change.first], *change.words, *heard[change.stop :]]
        errors_saved = errors - Levenshtein.distance(reference, changed)
        matches_won = LCSseq.similarity(reference, changed) - matches
        gain = min(errors_saved, matches_won)
        yield (gain > 0) - (gain < 0)


def literal_labels(proposals: Sequence[Proposal], draft: Draft, reference: str) -> np.ndarray:
    """Judge each proposal by the reference, as `effects` does."""
    changes = [Change(each.edit.first, each.edit.stop, each.term.split()) for each in proposals]
    heard = [word.folded for word in draft.words]
    return np.array(list(effects(heard, changes, draft.language.tokenise(reference))))


def labels_of(proposals: Sequence[Proposal], draft: Draft, reference: str) -> np.ndarray:
    """Judge each proposal by the reference. One that only the normaliser's rules would settle counts as neither."""
    labels = literal_labels(proposals, draft, reference)
    normalise = normaliser_of(Options(language=draft.language.code))
    for place in np.flatnonzero(labels):
        labels[place] *= normalise(proposals[place].heard) != normalise(proposals[place].term)
    return labels


def effects_of(before: str, after: str, reference: str, language: Language) -> Iterator[int]:
    """Judge each stretch in which two transcripts differ, as `effects` does."""
    old = language.tokenise(before)
    new = language.tokenise(after)
    changes = (Change(was.start, was.stop, new[now.start : now.stop]) for was, now in differing_stretches(old, new))
    return effects(old, changes, language.tokenise(reference))
