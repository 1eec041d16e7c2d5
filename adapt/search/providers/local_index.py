"""A BM25 index of the user's own collection, on tantivy."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import tantivy
from tantivy import Filter, Occur, TextAnalyzerBuilder, Tokenizer

from adapt.errors import AdaptError
from adapt.languages.base import DEFAULT_LANGUAGE
from adapt.languages.names import NAMES
from adapt.search.provider import DateWindow, Hits, Query
from adapt.stored.schemas import INDEX_VERSION, Marker
from adapt.text.context import Document
from adapt.text.tokenize import tidy
from adapt.utils.outputs import FolderFormat

INDEX_FOLDER = FolderFormat("index", "adapt-index.json", INDEX_VERSION, ("tantivy",))
_UNDATED = 0
_LONGEST_TERM = 40  # Bytes.
_WRITER_MEMORY = 500_000_000  # Bytes.
_DOCUMENTS_KEPT = 3000  # In memory, since one talk's queries find many of the same.
_ALL_DATES = DateWindow()
# The languages for which tantivy has stop words, and those for which it has only a stemmer.
_WITH_STOP_WORDS = ("da", "de", "en", "es", "fi", "fr", "hu", "it", "nl", "no", "pt", "ru", "sv")
_WITH_STEMMER = (*_WITH_STOP_WORDS, "ar", "el", "ro", "ta", "tr")


def terms_of(text: str, language: str = DEFAULT_LANGUAGE) -> list[str]:
    """Return a text's words as an index holds them: stemmed, and without the commonest."""
    return list(dict.fromkeys(analyser_of(language).analyze(text)))


@cache
def analyser_of(language: str, keeps_stop_words: bool = False) -> tantivy.TextAnalyzer:
    """Make the analyser of a language. English's stemmer wants no accents, and the others need them."""
    name = NAMES[language].lower()
    filters = [Filter.stopword(name)] if language in _WITH_STOP_WORDS and not keeps_stop_words else []
    filters += [Filter.stemmer(name)] if language in _WITH_STEMMER else []
    filters.insert(0 if language == DEFAULT_LANGUAGE else len(filters), Filter.ascii_fold())
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    longest = _LONGEST_TERM if language == DEFAULT_LANGUAGE else 2 * _LONGEST_TERM
    for each in (Filter.remove_long(longest), Filter.lowercase(), *filters):
        builder = builder.filter(each)
    return builder.build()


def write_index(documents: Iterable[Document], folder: Path, language: str = DEFAULT_LANGUAGE) -> int:
    """Index documents into a folder, and return how many there were. Without any, nothing is written."""
    tokeniser = NAMES[language].lower()
    INDEX_FOLDER.check_replaceable(folder)
    documents = iter(documents)
    first = next(documents, None)
    if first is None:
        return 0
    with INDEX_FOLDER.writing(folder, Marker(language=language)) as draft:
        (draft / "tantivy").mkdir()
        index = tantivy.Index(_schema(tokeniser), str(draft / "tantivy"))
        index.register_tokenizer(tokeniser, analyser_of(language))
        # One thread keeps documents in order, so that ties rank the same in every build.
        writer = index.writer(heap_size=_WRITER_MEMORY, num_threads=1)
        count = 0
        try:
            for document in chain([first], documents):
                writer.add_document(_entry(document))
                count += 1
            writer.commit()
        finally:
            writer.wait_merging_threads()
    return count


def _schema(tokeniser: str) -> tantivy.Schema:
    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True)
    for name in ("title", "text"):
        schema.add_text_field(name, stored=True, tokenizer_name=tokeniser, index_option="freq")
    schema.add_unsigned_field("day", stored=True, fast=True)
    return schema.build()


def _entry(document: Document) -> tantivy.Document:
    entry = tantivy.Document(title=tidy(document.title), text=tidy(document.text))
    entry.add_bytes("url", document.url.encode(errors="replace"))
    entry.add_unsigned("day", document.date.toordinal() if document.date else _UNDATED)
    return entry


class LocalIndex:
    """Searches a folder made by `write_index`, returning `depth` documents a query."""

    needs_every_word = False

    def __init__(
        self,
        path: Path,
        depth: int = 100,
        budget: int = 200,
        dates: DateWindow = _ALL_DATES,
    ) -> None:
        self.language: str = INDEX_FOLDER.read_marker(path).get("language", DEFAULT_LANGUAGE)
        self._dates = dates
        self.name = str(path)
        self.depth = depth
        self.budget = budget
        try:
            index = tantivy.Index.open(str(path / "tantivy"))
            self._schema = index.schema
            self._searcher = index.searcher()
        except ValueError as error:
            raise AdaptError(f"the index {path} is damaged ({error}); build it again") from error
        self._document = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._load)

    def search(self, queries: Sequence[Query]) -> list[Hits]:
        return [Hits(query, self._find(query)) for query in queries]

    def _find(self, query: Query) -> list[Document]:
        terms = terms_of(query.text, self.language)
        if not terms:
            return []
        occur = Occur.Must if self.needs_every_word else Occur.Should
        wanted = tantivy.Query.boolean_query([(occur, self._anywhere(term)) for term in terms])
        if self._dates != _ALL_DATES:
            wanted = wanted.and_must_not_match(*self._outside_dates())
        hits = self._searcher.search(wanted, self.depth, count=False).hits
        return [self._document(address.segment_ord, address.doc) for _, address in hits]

    def _anywhere(self, term: str) -> tantivy.Query:
        in_title = tantivy.Query.term_query(self._schema, "title", term, "freq")
        in_text = tantivy.Query.term_query(self._schema, "text", term, "freq")
        return in_title.or_should_match(in_text)

    def _outside_dates(self) -> list[tantivy.Query]:
        """Match the dated documents from before the window, and those from after it."""
        return [
            self._between(_UNDATED, self._dates.since.toordinal()),
            self._between(self._dates.until.toordinal(), date.max.toordinal() + 1),
        ]

    def _between(self, low: int, high: int) -> tantivy.Query:
        return tantivy.Query.range_query(
            self._schema, "day", tantivy.FieldType.Unsigned, low, high, include_lower=False, include_upper=False
        )

    def _load(self, segment: int, number: int) -> Document:
        entry = self._searcher.doc(tantivy.DocAddress(segment, number))
        day = entry["day"][0]
        return Document(
            url=bytes(entry["url"][0]).decode(),
            title=entry["title"][0],
            text=entry["text"][0],
            date=None if day == _UNDATED else date.fromordinal(day),
        )
