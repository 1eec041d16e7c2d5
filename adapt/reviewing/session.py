"""A review in progress: the recordings, the edits made to them, and the means to undo those."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from adapt.editing.captions import Caption, captioned
from adapt.editing.files import ChangedElsewhereError, TranscriptFiles
from adapt.editing.glossary_file import NAME, add_to_glossary
from adapt.editing.lessons import Lesson, lesson_from
from adapt.editing.origins import kept_for
from adapt.errors import AdaptError
from adapt.finding.transcripts import Description, describe, nothing_in, transcript_files
from adapt.formats.caption_style import CaptionStyle
from adapt.formats.cues import lines_of
from adapt.text.tokenize import UNSPACED
from adapt.utils.outputs import write_file

logger = logging.getLogger(__name__)

_MOST_OPEN = 12  # Recordings held in memory.
_MOST_PLACES = 500
_LONGEST_CAPTION = 2000  # Characters.


class CaptionEdit(msgspec.Struct):
    """New `text` for the characters from `start` to `end` of a caption that `was` so. The same text accepts them."""

    recording: int
    caption: int
    was: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Item:
    """A recording's transcript, and the glossary into which its edits are learnt."""

    path: Path
    description: Description
    glossary: Path


@dataclass
class _Step:
    """What one action replaced: captions by recording and place, and each glossary's bytes before and after."""

    captions: dict[int, dict[int, tuple[Caption, Caption]]] = field(default_factory=dict)
    glossaries: list[tuple[Path, bytes | None, bytes]] = field(default_factory=list)


def items_in(source: Path, glossary: Path | None) -> list[Item]:
    """List a transcript, or the captions in a folder."""
    if not source.exists():
        raise AdaptError(f"cannot read {source}: there is no such file or folder")
    root = source if source.is_dir() else source.parent
    files = transcript_files(source) if source.is_dir() else {source.stem: [source.name]}
    items = []
    for stem, names in files.items():
        path = root / names[0]
        if path == source or (
            path.suffix.lower() in (".srt", ".vtt") and path.resolve().is_relative_to(root.resolve())
        ):
            description = describe(root, stem)
            kept = kept_for(path)
            items.append(Item(path, description, glossary or kept.glossary or kept.path.parent / NAME))
    if not items:
        raise nothing_in(source, ["only SRT and WebVTT can be reviewed"])
    return items


