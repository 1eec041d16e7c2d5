"""Build the background statistics from a large collection of documents."""

import argparse
import re
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path

import numpy as np
from concepts import concept_vectors, smoothed_vectors
from scipy.sparse import csr_array
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.tokens import Doc

from adapt.formats.documents import read_documents
from adapt.languages.en.spelling import fold
from adapt.languages.en.spoken import spoken_text
from adapt.languages.spacy_models import ensure_english, load_parser
from adapt.resources import pack_words, save_arrays
from adapt.text.background import FORMAT, TAGS, VECTOR_SCALE, WORD_LISTS, Background
from adapt.text.tokenize import LONGEST_WORD, tidy, written_words

LEAST_DOCUMENTS = 4
CONCEPT_WORDS = 47_000
CONTEXT_WORDS = 3  # Before a word, for the tagger.
LOWER_CASE_LEAD = 4  # Headings give capitals to words that have none of their own.
MOST_NAMES = 20_000
LEAST_NAME_COUNT = 30
LEAST_NAME_SHARE = 0.6  # Of a pair's uses, that have both capitals.
# A word that opens a sentence, a line or a quotation says nothing about its own capitals.
OPENING = re.compile(r"[.!?:\n\"“]\W*([A-Z]\w*(?:'[a-z]+)*)")
CAPITALISED_PAIR = re.compile(r"(?<=[a-z,] )(?=([A-Z][a-z]+ [A-Z][a-z]+)\b)")


@dataclass(frozen=True)
class Context:
    """A few written words, and the place among them of the one to tag."""

    words: list[str]
    place: int


class Survey:
    """Counts of words, of their written forms, and of the sentences that hold them."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = defaultdict(count().__next__)
        self.tokens = array("i")
        self.sentence_starts = array("i", [0])
        self.documents = 0
        self.document_counts: Counter[str] = Counter()
        self.forms: Counter[str] = Counter()
        self.openings: Counter[str] = Counter()
        self.pairs: Counter[str] = Counter()
        self.contexts: dict[str, Context] = {}

    def add(self, text: str) -> None:
        text = tidy(text)
        written = written_words(text)
        self.documents += 1
        self.forms.update(written)
        self.openings.update(OPENING.findall("\n" + text))
        self.pairs.update(CAPITALISED_PAIR.findall(text))
        last_places = dict(zip(written, count()))
        places = {fold(form): place for form, place in last_places.items()}
        self.document_counts.update(places.keys())
        for word, place in places.items():
            if self.document_counts[word] == LEAST_DOCUMENTS:
                first = max(place - CONTEXT_WORDS, 0)
                self.contexts[word] = Context(written[first : place + CONTEXT_WORDS], place - first)
        for sentence in spoken_text([text]).splitlines():
            self.tokens.extend(map(self.ids.__getitem__, sentence.split()))
            self.sentence_starts.append(len(self.tokens))

    def forms_by_word(self) -> dict[str, Counter[str]]:
        forms: dict[str, Counter[str]] = defaultdict(Counter)
        for form, times in self.forms.items():
            forms[fold(form)][form] = times
        return forms

    def presence(self, words: list[str]) -> csr_array:
        """Make a matrix [sentences, words] with a one wherever a sentence has a word."""
        columns = [self.ids[word] for word in words]
        ones = np.ones(len(self.tokens), np.float32)
        shape = (len(self.sentence_starts) - 1, len(self.ids))
        sentences = csr_array((ones, np.array(self.tokens), np.array(self.sentence_starts)), shape)[:, columns]
        sentences.sum_duplicates()
        sentences.data[:] = 1
        return sentences


def usual_form(word: str, forms: Counter[str], openings: Counter[str]) -> str:
    """Return a word's commonest form inside a sentence, or nothing if that is the word itself."""
    inside = {form: times - openings[form] for form, times in forms.items()}
    best = max(inside, key=lambda form: inside[form] * (LOWER_CASE_LEAD if form.islower() else 1))
    return "" if best == word or inside[best] <= 0 else best


def two_word_names(survey: Survey, capitalised: set[str]) -> list[str]:
    """Find the pairs that mostly have capitals, though one of their words alone has not."""
    tokens = np.asarray(survey.tokens, np.int64)
    bigrams, bigram_counts = np.unique(tokens[:-1] << 32 | tokens[1:], return_counts=True)
    names = []
    for pair, as_name in survey.pairs.most_common(MOST_NAMES):
        first, second = pair.lower().split()
        in_all = bigram_counts[np.searchsorted(bigrams, survey.ids[first] << 32 | survey.ids[second])]
        is_name = as_name >= max(LEAST_NAME_COUNT, LEAST_NAME_SHARE * in_all)
        if is_name and {first, second} - capitalised and not {first, second} & STOP_WORDS:
            names.append(pair)
    return names


def tags_of(contexts: list[Context]) -> list[int]:
    english = load_parser(ensure_english())
    tagged = english.pipe((Doc(english.vocab, context.words) for context in contexts), disable=["parser"])
    tags = (doc[context.place].pos_ for doc, context in zip(tagged, contexts, strict=True))
    return [TAGS.index(tag if tag in TAGS else "OTHER") for tag in tags]


def quantised(vectors: np.ndarray) -> np.ndarray:
    return np.rint(VECTOR_SCALE * vectors).astype(np.int8)


def make_background(survey: Survey) -> Background:
    words = [
        word
        for word, documents in survey.document_counts.most_common()
        if documents >= LEAST_DOCUMENTS and word[:1].isalpha() and len(word) <= LONGEST_WORD
    ]
    forms = survey.forms_by_word()
    written = [usual_form(word, forms[word], survey.openings) for word in words]
    capitalised = {word for word, form in zip(words, written, strict=True) if form}
    sentences = survey.presence(words)
    content_ids = [number for number, word in enumerate(words) if len(word) > 2 and word not in STOP_WORDS]
    concept_ids = np.array(content_ids[:CONCEPT_WORDS], np.int32)
    concepts = concept_vectors(sentences[:, concept_ids])
    return Background(
        words=words,
        written=written,
        names=two_word_names(survey, capitalised),
        totals=np.array([survey.documents, survey.forms.total()]),
        document_counts=np.array([survey.document_counts[word] for word in words], np.int32),
        counts=np.array([forms[word].total() for word in words], np.int32),
        tags=np.array(tags_of([survey.contexts[word] for word in words]), np.uint8),
        smoothed_vectors=quantised(smoothed_vectors(sentences, concept_ids, concepts)),
        concept_ids=concept_ids,
        concept_vectors=quantised(concepts),
    )


def save(background: Background, path: Path) -> None:
    values = {field.name: getattr(background, field.name) for field in fields(background)}
    save_arrays(path, *FORMAT, values | {name: pack_words(values[name]) for name in WORD_LISTS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    survey = Survey()
    for document in read_documents(arguments.collection, print):
        survey.add(document.text)
    save(make_background(survey), arguments.output)


if __name__ == "__main__":
    main()
