"""What a batch is to do: the rows of a manifest, or the recordings in a folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from adapt.editing.row_folder import TRANSCRIBED_FOLDER
from adapt.errors import AdaptError
from adapt.formats.about import read_about
from adapt.formats.files import Row, text_field
from adapt.formats.manifests import Lecture, clashes, manifest_rows, parse_lecture
from adapt.formats.pairing import LectureFiles, pair_files, visible_files
from adapt.text.context import About

MOST_ROWS = 200_000
_MATERIAL_COLUMNS = ("material", "with", "slides")
_ITEM_SEPARATOR = re.compile(r"[;|\n]")
_URL = re.compile("https?://", re.IGNORECASE)
_GENERIC_NAMES = ("audio", "video")  # Such a recording is named after its folder.


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be done, and why."""

    id: str
    error: str


def read_rows(source: Path, output: Path) -> list[Lecture | BadRow]:
    """Read a manifest or a folder, in order. Paths are made absolute, since a worker has its own working folder."""
    rows = _from_folder(source.resolve(), output.resolve()) if source.is_dir() else _from_manifest(source)
    if not rows:
        raise AdaptError(f"{source} {'holds no recordings' if source.is_dir() else 'lists no lectures'}")
    if len(rows) > MOST_ROWS:
        raise AdaptError(f"{source} has {len(rows):,} rows; the limit is {MOST_ROWS:,}")
    good_positions = [position for position, row in enumerate(rows) if isinstance(row, Lecture)]
    for number, error in clashes([rows[position].id for position in good_positions]):
        position = good_positions[number]
        rows[position] = BadRow(rows[position].id, error)
    return rows


def _from_manifest(path: Path) -> list[Lecture | BadRow]:
    rows: list[Lecture | BadRow] = []
    folder = path.absolute().parent
    for place, read_row in manifest_rows(path):
        name = place
        try:
            row = read_row()
            lecture = parse_lecture(row, place)
            name = lecture.id
            audio = text_field(row, "audio", place)
            rows.append(replace(lecture, audio=folder / audio if audio else None, material=_material(row, folder)))
        except AdaptError as error:
            rows.append(BadRow(name, str(error)))
    return rows


def _material(row: Row, folder: Path) -> tuple[str, ...]:
    """Gather the URLs and files that a row lists. A file's name is relative to the manifest's `folder`."""
    names = []
    for column in _MATERIAL_COLUMNS:
        cell = row.get(column) or []
        items = cell if isinstance(cell, list) else _ITEM_SEPARATOR.split(str(cell))
        names += [str(item).strip() for item in items]
    return tuple(name if _URL.match(name) else str(folder / name) for name in names if name)


def _from_folder(root: Path, output: Path) -> list[Lecture | BadRow]:
    """Make a row of each recording. The transcripts that a batch wrote are no first pass for the next."""
    files = [file for file in visible_files(root) if output == root or not file.is_relative_to(output)]
    result_folders = {file.parent for file in files if file.name == TRANSCRIBED_FOLDER.marker}
    inputs = [file for file in files if not (file.parent in result_folders and file.stem == "transcript")]
    return [_folder_row(group, root) for group in pair_files(inputs) if group.recordings]


def _folder_row(files: LectureFiles, root: Path) -> Lecture | BadRow:
    recording, *others = files.recordings
    path = recording.relative_to(root).with_suffix("")
    if path.name.lower() in _GENERIC_NAMES and path.parent.name:
        path = path.parent
    name = path.as_posix()
    try:
        if others:
            raise AdaptError(f"{recording} and {others[0].name} have the same name; rename or remove one")
        return replace(
            parse_lecture({"id": name}, str(recording)),
            about=read_about(files.abstracts[0]) if files.abstracts else About(),
            audio=recording,
            material=tuple(map(str, files.material)),
            first_pass=files.transcripts[0] if files.transcripts else None,
        )
    except AdaptError as error:
        return BadRow(name, str(error))
