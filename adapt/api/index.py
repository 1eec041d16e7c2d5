"""Indexing the user's own collection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from adapt.errors import AdaptError
from adapt.formats.documents import read_documents
from adapt.languages.base import DEFAULT_LANGUAGE
from adapt.languages.detect import detect_language
from adapt.languages.names import code_of
from adapt.search.providers.local_index import INDEX_FOLDER, write_index
from adapt.stored.schemas import Marker
from adapt.text.context import Document
from adapt.utils.outputs import OutputGuard, input_paths
from adapt.utils.runtime import Progress, silent

_PROGRESS_EVERY = 500  # Documents.
_CAUSES_SHOWN = 3
_SAMPLED_DOCUMENTS = 50
_SAMPLED_CHARACTERS = 2000


@dataclass(frozen=True)
class IndexSummary:
    """How many documents went into an index, and why each skipped file did not."""

    documents: int
    skipped: tuple[str, ...]
    language: str


def build_index(
    sources: Sequence[Path | str],
    output: Path | str,
    *,
    language: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> IndexSummary:
    """Index files, folders, JSONL collections and wiki dumps into `output`, which with `force` may hold other files.

    Without a `language`, it is that of the first documents.
    """
    folder = Path(output)
    guard = OutputGuard(input_paths(*sources), force)
    INDEX_FOLDER.check_replaceable(folder, guard)
    skipped: list[str] = []
    documents = _documents_with_text(sources, skipped, progress)
    first = list(islice(documents, _SAMPLED_DOCUMENTS))
    sample = "\n".join(document.text[:_SAMPLED_CHARACTERS] for document in first)
    code = code_of(language) if language else detect_language(sample) or DEFAULT_LANGUAGE
    with INDEX_FOLDER.writing(folder, Marker(language=code)) as draft:
        count = write_index(chain(first, documents), draft, code)
        if not count:
            raise AdaptError("; ".join([f"no documents in {', '.join(map(str, sources))}", *skipped[:_CAUSES_SHOWN]]))
        INDEX_FOLDER.check_replaceable(folder, guard)
    return IndexSummary(count, tuple(skipped), code)


def _documents_with_text(sources: Sequence[Path | str], skipped: list[str], progress: Progress) -> Iterator[Document]:
    """Stream the sources' documents, noting in `skipped` those that cannot be read or are empty."""
    documents = (document for source in sources for document in read_documents(Path(source), skipped.append))
    for number, document in enumerate(documents):
        if number % _PROGRESS_EVERY == 0:
            progress("Indexing", number)
        if document.text.strip():
            yield document
        else:
            skipped.append(f"{document.url} has no text")