class Session:
    def __init__(self, items: Sequence[Item], style: CaptionStyle) -> None:
        self.items = items
        self._style = style
        self._open: dict[int, TranscriptFiles] = {}  # The latest used is last.
        self._history: list[_Step] = []

    def files(self, recording: int) -> TranscriptFiles:
        """Open a recording as it now is on disk. An edit from elsewhere is learnt, and saved with the next."""
        files = self._open.pop(recording, None)
        if files is None or files.is_changed_elsewhere():
            files = TranscriptFiles(self.items[recording].path, self._style)
            if files.lesson:
                self._learn(files.lesson, self.items[recording].glossary)
        self._open[recording] = files
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return files

    def edit(self, edits: Sequence[CaptionEdit]) -> Lesson:
        """Make and save edits, as one step to undo. Return what the glossaries gained."""
        by_recording = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: -edit.start):  # So that offsets hold within a caption.
            self._check(edit)
            by_recording[edit.recording].append(edit)
        step = _Step()
        learnt = Lesson()
        try:
            for recording, own in by_recording.items():
                files = self.files(recording)
                captions = list(files.captions)
                lesson = Lesson()
                for edit in own:
                    captions[edit.caption] = _edited(captions[edit.caption], edit, files)
                    lesson.take(_lesson_of(edit, files))
                for number in {edit.caption for edit in own if edit.text != edit.was[edit.start : edit.end]}:
                    captions[number] = _fitted(captions[number], files)
                before = files.captions
                files.save(captions)
                step.captions[recording] = {
                    edit.caption: (before[edit.caption], captions[edit.caption]) for edit in own
                }
                learnt.take(self._learn(lesson, self.items[recording].glossary, step))
        finally:
            if step.captions:
                self._history.append(step)
        return learnt

    def undo(self) -> list[tuple[int, int]]:
        """Take back the last step, and what it taught. Return the recording and place of each caption restored."""
        if not self._history:
            raise AdaptError("there is nothing to undo")
        step = self._history.pop()
        for recording, changed in step.captions.items():
            for number, (_, after) in changed.items():
                self._check(CaptionEdit(recording, number, after.text, 0, 0, ""))
        for recording, changed in step.captions.items():
            files = self.files(recording)
            files.save([changed[n][0] if n in changed else caption for n, caption in enumerate(files.captions)])
        for path, earlier, learnt in reversed(step.glossaries):
            if path.is_file() and path.read_bytes() == learnt:
                path.unlink() if earlier is None else write_file(path, earlier)
        return [(recording, number) for recording, changed in step.captions.items() for number in changed]

    def places(self, recording: int, words: str) -> Iterator[CaptionEdit]:
        """Find some words everywhere in a recording's course, in any case, as edits that would leave them be."""
        body = r"\s+".join(map(re.escape, words.split()))
        pattern = re.compile(body if re.search(f"[{UNSPACED}]", words) else rf"(?<!\w){body}(?!\w)", re.IGNORECASE)
        course = self.items[recording].description.course
        count = 0
        for number, item in enumerate(self.items):
            if item.description.course != course or not words.strip():
                continue
            with suppress(AdaptError):  # Opening that recording will say why.
                for place, caption in enumerate(self.files(number).captions):
                    for found in pattern.finditer(caption.text):
                        yield CaptionEdit(number, place, caption.text, found.start(), found.end(), found[0])
                        count += 1
            if count >= _MOST_PLACES:
                return

    def _check(self, edit: CaptionEdit) -> None:
        if not 0 <= edit.recording < len(self.items) or not 0 <= edit.start <= edit.end <= len(edit.was):
            raise AdaptError("there is no such place")
        if len(edit.text) > _LONGEST_CAPTION:
            raise AdaptError(f"a caption may have {_LONGEST_CAPTION:,} characters at most")
        captions = self.files(edit.recording).captions
        if not 0 <= edit.caption < len(captions) or captions[edit.caption].text != edit.was:
            name = self.items[edit.recording].description.name
            raise ChangedElsewhereError(f"that caption of {name} was changed elsewhere, so nothing was saved")

    def _learn(self, lesson: Lesson, glossary: Path, step: _Step | None = None) -> Lesson:
        if not lesson:
            return lesson
        try:
            before = glossary.read_bytes() if glossary.is_file() else None
            fresh = add_to_glossary(lesson, glossary)
            if step:
                step.glossaries.append((glossary, before, glossary.read_bytes()))
        except (AdaptError, OSError) as error:
            logger.warning("The edit was saved, but not learnt: %s", error)
            return Lesson()
        return fresh


def _edited(caption: Caption, edit: CaptionEdit, files: TranscriptFiles) -> Caption:
    """Retype part of a caption, and mark that part's words as reviewed."""
    typed = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", edit.text)
    text = caption.text[: edit.start] + typed + caption.text[edit.end :]
    lines = tuple(" ".join(line.split()) for line in text.splitlines() if line.strip())
    marked = [
        replace(word, is_reviewed=True) if start < edit.end and edit.start < end and _is_for_words(edit) else word
        for word, (start, end) in zip(caption.words, caption.places(), strict=True)
    ]
    (edited,) = captioned([replace(caption.cue, lines=lines)], marked, files.language)
    return edited


def _is_for_words(edit: CaptionEdit) -> bool:
    """Retyping a whole caption says nothing of the words that stay."""
    return edit.end - edit.start < len(edit.was) or edit.text == edit.was or len(edit.was.split()) <= 3


def _fitted(caption: Caption, files: TranscriptFiles) -> Caption:
    """Break a caption's lines anew if one has grown too long, and that is enough to mend it."""
    style = files.style
    if all(len(line) <= style.line_length for line in caption.cue.lines):
        return caption
    lines = lines_of(caption.words, files.language, style)
    is_mended = len(lines) <= style.lines and len(caption.words) > 1
    return replace(caption, cue=replace(caption.cue, lines=lines)) if is_mended else caption


def _lesson_of(edit: CaptionEdit, files: TranscriptFiles) -> Lesson:
    """Learn from an edit in its sentence. To accept one of our changes is to make it oneself."""
    caption = files.captions[edit.caption]
    starts = [word.start for word in caption.words]
    changes = [each for each in files.changes if starts and starts[0] <= each.start <= starts[-1]]
    old = edit.was[edit.start : edit.end]
    if edit.text == old:
        accepted = (each for each in changes if each.after == " ".join(old.split()))
        old = next((each.before for each in accepted), old)
        changes = []
    opening = " ".join(each.text for each in files.captions[max(edit.caption - 1, 0) : edit.caption])
    before, after = (f"{opening} {edit.was[: edit.start]}{middle}{edit.was[edit.end :]}" for middle in (old, edit.text))
    return lesson_from(" ".join(before.split()), " ".join(after.split()), changes, files.language)
