"""What a neural engine wrote, window by window, as one draft whose words have times and confidences."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adapt.adaptation.bias import Bias
from adapt.correction.draft import Draft, Edit
from adapt.correction.glossary import Glossary
from adapt.correction.scorer import Column
from adapt.correction.select import Verdict
from adapt.correction.timing import WordTimings
from adapt.languages.base import Language
from adapt.transcript import TimeSpan, Transcript


class Span(NamedTuple):
    """Characters of a window's text."""

    start: int
    end: int


@dataclass(frozen=True)
class ScoredTokens:
    """A text's tokens, each with its log probability."""

    ends: NDArray[np.int64]  # Where each token ends in the text.
    logprobs: NDArray[np.float64]

    def tokens_of(self, start: int, end: int) -> slice:
        """Find the tokens that overlap the characters from `start` to `end`."""
        first, last = np.searchsorted(self.ends, [start + 1, end]).tolist()
        return slice(first, min(last + 1, len(self.ends)))

    def logprob(self, start: int, end: int) -> float:
        """Sum the log probabilities of the tokens that overlap those characters."""
        return float(self.logprobs[self.tokens_of(start, end)].sum())


class ScoredDraft(ABC):
    """An engine's pass as `AcousticEvidence`. Each window's text is a run of the draft."""

    def __init__(
        self, texts: Sequence[str], scored: Sequence[ScoredTokens], lost_seconds: float, language: Language
    ) -> None:
        self.lost_seconds = lost_seconds
        self._scored = scored
        self._offsets = [0, *accumulate(map(len, texts))]  # Where each window starts in the draft, and the last ends.
        self.draft = Draft.within("".join(texts), pairwise(self._offsets), language)

    @cached_property
    def log_confidences(self) -> list[float]:
        """The log probability of each word of the draft."""
        return [self._scored[window].logprob(*span) for window, span in self._placed_words()]

    def transcript(
        self, edits: Sequence[Edit] = (), new: Collection[str] = (), alternatives: Sequence[Edit] = ()
    ) -> Transcript:
        """Time the draft's words, make the edits, and mark the `new` words."""
        return self._timings.transcript(edits, new, alternatives)

    def place_of(self, first: int, stop: int) -> tuple[int, Span]:
        """Return the number of the window that holds some words, and their place in its text."""
        opening = self.draft.words[first]
        offset = self._offsets[opening.run]
        return opening.run, Span(opening.start - offset, self.draft.words[stop - 1].end - offset)

    def prompted_edits(self, bias: Bias) -> list[Edit]:
        """Find the listed terms that the engine writes once it is told of them. Only some engines can be told."""
        return []

    @abstractmethod
    def judge(self, glossary: Glossary) -> Verdict: ...

    @abstractmethod
    def gains(self, edits: Sequence[Edit]) -> Column: ...

    @abstractmethod
    def _time_of(self, window: int, span: Span) -> TimeSpan:
        """Find when a word was said."""

    @cached_property
    def _timings(self) -> WordTimings:
        times = [self._time_of(window, span) for window, span in self._placed_words()]
        return WordTimings(self.draft, times, np.exp(self.log_confidences).tolist())

    def _placed_words(self) -> Iterator[tuple[int, Span]]:
        return (self.place_of(number, number + 1) for number in range(len(self.draft.words)))
