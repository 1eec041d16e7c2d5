"""What Whisper heard, as a draft to correct, and what the audio says of each change to it."""

import logging
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adapt.adaptation.bias import Bias
from adapt.correction.draft import Edit
from adapt.correction.glossary import Glossary
from adapt.correction.scorer import Column
from adapt.correction.select import Verdict
from adapt.correction.term_edits import not_refused
from adapt.engines.scored_draft import ScoredDraft, Span
from adapt.engines.whisper.decode import WhisperPass
from adapt.engines.whisper.judge import Rescored, judge_draft
from adapt.engines.whisper.model import Encoding, ScoredText, Whisper
from adapt.engines.whisper.prompting import spans_of_terms, terms_that_fit
from adapt.languages.base import Language
from adapt.transcript import TimeSpan

logger = logging.getLogger(__name__)

# Edits that are scored in one run of the decoder.
_MOST_AT_ONCE = 8
_LEAST_WORDS_APART = 2
_ALIKE_LETTERS = 4  # Two that start with as many equal letters would teach the model each other's spelling.

# The alignment gives a pause to the word after it, so a word's length is capped, in seconds.
_LONGEST_WORD_BASE = 0.3
_LONGEST_LETTER = 0.12

_PROMPTED_CHANCE = 0.7
_NEXT_WORD = re.compile(r"\W*[\w'’]+")


class _Placement(NamedTuple):
    """Where an edit lies in a window's text, before and after its round of edits is made."""

    original: Span
    edited: Span


class _Substitution(NamedTuple):
    """What equal edits in one window share."""

    window: int
    original: str
    edited: str


class _EditScores(NamedTuple):
    """One edit's row of `Rescored`."""

    original: float
    edited: float
    original_prompted: float
    edited_prompted: float
    next_word_gain: float


