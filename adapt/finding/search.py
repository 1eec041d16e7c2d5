"""Ranking a folder's passages for a query."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from adapt.errors import AdaptError
from adapt.finding.index import BORDER, PassageIndex, current_index, terms_in
from adapt.finding.query import Part, parse
from adapt.search.providers.local_index import terms_of
from adapt.utils.runtime import Progress, silent

_MOST_MATCHES = 100_000
_MOST_NEAR = 5
_MOST_WAYS = 20  # Of writing one phrase.


@dataclass(frozen=True)
class Match:
    """A passage that fits a query. `start` is in seconds: that of the line in it which fits best."""

    recording: str
    start: float
    snippet: str
    transcript: Path


@dataclass(frozen=True)
class SearchResult:
    """The matches, best first. `skipped` says which files could not be read, and why."""

    matches: Sequence[Match]
    skipped: Sequence[str]


def find(
    query: str, folder: Path | str, *, limit: int = 10, course: str | None = None, progress: Progress = silent
) -> SearchResult:
    """Rank the passages of all transcripts under `folder`, or of one course. Their index is kept there, and current."""
    if not re.search(r"[^\W_]", query):
        raise _no_word_in(query)
    if limit < 1:
        raise AdaptError(f"the limit must be 1 or more, not {limit}")
    with current_index(Path(folder), progress) as index:
        searcher = index.index.searcher()
        languages = sorted({each["language"] for each in index.recordings.values() if "file" in each})
        parts = {code: parse(query, _IndexVocabulary(searcher, code)) for code in languages}
        if not any(parts.values()):
            raise _no_word_in(query)
        schema = index.index.schema
        wanted = Query.boolean_query(
            [(Occur.Should, _query_in(code, own, schema)) for code, own in parts.items() if own]
        )
        if course is not None:
            in_course = Query.term_set_query(schema, "recording", _recordings_of(course, index))
            wanted = wanted.and_must_match(Query.const_score_query(in_course, 0))
        hits = searcher.search(wanted, min(limit, _MOST_MATCHES), count=False).hits
        return SearchResult(
            [_match(searcher.doc(address), parts, index, Path(folder)) for _, address in hits], index.skipped
        )


def _no_word_in(query: str) -> AdaptError:
    return AdaptError(f"'{query}' has no word to search for, beyond the very commonest")


@dataclass(frozen=True)
class _IndexVocabulary:
    searcher: tantivy.Searcher
    language: str

    def terms_of(self, text: str) -> list[str]:
        return terms_in(text, self.language)

    def is_stop_word(self, word: str) -> bool:
        return not terms_of(word, self.language)

    def has(self, term: str) -> bool:
        return self.searcher.doc_freq("terms", term) > 0

    def near(self, term: str, slips: int) -> list[str]:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        terms = [each for each, _ in self.searcher.terms_with_prefix("terms", "")]  # The commonest first.
        found = process.extract(term, terms, scorer=OSA.distance, score_cutoff=slips, limit=_MOST_NEAR)
        return [each for each, distance, _ in found if distance == found[0][1]]


def _query_in(language: str, parts: Sequence[Part], schema: tantivy.Schema) -> Query:
    def query_of(terms: Sequence[str]) -> Query:
        if len(terms) == 1:
            return Query.term_query(schema, "terms", terms[0], "freq")
        over_border = ([*terms[:cut], BORDER, *terms[cut:]] for cut in range(1, len(terms)))
        in_seam = (Query.phrase_query(schema, "seam", list(each)) for each in over_border)
        return Query.disjunction_max_query([Query.phrase_query(schema, "terms", list(terms)), *in_seam])

    clauses = []
    for part in parts:
        ways = [way for phrase in part.phrases for way in islice(product(*phrase.slots), _MOST_WAYS)]
        clauses.append(
            (Occur.Must if part.is_required else Occur.Should, Query.disjunction_max_query(list(map(query_of, ways))))
        )
    in_language = Query.const_score_query(Query.term_query(schema, "language", language, "basic"), 0)
    return Query.boolean_query(clauses).and_must_match(in_language)


def _recordings_of(course: str, index: PassageIndex) -> list[str]:
    """List the recordings of a course and of any within it, whatever the case of its name."""
    courses = {stem: each["course"] for stem, each in index.recordings.items() if "file" in each}
    prefix = f"{course.strip('/').casefold()}/"
    stems = [stem for stem, own in courses.items() if f"{own.casefold()}/".startswith(prefix)]
    if not stems:
        raise AdaptError(
            f"there is no course '{course}'; the courses are {', '.join(sorted({*courses.values()} - {''})) or 'none'}"
        )
    return stems


def _match(passage: tantivy.Document, parts: dict[str, list[Part]], index: PassageIndex, root: Path) -> Match:
    """Quote and time the line of a passage at which most of the query starts, with a line on each side."""
    recording = index.recordings[passage["recording"][0]]
    language = recording["language"]
    own_lines, next_lines = json.loads(bytes(passage["lines"][0]))
    texts, starts = zip(*own_lines, *next_lines, strict=True)
    lines = [terms_in(text, language) for text in texts]
    onwards = [list(chain(*lines[number:])) for number in range(len(own_lines))]
    scores = [
        sum(_weight(part, terms, len(line)) for part in parts[language])
        for line, terms in zip(lines, onwards, strict=False)
    ]
    best = scores.index(max(scores))
    snippet = " ".join(texts[max(best - 1, 0) : best + 2])
    return Match(recording["name"], starts[best] or 0.0, snippet, root / recording["file"])


def _weight(part: Part, terms: Sequence[str], starts: int) -> int:
    """Count a part that starts among the first terms. A quotation outweighs any loose words."""

    def is_at(slots: Sequence[Collection[str]], first: int) -> bool:
        return first + len(slots) <= len(terms) and all(terms[first + n] in slot for n, slot in enumerate(slots))

    is_there = any(is_at(phrase.slots, first) for phrase in part.phrases for first in range(starts))
    return is_there * (100 if part.is_required else 1)
