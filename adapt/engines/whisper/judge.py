"""Choosing the changes to Whisper's draft on which the audio and the topic agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from adapt.correction.draft import Draft, Edit
from adapt.correction.glossary import Glossary
from adapt.correction.proposals import Proposal, propose_widely
from adapt.correction.scorer import Column, Features, Judge, by_clearest_use, heard_features, odds, replaces_non_word
from adapt.correction.select import Verdict, verdict_on, with_listed_terms
from adapt.resources import TrainedFile

_SHORTLISTED = 0.02  # The least odds for which the audio is consulted.
# Replacing a spelling that is in no list risks little, so it needs less certainty than replacing a real word.
_ENOUGH_FOR_UNSEEN = 0.12
_ENOUGH = 0.45


@dataclass(frozen=True)
class Rescored:
    """The log probabilities that the audio gives to the two sides of each edit."""

    original: Column
    edited: Column
    # Both again with the new words in the prompt, which teaches the model their spelling.
    original_prompted: Column
    edited_prompted: Column
    next_word_gain: Column


class PromptedEvidence(Protocol):
    """A draft whose edits can be scored against the audio, with a prompt and without."""

    @property
    def draft(self) -> Draft: ...

    @property
    def log_confidences(self) -> Sequence[float]: ...

    def rescore(self, edits: Sequence[Edit]) -> Rescored: ...


@dataclass(frozen=True)
class Shortlist:
    """The proposals that were rescored: their places among all, and their features with the audio's."""

    places: NDArray[np.intp]
    proposals: Sequence[Proposal]
    features: Features


def judge_draft(evidence: PromptedEvidence, glossary: Glossary) -> Verdict:
    draft = evidence.draft
    judge = draft.language.pack.load(TrainedFile.JUDGE, Judge.load)
    proposals = propose_widely(draft, glossary, evidence.log_confidences)
    if not proposals:
        return Verdict(with_listed_terms([], draft, glossary))
    features = heard_features(proposals, draft, glossary, evidence.log_confidences)
    kept = shortlist(proposals, features, evidence, judge.shortlist)
    return verdict_on(kept.proposals, *_chances(kept.proposals, kept.features, judge), draft, glossary)


def shortlist(
    proposals: Sequence[Proposal],
    text: Features,
    evidence: PromptedEvidence,
    weights: NDArray[np.floating],
    least_odds: float = _SHORTLISTED,
) -> Shortlist:
    """Rescore the proposals that the text leaves a chance."""
    places = np.flatnonzero(odds(weights, text) > least_odds)
    kept = [proposals[place] for place in places.tolist()]
    kept_text = {name: column[places] for name, column in text.items()}
    return Shortlist(places, kept, audio_features(kept_text, kept, evidence.rescore([each.edit for each in kept])))


def audio_features(text: Features, proposals: Sequence[Proposal], rescored: Rescored) -> Features:
    scores = Rescored(**{name: np.clip(column, -20, 10) for name, column in vars(rescored).items()})
    return text | {
        "root_original": -np.sqrt(np.abs(scores.original)),
        "root_original_prompted": -np.sqrt(np.abs(scores.original_prompted)),
        "root_edited_prompted": -np.sqrt(np.abs(scores.edited_prompted)),
        "edited": scores.edited,
        "edited_if_unseen": scores.edited * text["is_unseen"],
        "edited_a_letter": scores.edited / np.array([len(each.term) for each in proposals]),
        "edited_prompted": scores.edited_prompted,
        "next_word_gain": scores.next_word_gain,
    }


def _chances(proposals: Sequence[Proposal], features: Features, judge: Judge) -> tuple[Column, NDArray[np.bool_]]:
    """Find each chance, and whether it is enough."""
    is_unseen = replaces_non_word(features)
    chances = by_clearest_use(proposals, 1 - 1 / (1 + odds(judge.audio, features)), is_unseen)
    # No sound tells two homophones apart, so the topic must.
    is_groundless = (features["phone_distance"] == 0) & (features["topic_gain"] < 0)
    is_enough = chances > np.where(is_unseen, _ENOUGH_FOR_UNSEEN, _ENOUGH)
    return chances, is_enough & ~is_groundless
