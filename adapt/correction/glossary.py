"""Every word that a change may bring in, and how likely each is in this recording."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import repeat
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from adapt.adaptation.bias import Bias
from adapt.correction.spans import UNSEEN, letters_of, sequence_logprobs
from adapt.languages.base import Language
from adapt.lexicon.entries import LECTURE_WORDS, Entry, Origin

Among = Literal["all", "topical", "likely", "own"]
_GENERAL_SHARE = 0.3  # Of its rate in the language at large, for a word that the topic does not favour.
_TOPICAL = 8.0  # Times that share.
_LEAST_CHANCE = 2e-5
_LIKELY = 3e-6  # A rate.


@dataclass(frozen=True)
class TermTable:
    """The glossary as arrays for matching. A term of the user's has a second row, spelt as it is said."""

    terms: Sequence[str]
    sounds: NDArray[np.object_]
    sound_lengths: NDArray[np.int32]
    letters: NDArray[np.object_]
    log_rates: NDArray[np.float64]
    rows: dict[Among, NDArray[np.bool_]]


class Glossary:
    """The whole language's words with an adaptation's terms, all folded, and each one's rate."""

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.language = bias.language
        self.base = bias.base
        self._general = _general_rates(self.language)
        # A word that only a recogniser wrote is no evidence for itself.
        echoes = {entry.word for entry in bias.adaptation.words if entry.origin == Origin.FIRST_PASS}
        self._ids = {word: number for word, number in bias.lm.ids.items() if word not in echoes}

        entries = self._entries_by_term()
        self._written = {**bias.adaptation.forms, **{term: entry.written for term, entry in entries.items()}}
        self._listed = {term for term, entry in entries.items() if entry.origin == Origin.LISTED}
        self.own = self._listed | {term for term, entry in entries.items() if entry.origin == Origin.ABOUT}
        self.pronunciations = {term: entries[term].pronunciations for term in sorted(self._listed)}
        self.pronunciations = {term: ways for term, ways in self.pronunciations.items() if ways}
        self.chances = {word: chance or 0.0 for word, chance in bias.adaptation.rejected.items()}
        self.chances |= {term: entry.probability or 0.0 for term, entry in entries.items()}
        self.priorities = self._priorities()
        self.rates = self._topic_rates(echoes)
        self._derived_rate = cache(partial(self.language.derived_rate, rate_of=lambda word: self.rates.get(word, 0)))
        self.table = self._lay_out()

    def term_of(self, written: str) -> str:
        """Fold a written term. Digits and symbols are spelt out, as a recogniser that lacks the term writes them."""
        is_plain = all(word.isalpha() and self.language.fold(word) for word in re.split("[ '-]", written))
        return " ".join(self.language.tokenise(written if is_plain else " ".join(self.language.said_parts(written))))

    def stem_of(self, term: str) -> str:
        return term.removesuffix(self.language.words.possessive)

    def is_listed(self, term: str) -> bool:
        return term in self._listed or self.stem_of(term) in self._listed

    def is_term(self, text: str) -> bool:
        """Whether it is a real word or phrase, and one that recognisers tend to lack."""
        is_rare = text not in self.base.vocabulary or text in self.own or self.log_lift(text) > 4
        return is_rare and self.rate(text) > UNSEEN and len(text) > 2

    def rate(self, word: str) -> float:
        stem = self.stem_of(word)
        as_possessive = self.rates.get(stem, 0) / 50 if stem != word else 0
        return max(self.rates.get(word, 0) or self._derived_rate(word), as_possessive, UNSEEN)

    def log_lift(self, term: str) -> float:
        """Return how much the topic favours a term over the language at large, and 0 if not at all."""
        return max(math.log(self.rate(term) / max(self._general.get(self.stem_of(term), 0), 1e-8)), 0)

    def log_rate_of_span(self, span: str) -> float:
        """Estimate a span's rate. Neighbours are likelier together than apart, and none is below an unseen word."""
        words = span.split()
        return max(sum(math.log(self.rate(word)) for word in words) + 3 * (len(words) - 1), math.log(UNSEEN))

    def written(self, term: str) -> str | None:
        """Return a term as it is written inside a sentence, if that is known."""
        if term in self._written:
            return self._written[term]
        for base in self.language.base_forms(term) if self.language.has_cases else ():
            if base in self._written:
                return self._written[base] + term.removeprefix(base)
        return self.language.usual_case([term], {})[0] if term in self.language.background.ids else None

    def can_spell(self, term: str) -> bool:
        """Whether we know a term's letters, and its capitals if the words that it replaces cannot show them."""
        language = self.language
        unknown = [word for word in term.split() if self._written.keys().isdisjoint([word, *language.base_forms(word)])]
        if term in self._written or not unknown:
            return True
        return all(map(language.can_spell, unknown)) and (language.capitals_mean_names or " " not in term)

    def logprobs(self, texts: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        """Score sequences of words by the topic's language model."""
        return sequence_logprobs(texts, self.bias.lm, self._ids, self.rate)

    def _entries_by_term(self) -> dict[str, Entry]:
        adaptation = self.bias.adaptation
        entries = [
            *self.bias.listed_entries,
            *(entry for entry in adaptation.words if entry.origin not in (Origin.LISTED, Origin.FIRST_PASS)),
            *(Entry(words, written, 1.0, origin=Origin.LISTED) for words, written in adaptation.phrases.items()),
            *(Entry(term.word, term.written, term.probability) for term in adaptation.terms if not term.is_own),
        ]
        by_term = {self.term_of(entry.written): entry for entry in reversed(entries)}
        return {term: entry for term, entry in by_term.items() if term and not self._is_look_alike(term, entry)}

    def _priorities(self) -> dict[str, float]:
        """Give each term its priority, and the uncommon words of a name that of the name."""
        priorities = {self.term_of(term.written): term.priority for term in self.bias.adaptation.terms}
        parts = {word: priority for term, priority in reversed(priorities.items()) for word in term.split()}
        return {word: parts[word] for word in parts if word not in self.base.vocabulary} | priorities

    def _is_look_alike(self, term: str, entry: Entry) -> bool:
        """To list Will says nothing of will, which keeps its own spelling and chances."""
        return entry.origin == Origin.LISTED and entry.written != term and self.language.is_everyday(term)

    def _topic_rates(self, echoes: set[str]) -> dict[str, float]:
        """Give each term the highest of its rates: in general, by the classifier, and in the language model."""
        rates = dict(self._general)
        lm = self.bias.lm
        by_classifier = ((term, chance / LECTURE_WORDS) for term, chance in self.chances.items())
        by_lm = zip(lm.words, lm.orders[0].probabilities.tolist(), strict=True)
        for term, rate in (*by_classifier, *by_lm):
            if rate > rates.get(term, 0) and term not in echoes and (term in self.chances or term.isalpha()):
                rates[term] = rate
        return rates

    def _lay_out(self) -> TermTable:
        respelt = [(term, self.language.respell(ways[0])) for term, ways in self.pronunciations.items()]
        hints = self.bias.adaptation.hints
        spelt = ((self.term_of(written), self.term_of(hint)) for written, own in hints.items() for hint in own)
        respelt += [(term, hint) for term, hint in spelt if term in self._listed and hint]
        respelt += self.language.foreign_sayings(list(self.priorities)).items()
        terms = [*self.rates, *(term for term, _ in respelt)]
        rates = np.fromiter(map(self.rates.get, terms, repeat(UNSEEN)), np.float64)
        usual = np.pad(np.fromiter(self._general.values(), np.float64), (0, len(rates) - len(self._general)))
        is_ranked = np.array([self.chances.get(term, 0) > _LEAST_CHANCE for term in terms])
        is_topical = is_ranked | (rates > _TOPICAL * np.maximum(usual, 1e-7))
        is_own = np.fromiter(map(self.own.__contains__, terms), bool)

        spellings = [*terms[len(self._general) : len(self.rates)], *(spelling for _, spelling in respelt)]
        general_sounds, general_letters = _general_keys(self.language)
        sounds = np.array(general_sounds + self.language.rough_sounds(spellings), object)
        return TermTable(
            terms=terms,
            sounds=sounds,
            sound_lengths=np.fromiter(map(len, sounds), np.int32),
            letters=np.array(general_letters + letters_of(spellings), object),
            log_rates=np.log(rates),
            rows={
                "all": np.ones_like(is_own),
                "topical": is_topical,
                "likely": is_topical & (rates > _LIKELY),
                "own": is_own,
            },
        )


@cache
def _general_rates(language: Language) -> dict[str, float]:
    return {word: _GENERAL_SHARE * rate for word, rate in language.rates.items()}


@cache
def _general_keys(language: Language) -> tuple[list[str], list[str]]:
    words = list(language.rates)
    return language.rough_sounds(words), letters_of(words)
