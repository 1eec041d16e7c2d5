"""A recording as the page shows it: its captions with their faults, and the queue of doubtful words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from adapt.editing.captions import Caption
from adapt.editing.doubts import changes_by_place, queued_words
from adapt.editing.files import TranscriptFiles
from adapt.formats.caption_style import LONGEST, CaptionStyle
from adapt.transcript import Change

_MOST_ALTERNATIVES = 5
_LETTERS = re.compile(r"\w(?:.*[\w+#])?", re.DOTALL)


@dataclass(frozen=True)
class CaptionView:
    """Times are in seconds."""

    start: float
    end: float
    text: str
    faults: Sequence[str]


@dataclass(frozen=True)
class Choice:
    """Other words for a caption's characters from `start` to `end`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Doubt:
    """A caption's characters from `start` to `end`, said from `since` to `until`. `heard` is from before our change."""

    caption: int
    start: int
    end: int
    since: float
    until: float
    doubt: float
    heard: Choice | None
    alternatives: Sequence[Choice]


def caption_view(caption: Caption, style: CaptionStyle) -> CaptionView:
    cue = caption.cue
    speed = 1000 * len(caption.text) / max(cue.end - cue.start, 1)
    faults = {
        f"too fast: {speed:.0f} characters a second": round(speed) > style.reading_speed,
        f"too long: a line has over {style.line_length} characters": any(
            len(line) > style.line_length for line in cue.lines
        ),
        f"too long: {len(cue.lines)} lines": len(cue.lines) > style.lines,
        f"too long: over {LONGEST // 1000} seconds": cue.end - cue.start > LONGEST,
    }
    return CaptionView(cue.start / 1000, cue.end / 1000, caption.text, [name for name, has in faults.items() if has])


def queue_of(files: TranscriptFiles) -> list[Doubt]:
    """Gather the doubtful words, worst first. Neighbours in a caption make one item."""
    transcript = files.transcript
    doubts = queued_words(transcript, files.language)
    changes = changes_by_place(transcript.changes, transcript.words)
    alternatives = changes_by_place(transcript.alternatives, transcript.words)
    queue = []
    first = 0
    for number, caption in enumerate(files.captions):
        places = range(first, first + len(caption.words))
        first = places.stop
        for run in _runs([place for place in places if place in doubts]):
            start, end = _span_of(caption, run[0] - places.start, run[-1] - places.start)
            choice = partial(_choice, caption.text, start, end)
            made = [change for place in run for change in changes[place]]
            rivals = sorted(
                {each for place in run for each in alternatives[place]}, key=lambda each: -(each.probability or 0)
            )
            undoings = (choice([change.after], change.before) for change in made)
            offers = (choice(_forms_of(rival.before, made), rival.after) for rival in rivals)
            queue.append(
                Doubt(
                    caption=number,
                    start=start,
                    end=end,
                    since=transcript.words[run[0]].start,
                    until=transcript.words[run[-1]].end,
                    doubt=max(doubts[place] for place in run),
                    heard=next(filter(None, undoings), None),
                    alternatives=list(dict.fromkeys(filter(None, offers)))[:_MOST_ALTERNATIVES],
                )
            )
    return sorted(queue, key=lambda each: -each.doubt)


def _span_of(caption: Caption, first: int, last: int) -> tuple[int, int]:
    """Find the offsets of some of a caption's words, without the punctuation around them."""
    spans = caption.places()
    start, end = spans[first][0], spans[last][1]
    letters = _LETTERS.search(caption.text, start, end)
    return letters.span() if letters else (start, end)


def _forms_of(heard: str, made: Sequence[Change]) -> list[str]:
    """List how some words of the first pass may now stand in the text."""
    return [heard, *(change.after for change in made if change.before == heard)]


def _runs(places: Sequence[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for place in places:
        if run and place > run[-1] + 1:
            yield run
            run = []
        run.append(place)
    if run:
        yield run


def _choice(text: str, start: int, end: int, olds: Sequence[str], new: str) -> Choice | None:
    """Offer `new` for whichever of `olds` overlaps a part of the text."""
    for old in filter(None, olds):
        for found in re.finditer(r"\s".join(map(re.escape, old.split())), text):
            if found.start() < end and start < found.end() and old != new:
                return Choice(found.start(), found.end(), new)
    return None
