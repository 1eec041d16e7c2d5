"""Captions whose words keep their times and confidences through any retyping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from adapt.formats.cues import Cue
from adapt.languages.base import Language
from adapt.text.phrases import phrase_starts
from adapt.text.tokenize import UNSPACED
from adapt.transcript import TIME_DIGITS, TimedWord, differing_stretches, offsets_in

_SLACK = 1.5  # Seconds by which words may lie outside their caption before we take it to have been moved.
_WIDE = f"{UNSPACED}\u3000-\u3002\uff01-\uff1f"
_BREAK_IN_UNSPACED = re.compile(rf"(?<=[{_WIDE}])\n+|\n+(?=[{_WIDE}])")


@dataclass(frozen=True)
class Caption:
    """A cue, with a timed word for each of its tokens."""

    cue: Cue
    words: tuple[TimedWord, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.cue.lines)

    def places(self) -> list[tuple[int, int]]:
        """Find each word's offsets in the text."""
        return offsets_in(self.text, self.words)


def spoken_form(text: str) -> str:
    """Drop what only layout gives a text, so that two formats can be compared."""
    return " ".join(_BREAK_IN_UNSPACED.sub("", text).split())


def captioned(cues: Sequence[Cue], earlier: Sequence[TimedWord], language: Language) -> list[Caption]:
    """Time the words of some cues by the `earlier` words, of which they are an edited form."""
    tokens = [_tokens("\n".join(cue.lines), language) for cue in cues]
    words = _retimed([token for own in tokens for token in own], earlier, language)
    starts = accumulate(map(len, tokens), initial=0)
    return [
        Caption(cue, _within(words[first:stop], cue)) for cue, (first, stop) in zip(cues, pairwise(starts), strict=True)
    ]


def retyped_words(text: str, earlier: Sequence[TimedWord], language: Language) -> list[TimedWord]:
    """Time the words of a text that has no times of its own."""
    return _retimed(_tokens(text, language), earlier, language)


def retyped_text(old: str, words: Sequence[TimedWord], language: Language) -> str:
    """Write words with the line breaks and paragraphs that an older text of them had."""
    tokens = _tokens(old, language)
    gaps = ["" if word.is_attached else " " for word in words]
    between = pairwise([(0, 0), *offsets_in(old, tokens), (len(old), len(old))])
    *old_gaps, closing = (old[end:start] for (_, end), (start, _) in between)
    for step in Levenshtein.opcodes([token.text for token in tokens], [word.text for word in words]):
        count = min(step.src_end - step.src_start, step.dest_end - step.dest_start)
        gaps[step.dest_start : step.dest_start + count] = old_gaps[step.src_start : step.src_start + count]
    return "".join(gap + word.text for gap, word in zip(gaps, words, strict=True)).lstrip(" ") + closing


def _tokens(text: str, language: Language) -> list[TimedWord]:
    """Split a text as a transcript's words are, with no times yet."""
    breaks = sorted(phrase_starts(text, language.code))
    tokens = []
    for chunk in re.finditer(r"\S+", text):
        cuts = [chunk.start(), *(cut for cut in breaks if chunk.start() < cut < chunk.end()), chunk.end()]
        runs_on = chunk.start() > 0 and bool(_BREAK_IN_UNSPACED.match(text, chunk.start() - 1))
        for start, end in pairwise(cuts):
            tokens.append(TimedWord("", text[start:end], 0, 0, 1.0, is_attached=runs_on or start > chunk.start()))
    return tokens


def _retimed(tokens: Sequence[TimedWord], earlier: Sequence[TimedWord], language: Language) -> list[TimedWord]:
    """Keep each word that is unchanged, and share the time of those that went among those that came."""
    words: list[TimedWord] = []
    kept_from = 0
    for old, new in differing_stretches([word.text for word in earlier], [token.text for token in tokens]):
        words += earlier[kept_from : old.start]
        kept_from = old.stop
        gone = earlier[old.start : old.stop]
        came = tokens[new.start : new.stop]
        gap = words[-1].end if words else earlier[0].start if earlier else 0.0
        is_typed = bool(earlier) and "".join(word.text for word in gone) != "".join(word.text for word in came)
        confidence = 1.0 if is_typed else min((word.confidence for word in gone), default=1.0)
        for token in _spread(came, *((gone[0].start, gone[-1].end) if gone else (gap, gap))):
            word = language.recogniser_word(token.text).rstrip(".")
            words.append(replace(token, word=word, confidence=confidence, is_reviewed=is_typed))
    return [*words, *earlier[kept_from:]]


def _within(words: Sequence[TimedWord], cue: Cue) -> tuple[TimedWord, ...]:
    start, end = cue.start / 1000, cue.end / 1000
    is_timed = any(word.end > word.start for word in words)
    is_inside = all(start - _SLACK <= word.start <= end + _SLACK for word in words)
    return tuple(words if is_timed and is_inside else _spread(words, start, end))


def _spread(words: Sequence[TimedWord], start: float, end: float) -> list[TimedWord]:
    """Share a stretch of time among words, by their lengths."""
    letters = list(accumulate((len(word.text) + 1 for word in words), initial=0))
    times = [round(start + (end - start) * count / max(letters[-1], 1), TIME_DIGITS) for count in letters]
    return [replace(word, start=since, end=until) for word, (since, until) in zip(words, pairwise(times), strict=True)]
