"""An SRT or WebVTT file in which one cue's text can be changed, and every other byte stays."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Postfix, Prefix

from adapt.formats.cues import Cue
from adapt.formats.files import LINE_END, line_end_of
from adapt.formats.transcript_writer import escape_line
from adapt.formats.transcripts import cues, markup
from adapt.formats.transcripts.edits import Replacement


class CaptionFile:
    """`cues` have their text as a viewer sees it, without tags."""

    def __init__(self, source: str) -> None:
        """Raises `CueError` if the source has no cues, or a broken one."""
        self._source = source
        is_webvtt = source.lstrip("\ufeff \r\n").startswith("WEBVTT")
        self._ending = ".vtt" if is_webvtt else ".srt"
        self._markup = markup.WEBVTT if is_webvtt else markup.SRT
        self._line_end = line_end_of(source)
        found = list(cues.block_cues(re.sub(r"\r(?!\r?\r?\n)", "\n", source), cues.ARROW_TIMES, is_webvtt))
        self._places = [cue.text for cue in found]
        self.cues = [
            Cue(round(1000 * (cue.start_time or 0)), round(1000 * (cue.end_time or 0)), self._lines(source[cue.text]))
            for cue in found
        ]

    def with_cues(self, edited: Sequence[Cue]) -> str:
        """Return the file with the text of as many other cues."""
        parts = []
        end = 0
        for place, old, new in zip(self._places, self.cues, edited, strict=True):
            if new.lines != old.lines:
                parts += [self._source[end : place.start], self._payload(self._source[place], new.lines)]
                end = place.stop
        return "".join([*parts, self._source[end:]])

    def _lines(self, payload: str) -> tuple[str, ...]:
        lines = re.split(f"[\n{markup.BREAK}]", self._markup.decode(payload))
        return tuple(" ".join(line.split()) for line in lines if line.strip())

    def _payload(self, old: str, lines: tuple[str, ...]) -> str:
        """Change only the middle that differs, so that italics and voices around it stay."""
        written = old.rstrip("\r\n")
        shown = self._markup.decode(written)
        text = "\n".join(lines)
        head = Prefix.similarity(shown, text)
        tail = Postfix.similarity(shown[head:], text[head:])
        payload = self._markup.edited(written, [Replacement(head, len(shown) - tail, text[head : len(text) - tail])])
        if self._lines(payload) != lines or re.search(r"(?:^|\n)\s*\n|-->", payload):
            payload = "\n".join(escape_line(line, self._ending) for line in lines)
        return LINE_END.sub(self._line_end, payload) + (old[len(written) :] if written else self._line_end)