class Rescorer(ScoredDraft):
    """Whisper's pass, with the means to score any words against its kept encodings."""

    def __init__(self, whisper: Whisper, decoded: WhisperPass, language: Language) -> None:
        windows = decoded.windows
        texts = [window.text for window in windows]
        super().__init__(texts, [window.scored for window in windows], decoded.lost_seconds, language)
        self._whisper = whisper
        self._windows = windows

    def judge(self, glossary: Glossary) -> Verdict:
        return judge_draft(self, glossary)

    def prompted_edits(self, bias: Bias) -> list[Edit]:
        terms = terms_that_fit([term.written for term in bias.adaptation.terms], self._whisper)
        if not terms:
            return []
        found = self._whisper.map(lambda window: spans_of_terms(window, terms, self._whisper), self._windows)
        starts = [word.start for word in self.draft.words]
        ends = [word.end for word in self.draft.words]
        edits = []
        for offset, spans in zip(self._offsets, found, strict=False):
            for span, term in spans:
                first = bisect_left(starts, offset + span.start)
                last = bisect_left(ends, offset + span.end)
                # Only whole words give way.
                if starts[first : first + 1] + ends[last : last + 1] == [offset + span.start, offset + span.end]:
                    edits.append(Edit(first, last + 1, term, _PROMPTED_CHANCE))
        return not_refused(edits, self.draft, bias)

    def gains(self, edits: Sequence[Edit]) -> Column:
        rescored = self.rescore(edits)
        return rescored.edited - rescored.original

    def rescore(self, edits: Sequence[Edit]) -> Rescored:
        """Score both sides of each edit against the audio."""
        # After its first use in a window, the model copies a spelling, so only that use is evidence.
        first_uses: dict[_Substitution, Edit] = {}
        for edit in sorted(edits, key=lambda edit: edit.first):
            first_uses.setdefault(self._substitution(edit), edit)
        by_window: dict[int, list[Edit]] = defaultdict(list)
        for substitution, edit in first_uses.items():
            by_window[substitution.window].append(edit)
        logger.info("Rescoring %d edits in %d windows", len(first_uses), len(by_window))

        scores: dict[Edit, _EditScores] = {}
        for window_scores in self._whisper.map(lambda number: self._score_window(number, by_window[number]), by_window):
            scores |= window_scores
        rows = [scores[first_uses[self._substitution(edit)]] for edit in edits]
        columns = np.reshape(rows, (-1, len(_EditScores._fields))).T
        return Rescored(**dict(zip(_EditScores._fields, columns, strict=True)))

    def _time_of(self, window: int, span: Span) -> TimeSpan:
        scored = self._windows[window].scored
        tokens = scored.tokens_of(*span)
        end = scored.times[tokens.stop]
        earliest_start = end - _LONGEST_WORD_BASE - _LONGEST_LETTER * (span.end - span.start)
        return TimeSpan(max(scored.times[tokens.start], earliest_start), end)

    def _substitution(self, edit: Edit) -> _Substitution:
        first_word = self.draft.words[edit.first]
        original = self.draft.written(edit.first, edit.stop)
        return _Substitution(first_word.run, original.lower(), edit.text.lower())

    def _score_window(self, number: int, edits: Sequence[Edit]) -> dict[Edit, _EditScores]:
        encoding = self._windows[number].load_encoding()
        scores: dict[Edit, _EditScores] = {}
        for together in _rounds(edits):
            scores |= self._score_round(number, encoding, together)
        return scores

    def _score_round(self, number: int, encoding: Encoding, edits: Sequence[Edit]) -> dict[Edit, _EditScores]:
        """Score edits of one window that are all made at once."""
        window = self._windows[number]
        offset = self._offsets[number]
        edited_text = self.draft.edited(edits, offset, self._offsets[number + 1])
        placements = self._placements(edits)
        prompt = " " + ", ".join(edit.text for edit in edits) + "."

        # Nothing after the last edit's next word is needed.
        last = placements[-1]
        original_head = window.text[: _end_of_next_word(window.text, last.original)]
        edited_head = edited_text[: _end_of_next_word(edited_text, last.edited)]
        original = window.scored
        edited = self._whisper.score(encoding, window.language, edited_head)
        original_prompted = self._whisper.score(encoding, window.language, original_head, prompt)
        edited_prompted = self._whisper.score(encoding, window.language, edited_head, prompt)

        scores = {}
        for edit, place in zip(edits, placements, strict=True):
            next_word_original = _next_word_logprob(original, window.text, place.original)
            next_word_edited = _next_word_logprob(edited, edited_text, place.edited)
            scores[edit] = _EditScores(
                original=original.logprob(*place.original),
                edited=edited.logprob(*place.edited),
                original_prompted=original_prompted.logprob(*place.original),
                edited_prompted=edited_prompted.logprob(*place.edited),
                next_word_gain=next_word_edited - next_word_original,
            )
        return scores

    def _placements(self, edits: Sequence[Edit]) -> list[_Placement]:
        placements = []
        shift = 0
        for edit in edits:
            _, (start, end) = self.place_of(edit.first, edit.stop)
            edited = Span(start + shift, start + shift + len(edit.text))
            placements.append(_Placement(Span(start, end), edited))
            shift += len(edit.text) - (end - start)
        return placements


def _rounds(edits: Sequence[Edit]) -> list[list[Edit]]:
    """Deal edits, in order, into groups whose members are too far apart and too unlike to affect each other."""
    rounds: list[list[Edit]] = []
    for edit in edits:
        for others in rounds:
            if _can_join(edit, others):
                others.append(edit)
                break
        else:
            rounds.append([edit])
    return rounds


def _can_join(edit: Edit, others: Sequence[Edit]) -> bool:
    if len(others) >= _MOST_AT_ONCE or edit.first < others[-1].stop + _LEAST_WORDS_APART:
        return False
    beginning = edit.text[:_ALIKE_LETTERS].lower()
    return all(other.text[:_ALIKE_LETTERS].lower() != beginning for other in others)


def _end_of_next_word(text: str, span: Span) -> int:
    following = _NEXT_WORD.match(text, span.end)
    return following.end() if following else len(text)


def _next_word_logprob(scored: ScoredText, text: str, span: Span) -> float:
    return scored.logprob(span.end, _end_of_next_word(text, span))
