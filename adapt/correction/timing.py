"""Keeping words' times through edits."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from adapt.correction.draft import Draft, Edit
from adapt.languages.base import Language
from adapt.text.phrases import phrase_starts
from adapt.transcript import SENTENCE_PAUSE, Change, TimedWord, Transcript, offsets_in


@dataclass(frozen=True)
class WordTimings:
    """The start and end in seconds, and the confidence, of each word of a draft."""

    draft: Draft
    times: Sequence[tuple[float, float]]
    confidences: Sequence[float]

    def transcript(self, edits: Sequence[Edit], new: Collection[str], alternatives: Sequence[Edit] = ()) -> Transcript:
        """Apply the edits. A word of the result is all that lies between two spaces, with its punctuation."""
        words: list[TimedWord] = []
        breaks = phrase_starts(self.draft.text, self.draft.language.code)
        edited = set(edits)
        for unit in self.draft.with_every_word(edits):
            closing, opening, is_spaced = self.draft.punctuation_before(unit.first)
            confidence = unit.probability if unit in edited else self.confidences[unit.first]
            parts = _spread(unit.text, *self._span(unit), confidence, new, self.draft.language)
            if words and not is_spaced and self.draft.words[unit.first].start not in breaks:
                parts[0] = self._joined(words.pop(), closing + opening, parts[0])
            else:
                _close(words, closing)
                parts[0] = replace(parts[0], text=opening + parts[0].text, is_attached=not is_spaced)
            words += parts
        closing, _, _ = self.draft.punctuation_before(len(self.draft.words))
        _close(words, closing)
        return Transcript(tuple(words), self._changes(edits), self._changes(alternatives))

    def _changes(self, edits: Sequence[Edit]) -> tuple[Change, ...]:
        in_order = sorted(edits, key=lambda edit: edit.first)
        return tuple(_change(edit, self.draft, *self._span(edit)) for edit in in_order)

    def _span(self, edit: Edit) -> tuple[float, float]:
        start, _ = self.times[edit.first]
        _, end = self.times[edit.stop - 1]
        return round(float(start), 2), round(float(end), 2)

    def _joined(self, first: TimedWord, joint: str, second: TimedWord) -> TimedWord:
        text = first.text + joint + second.text
        new = next((part for part in (first, second) if part.is_new), None)
        word = new.word if new else self.draft.language.recogniser_word(text).rstrip(".")
        confidence = min(first.confidence, second.confidence)
        return TimedWord(word, text, first.start, second.end, confidence, bool(new), first.is_attached)


def edit_transcript(
    transcript: Transcript, language: Language, choose: Callable[[Draft], Iterable[Edit]], new: Collection[str] = ()
) -> Transcript:
    """Apply the edits that `choose` finds in a finished transcript, and add them to its changes."""
    words = transcript.words
    spans = offsets_in(transcript.text, words)
    offsets = [start for start, _ in spans]
    pauses = [
        number for number in range(1, len(words)) if words[number].start - words[number - 1].end >= SENTENCE_PAUSE
    ]
    runs = [(spans[first][0], spans[stop - 1][1]) for first, stop in pairwise([0, *pauses, len(words)]) if words]
    draft = Draft.within(transcript.text, runs, language)

    result = list(words)
    changes = list(transcript.changes)
    # From the last, so that the offsets of earlier edits still hold, even within one word.
    for edit in sorted(filter(draft.is_changed_by, choose(draft)), key=lambda edit: -edit.first):
        start = draft.words[edit.first].start
        end = draft.words[edit.stop - 1].end
        first = bisect_right(offsets, start) - 1
        last = bisect_right(offsets, end - 1) - 1
        text = result[first].text[: start - offsets[first]] + edit.text + result[last].text[end - offsets[last] :]
        times = result[first].start, result[last].end
        confidence = min(word.confidence for word in result[first : last + 1])
        opening, *others = _spread(text, *times, confidence, new, language)
        result[first : last + 1] = [replace(opening, is_attached=result[first].is_attached), *others]
        changes.append(_change(edit, draft, *times))
    return replace(transcript, words=tuple(result), changes=tuple(sorted(changes, key=lambda change: change.start)))


def _spread(
    text: str, start: float, end: float, confidence: float, new: Collection[str], language: Language
) -> list[TimedWord]:
    """Share a stretch of time equally among the words of a text."""
    texts = text.split()
    cuts = [round(start + (end - start) * number / len(texts), 2) for number in range(len(texts) + 1)]
    timed = []
    for written, (since, until) in zip(texts, pairwise(cuts), strict=True):
        word = language.recogniser_word(written).rstrip(".")
        timed.append(TimedWord(word, written, since, until, round(confidence, 3), word in new))
    return timed


def _change(edit: Edit, draft: Draft, start: float, end: float) -> Change:
    return Change(start, end, draft.written(edit.first, edit.stop), edit.text, round(edit.probability, 3))


def _close(words: list[TimedWord], punctuation: str) -> None:
    if words and punctuation:
        words[-1] = replace(words[-1], text=words[-1].text + punctuation)
