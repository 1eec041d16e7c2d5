"""The words of a transcript that most need a person's ear."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from adapt.languages.base import Language
from adapt.transcript import Change, TimedWord, Transcript

QUEUED_SHARE = 0.05  # Of the words.
_LEAST_DOUBT = 0.03
_RAREST = 1e-9
_USUAL_RATE = 1e-5
# The weights of `doubt_features` in the log odds that a word is wrong.
_WEIGHTS = (0.6, 0.19, 0.55, -0.54, 3.75, -0.51)
_BIAS = -1.17


def queued_words(transcript: Transcript, language: Language) -> dict[int, float]:
    """Pick the most doubtful words, worst first, by their places. Each one that is reviewed shortens the queue."""
    words = transcript.words
    doubts = [
        1 / (1 + math.exp(-_BIAS - sum(weight * value for weight, value in zip(_WEIGHTS, row, strict=True))))
        for row in doubt_features(transcript, language)
    ]
    room = max(int(QUEUED_SHARE * len(words)), 1) - sum(word.is_reviewed for word in words)
    open_places = (place for place, word in enumerate(words) if doubts[place] > _LEAST_DOUBT and not word.is_reviewed)
    return {place: doubts[place] for place in sorted(open_places, key=lambda place: -doubts[place])[: max(room, 0)]}


def doubt_features(transcript: Transcript, language: Language) -> Iterator[tuple[float, ...]]:
    """Describe each word by the engine's confidence in it and its neighbours, its rarity, and the judge's views."""
    words = transcript.words
    unsureness = [math.log(1.002 - word.confidence) for word in words]
    rarities = [_rarity(word, language) for word in words]
    rivals = changes_by_place(transcript.alternatives, words)
    changes = changes_by_place(transcript.changes, words)
    for place, word in enumerate(words):
        neighbours = max([*unsureness[max(place - 1, 0) : place], *unsureness[place + 1 : place + 2]], default=0)
        yield (
            unsureness[place],
            neighbours,
            rarities[place],
            rarities[place] * word.is_new,
            math.sqrt(max((rival.probability or 0 for rival in rivals.get(place, ())), default=0)),
            place in changes,
        )


def changes_by_place(changes: Sequence[Change], words: Sequence[TimedWord]) -> dict[int, list[Change]]:
    """Gather the changes within which each word lies."""
    starts = [word.start for word in words]
    by_place = defaultdict(list)
    for change in changes:
        first = bisect_left(starts, change.start)
        for place in range(first, min(max(bisect_left(starts, change.end), first + 1), len(starts))):
            by_place[place].append(change)
    return by_place


def _rarity(word: TimedWord, language: Language) -> float:
    """How far a word's rate is below a usual one, in powers of ten."""
    parts = [part for part in language.tokenise(word.text) if part.isalpha() or "'" in part]
    rates = [language.frequencies.get(part.partition("'")[0], _RAREST) for part in parts if language.is_adaptable]
    return math.log10(_USUAL_RATE / min([*rates, _USUAL_RATE]))
