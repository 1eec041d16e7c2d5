"""A transcript as passages to search, of about half a minute each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from adapt.errors import AdaptError
from adapt.formats.transcripts.content import NotATranscriptError
from adapt.formats.transcripts.kinds import CAPTION_KINDS
from adapt.formats.transcripts.reader import TranscriptFile, read_transcript_file

PASSAGE_WORDS = 70
_LINE_WORDS = 8
_LONGEST_LINE = 2 * _LINE_WORDS
_LONGEST_USUAL_WORD = 12  # Bytes, by which a script without spaces is measured.
_PAUSE = 1.0  # Seconds.


class Line(NamedTuple):
    """A cue, or a few words. `start` is in seconds, if the file has times."""

    text: str
    start: float | None = None


def lines_of(transcript: TranscriptFile) -> Iterator[Line]:
    """Cut the speech into lines like those of captions: timed words are gathered, and paragraphs are split."""
    words: list[str] = []
    start = None
    last_end = 0.0
    for span in transcript.spans:
        span_words = transcript.text[span.start : span.end].split()
        follows_pause = (span.start_time or 0) > last_end + _PAUSE
        if words and (len(span_words) > 1 or len(words) >= _LINE_WORDS or follows_pause):
            yield from _wrapped(words, start)
            words = []
        if not words:
            start = span.start_time
        words += span_words
        last_end = span.end_time or 0.0
    yield from _wrapped(words, start)


def _wrapped(words: list[str], start: float | None) -> Iterator[Line]:
    for first in range(0, len(words), _LONGEST_LINE):
        yield Line(" ".join(words[first : first + _LONGEST_LINE]), start)


def passages_of(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Gather lines into passages of `PASSAGE_WORDS` words or a few more."""
    passage: list[Line] = []
    words = 0
    for line in lines:
        passage.append(line)
        words += max(line.text.count(" ") + 1, len(line.text.encode()) // _LONGEST_USUAL_WORD)
        if words >= PASSAGE_WORDS:
            yield passage
            passage = []
            words = 0
    if passage:
        yield passage


def read_first(root: Path, names: Sequence[str], skip: Callable[[str], None]) -> tuple[str, TranscriptFile] | None:
    """Read the first transcript among some files of one name. `skip` is told why any other could not be read."""
    for name in names:
        try:
            return name, read_transcript_file(root / name)
        except AdaptError as error:
            # An archive also holds other JSON and XML, such as abstracts.
            if name.lower().endswith(CAPTION_KINDS) or not isinstance(error, NotATranscriptError):
                skip(str(error))
    return None
