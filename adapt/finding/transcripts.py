"""The transcripts under a folder, and what is known of each one's recording."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from adapt.editing.row_folder import TRANSCRIBED_FOLDER, TRANSCRIPT_STEM, is_row_folder
from adapt.errors import AdaptError
from adapt.formats.transcripts.kinds import ABOUT_NAMES, CAPTION_KINDS, TRANSCRIPT_KINDS
from adapt.languages.base import DEFAULT_LANGUAGE
from adapt.languages.detect import detect_language
from adapt.search.providers.local_index import INDEX_FOLDER

SITE_MARKER = "adapt-site.json"
_KINDS = (*CAPTION_KINDS, ".xml", *TRANSCRIPT_KINDS[len(CAPTION_KINDS) :])  # TTML is often saved as `.xml`.
_NOT_SPEECH = (*ABOUT_NAMES, "glossary")
_REASONS_SHOWN = 3


@dataclass(frozen=True)
class Description:
    """A recording's name, which is its path in the folder, and what a batch recorded of it."""

    name: str
    title: str
    course: str
    language: str | None

    def language_of(self, text: str) -> str:
        """Return the recorded language, or else that of the transcript's text."""
        return self.language or detect_language(text) or DEFAULT_LANGUAGE


class _Candidate(NamedTuple):
    """A file that may be a transcript. The fields are in the order of sorting."""

    stem: str
    kind_rank: int
    name: str


def transcript_files(root: Path) -> dict[str, list[str]]:
    """Find the files that may be transcripts, as relative paths, best first under each path without its ending."""
    if not root.is_dir():
        raise AdaptError(f"{root} is not a folder")
    found = {}
    for folder, subfolders, names in os.walk(root):
        is_made_from_others = INDEX_FOLDER.marker in names or SITE_MARKER in names
        subfolders[:] = [] if is_made_from_others else sorted(name for name in subfolders if not name.startswith("."))
        prefix = f"{Path(folder).relative_to(root).as_posix()}/".removeprefix("./")
        for stem, own in groupby(_candidates([] if is_made_from_others else names), lambda each: each.stem):
            found[prefix + stem] = [prefix + each.name for each in own]
    if not found:
        raise nothing_in(root, skipped=[])
    return found


def nothing_in(folder: Path, skipped: Sequence[str]) -> AdaptError:
    return AdaptError("; ".join([f"{folder} holds no transcript or captions", *skipped[:_REASONS_SHOWN]]))


def describe(root: Path, stem: str) -> Description:
    """Describe the recording of a transcript, given its relative path without the ending."""
    path = Path(stem)
    name = (path.parent if path.name == TRANSCRIPT_STEM and path.parent.name else path).as_posix()
    folder, _, last = name.rpartition("/")
    if path.name == TRANSCRIPT_STEM and is_row_folder(root / path.parent):
        with suppress(AdaptError, KeyError):
            row = TRANSCRIBED_FOLDER.read_marker(root / path.parent)["batch"]
            return Description(name, row.get("title") or last, row.get("course") or folder, row.get("language"))
    return Description(name, last, folder, None)


def _candidates(names: Sequence[str]) -> Iterator[_Candidate]:
    """Order a folder's files by name and then by kind. Captions make the other files of their name needless."""
    candidates = []
    for name in names:
        stem, ending = os.path.splitext(name)  # noqa: PTH122
        kind = ending.lower()
        role = stem.rpartition(".")[2].lower()  # As in talk.abstract.txt.
        if not name.startswith(".") and kind in _KINDS and role not in _NOT_SPEECH:
            candidates.append(_Candidate(stem, _KINDS.index(kind), name))
    captioned = set()
    for candidate in sorted(candidates):
        if candidate.stem not in captioned:
            yield candidate
        if candidate.kind_rank < len(CAPTION_KINDS):
            captioned.add(candidate.stem)
