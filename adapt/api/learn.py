"""Learning terms from a transcript that someone has corrected."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import Indel

from adapt.editing.glossary_file import add_to_glossary
from adapt.editing.lessons import lesson_from
from adapt.editing.origins import Kept
from adapt.editing.row_folder import TRANSCRIBED_FOLDER, TRANSCRIPTS, edited_files, is_row_folder
from adapt.errors import AdaptError
from adapt.formats.transcript_writer import read_own_json
from adapt.formats.transcripts.reader import read_transcript
from adapt.options import Options
from adapt.text.tokenize import placed_words
from adapt.transcript import Change
from adapt.utils.outputs import OutputGuard, input_paths

_LEAST_ALIKE = 0.4  # The share of their words that two transcripts of one recording have in common.
_MOST_WORDS = 200_000


@dataclass(frozen=True)
class Learning:
    """What was new to the glossary: each term with what it was misheard as, and the changes that were undone."""

    glossary: Path
    terms: dict[str, list[str]]
    undone: Sequence[tuple[str, str]]


def learn(
    edited: Path | str, glossary: Path | str, *, original: Path | str | None = None, language: str | None = None
) -> Learning:
    """Compare a corrected transcript with the machine's, and add its terms to a word list.

    `original` is needed only if adapt did not write the transcript on this machine.
    """
    edited, glossary = Path(edited), Path(glossary)
    OutputGuard(input_paths(edited, original)).check_place(glossary)
    right = read_transcript(edited)
    words = _words(right)
    if not 0 < len(words) <= _MOST_WORDS:
        raise AdaptError(f"{edited} has {len(words):,} words; it needs 1 to {_MOST_WORDS:,}")
    sources = [Path(original)] if original else list(_machine_transcripts(edited))
    if not sources:
        raise AdaptError(f"we have no record of what the machine wrote for {edited}; name that file with --original")
    texts = {source: read_transcript(source) for source in sources}
    likeness = {source: Indel.normalized_similarity(_words(text), words) for source, text in texts.items()}
    source = max(sources, key=likeness.__getitem__)
    if likeness[source] < _LEAST_ALIKE:
        raise AdaptError(f"{edited} is too unlike {original or 'what the machine wrote'} to be of the same recording")
    spoken = Options(language=language).for_text(right).open_language()
    lesson = lesson_from(texts[source], right, _changes_in(source), spoken)
    fresh = add_to_glossary(lesson, glossary)
    return Learning(glossary, fresh.terms, fresh.undone)


def _machine_transcripts(edited: Path) -> Iterator[Path]:
    """Yield what we wrote as this file, or as one beside it of which it may be a renamed copy."""
    folder = edited.parent
    if is_row_folder(folder):
        copy = Kept(folder).machine_copy
        if copy.is_file() and "synced" in TRANSCRIBED_FOLDER.read_marker(folder):
            yield copy
        changed = edited_files(folder, ever=True)
        yield from (
            folder / name for name in reversed(TRANSCRIPTS) if name not in changed and (folder / name).is_file()
        )
    for file in (edited, *(file for file in sorted(folder.iterdir()) if file.stem in edited.stem)):
        if Kept(file).machine_copy.is_file():
            yield Kept(file).machine_copy


def _changes_in(source: Path) -> Sequence[Change]:
    """Return the changes that adapting made to a transcript, if it is ours."""
    for file in (source, Kept(source).machine_copy, source.with_suffix(".json")):
        with suppress(AdaptError):
            return read_own_json(file)[0].changes
    return ()


def _words(text: str) -> list[str]:
    return [word[0].casefold() for word in placed_words(text, 0, len(text))]
