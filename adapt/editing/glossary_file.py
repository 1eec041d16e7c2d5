"""Adding a lesson to a word list that people also edit. Their lines stay as they are."""

import re
from collections.abc import Sequence
from pathlib import Path

from adapt.editing.lessons import Lesson
from adapt.errors import AdaptError
from adapt.formats.files import COMPRESSED, LINE_END, decode_exactly, encode, line_end_of, read_bytes
from adapt.formats.term_tables import find_table, is_lone_heading
from adapt.lexicon.word_lists import GLOSSARY_HEADING, Term, read_terms
from adapt.stored.schemas import GLOSSARY_VERSION
from adapt.text.tokenize import term_key
from adapt.utils.outputs import DEFAULT_GUARD, write_file

NAME = "glossary.txt"
_HEADING = f"# Learnt by adapt (glossary format {GLOSSARY_VERSION}): each term, and what it was misheard as."
_MOST_HINTS = 12
_OWN_LINE = re.compile(r'(?P<term>[^="#]+?|"[^"]+")(?: = "[^"]+"(?: \| "[^"]+")*)?')


def add_to_glossary(lesson: Lesson, path: Path) -> Lesson:
    """Write what the glossary lacks of a lesson, making the file if need be. Return that part."""
    DEFAULT_GUARD.check_place(path)
    if path.suffix.lower() in COMPRESSED:
        raise AdaptError(f"{path} is compressed; a glossary that we add to must be plain text")
    fresh = _lacking(lesson, read_terms(path) if path.exists() else [])
    if path.exists() and not fresh:
        return fresh
    text, encoding = decode_exactly(read_bytes(path), str(path)) if path.exists() else ("", "utf-8")
    line_end = line_end_of(text)
    mark = "\ufeff" * text.startswith("\ufeff")
    lines = LINE_END.split(text.removeprefix(mark).rstrip("\r\n")) if text.strip("\ufeff\r\n") else []
    content = mark + "".join(line + line_end for line in _with_lesson(lines, fresh, path))
    write_file(path, encode(content, encoding))
    return fresh


def _lacking(lesson: Lesson, terms: list[Term]) -> Lesson:
    known: dict[str, set[str]] = {}
    for term in (term for term in terms if not term.keep):
        known.setdefault(term_key(term.text), set()).update(map(term_key, (*term.pronunciations, *term.sounds_like)))
    kept = {(term.keep, term.text) for term in terms}
    fresh = Lesson(undone=[pair for pair in lesson.undone if pair not in kept])
    for written, hints in lesson.terms.items():
        has = known.get(term_key(written))
        new = [hint for hint in hints if term_key(hint) not in (has or ())][: max(_MOST_HINTS - len(has or ()), 0)]
        if new or has is None:
            fresh.terms[written] = new
    return fresh


def _with_lesson(lines: list[str], lesson: Lesson, path: Path) -> list[str]:
    """Put our lines under our heading. That stands last, or above a table, whose rows must all be alike."""
    table = find_table(lines, path)
    has_title = bool(lines) and is_lone_heading(lines[0], path)
    end = _header_line(lines, table.header) if table else len(lines)
    ours, rest = lines[:end], lines[end:]
    start = next((number for number, line in enumerate(ours) if GLOSSARY_HEADING.match(line)), None)
    if start is None:
        start = len(ours)
        ours += [""] * (bool(ours) and not has_title) + [_HEADING]
    places = {
        term_key(found["term"].strip('"')): number
        for number in range(start, len(ours))
        if (found := _OWN_LINE.fullmatch(ours[number]))
    }
    for term, hints in lesson.terms.items():
        if term_key(term) not in places:
            places[term_key(term)] = len(ours)
            ours.append(term if re.fullmatch(r"\w[\w .'’+#&-]*", term) and " - " not in term else _quoted(term))
        number = places[term_key(term)]
        for hint in hints:
            ours[number] += f" {'|' if ' = ' in ours[number] else '='} {_quoted(hint)}"
    ours += [f"keep {_quoted(words)}, not {_quoted(term)}" for words, term in lesson.undone]
    return ours + rest


def _header_line(lines: list[str], header: Sequence[str]) -> int:
    cells = [cell.strip() for cell in header if cell.strip()]
    return next(number for number, line in enumerate(lines) if all(cell in line for cell in cells))


def _quoted(text: str) -> str:
    return '"' + " ".join(re.sub(r'["|#]', " ", text).split()) + '"'
