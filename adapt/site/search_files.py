"""A site's search index: many small JSON files, of which a query needs only a few. `search.js` reads them.

words/L-N.json      the stem of each word, by the class of its first letter and its length
stems/N.json        the passages that have each stem, by its hash: the gap from the last passage, and the count
passages/N.json     the recording and the timed lines of a run of passages
"""

import json
import re
import unicodedata
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from adapt.finding.index import terms_in
from adapt.finding.passages import Line, passages_of
from adapt.finding.query import VARIANTS, searchable
from adapt.search.providers.local_index import terms_of

_PASSAGES_A_FILE = 16
_POSTINGS_A_FILE = 4000
# A misspelling seldom changes a word's first letter for any but these.
_ALIKE_LETTERS = ("aeiouyh", "ckq", "fp", "gj", "szx", "vw")
_MOST_COUNT = 9


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", searchable(text).lower()))


@cache
def _folded(word: str) -> str:
    """Drop a word's accents, in a way that a browser can too."""
    letters = unicodedata.normalize("NFD", word.replace("ß", "ss").replace("ς", "σ"))
    return re.sub("[\u0300-\u036f]", "", letters)


@cache
def _stem(word: str, language: str) -> tuple[str, bool]:
    """Return a word's stem, and whether it is too common to be indexed."""
    return "".join(terms_in(word, language)) or word, not terms_of(word, language)


class SearchFiles:
    """Writes passages as they come, and holds only their postings."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stems: dict[str, list[str]] = defaultdict(list)  # Of each folded word, in any of the languages.
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        self._stop_stems: set[str] = set()
        self._waiting: list[object] = []
        self._count = 0

    def add(self, recording: int, lines: Iterable[Line], language: str) -> int:
        """Index a recording, and return the number of its first passage."""
        first = self._count
        for passage in passages_of(lines):
            counts = Counter[str]()
            for word, count in Counter(_words(" ".join(line.text for line in passage))).items():
                stem, is_stop_word = _stem(word, language)
                if stem not in self._stems[_folded(word)]:
                    self._stems[_folded(word)].append(stem)
                if is_stop_word:
                    self._stop_stems.add(stem)
                else:
                    counts[stem] += count
            for stem, count in counts.items():
                self._postings[stem].extend((self._count, min(count, _MOST_COUNT)))
            self._waiting.append([recording, passage])
            self._count += 1
            if len(self._waiting) == _PASSAGES_A_FILE:
                self._write_passages()
        return first

    def finish(self, recordings: Sequence[object]) -> None:
        self._write_passages()
        shards = sum(map(len, self._postings.values())) // 2 // _POSTINGS_A_FILE + 1
        stems: list[list[str]] = [[] for _ in range(shards)]
        for stem in self._postings:
            stems[zlib.adler32(stem.encode()) % shards].append(stem)
        for number, shard in enumerate(stems):
            self._write(f"stems/{number}", {stem: _gaps(self._postings[stem]) for stem in shard})
        words: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for word, own in self._stems.items():
            words[_bucket(word)][word] = own
        for bucket, own_words in words.items():
            self._write(f"words/{bucket}", own_words)
        settings = {
            "passages": self._count,
            "passagesAFile": _PASSAGES_A_FILE,
            "shards": shards,
            "buckets": sorted(words),
        }
        rules = {
            "alikeLetters": _ALIKE_LETTERS,
            "variants": VARIANTS,
            "stopStems": sorted(self._stop_stems - self._postings.keys()),
        }
        self._write("index", settings | rules | {"recordings": recordings})

    def _write_passages(self) -> None:
        if self._waiting:
            self._write(f"passages/{(self._count - 1) // _PASSAGES_A_FILE}", self._waiting)
        self._waiting = []

    def _write(self, name: str, content: object) -> None:
        file = self._folder / f"{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))


def _bucket(word: str) -> str:
    first = next((letters[0] for letters in _ALIKE_LETTERS if word[0] in letters), word[0])
    return f"{ord(first) % 256:x}-{len(word)}"


def _gaps(postings: Sequence[int]) -> list[int]:
    """Code each passage as ten times its gap from the last, plus its count."""
    passages = postings[::2]
    return [
        10 * (number - last) + count
        for number, last, count in zip(passages, [0, *passages], postings[1::2], strict=False)
    ]
