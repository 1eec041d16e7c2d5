"""Whether a word can be recognised, and if not, why."""

from dataclasses import dataclass, replace
from pathlib import Path

from pocketsphinx import Config, LogMath, NGramModel

from adapt.adaptation.record import Adaptation
from adapt.adaptation.store import DICTIONARY, LANGUAGE_MODEL, has_pending_edits, load_adaptation
from adapt.errors import AdaptError
from adapt.languages.base import Language, open_language
from adapt.lexicon.dictionary import look_up
from adapt.lexicon.entries import Entry, table_rows
from adapt.lexicon.model_files import ModelFiles
from adapt.text.tokenize import term_key

_ADVICE = "To add it, put it in words.tsv and run 'adapt rebuild'."


@dataclass(frozen=True)
class Explanation:
    """What a model holds of one word, and why.

    `probability` is the chance that the word is spoken at all; `one_in` is its rate in running speech.
    """

    word: str
    recognisable: bool
    reason: str
    pronunciations: tuple[str, ...] = ()
    probability: float | None = None
    one_in: int | None = None
    source: str = ""
    sentence: str = ""


def explain(text: str, model: Path | str) -> list[Explanation]:
    """Explain a word, or each word of a phrase, from the model's own files."""
    if not text.strip():
        raise AdaptError("give a word to explain")
    adaptation = load_adaptation(model)
    language = open_language(adaptation.language)
    is_one_word = _word_for(text, adaptation, language) in adaptation.new_words
    return [_explain(part, adaptation, language) for part in ([text] if is_one_word else text.split())]


def _word_for(text: str, adaptation: Adaptation, language: Language) -> str:
    """Find the spelling under which the model would hold a term."""
    key = term_key(text)
    return key if key in adaptation.new_words else language.recogniser_word(text) or key


def _explain(text: str, adaptation: Adaptation, language: Language) -> Explanation:
    word = _word_for(text, adaptation, language)
    pronunciations: tuple[str, ...] = ()
    one_in = None
    if adaptation.has_model:
        pronunciations = tuple(look_up(word, adaptation.folder / DICTIONARY))
        one_in = _one_in(word, adaptation.folder / LANGUAGE_MODEL)
    is_recognisable = bool(pronunciations and one_in)

    if not language.has_recogniser and not adaptation.base_files:
        return _explain_term(text, word, adaptation, language)
    for rank, entry in enumerate(adaptation.words, 1):
        if entry.word == word:
            return Explanation(
                word,
                is_recognisable,
                reason=_how_added(entry, rank, adaptation, is_pronounced=bool(pronunciations)),
                pronunciations=entry.pronunciations or pronunciations,
                probability=entry.probability,
                one_in=one_in,
                source=entry.source,
                sentence=entry.sentence,
            )
    if is_recognisable:
        return Explanation(
            word, True, f"The base model already knew it.{_as_term(word, adaptation)}", pronunciations, one_in=one_in
        )

    reason = _why_absent(word, text, adaptation, language)
    if pronunciations:
        reason += " The dictionary has it, but without a probability it can never be recognised."
    if has_pending_edits(adaptation.folder):
        reason += " words.tsv has edits that are not in the model yet."
    return Explanation(word, False, f"{reason} {_ADVICE}", pronunciations, probability=adaptation.rejected.get(word))


def _explain_term(text: str, word: str, adaptation: Adaptation, language: Language) -> Explanation:
    """Explain a word for a neural engine, which can spell anything, but is helped only with what it is given."""
    row = table_rows(adaptation.terms, adaptation.words).get(word)
    if row:
        reason = f"It is on the list as '{row.written}'.{_as_term(word, adaptation)}"
        return Explanation(word, True, reason, probability=row.probability, source=row.source, sentence=row.sentence)
    if word in language.base_model(ModelFiles()).vocabulary:
        return Explanation(word, True, f"It is a usual word of {language.name}, and needs no help.")
    reason = _why_absent(word, text, replace(adaptation, has_model=True), language)
    return Explanation(word, False, f"{reason} {_ADVICE}", probability=adaptation.rejected.get(word))


def _as_term(word: str, adaptation: Adaptation) -> str:
    ranks = (rank for rank, term in enumerate(adaptation.terms, 1) if word in term.word.split())
    return f" It is term number {rank} for exports." if (rank := next(ranks, None)) else ""


def _how_added(entry: Entry, rank: int, adaptation: Adaptation, is_pronounced: bool) -> str:
    added = f"It was added as '{entry.written}', number {rank} of {len(adaptation.words)}."
    if not adaptation.has_model:
        return f"{added} This folder holds only the word list; run 'adapt rebuild' to make its model."
    if not is_pronounced:
        return (
            f"{added} It has no pronunciation, so only a recogniser that takes a word list can write it. "
            "Give it one in words.tsv and run 'adapt rebuild'."
        )
    return added


def _why_absent(word: str, text: str, adaptation: Adaptation, language: Language) -> str:
    for dropped in adaptation.dropped:
        if dropped.kind == "word" and _word_for(dropped.name, adaptation, language) == word:
            return f"It was dropped: {dropped.reason}."
    if word in adaptation.rejected:
        rank = len(adaptation.words) + list(adaptation.rejected).index(word) + 1
        return f"It ranked number {rank}, and only {len(adaptation.words)} words were added."
    if not adaptation.has_model:
        return "It is not in the word list, and this folder has no model that could say if it was known already."
    if not language.is_rankable(word):
        return f"A search adds only plain words that are not too short, which '{text}' is not."
    return f"None of the {len(adaptation.sources)} documents has it."


def _one_in(word: str, language_model: Path) -> int | None:
    """Return the inverse of a word's unigram probability, as PocketSphinx reads it, or None if it has none."""
    log_math = LogMath()
    try:
        logprob = NGramModel(Config(loglevel="FATAL"), log_math, str(language_model)).prob([word])
    except ValueError as error:
        raise AdaptError(f"{language_model} is missing or damaged; run 'adapt rebuild'") from error
    probability = log_math.exp(logprob) if logprob > log_math.get_zero() else 0
    return round(1 / probability) if probability else None
