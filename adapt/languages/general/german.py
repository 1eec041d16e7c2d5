"""German: inflections and compounds, capitals that mean only a noun, and English terms."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from adapt.languages.general.language import GeneralLanguage
from adapt.lexicon.dictionary import Dictionary, read_dictionary
from adapt.lexicon.model_files import ModelFiles

_ENDINGS = ("ern", "ens", "en", "er", "es", "em", "e", "n", "s")
_LINKS = ("", "s", "n", "en", "es", "e")  # Between the parts of a compound.
_SHORTEST_PART = 4
_SHORTEST_STEM = 4
_FORM_SHARE = 0.1  # Of a word's rate, for each of its other forms.
_COMPOUND_LEAD = 20  # Over the product of its parts' rates.
_MOST_PART_RATE = 2e-4
_ENGLISH_LEAD = 2  # How much commoner an English term is in English than in German.
# How a German would spell ARPAbet's phones, where that is not their first letter.
_SPELLINGS = {"AA": "o", "AE": "ä", "AO": "o", "AW": "au", "AY": "ei", "ER": "ör", "EY": "e", "OY": "eu", "NG": "ng"}
_SPELLINGS |= {"CH": "tsch", "JH": "dsch", "SH": "sch", "ZH": "sch", "TH": "s", "Z": "s", "V": "w", "Y": "j"}


class German(GeneralLanguage):
    knows_its_forms = True
    capitals_mean_names = False

    def base_forms(self, word: str) -> list[str]:
        endings = (ending for ending in _ENDINGS if word.endswith(ending))
        return [word.removesuffix(ending) for ending in endings if len(word) - len(ending) >= _SHORTEST_STEM]

    def forms_like(self, term: str, heard: str) -> list[str]:
        stems = [] if " " in term else [term, *self.base_forms(term)[-1:]]
        ending = next((ending for ending in _ENDINGS if heard.endswith(ending)), "")
        return [form for stem in stems if (form := _with_ending(stem, ending))]

    def compound_cuts(self, word: str) -> Iterator[tuple[str, str]]:
        return ((word[:cut], word[cut:]) for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1))

    def derived_rate(self, word: str, rate_of: Callable[[str], float]) -> float:
        def as_form(part: str) -> float:
            return max([rate_of(part), *(_FORM_SHARE * rate_of(stem) for stem in self.base_forms(part))])

        def as_modifier(part: str) -> float:
            return max(rate_of(part.removesuffix(link)) for link in _LINKS if part.endswith(link))

        as_compounds = (
            _COMPOUND_LEAD * min(as_modifier(first), _MOST_PART_RATE) * min(as_form(last), _MOST_PART_RATE)
            for first, last in self.compound_cuts(word)
        )
        return max([as_form(word), *as_compounds])

    def can_spell(self, word: str) -> bool:
        return "ss" not in word  # Folding has hidden any ß.

    def foreign_sayings(self, terms: Sequence[str]) -> dict[str, str]:
        """Spell English terms as they sound to a German: Pipeline as peiplein."""
        from wordfreq import get_frequency_dict

        english = get_frequency_dict("en")
        sayings = {}
        for term in terms:
            words = term.split()
            is_english = all(english.get(word, 0) > _ENGLISH_LEAD * self.frequencies.get(word, 0) for word in words)
            if is_english and all(word in self._english_dictionary for word in words):
                sayings[term] = " ".join(self.respell(self._english_dictionary[word][0]) for word in words)
        return sayings

    def respell(self, phones: str) -> str:
        return "".join(_SPELLINGS.get(phone, phone[0].lower()) for phone in phones.split())

    @cached_property
    def _english_dictionary(self) -> Dictionary:
        return read_dictionary(ModelFiles().dictionary)


def _with_ending(stem: str, ending: str) -> str:
    """Add an ending, or return nothing if no German word would end so."""
    if ending.startswith("e"):
        return "" if stem.endswith(("e", "a", "o", "u", "i", "en")) else stem + ending
    is_possible = {"n": stem.endswith(("e", "er", "el")), "s": not stem.endswith(("s", "x", "z"))}
    return stem + ending if is_possible.get(ending, True) else ""
