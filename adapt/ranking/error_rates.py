"""How often a neural recogniser gets a word wrong, by a logistic model of Parakeet's and Whisper's errors."""

from collections.abc import Sequence
from functools import cache
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from adapt.languages.base import Language
from adapt.lexicon.base_model import BaseModel
from adapt.resources import TrainedFile, load_arrays

FORMAT = ("error rates", 1)
_UNLISTED_RATE = 3e-9
_RIVALS = 30_000  # The commonest words, which a recogniser may write in place of one that sounds the same.
_PART_RATE = 1e-5  # Of each half of a compound that may be written as two words.
_SHORTEST_PART = 3
_SHORT_WORD = 4


def error_rates(written: Sequence[str], language: Language, base: BaseModel) -> NDArray[np.float64]:
    """Return the chance that one use of each word is written wrongly."""
    if not written:
        return np.zeros(0)
    weights = language.pack.load(TrainedFile.ERROR_RATES, _read)
    features = np.column_stack(list(error_features(written, language, base).values()))
    return np.asarray(expit(features @ weights[:-1] + weights[-1]))


def error_features(written: Sequence[str], language: Language, base: BaseModel) -> dict[str, NDArray[np.float64]]:
    """Describe words, as they are written inside a sentence, by what makes a recogniser miss them."""
    words = list(map(language.fold, written))
    lengths = np.fromiter(map(len, words), float)
    log_rates = _log_rates(words, language)
    rivals = _commonest_by_sound(language)
    rival_leads = _log_rates([rivals.get(sound, "") for sound in language.rough_sounds(words)], language) - log_rates
    is_name = np.array([not form.islower() for form in written]) & language.capitals_mean_names
    columns = {
        "log_rate": log_rates,
        "is_unlisted": [word not in language.frequencies for word in words],
        "root_lead": (_log_rates(list(map(language.root_of, words)), language) - log_rates).clip(0),
        "log_rival_lead": np.log1p(rival_leads.clip(0)),
        "in_vocabulary": [word in base.vocabulary for word in words],
        "is_name": is_name,
        "log_rate_of_name": is_name * (log_rates - np.log(_UNLISTED_RATE)),
        "is_acronym": [form.isupper() for form in written],
        "has_inner_capital": [not (form[1:].islower() or form.isupper()) for form in written],
        "is_compound": [_is_compound(word, language) for word in words],
        "log_length": np.log(lengths + 1),
        "is_short": lengths <= _SHORT_WORD,
        "foreign_letters": [sum(map(word.count, "hjkqxyz")) for word in words] / (lengths + 1),
    }
    return {name: np.asarray(column, np.float64) for name, column in columns.items()}


def _read(path: Path) -> NDArray[np.float64]:
    return load_arrays(path, *FORMAT)["weights"]


def _log_rates(words: Sequence[str], language: Language) -> NDArray[np.float64]:
    return np.log(np.fromiter(map(language.frequencies.get, words, repeat(_UNLISTED_RATE)), np.float64))


@cache
def _commonest_by_sound(language: Language) -> dict[str, str]:
    rising = list(islice(language.frequencies, _RIVALS))[::-1]
    return dict(zip(language.rough_sounds(rising), rising, strict=True))


def _is_compound(word: str, language: Language) -> bool:
    rate_of = language.frequencies.get
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART)
    return any(rate_of(word[:cut], 0) > _PART_RATE and rate_of(word[cut:], 0) > _PART_RATE for cut in cuts)
